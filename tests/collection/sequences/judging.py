"""Verdicts on pairs, arrangements from the light table, and the undoing of any step."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st
from hypothesis.stateful import rule

import estampage
from estampage import EstampageError
from estampage.collection.assemblies import Placement, assemblies
from estampage.collection.outlines import scan_outlines
from estampage.imaging.geometry import Pose
from estampage.workflows.light_table.arrangements import record_arrangement
from estampage.workflows.pairs.verdicts import view_token

from .desk import Desk, which, who, yes_or_no
from .model import Model


class Judging(Desk):
    @rule(
        person=who,
        first=which,
        second=which,
        kind=st.sampled_from(["join", "duplicate"]),
        status=st.sampled_from(["accepted", "rejected", "deferred", ""]),
    )
    def verdict(self, person, first, second, kind, status):
        one, note = self.person(person), f"note {next(self.serial)}"
        a, b, bones = one.pick_id(first), one.pick_id(second), one.collection

        def act():
            if (kind, status) == ("join", "accepted"):
                return estampage.accept(bones, a, b, distant=True, author=one.author, note=note)
            scans = bones.scans_of(a)[0], bones.scans_of(b)[0]
            card = {"kind": kind, "a": scans[0].key, "b": scans[1].key, "seen": view_token(bones, scans)}
            one.request("POST", "verdicts", **card, ruling=status or "retracted", note=note)

        if a != b and (status or (kind, frozenset((a, b))) in one.seen.verdicts):
            one.attempt(act, one.seen.with_verdict(kind, a, b, status) if len(one.notes()) < 2 else ...)

    @rule(person=who, laid=st.lists(st.tuples(which, st.integers(0, 2)), min_size=2, max_size=3))
    def record(self, person, laid):
        one, note = self.person(person), f"note {next(self.serial)}"
        collection, before = one.collection, one.seen
        nudges = {one.pick_id(number): nudge for number, nudge in laid}
        pieces = [
            Placement(
                scan, scan_outlines(collection, scan).outlines[0], Pose(0.01 * nudge, 21 * place + nudge, 0)
            )
            for place, (id_, nudge) in enumerate(nudges.items())
            for scan in collection.scans_of(id_)[-1:]
        ]
        if after := one.attempt(lambda: record_arrangement(collection, pieces, author=one.author, note=note)):
            rejections = {key for key, status in before.verdicts.items() if status == "rejected"}
            assert all(after.verdicts[key] == "rejected" for key in rejections)
            layouts = ({piece.scan.key: piece.pose for piece in layout} for layout in assemblies(collection))
            held = next(poses for poses in layouts if pieces[0].scan.key in poses)
            for a, b in combinations(pieces, 2):
                on_record, on_table = held[a.scan.key].inverse() @ held[b.scan.key], a.pose.inverse() @ b.pose
                assert np.allclose(on_record.matrix, on_table.matrix, atol=0.06)

    @rule(
        person=who,
        number=st.sampled_from([0, 0, 0, 1, 2, 3]),
        again=st.sampled_from([False, False, True]),
        on_page=yes_or_no,
    )
    def undo_or_redo(self, person, number, again, on_page):
        one = self.person(person)
        collection, before, noted = one.collection, one.seen, one.notes()
        if not (
            steps := [
                step for step in collection.history()[:-1] if step.undone == again and not step.reverses
            ]
        ):
            return
        step, how = steps[number % len(steps)], "redo" if again else "undo"
        try:
            if on_page:
                one.request("POST", f"history/{how}", steps=[{"id": step.id, "uid": step.uid}])
            else:
                getattr(collection, how)(step.id, author=one.author)
        except EstampageError:
            assert (Model.of(collection), one.notes()) == (before, noted)
            return
        logged = collection.history(1)[0]
        assert (logged.reversal, logged.reverses, logged.author) == (how, step.id, one.author)
        assert again or noted - one.notes() <= {step.note}
        one.look(self.were_ever_linked)

    @rule(person=who)
    def undo_and_redo(self, person):
        one = self.person(person)
        collection, last = one.collection, one.collection.history(1)[0]
        if one.last_step and one.last_step[0] == last.uid:
            assert collection.undo(author=one.author).id == last.id
            assert Model.of(collection) == one.last_step[1]
            assert collection.redo(author=one.author).id == last.id
            assert Model.of(collection) == one.seen
