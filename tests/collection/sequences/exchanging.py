"""Files of decisions, new and old, passed among three people; copied folders; and where it all ends."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from hypothesis.stateful import precondition, rule

import estampage
from estampage.collection import kinds

from .bones import LATE_PICTURES, PEOPLE
from .desk import Desk, which, who
from .model import Model

ROUNDS = 5


@dataclass
class Sent:
    path: Path
    then: Model
    pictures: set
    """All that its sender had, removed or not."""


def pictures_of(one):
    return {Path(scan.file).stem for scan in one.collection.scans(removed=True)}


class Exchanging(Desk):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.sent = []

    def send(self, one):
        path = self.folder / f"{next(self.serial)}.json"
        estampage.export_decisions(one.collection, path)
        self.sent.append(Sent(path, one.seen, pictures_of(one)))
        return self.sent[-1]

    def receive(self, one, sent):
        """Import a file, and check that it fuses nothing, and takes nothing away unnamed."""
        collection, noted = one.collection, one.notes()
        verdicts = [
            decision for kind in (kinds.JOIN, kinds.DUPLICATE) for decision in collection.decisions(kind)
        ]
        # Only a copied folder lets somebody else's file hold a later word of one's own.
        own = {
            v.step.note for v in verdicts if v.step.source != "import" and v.step.author in ("", one.author)
        }
        imported = estampage.import_files(collection, sent.path)
        assert not imported.failures

        def was_asked(pair):
            """A side that the sender lacks goes along with its number."""
            known = pair & sent.pictures
            along = known.union(*(other for other in self.ever_together if other & (pair - known)))
            return pair in sent.then.together or any(
                other <= along for other in sent.then.together if known != pair
            )

        one.look(was_asked)
        assert own <= one.notes()
        assert all(any(note in line for line in imported.withdrawn) for note in noted - one.notes())
        return imported

    @rule(sender=who, receiver=who)
    def exchange(self, sender, receiver):
        one, sent = self.person(receiver), self.send(self.people[sender])
        before = one.seen
        self.receive(one, sent)
        assert sender != receiver or one.seen == before
        after, history = one.seen, one.collection.history(1)
        assert self.receive(one, sent).added == 0
        assert (one.seen, one.collection.history(1)) == (after, history)

    @rule(sender=who)
    def write_a_file_for_later(self, sender):
        self.send(self.person(sender))

    @precondition(lambda self: self.sent)
    @rule(receiver=who, file=which)
    def import_an_old_file(self, receiver, file):
        self.receive(self.person(receiver), self.sent[file % len(self.sent)])

    @rule(source=who, copier=who)
    def copy_a_folder(self, source, copier):
        if source != copier:
            one, other = self.person(source), self.people[copier]
            one.collection.database.connection.backup(other.collection.database.connection)
            other.seen = one.seen
            # Those came from a collection that is no more, and are news to this one, as a colleague's are.
            self.transcriptions = [table for table in self.transcriptions if table.by is not other]

    def check_a_newcomer_follows(self, one):
        """Whoever has decided nothing gets the whole state from one file, whatever its history."""
        if pictures_of(one).isdisjoint(LATE_PICTURES):
            newcomer = self.new_scholar(PEOPLE[1], "newcomer")
            try:
                imported = self.receive(newcomer, self.send(one))
                assert (imported.conflicts, imported.outdated) == ([], [])
                assert newcomer.seen.outcome() == one.seen.outcome()
            finally:
                newcomer.close()

    def check_convergence(self):
        """Exchange until nothing changes. Then any two are alike, or one of them is told what differs."""
        self.person(0)
        for _ in range(ROUNDS):
            told, clocks = set(), [one.collection.clock for one in self.people]
            for one in self.people:
                sent = self.send(one)
                for other in (other for other in self.people if other is not one):
                    imported = self.receive(other, sent)
                    told |= {frozenset((one, other))} if imported.conflicts or imported.left_out else set()
            if clocks == [one.collection.clock for one in self.people]:
                break
        else:
            raise AssertionError("The exchange never ends")
        for a, b in combinations(self.people, 2):
            # What a picture is given when it is added is each collection's own affair.
            if pictures_of(a).isdisjoint(LATE_PICTURES) and pictures_of(b).isdisjoint(LATE_PICTURES):
                assert a.seen.outcome() == b.seen.outcome() or frozenset((a, b)) in told

    def teardown(self):
        try:
            self.check_a_newcomer_follows(self.person(0))
            self.check_convergence()
        finally:
            super().teardown()
