"""Scans share a fragment only by a merge, or as the sides of one number."""

import os
import sys
from dataclasses import replace

import pytest

from estampage import EstampageError, Scan, add, import_known_joins, merge, remove, rename, set_transcription
from estampage.workflows.scans.browsing import find_fragments, scans_of_book
from estampage.workflows.scans.edits import set_aliases
from estampage.workflows.scans.numbering import correct_number
from estampage.workflows.scans.restoring import restore


def bones(collection):
    """Each fragment's files, with their folders."""
    return {
        one.id: sorted("/".join(scan.file[:-4].split("/")[-2:]) for scan in one.scans)
        for one in collection.fragments()
    }


def test_the_store_refuses_a_second_scan_that_only_has_the_same_id(empty):
    empty.put_scans([scan := Scan("a", "A", "", "", 300)])
    with pytest.raises(EstampageError, match="There is a fragment A already"):
        empty.put_scans([replace(scan, key="b", side="reverse")])


def test_one_side_twice_stays_apart_as_a_doubt_until_it_is_merged(empty, files):
    add(empty, files("a/h05549"))
    summary = add(empty, files("b/合集5549正"))
    assert bones(empty) == {"h05549": ["a/h05549"], "合集5549 (2)": ["b/合集5549正"]}
    assert "share a name with another scan" in " ".join(summary.lines())
    assert find_fragments(empty, mark="number").keys == [empty.fragment("合集5549 (2)").key]
    merge(empty, ["h05549", "合集5549 (2)"])
    assert [scan.id_doubt for scan in empty.fragment("h05549").scans] == ["", ""]


def test_a_rubbing_and_a_hand_copy_are_one_bone_only_under_a_sure_number(empty, files):
    add(empty, files("a/h05549", "a/7"), medium="rubbing")
    add(empty, files("b/合集5549", "b/7"), medium="copy")
    assert bones(empty) == {"h05549": ["a/h05549", "b/合集5549"], "7": ["a/7"], "b/7": ["b/7"]}


def test_a_reverse_stays_with_its_own_obverse_and_goes_to_neither_of_two(empty, files):
    add(empty, files("a/合集1正"))
    add(empty, files("b/合集1反", "b/合集1正"))
    add(empty, files("c/合集1臼"))
    assert list(bones(empty).values()) == [["a/合集1正"], ["b/合集1反", "b/合集1正"], ["c/合集1臼"]]


def test_an_unmarked_namesake_takes_neither_the_number_nor_the_reverse_of_marked_sides(empty, files):
    add(empty, files("a/合集1", "a/合集1反", "a/合集1正", "a/合集2"))
    add(empty, files("a/合集2反", "a/合集2正"))
    assert bones(empty) == {
        "合集1": ["a/合集1反", "a/合集1正"],
        "合集1 (2)": ["a/合集1"],
        "合集2": ["a/合集2"],
        "合集2 (2)": ["a/合集2反", "a/合集2正"],
    }


@pytest.mark.parametrize("by_file", [True, False])
def test_a_removed_scan_whose_number_was_taken_comes_back_beside_the_other(empty, files, by_file):
    (old,) = add(empty, paths := files("a/合集3")).added
    set_transcription(empty, "合集3", ["貞雨"])
    remove(empty, "合集3")
    add(empty, files("b/h00003"))
    add(empty, paths) if by_file else restore(empty, [old.key])
    assert bones(empty) == {"h00003": ["b/h00003"], "合集3 (2)": ["a/合集3"]}
    merge(empty, ["合集3", "合集3 (2)"])
    assert empty.fragment("h00003").transcription == ("貞雨",)


def test_no_fragment_is_named_as_another_s_side(empty, files):
    add(empty, files("a/合集1正", "a/合集1反", "a/合集4"))
    for give in (rename, lambda collection, name, alias: set_aliases(collection, name, [alias])):
        with pytest.raises(EstampageError, match="already means a side of 合集1"):
            give(empty, "合集4", "合1反")


def test_a_bare_reverse_joins_only_from_a_folder_of_reverses(empty, files):
    add(empty, files("fronts/1Z", "fronts/2Z"))
    add(empty, files("backs/1F"))
    add(empty, files("museum/2F", "museum/3Z"))
    assert [len(bones(empty)[id_]) for id_ in ("1", "2", "museum/2")] == [2, 1, 1]


def test_a_reverse_finds_its_obverse_in_a_folder_that_has_moved(empty, files, tmp_path):
    add(empty, files("old/1Z", "old/2Z"))
    (tmp_path / "old").rename(tmp_path / "new")
    files("new/1F")
    add(empty, tmp_path / "new")
    assert bones(empty)["1"] == ["new/1F", "old/1Z"]


def test_a_removed_bone_gives_its_name_but_nothing_else_to_the_next(empty, files):
    add(empty, files("a/合集1"))
    set_transcription(empty, "合集1", "貞雨")
    remove(empty, "合集1")
    add(empty, files("b/合集1"))
    assert empty.fragment("合集1").transcription == ()


@pytest.mark.parametrize("white_first", [False, True])
def test_white_s_b_number_is_not_that_of_the_supplement(empty, files, table, white_first):
    sources = [(files("hebu/1915Z"), "合補"), (files("white/B1915F"), "懷特")]
    for paths, book in sources[:: -1 if white_first else 1]:
        add(empty, paths, book=book)
    names = ["合補1915", "b01915", "B1915", "懷特1915", "懷特 B1915"]
    assert [empty.fragment(name).id for name in names] == ["合補1915"] * 2 + ["B1915"] * 3
    remove(empty, "合補1915")
    assert add(empty, table("id,period\n合補1915,1\n")).unmatched_rows


