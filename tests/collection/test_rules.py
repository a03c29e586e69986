"""The rules on verdicts, and undoing, on scans that have no pictures."""

from dataclasses import replace

import pytest
from typer.testing import CliRunner

from estampage import Collection, EstampageError, accept, reject, remove, retract_join
from estampage.cli.main import app
from estampage.collection import Scan, kinds
from estampage.collection.verdicts import JoinRecord, written_groups
from estampage.imaging.geometry import Pose
from estampage.messages import Message
from estampage.workflows.light_table.tables import light_tables, save_light_table
from estampage.workflows.pairs.verdicts import accept_join, require_view, view_token
from estampage.workflows.scans import edits


@pytest.fixture
def bones(tmp_path):
    with Collection(tmp_path, create=True) as collection:
        collection.put_scans(Scan(id_.lower(), id_, "", "", 300) for id_ in "ABCD")
        collection.put_scans([Scan("a2", "A", "", "", 300, side="reverse", fragment_key="@a")])
        yield collection


def join(bones, *pairs):
    for a, b in pairs:
        accept(bones, a, b, distant=True)


def status(bones, a, b):
    return JoinRecord(bones).status(a, b)


def test_two_pieces_of_one_group_are_no_duplicates_in_either_order(bones, link):
    join(bones, "AB", "BC")
    with pytest.raises(EstampageError, match="both duplicates and two pieces of one group"):
        link(bones, "a", "c")
    retract_join(bones, "B", "C")
    link(bones, "a", "c")
    with pytest.raises(EstampageError, match="both duplicates and two pieces of one group"):
        join(bones, "BC")


def test_two_pieces_that_an_older_scan_contains_may_join(bones, link):
    for piece in "ab":
        link(bones, piece, "c", relation="contained")
    join(bones, "AB")
    assert JoinRecord(bones).groups() == [["A", "B"]]


def test_groups_that_a_duplicate_links_are_one(bones, link):
    join(bones, "AB", "CD")
    link(bones, "b", "c")
    assert JoinRecord(bones).groups() == [["A", "B", "C", "D"]]
    assert CliRunner().invoke(app, ["groups", str(bones.folder)]).output == "A-B=C-D\n"


def test_a_group_is_written_with_the_pieces_that_touch_side_by_side():
    signs = {frozenset("AB"): "-", frozenset("AC"): "+", frozenset("BD"): "+"}
    assert written_groups("ABCDE", signs) == ["A+C-B+D", "E"]


def test_neither_a_merge_nor_a_duplicate_may_make_verdicts_contradict(bones, link):
    join(bones, "AC")
    reject(bones, "B", "C")
    with pytest.raises(EstampageError, match="“Accept A-C” contradicts “Reject B\\+C”"):
        edits.merge(bones, ["A", "B"])
    with pytest.raises(EstampageError, match="contradicts"):
        link(bones, "a", "b")


@pytest.mark.parametrize(
    "lose", [lambda bones: remove(bones, "a"), lambda bones: edits.split(bones, bones.scan("a"), "E")]
)
def test_a_rejection_belongs_to_the_fragment_and_not_to_its_first_scan(bones, lose):
    reject(bones, "A", "B")
    lose(bones)
    assert status(bones, "A", "B") == "rejected"


def test_a_removal_names_the_verdicts_that_go_with_it(bones):
    join(bones, "AB")
    remove(bones, "B")
    assert bones.history(1)[0].summary == "Remove B, and the verdicts on A-B"


def test_a_changed_mind_names_the_verdict_that_it_replaces(bones):
    reject(bones, "A", "B", author="first", note="two hands")
    result = CliRunner().invoke(app, ["accept", str(bones.folder), "A", "B", "--distant"])
    assert "This replaces step 3: Reject A+B · first · two hands." in result.output


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda bones: reject(bones, "A", "B"),
        lambda bones: edits.describe_scans(bones, [bones.scan("b")], dpi=600),
        lambda bones: edits.merge(bones, ["C", "B"]),
    ],
)
def test_an_outdated_view_is_refused(bones, meanwhile):
    pair = bones.scan("a"), bones.scan("b")
    seen = view_token(bones, pair)
    reject(bones, "A", "D")
    require_view(bones, pair, seen)
    meanwhile(bones)
    with pytest.raises(EstampageError, match="changed elsewhere"):
        require_view(bones, pair, seen)


def test_a_pose_from_before_a_change_of_scale_is_refused(bones):
    with pytest.raises(EstampageError, match="changed elsewhere"):
        accept_join(bones, bones.scan("a"), replace(bones.scan("b"), dpi=600), Pose(0, 20, 0))


def test_an_older_step_is_really_undone_or_the_later_one_is_named(bones):
    for number, line in enumerate(([(0, 0), (9, 9)], [(1, 1), (8, 8)])):
        with bones.step(Message("Rim {number}", {"number": number})):
            bones.decide(kinds.RIM, "b", [line])
    with pytest.raises(EstampageError, match="step 4, “Rim 1”, is in the way"):
        bones.undo(3)
    with pytest.raises(EstampageError, match="step 4, “Rim 1”, is in the way"):
        bones.undo(1)
    assert [bones.undo().id, bones.undo().id, bones.decision(kinds.RIM, "b")] == [4, 3, None]


def test_redo_takes_steps_again_in_order_until_a_new_step_is_taken(bones):
    join(bones, "AB", "CD")
    save_light_table(bones, {"id": "", "version": 0, "name": "trial", "pieces": []})
    assert [bones.undo().id, bones.undo().id, bones.redo().id] == [4, 3, 3]
    assert light_tables(bones)
    reject(bones, "C", "D")
    with pytest.raises(EstampageError, match="nothing to redo"):
        bones.redo()
    with pytest.raises(EstampageError, match="“Reject C\\+D”, is in the way"):
        bones.redo(4)
    bones.undo()
    assert CliRunner().invoke(app, ["redo", str(bones.folder), "4"]).output == "Redone: Accept C-D\n"
    assert status(bones, "C", "D") == "accepted"


def test_a_removal_is_not_redone_over_a_later_join(bones):
    remove(bones, "B")
    bones.undo()
    join(bones, "AB")
    with pytest.raises(EstampageError, match="“Accept A-B”, is in the way"):
        bones.redo(3)
