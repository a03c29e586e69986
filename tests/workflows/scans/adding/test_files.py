import shutil

import pytest
from PIL import Image

from estampage.errors import EstampageError
from estampage.exchange.tables import write_table
from estampage.workflows.scans.add import add
from estampage.workflows.scans.listing import columns_of, list_scans
from estampage.workflows.scans.removing import remove


def labels(collection):
    return [scan.label for scan in collection.scans()]


def table(folder, text):
    (folder / "table.csv").write_text(text, encoding="utf-8")
    return folder / "table.csv"


def test_names_give_ids_and_sides(empty, save, tmp_path):
    for number, name in enumerate(["007.PNG", "h05549F.png", "h05549Z.png", "合 12反.png", "b1J.png"]):
        save(f"scans/{name}", number)
    before = {path: path.read_bytes() for path in (tmp_path / "scans").iterdir()}
    add(empty, tmp_path / "scans", book="英藏")
    assert labels(empty) == ["b1J", "h05549反", "h05549正", "合 12反", "英藏007"]
    assert {path: path.read_bytes() for path in before} == before
    assert {empty.original_path(scan.original).read_bytes() for scan in empty.scans()} == set(before.values())


@pytest.mark.parametrize(
    ("drawn_dpi", "tag", "source"),
    [
        (300, 72, "assumed"),
        (300, 119, "assumed"),
        (300, None, "assumed"),
        (400, 400, "tag"),
        (600, 600, "tag"),
    ],
)
def test_only_a_scanner_s_tag_is_believed(empty, save, drawn_dpi, tag, source):
    summary = add(empty, save("1.png", drawn_dpi=drawn_dpi, **({"dpi": (tag, tag)} if tag else {})))
    (row,) = list_scans(empty)
    assert (row["dpi"], row["dpi_source"]) == (drawn_dpi, source)
    assert (row["width_mm"], row["height_mm"]) == pytest.approx((20, 30), abs=0.6)
    assert list(summary.doubted_tags) == ([tag] if tag and source == "assumed" else [])


def test_the_table_s_scale_wins_over_the_option_which_wins_over_the_tag(empty, save, tmp_path):
    save("1.png", 1, dpi=(600, 600))
    save("2.png", 2, dpi=(600, 600))
    add(empty, table(tmp_path, "file,dpi\n1.png,250\n2.png,\n"), dpi=200)
    assert [scan.dpi for scan in empty.scans()] == [250, 200]


def test_strokes_that_contradict_the_scale_are_pointed_out(empty, save):
    summary = add(empty, [save("right.png"), save("wrong.png", drawn_dpi=1200)])
    assert [scan.fragment for scan in summary.odd_scale] == ["wrong"]
    assert "The size of the writing suggests another scale in: wrong." in summary.lines()


def test_a_photograph_s_tag_is_no_scale(empty, save):
    summary = add(empty, save("1.png", dpi=(350, 350)), medium="照片")
    assert empty.scans()[0].unscaled
    assert any("only within its own batch" in line for line in summary.lines())
    add(empty, save("1.png", dpi=(350, 350)), medium="rubbing")
    assert [(scan.medium, scan.dpi) for scan in empty.scans()] == [("rubbing", 350)]


def test_adding_again_makes_no_doubles_and_changes_only_what_is_stated(empty, save, tmp_path):
    path = save("scans/1F.png")
    add(empty, path.parent)
    (first,) = empty.scans()
    revision = empty.revision
    shutil.copytree(path.parent, tmp_path / "moved")
    assert add(empty, tmp_path / "moved").known == [first]
    assert empty.revision == revision

    add(empty, path, dpi=400, book="合集")
    add(empty, path)
    assert [(scan.key, scan.label, scan.dpi) for scan in empty.scans()] == [(first.key, "合集1反", 400)]
    add(empty, table(tmp_path, "file,id\nscans/1F.png,007F\n"), book="合集")
    assert [(scan.key, scan.fragment) for scan in empty.scans()] == [(first.key, "007F")]


def test_a_stopped_run_resumes(empty, save, tmp_path):
    def stop(stage, done, total):
        if (stage, done) == ("Outlining", 18):
            raise KeyboardInterrupt

    for number in range(20):
        save(f"scans/{number}.png", number, drawn_dpi=100)
    with pytest.raises(KeyboardInterrupt):
        add(empty, tmp_path / "scans", dpi=100, progress=stop)
    summary = add(empty, tmp_path / "scans", dpi=100)
    assert (len(summary.known), len(summary.added), len(empty.scans())) == (16, 4, 20)


