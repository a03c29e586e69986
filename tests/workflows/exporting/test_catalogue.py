from dataclasses import replace

import docx
import numpy as np
import pytest
from pypdf import PdfReader, PdfWriter, Transformation
from typer.testing import CliRunner

import estampage
from estampage import Collection, EstampageError, export_catalogue
from estampage.cli.main import app
from estampage.collection.outlines import scan_outlines
from estampage.exchange import pdf_documents
from estampage.signs.catalogue import box_polygon
from estampage.workflows.exporting.catalogue import export, texts
from estampage.workflows.exporting.catalogue.indexes import number_order
from estampage.workflows.scans.edits import describe_scans, set_aliases
from estampage.workflows.signs.edits import add_sign
from estampage.workflows.signs.reading import Readings
from estampage.workflows.signs.requested import requested_scans

QUICK = {"copies": False, "drafts": False}


def pages_of(path):
    return [page.extract_text().replace("\n", "") for page in PdfReader(path).pages]


def word_text(path):
    return "\n".join("".join(one.itertext()) for one in docx.Document(path).element.xpath("//w:t/.."))


def described(collection):
    return {
        (scan.fragment, scan.side, scan.medium, scan.dpi_source == "assumed", scan.aliases): pytest.approx(
            np.ptp(scan_outlines(collection, scan).outlines[0].points_mm, axis=0).tolist(), rel=0.02
        )
        for scan in collection.scans()
    }


def read_back(path):
    with Collection(path.with_suffix(".back"), create=True) as back:
        assert not estampage.add(back, path, split=True).failures
        assert not estampage.add(back, path, split=True).added
        return {key: size.expected for key, size in described(back).items()}


@pytest.fixture
def varied(joined, tmp_path):
    """With a text, a labelled private-use sign, an alias, and a fragment that has no picture."""
    (tmp_path / "texts.csv").write_text(
        'id,釋文,現藏\n合集2235,"（2）癸巳卜，［賓］☐\n（3）王\ue52b𡆥。　一",史語所\n'
        "合集9,貞：\ue067<雨>。,\n",
        "utf-8",
    )
    estampage.add(joined, tmp_path / "texts.csv")
    estampage.set_transcription(joined, "乙補3283", ["☐賓貞：今夕雨。"])
    set_aliases(joined, "乙補3283", ["b00979"])
    add_sign(joined, *joined.scans_named("合集2235正"), box_polygon(110, 130, 240, 260), label="\ue52b")
    return joined


def test_a_catalogue_has_every_part_in_both_forms(varied, tmp_path):
    clock = varied.clock
    printed = export_catalogue(varied, tmp_path / "a.pdf", title="甲骨<選>")
    assert (printed.fragments, printed.plates, varied.clock) == (4, 1, clock)
    assert "{sign 1} = U+E067" in printed.notices[0] and "E52B" not in printed.notices[0]
    title, contents, conventions, plate, entries, forth, back, index = pages_of(tmp_path / "a.pdf")
    assert "甲骨<選>" in title and "{sign 1}" in conventions
    assert contents.replace(" ", "").startswith("ContentsConventions3Plates4Transcriptions5")
    assert plate.count("machine tracing") == 4 and plate.count("合集2235反") == 2
    for wanted in (
        "no picture",
        "史語所",
        "(2)癸巳卜，［賓］☐",
        "乙補3283+合集2235",
        "癸巳卜，｜賓貞：今夕雨。",
    ):
        assert wanted.replace(" ", "") in entries.replace(" ", "")
    assert forth.index("乙補3283") < forth.index("合補979") and back.index("合補979") < back.index("乙補3283")
    assert "雨乙補3283(1)" in index.replace(" ", "") and "一" not in index

    result = CliRunner().invoke(
        app,
        [
            "export",
            "catalogue",
            str(varied.folder),
            "--out",
            str(tmp_path / "a.docx"),
            "--language",
            "zh-Hant",
        ],
    )
    assert "Plates: 1." in result.output
    text, body = word_text(tmp_path / "a.docx"), docx.Document(tmp_path / "a.docx").element
    assert all(wanted in text for wanted in ("圖版 1", "機器摹本", "單字索引", "合補979", "{缺字1}", "<雨>"))
    assert "\ue52b" not in text and body.xpath("//wp:inline/wp:docPr[@descr='\ue52b']")
    fields = [one.split()[1] for one in body.xpath("//w:fldSimple/@w:instr")]
    assert len(fields) == 6 and fields == body.xpath("//w:bookmarkStart/@w:name")
    [extent] = body.xpath("//wp:anchor[wp:docPr/@descr='合集2235正']/wp:extent")
    assert extent.cy.mm == pytest.approx(30 + 4, abs=0.7)


