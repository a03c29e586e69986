"""Random sequences of steps on two collections, against a small model that knows nothing of the store.

`ESTAMPAGE_SEQUENCES=5000 pytest tests/collection/test_sequences.py` runs many more than usual.
"""

import os
import re
import shutil
import tempfile
from copy import deepcopy
from dataclasses import dataclass
from itertools import combinations, count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from PIL import Image, ImageDraw

import estampage
from estampage import Collection, EstampageError
from estampage.collection import kinds
from estampage.collection.assemblies import Placement, assemblies
from estampage.collection.derived import derive_afresh
from estampage.collection.outlines import scan_outlines
from estampage.collection.verdicts import JoinRecord
from estampage.imaging.geometry import Pose
from estampage.workflows.duplicates import links
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.light_table.arrangements import record_arrangement
from estampage.workflows.pairs.verdicts import defer_join
from estampage.workflows.scans import edits

PICTURES = ["合集1正", "合集1反", "合集2正", "合集3", "合集4", "合集5"]
LATE_PICTURES = ["h00002F", "合集6"]
NAMES = ["合集1", "合集2", "h00003", "X", "Y", "乙9"]

who, which, names = st.integers(0, 1), st.integers(0, 5), st.sampled_from(NAMES)


def bone_of(name):
    return re.sub("^h0+", "合集", name)


@dataclass
class Model:
    """All that a person sees. Each method gives the state after a step, or None if it must be refused."""

    pictures: dict
    aliases: dict
    dpi: dict
    verdicts: dict

    @classmethod
    def of(cls, collection):
        fragments, record = collection.fragments(), JoinRecord(collection)
        return cls(
            {one.id: {Path(scan.file).stem for scan in one.scans} for one in fragments},
            {one.id: set(one.aliases) for one in fragments},
            {Path(scan.file).stem: scan.dpi for one in fragments for scan in one.scans},
            {(one.kind, one.pair): one.status for one in record.verdicts + record.duplicates},
        )

    def is_taken(self, name, *own):
        others = (id_ for id_ in self.pictures if id_ not in own)
        return any(bone_of(name) == bone_of(one) for id_ in others for one in (id_, *self.aliases[id_]))

    def renamed(self, old, new):
        return None if self.is_taken(new, old) else self._with_ids({old: new})

    def swapped(self, a, b):
        clash = any(bone_of(id_) == bone_of(alias) for id_ in (a, b) for alias in self.aliases[id_])
        return None if clash else self._with_ids({a: b, b: a})

    def merged(self, kept, other):
        between = {kind: status for (kind, pair), status in self.verdicts.items() if pair == {kept, other}}
        if between.get("join") == "accepted" or between.get("duplicate") == "rejected":
            return None
        for third in self.pictures:
            for kind in ("join", "duplicate"):
                statuses = {self.verdicts.get((kind, frozenset((one, third)))) for one in (kept, other)}
                if statuses == {"accepted", "rejected"}:
                    return None
        after = self._with_ids({other: kept})
        after.aliases[kept].add(other)
        return after

    def with_verdict(self, kind, a, b, status):
        other_kind = "join" if kind == "duplicate" else "duplicate"
        pair, after = frozenset((a, b)), deepcopy(self)
        if status == "accepted" == self.verdicts.get((other_kind, pair)):
            return None
        if status == "deferred" and self.verdicts.get((kind, pair), status) != status:
            return None
        after.verdicts[kind, pair] = status
        after.verdicts = {key: status for key, status in after.verdicts.items() if status}
        return after

    def without(self, picture):
        after = deepcopy(self)
        del after.dpi[picture]
        after.pictures = {id_: own - {picture} for id_, own in self.pictures.items() if own != {picture}}
        after.aliases = {id_: self.aliases[id_] for id_ in after.pictures}
        after.verdicts = {
            key: status for key, status in self.verdicts.items() if key[1] <= set(after.pictures)
        }
        return after

    def _with_ids(self, new):
        after = Model({}, {}, dict(self.dpi), {})
        for old in self.pictures:
            id_ = new.get(old, old)
            after.pictures.setdefault(id_, set()).update(self.pictures[old])
            after.aliases.setdefault(id_, set()).update(self.aliases[old] - {id_})
        for (kind, pair), status in sorted(self.verdicts.items(), key=lambda one: one[1] != "deferred"):
            if len(pair := frozenset(new.get(id_, id_) for id_ in pair)) == 2:
                after.verdicts[kind, pair] = status
        return after

    def identities(self):
        return self.pictures, self.dpi, self.verdicts


