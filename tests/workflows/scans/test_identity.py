"""One name never means two bones, and one bone stays one, through every door."""

import pytest
from PIL import Image

import estampage
from estampage import EstampageError, add, remove
from estampage.collection.verdicts import JoinRecord, read_verdicts
from estampage.imaging.geometry import Pose
from estampage.workflows.pairs.verdicts import accept_join
from estampage.workflows.scans import edits


def bones(collection):
    return {one.id: sorted(scan.file_name[:-4] for scan in one.scans) for one in collection.fragments()}


def test_one_number_in_two_books_is_two_fragments(empty, files, table):
    files("v1/1", "v2/1")
    for _ in range(2):
        for volume, book in (("v1", "合集"), ("v2", "合補")):
            add(empty, table("file,id\n1.png,1\n", f"{volume}/t.csv"), book=book)
        assert [empty.fragment(name).id for name in ("合集1", "合补1")] == ["1", "合補1"]
    assert add(empty, table("id,period\n1,I\n"), book="英藏").unmatched_rows


@pytest.mark.parametrize(
    ("first", "second", "book", "count"),
    [
        ("h05549", "5549", "合集", 2),
        ("h05549", "5549F", "合集", 1),
        ("h05590Z", "合集5590反", "", 1),
        ("1203Z", "1203F", "", 1),
        ("1203Z", "1203Z", "", 2),
        ("007", "7", "", 2),
    ],
)
def test_a_later_scan_finds_its_fragment_and_no_other(empty, files, first, second, book, count):
    add(empty, files(f"x/{first}"))
    add(empty, files(f"y/{second}"), book=book)
    assert len(empty.fragments()) == count


def test_a_reverse_stays_with_the_obverse_in_its_own_folder(empty, files):
    add(empty, files("a/1Z", "b/1F", "b/1Z"))
    assert bones(empty) == {"1": ["1Z"], "b/1": ["1F", "1Z"]}


def test_a_corrected_number_finds_the_fragment_but_yields_to_every_scan_of_that_number(empty, files):
    add(empty, files("h05564Z"))
    key = empty.fragment("h05564").key
    edits.rename(empty, "h05564", "合集5566")
    assert empty.fragment("合5564").key == key
    add(empty, files("h05564F", "true/h05564Z")[:1])
    add(empty, files("true/h05564Z"))
    assert bones(empty) == {"h05564": ["h05564F", "h05564Z"], "合集5566": ["h05564Z"]}
    assert empty.fragment("合5564").key != key


def test_no_door_gives_one_name_to_two_bones(empty, files, table):
    add(empty, files("h05564", "h05565"))
    before = empty.scans(), empty.history()
    with pytest.raises(EstampageError, match="would mean both"):
        edits.rename(empty, "h05564", "合集5565")
    with pytest.raises(EstampageError, match="would mean both"):
        edits.set_aliases(empty, "h05564", ["合5565"])
    assert "would mean both" in add(empty, table("file,id,dpi\nh05564.png,合集5565,600\n")).failures[0]
    assert "already means h05565" in add(empty, table("id,aliases\nh05564,合5565\n")).notes[0]
    assert (empty.scans(), empty.history()) == before


def test_a_removal_cannot_be_undone_into_another_bone_s_name(empty, files):
    add(empty, files("A", "B"))
    remove(empty, "A")
    removal = empty.history(1)[0]
    edits.rename(empty, "B", "A")
    with pytest.raises(EstampageError, match="step 3, “Rename B to A”, is in the way"):
        empty.undo(removal.id)
    assert bones(empty) == {"A": ["B"]}


def test_a_removed_reverse_returns_to_its_renamed_fragment(empty, files):
    add(empty, files("1Z", "1F"))
    remove(empty, "1反")
    edits.rename(empty, "1", "合集1")
    empty.undo(2)
    assert bones(empty) == {"合集1": ["1F", "1Z"]}


def test_a_merge_keeps_the_first_s_metadata_and_is_undone_after_a_rename(empty, files, table):
    add(empty, files("A", "B"))
    add(empty, table("id,period,note\nA,I,\nB,II,burnt\n"))
    edits.merge(empty, ["A", "B"])
    assert empty.fragment("B").metadata == {"period": "I", "note": "burnt"}
    edits.rename(empty, "A", "C")
    empty.undo(3)
    assert bones(empty) == {"B": ["B"], "C": ["A"]}


def test_whatever_is_printed_is_a_name(empty, files):
    add(empty, files("b00979Z", "b00979F", "b02187J", "b02187Y", "plain"))
    edits.describe_scans(empty, empty.scans_of("plain"), side="reverse")
    for scan in empty.scans():
        assert empty.scans_named(scan.label) == empty.scans_named(scan.key) == (scan,)
    with pytest.raises(EstampageError, match="its parts are here: b02187J, b02187Y"):
        empty.fragment("合補2187")