def test_adding_a_wider_folder_under_another_book_leaves_the_first_book(empty, files, tmp_path):
    files("scans/v1/1Z", "scans/v2/1F")
    add(empty, tmp_path / "scans/v1", book="合集")
    summary = add(empty, tmp_path / "scans", book="合補")
    assert bones(empty) == {"合集1": ["v1/1Z"], "合補1": ["v2/1F"]}
    assert "stays in 合集" in summary.notes[0]
    assert "合補1 is taken" in add(empty, tmp_path / "scans/v1", book="合補").notes[0]
    add(empty, tmp_path / "scans/v1", book="英藏")
    assert bones(empty) == {"英藏1": ["v1/1Z"], "合補1": ["v2/1F"]}


def test_a_book_and_its_ruler_pass_over_the_scans_of_other_books(empty, files, tmp_path):
    files("mixed/7", "mixed/h00008", "mixed/b00009", "mixed/W00010")
    for _ in range(2):
        add(empty, tmp_path / "mixed", book="合集")
        assert [scan.fragment for scan in scans_of_book(empty, "合集")] == ["h00008", "合集7"]
        assert [scan.fragment for scan in scans_of_book(empty, "懷特")] == ["W00010"]


def test_correcting_a_number_moves_that_scan_alone_with_its_text(empty, files):
    add(empty, files("p/5557正", "p/5557反"), book="合集")
    set_transcription(empty, "合集5557正", "貞雨")
    set_transcription(empty, "合集5557反", "王占曰吉")
    correct_number(empty, *empty.scans_named("合集5557反"), "５５５６")
    assert bones(empty) == {"合集5556": ["p/5557反"], "合集5557": ["p/5557正"]}
    assert [(one.transcription, len(one.sides)) for one in empty.fragments()] == [
        (("王占曰吉",), 1),
        (("貞雨",), 1),
    ]
    correct_number(empty, *empty.scans_named("合集5557"), "五五五六正")
    (both,) = empty.fragments()
    assert (both.id, both.aliases, both.former_ids) == ("合集5556", (), ())
    assert [side.transcription for side in both.sides] == [("貞雨",), ("王占曰吉",)]


def test_a_corrected_number_is_refused_where_its_side_is_there(empty, files):
    add(empty, files("p/1正", "p/2"), book="合集")
    with pytest.raises(EstampageError, match="合集1 is here already"):
        correct_number(empty, *empty.scans_named("合集2"), "1")


@pytest.mark.parametrize(
    "correct",
    [
        lambda bones: correct_number(bones, *bones.scans_named("合集5560"), "5561"),
        lambda bones: rename(bones, "合集5560", "合集5561"),
    ],
)
def test_a_misread_number_catches_no_row(empty, files, table, correct):
    add(empty, files("5560"), book="合集")
    correct(empty)
    add(empty, table("id,aliases,釋文\n合集5560,乙1,貞雨\n合集5561,乙2,癸巳卜\n"))
    assert (empty.fragment("合集5561").aliases, empty.fragment("合集5561").transcription) == (
        ("乙2",),
        ("癸巳卜",),
    )


def test_a_file_s_first_name_still_finds_its_rows(empty, files, table):
    add(empty, files("IMG_12"))
    rename(empty, "IMG_12", "合集5")
    add(empty, table("id,period\nIMG_12,1\n"))
    assert empty.fragment("合集5").metadata == {"period": "1"}


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such names.")
def test_names_in_gbk_bytes_are_read(empty, files, tmp_path):
    for path, side in zip(files("s/a", "s/b"), "正反", strict=True):
        path.rename(path.with_name(os.fsdecode(f"合集5549{side}.png".encode("gbk"))))
    summary = add(empty, tmp_path / "s")
    assert sorted(scan.label for scan in empty.fragment("合集5549").scans) == ["合集5549反", "合集5549正"]
    assert "read as GBK" in summary.notes[0]


@pytest.mark.parametrize(
    "query", ["5549正", "５５４９", "五五四九", "合集五五四九正", "合5549（正）", "5549z"]
)
def test_a_number_is_found_as_people_type_it(empty, query):
    empty.put_scans([Scan("a", "h05549", "", "", 300), Scan("b", "h05550", "", "", 300)])
    assert find_fragments(empty, query).keys == ["@a"]


def test_a_list_of_joins_does_not_go_by_a_corrected_number(empty, files, table):
    add(empty, files("合集5560", "合集1", "合集2"))
    rename(empty, "合集5560", "合集5561")
    known = import_known_joins(empty, table("合集1+合集5560\n合集1+合集2\n", "known.txt"))
    assert (known.added, len(known.unresolved)) == (1, 1)


def test_a_corrected_number_leaves_a_removed_side_with_its_own_bone(empty, files):
    add(empty, paths := files("a/合集1正", "a/合集1反", "a/合集5正"))
    set_transcription(empty, "合集1正", "貞雨")
    remove(empty, "合集1正")
    correct_number(empty, empty.scans_named("合集1反")[0], "合集5反")
    assert empty.fragment("合集5").transcription == ()
    add(empty, paths[0])
    assert bones(empty) == {"合集1": ["a/合集1正"], "合集5": ["a/合集1反", "a/合集5正"]}
