import docx
import pytest
from typer.testing import CliRunner

import estampage
from estampage import EstampageError, export_note
from estampage.cli.main import app
from estampage.imaging.geometry import Pose
from estampage.workflows.pairs.verdicts import accept_join
from estampage.workflows.scans.edits import describe_scans, rename, set_aliases


def text_of(path):
    document = docx.Document(path)
    cells = [cell.text for table in document.tables for row in table.rows for cell in row.cells]
    return "\n".join([paragraph.text for paragraph in document.paragraphs] + cells)


def test_a_note_has_all_that_an_article_needs(amend, joined, tmp_path):
    # As the fixture lays them, the two meet only at a corner.
    pair = *joined.scans_named("合集2235正"), *joined.scans_named("乙補3283")
    accept_join(joined, *pair, Pose(0, 19.5, 0), author="first", note="=seam")
    rename(joined, "合集2235", "h02235")
    set_aliases(joined, "乙補3283", ["b00979", "館藏\x07<1>"])
    cells = {"組類": "賓組", "現藏": "史語所", "attribution": "A museum"}
    amend(joined, joined.scans_of("乙補3283")[0].key, metadata=cells)
    estampage.set_transcription(joined, "h02235", ["癸巳卜，［賓］☐"])
    estampage.set_transcription(joined, "乙補3283", ["☐賓貞：今夕亡禍。"])
    result = CliRunner().invoke(
        app, ["export", "note", str(joined.folder), "合2235", "--out", str(tmp_path / "a.docx")]
    )
    assert result.output.endswith("A join: 合集2235正+乙補3283\n")
    text = text_of(tmp_path / "a.docx")
    for wanted in (
        "合補979",
        "館藏<1>",
        "賓組",
        "史語所",
        "A museum",
        "癸巳卜，［賓］☐",
        "=seam (first, ",
        "They meet along",
    ):
        assert wanted in text
    assert ("h02235" in text, "candidate" in text) == (False, False)
    document = docx.Document(tmp_path / "a.docx")
    assert [run.text for one in document.paragraphs for run in one.runs if run.underline] == ["賓"]
    faces, seam = document.inline_shapes
    # Two faces of 43.5 mm, each with 14 mm of paper on either side.
    assert faces.width.mm == pytest.approx(2 * (43.5 + 28), abs=2)
    assert "3.5 times natural size" in text and seam.width.mm > 3.5 * 14


def test_a_large_plate_gets_a_page_of_its_own_at_natural_size(joined, tmp_path):
    accept_join(
        joined, *joined.scans_named("乙補3283"), *joined.scans_named("007"), Pose(0, 150, 0), touching=False
    )
    export_note(joined, "007", tmp_path / "a.docx")
    document = docx.Document(tmp_path / "a.docx")
    assert document.inline_shapes[0].width.mm == pytest.approx(22 + 150 + 28 + 28, abs=2)
    assert document.sections[1].page_width.mm > document.inline_shapes[0].width.mm + 40
    assert document.sections[-1].page_width.mm == pytest.approx(210, abs=0.1)


def test_a_distant_join_without_a_pose_is_marked(joined, tmp_path):
    estampage.accept(joined, "007", "乙補3283", distant=True)
    describe_scans(joined, joined.scans(), medium="photograph")
    assert export_note(joined, "乙補3283-007", str(tmp_path / "a.docx")) == "A distant join: 乙補3283-007"
    text = text_of(tmp_path / "a.docx")
    assert ("stand side by side" in text, "The seam" in text, "natural size" in text) == (True, False, False)


def test_a_candidate_is_marked_and_has_the_search_s_evidence(searched, tmp_path):
    best = estampage.stored_joins(searched).best(1)[0]
    ids = [best.a.fragment, best.b.fragment]
    assert (
        export_note(searched, ids, tmp_path / "a.docx")
        == f"A proposed join, not yet decided: {', '.join(ids)}"
    )
    text = text_of(tmp_path / "a.docx")
    assert all(wanted in text for wanted in ("This is a candidate", "For the join", "The seam"))
    estampage.accept(searched, *ids)
    export_note(searched, ids[0], tmp_path / "a.docx")
    assert "For the join" in text_of(tmp_path / "a.docx")
    accept_join(searched, best.a, best.b, Pose(0, 9, 9) @ best.b_to_a)
    export_note(searched, ids[0], tmp_path / "a.docx")
    assert "For the join" not in text_of(tmp_path / "a.docx")


def test_what_cannot_be_a_note_is_refused(joined, tmp_path):
    estampage.reject(joined, "007", "乙補3283")
    for names, name, message in [
        ("007", "a.docx", "has no accepted join"),
        (["007", "乙補3283"], "a.docx", "overrule"),
        ("乙補3283", "a.pdf", "ends in .docx"),
    ]:
        with pytest.raises(EstampageError, match=message):
            export_note(joined, names, tmp_path / name)
    assert not list(tmp_path.glob("a.*"))