def test_its_own_pdf_is_read_back_whatever_the_sizes_and_media(varied, save, tmp_path):
    estampage.add(varied, save("copies/007.png", 8), medium="copy", dpi=300)
    estampage.add(varied, save("photographs/P 1.png", 2), medium="photograph")
    estampage.add(varied, save("large/大1.png", 3), dpi=30)
    export_catalogue(varied, tmp_path / "a.pdf", **QUICK)
    sizes = {round(page.mediabox.height / 72 * 25.4) for page in PdfReader(tmp_path / "a.pdf").pages}
    assert sizes == {297, 420} and "not to scale" in "".join(pages_of(tmp_path / "a.pdf"))
    assert read_back(tmp_path / "a.pdf") == described(varied)


def test_tracings_are_no_bones_and_a_scaled_page_keeps_its_true_size(joined, tmp_path):
    describe_scans(joined, joined.scans(), dpi=300)
    export_catalogue(joined, tmp_path / "a.pdf", drafts=False)
    smaller = PdfWriter()
    page = smaller.add_blank_page(500, 700)
    page.merge_transformed_page(PdfReader(tmp_path / "a.pdf").pages[3], Transformation().scale(0.8))
    smaller.write(tmp_path / "b.pdf")
    assert read_back(tmp_path / "b.pdf") == described(joined)


def test_the_collection_that_printed_it_gains_only_what_it_has_lost(joined, tmp_path):
    export_catalogue(joined, tmp_path / "a.pdf", **QUICK)
    summary = estampage.add(joined, tmp_path / "a.pdf", split=True)
    assert (summary.added, len(summary.known)) == ([], len(joined.scans()))
    estampage.remove(joined, ["007"])
    assert [scan.fragment for scan in estampage.add(joined, tmp_path / "a.pdf", split=True).added] == ["007"]


def test_the_copy_that_a_person_drew_is_printed_whole_even_of_a_photograph(empty, save, tmp_path):
    estampage.add(empty, save("1.png"), medium="photograph", dpi=300)
    left_mm, top_mm, right_mm, _ = estampage.hand_copy(empty, "1").box_mm
    stroke_mm = np.array([(right_mm, top_mm), (right_mm + 8, top_mm + 8)])
    estampage.draw_stroke(empty, "1", (stroke_mm * 300 / 25.4).tolist())
    estampage.confirm_copy(empty, "1")
    export_catalogue(empty, tmp_path / "a.docx", drafts=False)
    body = docx.Document(tmp_path / "a.docx").element
    [extent] = body.xpath("//wp:anchor[wp:docPr/@descr='1 hand copy']/wp:extent")
    assert extent.cx.mm > right_mm + 8 - left_mm

    _, copy = estampage.export_plate(empty, "1", tmp_path / "a.pdf", copy=True).faces
    inked = np.flatnonzero(copy.layers[0].rgba[..., 3].any(axis=0)) * 25.4 / copy.dpi
    assert np.ptp(inked) == pytest.approx(right_mm + 8 - left_mm, abs=0.6)
    assert copy.size_px[0] >= copy.layers[0].rgba.shape[1]


def test_an_entry_credits_a_source_only_with_its_own_pieces(joined, tmp_path):
    (tmp_path / "k.csv").write_text("綴合,綴合者\n合集2235+007,某甲\n", "utf-8")
    estampage.import_known_joins(joined, tmp_path / "k.csv")
    export_catalogue(joined, tmp_path / "a.docx", language="zh-Hant", **QUICK)
    text = word_text(tmp_path / "a.docx")
    assert "綴合者：某甲（007+合集2235）" in text and "分期：第一期" in text


def test_the_parts_of_a_number_stand_in_their_order():
    names = ["合補901", "b00901J", "合補901乙", "合補901丙", "b01000"]
    keys = [number_order(name) for name in names]
    assert keys == sorted(set(keys))


