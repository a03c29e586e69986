import json
import re

import pytest
from PIL import Image
from typer.testing import CliRunner

from estampage.cli.main import app
from estampage.errors import EstampageError
from estampage.exchange.tables import read_table


def run(*arguments, code=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


@pytest.fixture
def query(tmp_path, draw):
    Image.fromarray(255 - draw("貞", 1)).save(tmp_path / "query.png")
    return tmp_path / "query.png"


@pytest.fixture
def page(tmp_path, rubbing):
    Image.fromarray(rubbing[0]).save(tmp_path / "bone.png")
    return tmp_path / "bone.png"


def test_identify_writes_the_table_and_a_report_in_which_labels_stay_text(tmp_path, query, catalogue_folder):
    known = tmp_path / "known.csv"
    known.write_text("file,label\ncatalogue/貞/1.png,貞\ncatalogue/田/1.png,<script>\n", encoding="utf-8")
    (tmp_path / "corpus.txt").write_text("贞 ? 雨\n", encoding="utf-8")
    outputs = ("--csv", tmp_path / "r.csv", "--report", tmp_path / "r.html")
    said = run("identify", query, "--catalogue", known, "--corpus", tmp_path / "corpus.txt", *outputs)
    assert "covers 1 of the catalogue's 2 labels" in said
    rows = [(row["file"], row["rank"], row["label"]) for row in read_table(tmp_path / "r.csv")]
    assert rows == [("query.png", "1", "貞"), ("query.png", "2", "<script>")]
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in report and "<script>" not in report


def test_an_option_reaches_its_method_and_no_other(query, catalogue_folder):
    asked = ("identify", query, "--catalogue", catalogue_folder, "--rings", "1", "--top", "1")
    assert "query.png  貞\n" in run(*asked, "--method", "hoosc")
    assert "--rings belongs to --method hoosc" in run(*asked, code=2)
    assert "--size belongs to --method isomap" in run(*asked, "--method", "hoosc", "--size", 20, code=2)


def test_labelled_queries_are_scored_but_not_by_a_file_name_or_a_draft(tmp_path, query, catalogue_folder):
    def said(queries, *options):
        return " ".join(run("identify", queries, "--catalogue", catalogue_folder, *options).split())

    table = tmp_path / "queries.csv"
    table.write_text("file,label\nquery.png,貞\nquery.png,田\nquery.png,馬\nquery.png,?\n", encoding="utf-8")
    words = said(table, "--report", tmp_path / "r.html")
    assert "Labelled queries: 2. Right label first: 50.0%." in words and "lacks their label: 1." in words
    assert "ranked 1" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Its mean rank: 1.0." in said(catalogue_folder, "--method", "isomap", "--no-mirror")
    table.write_text("file,label,read_by,alternatives\nquery.png,貞,machine,田\n", encoding="utf-8")
    assert "Labelled" not in said(table)
    assert "Labelled" not in said(query.rename(tmp_path / "貞.png"))


def test_detect_writes_boxes_in_reading_order_and_goes_on_past_a_bad_file(tmp_path, page, rubbing):
    (tmp_path / "bad.png").write_bytes(b"no picture")
    assert "bad.png" in run("detect", tmp_path / "bad.png", page, "--out", tmp_path / "out", code=1)
    boxes = json.loads((tmp_path / "out" / "bone.json").read_text(encoding="utf-8"))["boxes"]
    assert abs(boxes - rubbing[2]).max() < 20


def test_detect_replaces_its_own_files_and_never_a_user_s(tmp_path, page):
    for _ in range(2):
        run("detect", page, "--dpi", 300, "--out", tmp_path)
    (tmp_path / "bone.json").write_text('{"shapes": []}', encoding="utf-8")
    assert "not replaced" in run("detect", page, "--out", tmp_path, code=1)
    assert (tmp_path / "bone.json").read_text(encoding="utf-8") == '{"shapes": []}'


def test_read_correct_and_find(tmp_path, page, query, catalogue_folder):
    bones = tmp_path / "bones"
    run("add", bones, page, "--dpi", 300)
    run("read", bones, "--catalogue", catalogue_folder)
    run("read", bones, "--order", "right-to-left", "--csv", tmp_path / "draft.csv")
    first = read_table(tmp_path / "draft.csv").rows[0]
    assert (first["label"], first["read_by"]) == ("田", "machine")
    run("signs", "confirm", bones, "bone", first["sign"], "周")
    assert "周 木? 五? / 貞? 大? 人?" in run("read", bones, "--report", tmp_path / "draft.html")
    assert (tmp_path / "draft.html").read_text(encoding="utf-8").count("<img") == 6
    assert "Occurrences of 周: 1." in run("signs", "find", bones, "--label", "周")
    assert "貞?" in run(
        "signs", "find", bones, "--image", query, "--top", 1, "--report", tmp_path / "found.html"
    )
    run("signs", "delete", bones, "bone", first["sign"])
    assert run("signs", "show", bones, "bone").count("line") == 5


@pytest.mark.parametrize("layout", ["tsne", "isomap"])
def test_a_map_gives_each_sign_its_own_cell(layout, tmp_path, catalogue_folder):
    run("signs", "map", catalogue_folder, "--layout", layout, "--report", tmp_path / "map.html")
    assert (
        len(set(re.findall(r"grid-area: [\d /]+", (tmp_path / "map.html").read_text(encoding="utf-8")))) == 6
    )


def test_the_isomap_layout_is_of_greys_in_three_dimensions(tmp_path, catalogue_folder, monkeypatch):
    def points(*options):
        run("signs", "map", catalogue_folder, "--layout", "isomap", "--report", tmp_path / "m.html", *options)
        return re.findall(r'cx="(.*?)" cy="(.*?)"', (tmp_path / "m.html").read_text(encoding="utf-8"))

    monkeypatch.delattr("estampage.workflows.signs.reports.prepare_identifier")
    assert len(set(points())) == 3 * 6
    assert points("--size", 128) != points() != points("--neighbours", 2)
    with pytest.raises(EstampageError, match="need the layout isomap"):
        run("signs", "map", catalogue_folder, "--size", 128, "--report", tmp_path / "m.html")