def test_one_name_in_two_folders_is_two_bones_unless_it_cites_a_catalogue(empty, save, tmp_path):
    for number, name in enumerate(["a/1Z", "a/1F", "a/合5", "b/1F", "b/1Z", "b/合5"]):
        save(f"scans/{name}.png", number)
    for _ in range(2):
        add(empty, tmp_path / "scans")
        assert labels(empty) == ["1反", "1正", "b/1反", "b/1正", "合5", "合5 (2)"]


def test_one_picture_under_two_ids_is_two_fragments(empty, save, tmp_path):
    save("1.png")
    for _ in range(2):
        add(empty, table(tmp_path, "file,id\n1.png,a\n1.png,b\n"))
        assert labels(empty) == ["a", "b"]


def test_bad_files_are_named_and_the_rest_goes_in(empty, save, tmp_path):
    good = save("scans/good.jpg")
    (tmp_path / "scans/cut.jpg").write_bytes(good.read_bytes()[:2000])
    (tmp_path / "scans/text.png").write_text("not a picture")
    Image.new("L", (300, 300), 240).save(tmp_path / "scans/blank.png")
    summary = add(empty, [tmp_path / "scans", tmp_path / "absent.png"])
    assert labels(empty) == ["good"]
    for name in ("cut.jpg", "text.png", "absent.png"):
        assert sum(name in failure for failure in summary.failures) == 1
    assert summary.blank == [(tmp_path / "scans/blank.png").as_posix()]
    assert len(list(empty.folder.glob("originals/*/*"))) == 1


def test_a_collection_inside_the_folder_does_not_add_itself(empty, save, tmp_path):
    save("1.png")
    add(empty, tmp_path)
    add(empty, tmp_path)
    assert labels(empty) == ["1"]


def test_a_table_gives_sides_aliases_and_metadata_and_a_bad_row_is_named(empty, save, tmp_path):
    save("scans/1.png")
    text = (
        "文件名,编号,正反,别名,时期\nscans\\1.png,合集11075,反,乙8079；丙1,武丁\nscans/1.png,x,sideways,,\n"
    )
    summary = add(empty, table(tmp_path, text))
    (scan,) = empty.fragment("乙編 08079").scans
    assert (scan.label, scan.aliases, scan.metadata) == ("合集11075反", ("乙8079", "丙1"), {"时期": "武丁"})
    assert "line 3: the side 'sideways'" in summary.failures[0]


def test_a_table_without_files_describes_fragments_and_lists_the_unmatched(empty, save, tmp_path):
    add(empty, [save("h00001Z.png", 1), save("h00001F.png", 2), save("h00002.png", 3)])
    summary = add(empty, table(tmp_path, "id,period,note\n合集1,I,\n合1反,,burnt\n合9,II,\n"))
    assert [scan.metadata for scan in empty.scans()] == [
        {"period": "I"},
        {"period": "I", "note": "burnt"},
        {},
    ]
    assert (summary.unmatched_rows, summary.unmatched_fragments) == (["line 4 (合9)"], ["h00002"])
    empty.undo()
    assert not any(scan.metadata for scan in empty.scans())


def test_a_listing_can_be_edited_and_added_again(empty, save, tmp_path):
    add(empty, [save("1.png", 1), save("2.png", 2)])
    rows = list_scans(empty)
    rows[0] |= {"id": "0", "dpi": 150}
    write_table(tmp_path / "list.csv", columns_of(rows), rows)
    assert len(add(empty, tmp_path / "list.csv").updated) == 1
    assert [(s.fragment, s.dpi_source, s.metadata) for s in empty.scans()] == [
        ("0", "table", {}),
        ("2", "assumed", {}),
    ]
    assert list_scans(empty)[0]["height_mm"] == pytest.approx(60, abs=1)


def test_what_was_removed_stays_out_until_its_file_is_named(empty, save, tmp_path):
    reverse, _ = save("scans/1F.png", 1), save("scans/1Z.png", 2)
    add(empty, tmp_path / "scans")
    with pytest.raises(EstampageError, match="no fragment 9"):
        remove(empty, ["1", "9"])
    remove(empty, ["1反"])
    assert len(add(empty, tmp_path / "scans").still_removed) == 1
    assert labels(empty) == ["1正"]
    add(empty, reverse)
    assert labels(empty) == ["1反", "1正"]


@pytest.mark.parametrize("options", [{"dpi": 0}, {"dpi": float("nan")}, {"pages": "3-1"}, {"medium": "clay"}])
def test_bad_options_are_refused(empty, save, options):
    with pytest.raises(EstampageError, match="not"):
        add(empty, save("1.png"), **options)