def test_signs_without_type_are_indexed_by_their_running_numbers(joined, tmp_path):
    estampage.set_transcription(joined, "007", ["\ue900雨\ue100"])
    export_catalogue(joined, tmp_path / "a.pdf", **QUICK)
    index = pages_of(tmp_path / "a.pdf")[-1]
    assert index.index("雨") < index.index("{sign 1}") < index.index("{sign 2}")


def test_after_a_merge_the_confirmed_copy_is_the_one_printed(joined, save, tmp_path):
    estampage.add(joined, save("more/8.png", 2))
    estampage.confirm_copy(joined, "8")
    estampage.merge(joined, ["007", "8"])
    export_catalogue(joined, tmp_path / "a.docx", drafts=False)
    assert "007hand copy" in word_text(tmp_path / "a.docx").replace("\n", "")
    assert estampage.export_plate(joined, "007", tmp_path / "a.pdf", copy=True).faces[1].title == "hand copy"


def test_without_its_statements_it_is_still_read_by_its_captions(varied, tmp_path, monkeypatch):
    describe_scans(varied, varied.scans_of("007"), dpi=300)
    monkeypatch.setattr(pdf_documents, "statement_mark", lambda _: "/Span BMC")
    export_catalogue(varied, tmp_path / "a.pdf", **QUICK)
    with Collection(tmp_path / "back", create=True) as back:
        estampage.add(back, tmp_path / "a.pdf", split=True, pages="4,8")
        assert {scan.label for scan in back.scans()} == {scan.label for scan in varied.scans()}


def test_a_piece_beyond_the_largest_page_is_reduced_and_says_so(empty, save, tmp_path):
    estampage.add(empty, save("1.png"), dpi=15)
    export_catalogue(empty, tmp_path / "a.docx", **QUICK)
    assert "reduced to 7" in word_text(tmp_path / "a.docx")
    assert max(one.page_height.mm for one in docx.Document(tmp_path / "a.docx").sections) <= 558


def test_a_book_a_set_or_a_volume_is_chosen(joined, tmp_path, monkeypatch):
    def count(**choice):
        return export_catalogue(joined, tmp_path / "a.pdf", **QUICK, **choice).fragments

    estampage.add_to_set(joined, "two", ["007", "乙補3283"])
    assert (count(book="合"), count(working_set="two")) == (1, 2)
    monkeypatch.setattr(export, "FRAGMENTS_IN_A_VOLUME", 2)
    assert (count(volume=1), count(volume=2)) == (2, 1)
    for choice, words in [
        ({}, "from 1 to 2"),
        ({"volume": 3}, "from 1 to 2"),
        ({"book": "屯南"}, "The books are"),
    ]:
        with pytest.raises(EstampageError, match=words):
            count(**choice)
    with pytest.raises(EstampageError, match=r"ends in \.pdf or \.docx"):
        export_catalogue(joined, tmp_path / "a.doc")


def test_a_lost_original_costs_only_its_picture(joined, tmp_path):
    joined.original_path(joined.scans_of("007")[0].original).unlink()
    printed = export_catalogue(joined, tmp_path / "a.pdf", **QUICK)
    assert (printed.fragments, len(printed.notices)) == (3, 1) and "007 is missing" in printed.notices[0]


def test_drafts_are_marked_as_the_machine_s_or_left_out(empty, simulated, tmp_path):
    estampage.add(empty, sorted(simulated[0].rglob("sim*"))[:4], dpi=300)
    for drafts in (True, False):
        export_catalogue(empty, tmp_path / "a.docx", copies=False, drafts=drafts)
        text = word_text(tmp_path / "a.docx")
        assert ("Machine's draft" in text, "?" in text) == (drafts, drafts)
    assert not requested_scans(empty)


def test_a_draft_shows_where_its_text_runs_off_the_edge(varied):
    [scan] = varied.scans_named("合集2235正")
    [sign] = (one for one in Readings(varied, [scan], detect=True).of(scan) if one.confirmed)
    [inscription] = texts._draft(scan, [replace(sign, gap_before=False, gap_after=True)], True).inscriptions
    assert inscription.text == "\ue52b…"