def notes(collection):
    """Each verdict has a note of its own, by which it is traced."""
    return {one.step.note for kind in (kinds.JOIN, kinds.DUPLICATE) for one in collection.decisions(kind)}


class TwoCollections(RuleBasedStateMachine):
    """Two scholars work and exchange. A third, the follower, only ever imports from the first."""

    def __init__(self, start):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=start))
        self.scans = start / "scans"
        *self.both, self.follower = self.opened = [
            Collection(shutil.copytree(start / name, self.folder / name)) for name in "abc"
        ]
        for collection in self.opened:
            collection.database.query("PRAGMA synchronous = OFF")
        self.seen = [Model.of(collection) for collection in self.both]
        self.may_share = {frozenset(PICTURES[:2])}
        self.has_late_pictures = False
        self.serial = count()

    def teardown(self):
        try:
            for collection in self.both:
                assert derive_afresh(collection.database) == 0
        finally:
            for collection in self.opened:
                collection.close()
            shutil.rmtree(self.folder)

    def pick(self, person, *numbers):
        ids = sorted(self.seen[person].pictures)
        return [ids[number % len(ids)] for number in numbers]

    def allow_fusing(self, *groups):
        pictures = set().union(*groups)
        touched = {one for one in self.may_share if one & pictures}
        self.may_share = self.may_share - touched | {frozenset(pictures.union(*touched))}

    def attempt(self, person, act, expected=..., *, may_refuse=False):
        """Take a step, and check what holds after any step. Returns the new state; None if it was refused."""
        collection, before = self.both[person], self.seen[person]
        newest, noted = collection.history(1), notes(collection)
        try:
            act(collection)
        except EstampageError:
            assert (Model.of(collection), collection.history(1), notes(collection)) == (before, newest, noted)
            # The model leaves the rules about whole groups to the tests of each rule.
            assert expected is None or may_refuse or len(noted) > 1 or len(before.verdicts) > 1
            return None
        after = Model.of(collection)
        assert expected is ... or after.identities() == (expected and expected.identities())
        steps = [step for step in collection.history(3) if step.id > newest[0].id]
        assert len(steps) == 1 or (not steps and after == before)
        for step in steps:
            assert noted - notes(collection) <= {one.note for one in collection.replaced_by(step)}
            assert (collection.undo().id, Model.of(collection), notes(collection)) == (step.id, before, noted)
            assert (collection.redo().id, Model.of(collection)) == (step.id, after)
        return self.look(person)

    def look(self, person):
        collection = self.both[person]
        self.seen[person] = state = Model.of(collection)
        assert len(state.pictures) == len(collection.fragments())
        for id_, pictures in state.pictures.items():
            assert len(pictures) == 1 or any(pictures <= allowed for allowed in self.may_share)
            for name in (id_, *state.aliases[id_]):
                assert not state.is_taken(name, id_)
                assert collection.fragment(name).id == id_
        assert all(scan in collection.scans_named(scan.label) for scan in collection.scans())
        return state

    def table(self, text):
        (self.folder / "table.csv").write_text(text, encoding="utf-8")

        def act(collection):
            if failures := estampage.add(collection, self.folder / "table.csv").failures:
                raise EstampageError(failures[0])

        return act

    def everything_of(self, person, id_):
        """A fragment's pictures, the removed ones too."""
        collection = self.both[person]
        return {
            Path(one.file).stem
            for one in collection.scans_held_by([collection.fragment(id_).key], removed=True)
        }

    @rule(person=who, picture=st.sampled_from([*LATE_PICTURES, *PICTURES[1:4]]))
    def add(self, person, picture):
        def act(collection):
            if failures := estampage.add(collection, self.scans / f"{picture}.png").failures:
                raise EstampageError(failures[0])

        before = self.seen[person]
        if picture == "h00002F":
            self.has_late_pictures = True
            for key in self.both[person].claims("合集2"):
                held = self.both[person].scans_held_by([key], removed=True)
                self.allow_fusing({picture}, {Path(scan.file).stem for scan in held})
        if after := self.attempt(person, act, may_refuse=picture not in before.dpi):
            assert set(after.dpi) == {picture, *before.dpi}
            self.has_late_pictures |= picture in LATE_PICTURES

    @rule(person=who, number=which, name=names)
    def rename(self, person, number, name):
        (id_,) = self.pick(person, number)
        expected = self.seen[person].renamed(id_, name)
        if self.attempt(person, lambda bones: edits.rename(bones, id_, name), expected):
            assert self.both[person].claims(id_)

    @rule(person=who, number=which, name=names)
    def alias(self, person, number, name):
        (id_,), before = self.pick(person, number), self.seen[person]
        expected = None if before.is_taken(name, id_) else before
        if after := self.attempt(
            person, lambda bones: edits.set_aliases(bones, id_, [name], seen=[]), expected
        ):
            assert after.aliases[id_] == before.aliases[id_] | {name} - {id_}

    @rule(person=who, first=which, second=which, by_table=st.booleans())
    def merge(self, person, first, second, by_table):
        kept, other = self.pick(person, first, second)
        if kept == other:
            return
        self.allow_fusing(self.everything_of(person, kept), self.everything_of(person, other))
        rows = "".join(f"{kept},{scan.key}\n" for scan in self.both[person].scans_of(other))
        act = (
            self.table("id,scan_key\n" + rows)
            if by_table
            else lambda bones: edits.merge(bones, [kept, other])
        )
        self.attempt(person, act, self.seen[person].merged(kept, other))

    @rule(person=who, first=which, second=which)
    def swap_by_table(self, person, first, second):
        a, b = self.pick(person, first, second)
        if a != b:
            scans_of = self.both[person].scans_of
            rows = "".join(f"{new},{scan.key}\n" for old, new in ((a, b), (b, a)) for scan in scans_of(old))
            act, expected = self.table("id,scan_key\n" + rows), self.seen[person].swapped(a, b)
            self.attempt(person, act, expected or ..., may_refuse=True)

    @rule(person=who, number=which, name=names)
    def split(self, person, number, name):
        before, noted = self.seen[person], notes(self.both[person])
        if not (
            scans := [scan for scan in self.both[person].scans() if len(before.pictures[scan.fragment]) > 1]
        ):
            return
        scan = scans[number % len(scans)]
        taken = before.is_taken(name, scan.fragment) or bone_of(name) == bone_of(scan.fragment)
        if after := self.attempt(
            person, lambda bones: edits.split(bones, scan, name), None if taken else ...
        ):
            own = {Path(scan.file).stem}
            assert after.pictures == before.pictures | {
                name: own,
                scan.fragment: before.pictures[scan.fragment] - own,
            }
            assert notes(self.both[person]) == noted

    @rule(person=who, number=which)
    def remove(self, person, number):
        scans, before = self.both[person].scans(), self.seen[person]
        if len(before.pictures) > 3:
            scan = scans[number % len(scans)]
            expected = before.without(Path(scan.file).stem)
            if self.attempt(person, lambda bones: estampage.remove(bones, scan.key), expected):
                summary = self.both[person].history(1)[0].summary
                assert all(
                    id_ in summary for _, pair in before.verdicts.keys() - expected.verdicts for id_ in pair
                )

    @rule(person=who, number=which, dpi=st.sampled_from([100, 104, 200]), by_table=st.booleans())
    def scale(self, person, number, dpi, by_table):
        (id_,), expected = self.pick(person, number), deepcopy(self.seen[person])
        expected.dpi |= dict.fromkeys(expected.pictures[id_], dpi)
        by_hand = lambda bones: edits.describe_scans(bones, bones.scans_of(id_), dpi=dpi)  # noqa: E731
        self.attempt(person, self.table(f"id,dpi\n{id_},{dpi}\n") if by_table else by_hand, expected)

    @rule(
        person=who,
        first=which,
        second=which,
        kind=st.sampled_from(["join", "duplicate"]),
        status=st.sampled_from(["accepted", "rejected", "deferred", ""]),
    )
    def verdict(self, person, first, second, kind, status):
        (a, b), note, before = (
            self.pick(person, first, second),
            f"note {next(self.serial)}",
            self.seen[person],
        )

        def act(bones):
            if kind == "duplicate":
                estampage.decide_duplicate(bones, a, b, status or None, note=note)
            elif status == "deferred":
                defer_join(bones, bones.scans_of(a)[0], bones.scans_of(b)[0], note=note)
            elif status == "accepted":
                estampage.accept(bones, a, b, distant=True, note=note)
            else:
                (estampage.reject if status else estampage.retract_join)(bones, a, b, note=note)

        if a != b and (status or (kind, frozenset((a, b))) in before.verdicts):
            self.attempt(person, act, before.with_verdict(kind, a, b, status))

    @rule(person=who, laid=st.lists(st.tuples(which, st.integers(0, 2)), min_size=2, max_size=3))
    def record(self, person, laid):
        collection, before = self.both[person], self.seen[person]
        places = dict(zip(self.pick(person, *(number for number, _ in laid)), laid, strict=True))
        pieces = [
            Placement(
                scan, scan_outlines(collection, scan).outlines[0], Pose(0.01 * nudge, 21 * place + nudge, 0)
            )
            for place, (id_, (_, nudge)) in enumerate(places.items())
            for scan in collection.scans_of(id_)[:1]
        ]
        note = f"note {next(self.serial)}"
        after = self.attempt(
            person, lambda bones: record_arrangement(bones, pieces, note=note), may_refuse=True
        )
        if after:
            rejections = {key for key, status in before.verdicts.items() if status == "rejected"}
            assert all(after.verdicts[key] == "rejected" for key in rejections)
            layouts = ({one.scan.key: one.pose for one in layout} for layout in assemblies(collection))
            held = next(poses for poses in layouts if pieces[0].scan.key in poses)
            for a, b in combinations(pieces, 2):
                on_record, on_table = held[a.scan.key].inverse() @ held[b.scan.key], a.pose.inverse() @ b.pose
                assert np.allclose(on_record.matrix, on_table.matrix, atol=0.06)

    @rule(person=who, number=which, again=st.booleans())
    def undo_or_redo_any_step(self, person, number, again):
        collection, before = self.both[person], self.seen[person]
        if not (steps := [step for step in collection.history()[:-1] if step.undone == again]):
            return
        step, noted = steps[number % len(steps)], notes(collection)
        forth, back = (collection.redo, collection.undo) if again else (collection.undo, collection.redo)
        try:
            forth(step.id)
        except EstampageError:
            assert (Model.of(collection), notes(collection)) == (before, noted)
            return
        after = Model.of(collection)
        if not again:
            assert noted - notes(collection) <= {step.note}
            assert not step.note or step.source == "import" or step.note not in notes(collection)
        try:
            back(step.id)
        except EstampageError:
            assert noted  # Taking a join away can leave a group that the rules would not admit anew.
        else:
            assert Model.of(collection) == before
            forth(step.id)
        if len(after.pictures) < 3:
            back(step.id)
        self.look(person)

    def send(self, source, target):
        estampage.export_decisions(source, self.folder / "decisions.json")
        imported = estampage.import_files(target, self.folder / "decisions.json")
        assert not imported.failures
        return imported

    @rule(person=who)
    def exchange(self, person):
        target = self.both[person]
        pairs = [one for kind in (kinds.JOIN, kinds.DUPLICATE) for one in target.decisions(kind)]
        own, noted = {one.step.note for one in pairs if one.step.source != "import"}, notes(target)
        imported = self.send(self.both[1 - person], target)
        after = self.look(person)
        assert own <= notes(target)
        assert all(any(note in line for line in imported.withdrawn) for note in noted - notes(target))
        assert self.send(self.both[1 - person], target).added == 0
        assert Model.of(target) == after

    @rule()
    def follow(self):
        if not self.has_late_pictures:
            assert self.send(self.both[0], self.follower).conflicts == []
            assert Model.of(self.follower) == self.seen[0]


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Three collections of the same small scans, each added by itself."""
    folder = tmp_path_factory.mktemp("sequences")
    (folder / "scans").mkdir()
    for number, name in enumerate(PICTURES + LATE_PICTURES):
        image = Image.new("L", (130, 160), 255)
        corners = [(20, 32), (55, 20), (98, 35 + number), (92, 118), (47, 138), (28, 95)]
        ImageDraw.Draw(image).polygon(corners, fill=20)
        image.save(folder / "scans" / f"{name}.png")
    for name, order in zip("abc", (1, -1, 1), strict=True):
        with Collection(folder / name, create=True) as collection:
            estampage.add(collection, [folder / "scans" / f"{one}.png" for one in PICTURES[::order]], dpi=100)
    return folder


def test_no_sequence_of_steps_corrupts_a_collection(start, monkeypatch):
    # What the pictures say of two duplicates is not under test, and would take most of the time.
    monkeypatch.setattr(links, "compare_scans", lambda _, a, b: DuplicateCandidate(a, b, -np.inf))
    sequences = int(os.environ.get("ESTAMPAGE_SEQUENCES", 40))
    chosen = settings(max_examples=sequences, stateful_step_count=25, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: TwoCollections(start), settings=chosen)
