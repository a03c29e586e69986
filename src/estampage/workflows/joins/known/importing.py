"""Importing a list of joins that are already known."""

from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path

from estampage.collection import Change, Collection, Step, kinds, pair_subject
from estampage.collection.describing import Rank
from estampage.collection.join_sources import JoinSource, JoinSources, citing
from estampage.collection.kinds.pairs import JoinValue
from estampage.collection.verdicts import JOINED, JoinRecord, decisions_between
from estampage.errors import EstampageError
from estampage.messages import Message, listing, tr, tr_count


@dataclass
class KnownJoins:
    """What came of a list."""

    added: int = 0
    already: int = 0
    unresolved: list[str] = field(default_factory=list)
    """A message for each id that names no fragment here, or more than one."""
    disputed: list[str] = field(default_factory=list)
    """Pairs that were rejected here or confirmed as duplicates. They stay so."""
    passed_over: list[str] = field(default_factory=list)
    """What could have been a join, by its column or a plus or hyphen, but was taken for a remark or pages."""
    not_accepted: list[str] = field(default_factory=list)
    """Rows whose verdict is rejected, deferred, or anything else that does not say that they join."""
    withdrawn: list[str] = field(default_factory=list)
    """Pairs that were retracted or deferred here since a list gave them. They stay so."""
    cited: int = 0
    """How many sources were noted, for new joins and old."""
    unscanned: int = 0
    """How many of the added joins have a fragment without a scan."""

    def lines(self) -> list[str]:
        """The outcome in words, without the unresolved ids."""
        lines = [
            tr_count(
                "{count:,} join marked as known; {already:,} known already.",
                "{count:,} joins marked as known; {already:,} known already.",
                self.added,
                already=self.already,
            )
        ]
        if self.cited:
            lines.append(tr("Sources noted: {count:,}.", count=self.cited))
        if self.unscanned:
            lines.append(tr("Waiting for a scan before they can be posed: {count:,}.", count=self.unscanned))
        if self.disputed:
            lines.append(
                tr(
                    "Left as they are, having been rejected or confirmed as duplicates here: {pairs}.",
                    pairs=listing(self.disputed, 100),
                )
            )
        if self.withdrawn:
            pairs = listing(self.withdrawn, 100)
            lines.append(
                tr("Left as they are, having been retracted or deferred since: {pairs}.", pairs=pairs)
            )
        if self.not_accepted:
            rows = listing(self.not_accepted)
            lines.append(tr("Left out, as their verdict is not accepted or known: {rows}.", rows=rows))
        if self.passed_over:
            lines.append(
                tr("Taken for pages, dates or remarks: {cells}.", cells=listing(self.passed_over, 5))
            )
        return lines


def import_known_joins(
    collection: Collection, path: Path | str, *, book: str = "", author: str = ""
) -> KnownJoins:
    """Mark as known the joins in a text file or table, written as `A+B+C`, or `A-B` if they do not touch.

    `book` is the catalogue of bare numbers that nothing else explains. Who joined them, and where, is kept.
    It is one step of the history. Raises if the file cannot be read or holds no joins.
    """
    from estampage.exchange.join_lists import read_join_list

    path, keys = Path(path), dict[str, str]()

    def look_up(name: str) -> str:
        """Give the id that the list means by a name. A corrected number means none."""
        fragment, _ = collection.fragment_and_side(name, weakest=Rank.FORMER)
        keys[fragment.id] = fragment.key
        return fragment.id

    listed = read_join_list(path, look_up, book=book)
    result = KnownJoins(
        unresolved=listed.unresolved, passed_over=listed.passed_over, not_accepted=listed.not_accepted
    )
    with collection.step(Message("Import known joins from {name}", {"name": path.name}), author=author):
        standing, sources = JoinRecord(collection), JoinSources(collection)
        withdrawn = _withdrawn_pairs(collection, JOINED if listed.is_exported else ("known",))
        added: dict[frozenset[str], Change] = {}
        cited: dict[str, Change] = {}
        replaced = []
        for join in listed.joins:
            status, pair = standing.status(join.a, join.b), frozenset((join.a, join.b))
            label, a, b = f"{join.a}{'+' if join.touching else '-'}{join.b}", keys[join.a], keys[join.b]
            if status == "rejected" or standing.are_duplicates(join.a, join.b):
                result.disputed.append(label)
            elif status in JOINED or pair in added:
                result.already += 1
            elif pair in withdrawn:
                result.withdrawn.append(label)
            else:
                value = JoinValue(verdict="known", a=a, b=b, b_to_a=None, touching=join.touching)
                if join.in_chain:
                    value["in_chain"] = True
                added[pair] = Change(kinds.JOIN, pair_subject(a, b), value)
                deferrals = decisions_between(collection, kinds.JOIN, a, b) if status else ()
                replaced += [Change(kinds.JOIN, one.subject, None) for one in deferrals]
            for source in map(JoinSource._make, join.citations):
                if source not in sources.between(join.a, join.b):
                    change = citing(a, b, source)
                    cited[change.subject] = change
        collection.apply([*replaced, *added.values(), *cited.values()])
    scanned = {scan.fragment for scan in collection.scans_held_by(keys.values())}
    result.added, result.cited = len(added), len(cited)
    result.unscanned = sum(not pair <= scanned for pair in added)
    return result


def withdraw_join_source(
    collection: Collection, a: str, b: str, source: JoinSource, *, author: str = ""
) -> Step:
    """Take a mistaken source off the join of two named fragments, and off the rest of its chain."""
    first, second = collection.fragment(a), collection.fragment(b)
    values = {"source": str(source), "pair": f"{first.id}+{second.id}"}
    with collection.step(
        Message("Withdraw {source} as a source of {pair}", {**values}), author=author
    ) as step:
        sources = JoinSources(collection, [first.key])
        if source not in sources.between(first.id, second.id):
            raise EstampageError(tr("{source} is not a source of {pair}.", **values))
        collection.apply(Change(kinds.JOIN_SOURCE, one, None) for one in sources.subjects(first.id, source))
    return step


def join_sources(collection: Collection, a: str, b: str) -> list[JoinSource]:
    """List who joined two named fragments and where, as the lists of known joins gave it."""
    first, second = collection.fragment(a), collection.fragment(b)
    return JoinSources(collection, [first.key]).between(first.id, second.id)


def _withdrawn_pairs(collection: Collection, verdicts: Container[str]) -> set[frozenset[str]]:
    """Find the ids of the pairs that once had one of these verdicts, and are joins no more."""
    pairs = set()
    for last in collection.log.latest([kinds.JOIN]):
        if not (last.value and last.value["verdict"] in JOINED) and any(
            one.value and one.value["verdict"] in verdicts and not one.step.undone
            for one in collection.log.past(last.kind, last.subject)
        ):
            pairs.add(frozenset(map(collection.own_id, collection.holders(last.subject.split("+")).values())))
    return pairs
