import re

import docx
import pytest
from typer.testing import CliRunner

import estampage
from estampage import EstampageError, Value, export_note
from estampage.cli.main import app
from estampage.imaging.geometry import Pose
from estampage.messages import speaking
from estampage.properties.values import in_words
from estampage.signs.catalogue import box_polygon
from estampage.workflows.exporting.wording import property_words
from estampage.workflows.pairs.verdicts import accept_join
from estampage.workflows.scans.edits import describe_scans, rename, set_aliases
from estampage.workflows.signs.edits import add_sign


def text_of(path):
    document = docx.Document(path)
    cells = [cell.text for table in document.tables for row in table.rows for cell in row.cells]
    return "\n".join([paragraph.text for paragraph in document.paragraphs] + cells)


def test_a_verdict_s_note_names_its_seam_unless_it_is_on_all(joined, tmp_path):
    middle = joined.scans_named("乙補3283")[0]
    for notes, wanted in [(("fits", "fits"), ["fits"]), (("fits", "tight"), ["fits [A+B]", "tight [B+C]"])]:
        pairs = (joined.scans_named("合集2235正")[0], middle), (middle, joined.scans_named("007")[0])
        for pair, note, shift_mm in zip(pairs, notes, (22, 24), strict=True):
            accept_join(joined, *pair, Pose(0, shift_mm + len(wanted) / 10, 0), note=note)
        estampage.export_note(joined, ["合集2235", "乙補3283", "007"], tmp_path / "a.docx")
        lines = (line for line in text_of(tmp_path / "a.docx").splitlines() if line.startswith(notes))
        assert [re.sub(r" \(.*\)", "", line).replace("　", " ") for line in lines] == wanted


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
    obverse_and_copy, _reverse, seam, *_ = document.inline_shapes
    # Two faces of 43.5 mm, each with 14 mm of paper on either side.
    assert obverse_and_copy.width.mm == pytest.approx(2 * (43.5 + 28), abs=2)
    assert "正 obverse, machine tracing" in text and "nobody has confirmed it" in text
    assert "3.5 times natural size" in text and seam.width.mm > 3.5 * 14


def test_a_note_keeps_the_scholar_s_text_and_cites_sources_parallels_and_the_place(joined, tmp_path):
    (tmp_path / "known.csv").write_text(
        "綴合,綴合者,出處\n合集2235+乙補3283+合集70,某甲,《綴集》12\n", "utf-8"
    )
    (tmp_path / "texts.csv").write_text(
        "id,釋文,部位\n"
        '合集2235,"（1）癸巳卜，〔賓貞〕☐　一 二\n（2）王往省牛于敦，亡𡆥\ue52b。",左前甲\n'
        "乙補3283,☐賓貞：今夕“不雨”？,\n合集70,王往省牛于敦。,\n合集80,（4）貞：王往省牛于敦。,\n合集90,貞：受年。,\n",
        "utf-8",
    )
    estampage.add(joined, tmp_path / "texts.csv", as_new=True)
    estampage.import_known_joins(joined, tmp_path / "known.csv")
    add_sign(joined, *joined.scans_named("合集2235正"), box_polygon(110, 130, 240, 260), label="\ue52b")
    export_note(joined, ["合集2235", "乙補3283"], tmp_path / "a.docx", language="zh-Hans")
    text, body = text_of(tmp_path / "a.docx"), docx.Document(tmp_path / "a.docx").element
    assert "(1)\t癸巳卜，｜賓貞：今夕“不雨”？　一 二" in text and "（2）" not in text
    assert "合集2235+乙補3283+合集70 的缀合见：某甲《綴集》12。" in text
    assert "合集80　貞：王往省牛于敦。" in text and "合集70　" not in text and "合集90" not in text
    assert "左前甲" in text and "各片所属的腹甲部位" in text
    assert "\ue52b" not in text and body.xpath("//wp:docPr[@descr='\ue52b']")
    assert not body.xpath("//w:r[w:t != ''][not(w:rPr/w:rFonts[@w:hint='eastAsia'])]")


def test_a_large_plate_gets_a_page_of_its_own_at_natural_size(joined, tmp_path):
    accept_join(
        joined, *joined.scans_named("乙補3283"), *joined.scans_named("007"), Pose(0, 150, 0), touching=False
    )
    export_note(joined, "007", tmp_path / "a.docx")
    document = docx.Document(tmp_path / "a.docx")
    assert document.inline_shapes[0].width.mm == pytest.approx(22 + 150 + 28 + 28, abs=2)
    assert document.sections[1].page_width.mm > document.inline_shapes[0].width.mm + 40
    heading = next(one for one in document.paragraphs if one.text == "The plate")
    assert not heading._p.xpath(".//w:sectPr") and heading._p.getnext().xpath(".//wp:inline")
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


def test_the_first_note_on_a_scan_added_since_the_search_is_like_the_second(empty, simulated, tmp_path):
    *old, new = sorted(simulated[0].rglob("sim*.*"))[:3]
    estampage.add(empty, old, dpi=300)
    estampage.find_joins(empty)
    [scan] = estampage.add(empty, new, dpi=300).added
    accept_join(empty, empty.scans()[0], scan, Pose(0, 90, 0))
    for name in ("a.docx", "b.docx"):
        export_note(empty, scan.fragment, tmp_path / name)
    first = text_of(tmp_path / "a.docx")
    assert first == text_of(tmp_path / "b.docx") and not re.search(r"\)\s[□…]+(\s|$)", first)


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


@pytest.mark.parametrize("language", ["en", "zh-Hans", "zh-Hant"])
def test_an_estimate_is_marked_as_one_without_its_odds(language):
    value = Value.of({"1": 0.8, "5": 0.2}, "machine")
    with speaking(language):
        [words] = filter(None, property_words({"period": value}).values())
        assert "%" in in_words({"period": value})["period"]
    assert "%" not in words and words[-1] in ")）"