def test_a_table_cannot_merge_two_joined_pieces(empty, files, table):
    add(empty, files("A", "B"))
    estampage.accept(empty, "A", "B", distant=True)
    assert "There is a fragment A already" in add(empty, table("file,id\nB.png,A\n")).failures[0]
    assert JoinRecord(empty).groups() == [["A", "B"]]


def test_a_table_of_files_is_one_step_and_may_swap_ids(empty, files, table):
    add(empty, files("A", "B"))
    estampage.accept(empty, "A", "B", distant=True)
    before = empty.scans()
    files("new")
    add(empty, table("file,id,dpi\nA.png,B,600\nnew.png,C,\nB.png,A,\n"))
    assert bones(empty) == {"A": ["B"], "B": ["A"], "C": ["new"]}
    empty.undo()
    assert (empty.scans(), len(read_verdicts(empty))) == (before, 1)


def test_the_first_table_again_overrules_neither_a_later_table_nor_a_person(empty, files, table):
    files("1", "2")
    right = table("file,id,dpi\n1.png,A,200\n2.png,B,200\n", "right.csv")
    add(empty, right)
    add(empty, table("file,id,dpi\n1.png,other,600\n"))
    edits.rename(empty, "B", "mine")
    edits.describe_scans(empty, empty.scans_of("mine"), dpi=210)
    summary = add(empty, right)
    assert [(scan.fragment, scan.dpi) for scan in empty.scans()] == [("mine", 210), ("other", 600)]
    assert any("id of mine stays “mine”, as it was corrected from “B”" in note for note in summary.notes)


def test_a_scale_changes_or_the_summary_says_why_not(empty, files, table):
    (path,) = files("A")
    add(empty, path)
    add(empty, table("id,dpi\nA,600\n"))
    summary = add(empty, path, dpi=300)
    assert (summary.updated, "stays at 600 dpi" in summary.notes[0]) == ([], True)
    assert [scan.dpi for scan in add(empty, table("file,id,dpi\nA.png,A,330\n")).updated] == [330]


def test_a_whole_book_keeps_what_was_set_one_by_one(empty, files):
    add(empty, files("1", "2F", "3"))
    edits.describe_scans(empty, empty.scans_of("3"), dpi=140)
    for dpi in (160, 170):
        kept = edits.describe_scans(empty, [], rest_of_book=empty.scans(), side="obverse", dpi=dpi)
    assert [(scan.label, scan.dpi) for scan in empty.scans()] == [("1正", 170), ("2反", 170), ("3正", 140)]
    assert [scan.fragment for scan in kept] == ["2", "3"]


def test_aliases_from_two_tabs_both_stay(empty, files):
    add(empty, files("A"))
    for alias in ("乙1", "丙2"):
        edits.set_aliases(empty, "A", [alias], seen=[])
    assert empty.fragment("A").aliases == ("乙1", "丙2")


def test_several_rows_are_several_inscriptions(empty, files, table):
    files("1Z", "1F")
    add(empty, table("file,id,釋文\n1Z.png,1,貞雨\n1F.png,1,貞雨\n"))
    assert empty.fragment("1").transcription == ("貞雨",)
    summary = add(empty, table("id,釋文\n1,癸巳卜\n1,［貞\n"))
    assert (empty.fragment("1").transcription, empty.fragment("1").metadata) == (("癸巳卜", "［貞"), {})
    assert summary.notes[0].startswith("line 3 (1)")


def test_a_join_follows_its_piece_when_the_page_is_split(empty, files, plain_rubbing, tmp_path):
    page = Image.new("L", (700, 260), 255)
    for number, left in enumerate((0, 400)):
        page.paste(plain_rubbing(number, 150), (left, 0))
    page.save(tmp_path / "two.png", dpi=(150, 150))
    add(empty, [tmp_path / "two.png", *files("B", "C")])
    accept_join(
        empty, *empty.scans_named("two"), *empty.scans_named("B"), Pose(0, 89, 0), author="me", note="fits"
    )
    estampage.reject(empty, "two", "C", note="no")
    (before, _) = read_verdicts(empty)
    summary = add(empty, tmp_path / "two.png", split=True)
    (join,) = read_verdicts(empty)
    assert (join.label, join.b_to_a_px, join.step.author, join.step.note) == (
        "two-2+B",
        before.b_to_a_px,
        "me",
        "fits",
    )
    assert any("stays with the removed page" in note and "Reject two+C" in note for note in summary.notes)


def test_one_name_given_as_text_is_not_taken_letter_by_letter(empty, files):
    add(empty, files("1", "2", "12"))
    assert [scan.fragment for scan in remove(empty, "12")] == ["12"]
