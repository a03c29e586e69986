"""Only the cells that someone edited change anything, whichever table comes back."""

import csv
import shutil

import pytest
from typer.testing import CliRunner

import estampage
from estampage import add, import_known_joins, set_transcription
from estampage.cli.main import app
from estampage.collection import Collection
from estampage.collection.verdicts import JoinRecord
from estampage.exchange.row_records import is_altered_by_spreadsheet
from estampage.exchange.table_kinds import SCANS
from estampage.exchange.tables import read_table, write_table
from estampage.workflows.exporting.tables import export_joins, export_transcriptions
from estampage.workflows.scans import edits
from estampage.workflows.scans.listing import columns_of, list_scans
from estampage.workflows.signs.edits import add_sign


@pytest.fixture
def bones(empty, save):
    for number, name in enumerate(("合集1正", "合集1反", "合集2", "007")):
        save(f"s/{name}.png", number, drawn_dpi=150, dpi=(150, 150))
    add(empty, empty.folder.parent / "s")
    return empty


@pytest.fixture
def own(tmp_path):
    def own(text, name="own.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return own


@pytest.fixture(params=["csv", "xlsx"])
def listed(request, tmp_path):
    def listed(collection, name="list"):
        rows = list_scans(collection)
        SCANS.write(path := tmp_path / f"{name}.{request.param}", rows, columns_of(rows))
        return path

    return listed


def edit(path, changes=(), without=()):
    """Sets cells by {(file's stem, column): cell}, drops columns, and turns the rows and columns round."""
    rows = [dict(row) for row in read_table(path)]
    for (stem, column), cell in dict(changes).items():
        next(row for row in rows if row["file"].endswith(f"{stem}.png"))[column] = cell
    columns = [
        column for column in dict.fromkeys(name for row in rows for name in row) if column not in without
    ]
    write_table(path, columns[::-1], rows[::-1])
    return path


def correct_everything(bones, own):
    edits.rename(bones, "合集2", "合集22")
    edits.set_aliases(bones, "合集22", ["乙5"])
    edits.describe_scans(bones, bones.scans_of("合集22"), dpi=210, medium="copy", side="reverse")
    edits.merge(bones, ["合集1", "007"])
    add(bones, own("id,組類\n合集22,賓組", "later.csv"))


@pytest.mark.parametrize("without", [(), ["as_exported"], ["scan_key"], ["as_exported", "scan_key"], ["id"]])
def test_a_stale_list_changes_nothing(bones, listed, own, save, without):
    add(bones, own("id,組類,aliases\n合集2,師組,乙4"))
    edits.describe_scans(bones, bones.scans_of("合集1"), dpi=170)
    old = edit(listed(bones), without=without)
    bones.undo()
    correct_everything(bones, own)
    add(bones, save("later/合集2.png", 9))
    before, steps = bones.fragments(), len(bones.history())
    summary = add(bones, old)
    assert (bones.fragments(), len(bones.history()), summary.failures) == (before, steps, [])


@pytest.mark.parametrize("without", [(), ["as_exported"]])
def test_an_edit_on_a_newer_change_is_a_conflict_and_the_others_are_taken(bones, listed, without):
    changes = {("合集2", "id"): "合集9", ("合集2", "dpi"): "400", ("007", "組類"): "黃組"}
    path = edit(listed(bones), changes, without)
    edits.rename(bones, "合集2", "合集22")
    (conflict,) = add(bones, path).failures
    assert "Conflict: id of 合集22 was edited to “合集9”" in conflict
    assert (bones.scans_of("合集22")[0].dpi, bones.fragment("007").metadata) == (400, {"組類": "黃組"})


def test_an_edit_that_was_corrected_back_needs_a_new_list(bones, listed):
    path = edit(listed(bones), {("007", "id"): "008"})
    add(bones, path)
    edits.rename(bones, "008", "007")
    assert "corrected from “008”" in add(bones, path).notes[0]
    assert bones.scans_of("007")
    add(bones, edit(listed(bones), {("007", "id"): "008"}))
    assert bones.scans_of("008")
    bones.undo()
    assert add(bones, path).updated


def test_a_list_serves_in_a_colleague_s_collection_without_a_cache(bones, listed, tmp_path):
    path = edit(listed(bones), {("007", "medium"): "摹本", ("合集2", "dpi"): "300"})
    with Collection(tmp_path / "theirs", create=True) as theirs:
        add(theirs, tmp_path / "s")
        edits.rename(theirs, "007", "theirs")
        edits.describe_scans(theirs, theirs.scans_of("合集2"), dpi=160)
    shutil.rmtree(tmp_path / "theirs" / "cache")
    with Collection(tmp_path / "theirs") as theirs:
        assert len(add(theirs, path).failures) == 1
        assert (theirs.scans_of("theirs")[0].medium, theirs.scans_of("合集2")[0].dpi) == ("copy", 160)


def test_one_id_twice_is_refused_and_merging_is_a_command(bones, listed):
    (failure,) = add(bones, edit(listed(bones), {("007", "id"): "合集2"})).failures
    assert "Merge the two" in failure
    assert len(bones.fragments()) == 3
    result = CliRunner().invoke(app, ["merge", str(bones.folder), "合集2", "007"])
    assert "合集2 is now also 007" in result.output
    assert len(bones.fragment("007").scans) == 2


def test_odd_metadata_comes_back_as_it_went_out(bones, listed, amend):
    cells = {"Page": "3", "Label": "a\uffff", "file": "x", "note": "長" * 40_000, "釋文": "貞", "sum": "=1+1"}
    amend(bones, bones.scans_of("007")[0].key, metadata=cells)
    summary = add(bones, path := listed(bones))
    assert (summary.updated, summary.failures, summary.notes) == ([], [], [])
    add(bones, edit(path, {("007", "label"): "b", ("007", "Page (metadata)"): "4"}))
    assert bones.fragment("007").metadata == cells | {"Label": "b", "Page": "4"}


def test_what_excel_does_to_csv_is_no_edit(bones, own, tmp_path):
    add(bones, own("id,plate,note\n007,3-12,𡆥日"))
    SCANS.write(path := tmp_path / "list.csv", rows := list_scans(bones), columns_of(rows))
    summary = add(
        bones, edit(path, {("007", "id"): "7", ("007", "plate"): "3月12日", ("007", "note"): "??日"})
    )
    assert (summary.updated, len(summary.notes)) == ([], 3)


@pytest.mark.parametrize(
    ("original", "cell", "is_altered"),
    [
        *[("007", "7", True), ("1985.10", "1985.1", True), ("123456789012", "1.23457E+11", True)],
        *[("3-12", "12-Mar", True), ("2019-05-12", "2019/5/12", True), ("1985-3", "Mar-85", True)],
        *[("7", "007", False), ("5560", "5561", False), ("3-12", "3-13", False), ("貞雨", "貞?雨", False)],
        *[("2019-05-12", "2019-12-05", False), ("1-2", "1-2-3", False)],
    ],
)
def test_a_spreadsheet_s_changes_are_told_from_a_person_s(original, cell, is_altered):
    assert is_altered_by_spreadsheet(original, cell, is_typed=False) == is_altered


@pytest.mark.parametrize("start", ["id", "file"])
def test_an_own_table_again_changes_only_the_cells_that_were_changed_in_it(bones, own, listed, start):
    def table(group, text):
        row = "合集2" if start == "id" else "s/合集2.png"
        return own(f"{start},dpi,medium,aliases,組類,釋文\n{row},200,rubbing,乙4,{group},{text}")

    add(bones, table("師組", "癸巳卜"))
    add(bones, edit(listed(bones), {("合集2", "組類"): "賓組", ("合集2", "aliases"): "乙5"}))
    edits.describe_scans(bones, bones.scans_of("合集2"), dpi=210, medium="copy")
    set_transcription(bones, "合集2", ["癸酉卜"])
    corrected = bones.fragment("合集2")
    assert len(add(bones, table("師組", "癸巳卜")).notes) == 5
    assert bones.fragment("合集2") == corrected
    for group, text in (("黃組", "癸未卜"), ("師組", "癸巳卜")):
        add(bones, table(group, text))
        now = bones.fragment("合集2")
        assert (now.metadata["組類"], now.transcription, now.scans[0].dpi) == (group, (text,), 210)


def test_a_new_row_brings_back_no_mistake_of_another_inscription(bones, own):
    add(bones, own("id,釋文\n007,癸巳卜\n007,貞雨"))
    set_transcription(bones, "007", ["癸酉卜", "貞雨"])
    for _ in range(2):
        add(bones, own("id,釋文\n007,癸巳卜\n007,貞雨\n007,貞啟"))
        assert bones.fragment("007").transcription == ("癸酉卜", "貞雨", "貞啟")


def test_a_table_that_is_saved_under_a_new_name_each_time_loses_no_correction(bones, own):
    def add_version(number, *lines):
        return add(bones, own("id,釋文\n" + "\n".join(f"007,{line}" for line in lines), f"v{number}.csv"))

    add_version(1, "癸巳卜")
    set_transcription(bones, "007", ["癸酉卜", "王占曰"])
    assert "stays without “癸巳卜”" in add_version(2, "癸巳卜", "貞雨").notes[0]
    assert bones.fragment("007").transcription == ("癸酉卜", "貞雨", "王占曰")
    add_version(3, "癸巳卜", "貞不雨")
    assert bones.fragment("007").transcription == ("癸酉卜", "貞不雨", "王占曰")
    add_version(4, "甲子卜")
    assert bones.fragment("007").transcription == ("甲子卜",)


def test_an_old_copy_of_an_own_table_overrules_no_correction(bones, own):
    for group in ("師組", "賓組"):
        add(bones, own(f"id,組類\n007,{group}"))
    estampage.set_notes(bones, "007", {"組類": "黃組"})
    assert "stays “黃組”" in add(bones, own("id,組類\n007,師組")).notes[0]
    assert bones.fragment("007").metadata["組類"] == "黃組"


def test_a_table_again_gives_a_merged_scan_nothing_that_would_hide_a_correction(bones, own):
    add(bones, path := own("id,組類,備註\n合集2,師組,朱書"))
    estampage.set_notes(bones, "合集2", {"組類": "賓組"})
    estampage.merge(bones, ["合集2", "007"])
    before = bones.fragment("合集2")
    add(bones, path)
    assert bones.fragment("合集2") == before


def test_the_text_of_a_reverse_does_not_turn_a_lone_picture_over(bones, own, save):
    add(bones, save("s/X.png", 9))
    add(bones, own("id,面,釋文\n007,正,貞雨\n007,反,王占曰\n合集2,反,吉\nX,反,大吉"))
    sides = {id_: bones.fragment(id_).scans[0].side for id_ in ("007", "合集2", "X")}
    assert sides == {"007": "obverse", "合集2": "", "X": "reverse"}
    assert [one.transcription for one in bones.fragment("007").sides] == [("貞雨",), ("王占曰",)]
    assert [one.transcription for one in bones.fragment("合集2").sides] == [(), ("吉",)]


def test_an_id_that_is_corrected_as_it_is_printed_gives_the_number_and_the_side(bones, listed):
    path = edit(listed(bones), {("007", "id"): "合集2反"})
    for _ in range(2):
        assert not add(bones, path).failures
        assert [scan.label for scan in bones.scans_named("合集2反")] == ["合集2反"]
        assert len(bones.fragment("合集2").scans) == 2


def test_a_row_that_now_names_the_reverse_takes_its_text_off_the_obverse(bones, own):
    add(bones, own("id,釋文\n合集1,王占曰\n合集2,貞雨"))
    add(bones, own("id,釋文\n合集2反,貞雨", "other.csv"))
    add(bones, own("id,釋文\n合集1反,王占曰"))
    assert [one.transcription for one in bones.fragment("合集1").sides] == [(), ("王占曰",)]
    assert [one.transcription for one in bones.fragment("合集2").sides] == [("貞雨",)] * 2


def test_a_csv_export_that_was_saved_as_a_workbook_changes_nothing(bones, tmp_path):
    import openpyxl

    estampage.set_notes(bones, "007", {"note": "=乙8079"})
    rows = list_scans(bones)
    SCANS.write(tmp_path / "l.csv", rows, columns_of(rows))
    book = openpyxl.Workbook()
    for row in csv.reader((tmp_path / "l.csv").read_text("utf-8-sig").splitlines()):
        book.active.append(row)
    book.save(tmp_path / "l.xlsx")
    assert not add(bones, tmp_path / "l.xlsx").updated


def test_a_verdict_without_a_pose_names_no_side_and_keeps_its_note_when_repeated(bones, tmp_path):
    estampage.accept(bones, "合集1", "合集2", distant=True, author="Lin", note="同文")
    assert estampage.accept(bones, "合集1", "合集2", distant=True).summary == "Accept 合集1-合集2"
    export_joins(bones, path := tmp_path / "joins.csv")
    (row,) = read_table(path)
    assert (row["join"], row["a_side"], row["note"]) == ("合集1-合集2", "obverse", "同文 (Lin)")


def test_texts_and_notes_go_to_the_side_that_the_row_names(bones, own):
    add(bones, own("id,釋文,備註,組類\n合集1,貞雨,朱書,賓組\n合集1反,王占曰,記事,\n合集2反,吉,無拓,"))
    said = {
        (one.id, side.side): (*side.transcription, *side.notes.values())
        for one in bones.fragments()
        for side in one.sides
        if side.transcription
    }
    assert said == {
        ("合集1", "obverse"): ("貞雨", "朱書"),
        ("合集1", "reverse"): ("王占曰", "記事"),
        ("合集2", "reverse"): ("吉", "無拓"),
    }
    assert bones.scans_of("合集2")[0].side == ""


@pytest.mark.parametrize("without", [(), ["source"], ["as_exported", "scan_key"], ["as_exported", "source"]])
def test_a_draft_stays_a_draft_until_its_guesses_are_edited_away(bones, tmp_path, without):
    for id_ in ("007", "合集2", "合集1正"):
        add_sign(bones, bones.scans_named(id_)[0], [(60, 80), (80, 80), (80, 99), (60, 99)], label="卜")
    set_transcription(bones, "合集1反", ["王占曰"])
    export_transcriptions(bones, path := tmp_path / "texts.xlsx")
    set_transcription(bones, "合集1反", ["王占曰吉"])
    changes = {("007", "transcription"): "癸巳卜", ("合集2", "transcription"): "癸 巳? 卜"}
    summary = add(bones, edit(path, changes, without))
    texts = [side.transcription for one in bones.fragments() for side in one.sides]
    assert texts == [("癸巳卜",), (), ("王占曰吉",), ()]
    assert not any(one.metadata for one in bones.fragments())
    assert "stay drafts" in summary.notes[-1]


def test_a_row_that_was_sorted_apart_from_its_record_is_refused(bones, listed):
    path = edit(listed(bones), {("007", "scan_key"): bones.scans_of("合集2")[0].key})
    assert "not sorted with its row" in add(bones, path).failures[0]
    assert len(bones.fragments()) == 3


def test_a_retracted_join_stays_out_when_its_list_is_given_again(bones, own, tmp_path):
    import_known_joins(bones, path := own("合集1-合集2", "known.txt"))
    estampage.reject(bones, "合集1", "007")
    export_joins(bones, exported := tmp_path / "joins.csv")
    estampage.retract_join(bones, "合集1", "合集2")
    for one in (path, exported, own("合集2-合集1", "known, second edition.txt")):
        assert len(import_known_joins(bones, one).withdrawn) == 1
    assert not JoinRecord(bones).status("合集1", "合集2")


def test_a_page_is_one_page_or_the_row_is_refused(empty, own, plain_rubbing, tmp_path):
    first, second = plain_rubbing(0, 150), plain_rubbing(5, 150)
    first.save(tmp_path / "v.tif", dpi=(150, 150), save_all=True, append_images=[second])
    summary = add(empty, own("file,id,page\nv.tif,A,1.0\nv.tif,B,第2頁\nv.tif,C,1-2\nv.tif,D,0\n,A,iv"))
    assert [(scan.fragment, scan.page) for scan in empty.scans()] == [("A", 0), ("B", 1)]
    assert len(summary.failures) == 2
    assert empty.fragment("A").metadata == {"page": "iv"}


def test_exported_texts_reach_a_collection_that_never_had_them(bones, save, tmp_path):
    set_transcription(bones, "合集1反", ["王占曰"])
    export_transcriptions(bones, path := tmp_path / "texts.csv")
    bones.undo()
    assert not add(bones, path).updated
    with Collection(tmp_path / "theirs", create=True) as theirs:
        add(theirs, save("other/h00001F.png", 12))
        add(theirs, path)
        assert theirs.fragment("合集1").side("reverse").transcription == ("王占曰",)
