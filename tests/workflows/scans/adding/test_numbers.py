from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from estampage.collection import scan_key
from estampage.collection.outlines import scan_outlines
from estampage.exchange.tables import read_table, write_table
from estampage.workflows.scans.add import add
from estampage.workflows.scans.adding import pages
from estampage.workflows.scans.numbering import correct_number, surroundings

DPI = 200
PX_PER_MM = DPI / 25.4
FONT = ImageFont.truetype(str(files("estampage.exchange") / "fonts" / "DroidSansFallbackFull.ttf"), 32)
LATIN = ImageFont.load_default(32)


@pytest.fixture
def scanned(tmp_path, plain_rubbing):
    """Writes pages with no text layer. Each is a list of captions, of pieces 20, 21, 22... mm wide."""

    def write(name, *captions_by_page, gap_mm=12, above=False):
        images, number = [], 0
        for captions in captions_by_page:
            image = Image.new("L", (round((20 + len(captions) * (30 + gap_mm)) * PX_PER_MM), 620), 255)
            pen, x_mm = ImageDraw.Draw(image), 5
            for caption in captions:
                piece = plain_rubbing(number, DPI)
                image.paste(piece, (round(x_mm * PX_PER_MM), 110), piece.point(lambda level: 255 - level))
                for line, text in enumerate(caption.split("\n")):
                    x = (x_mm + 8) * PX_PER_MM
                    for character in text:
                        font = LATIN if character.isascii() else FONT
                        pen.text((x, (90 if above else 470) + 40 * line), character, 0, font, anchor="ls")
                        x += font.getlength(character)
                x_mm, number = x_mm + 20 + number + gap_mm, number + 1
            images.append(image)
        images[0].save(tmp_path / name, dpi=(DPI, DPI), save_all=len(images) > 1, append_images=images[1:])
        return tmp_path / name

    return write


def widths(collection):
    boxes = {scan.label: scan_outlines(collection, scan).outlines[0].box_mm for scan in collection.scans()}
    return {label: round(box[2] - box[0]) for label, box in boxes.items()}


@pytest.mark.parametrize("layout", [{}, {"above": True}, {"gap_mm": 3}])
def test_each_piece_takes_its_printed_number_and_side(empty, scanned, layout):
    add(
        empty,
        scanned("book.pdf", ["5549 正", "5549 反", "5550甲", "5551"], **layout),
        split=True,
        book="合集",
    )
    assert widths(empty) == {"合集5549正": 20, "合集5549反": 21, "合集5550甲": 22, "合集5551": 23}
    assert len(empty.fragments()) == 3


def test_two_sides_on_two_pages_are_one_fragment(empty, scanned):
    add(empty, scanned("book.pdf", ["S0161\n52.2470", "S0162"], ["S0162 b", "S0163"]), split=True)
    assert widths(empty) == {"S0161": 20, "S0162正": 21, "S0162反": 22, "S0163": 23}
    assert empty.fragment("S0161").metadata["further_numbers"] == "52.2470"


def test_another_catalogue_s_number_becomes_an_alias(empty, scanned):
    add(empty, scanned("plate.png", ["一五七\n乙8079", "一五八"]), split=True, book="丙編")
    assert empty.fragment("乙8079").id == "丙編157"


def test_doubtful_numbers_keep_their_place_names_until_the_table_corrects_them(empty, scanned):
    path = scanned("book.pdf", ["5601", "5602", "5803", "5604"], ["5605", "", "5607"])
    summary = add(empty, path, split=True, book="合集")
    assert {scan.fragment: (scan.id_doubt, scan.id_guess) for scan in summary.doubtful_id} == {
        "book-p1-3": ("out_of_run", "合集5603"),
        "book-p2-2": ("missing", ""),
    }
    assert "It may be 合集5603." in summary.proof.read_text(encoding="utf-8")

    table = read_table(summary.proof.with_suffix(".xlsx"))
    edited = path.with_name("edited.xlsx")
    write_table(edited, table.columns, [{**row, "id": row["id_guess"] or row["id"]} for row in table])
    add(empty, edited)
    again = add(empty, path, split=True, book="合集")
    assert (again.added, [scan.fragment for scan in again.doubtful_id]) == ([], ["book-p2-2"])
    assert widths(empty)["合集5603"] == 22


def test_a_lost_sign_leaves_the_number_and_marks_the_side(empty, scanned):
    add(empty, scanned("plate.png", ["5713 正", "5713", "5714"]), split=True)
    found = {scan.label: scan.id_doubt for scan in empty.scans()}
    assert found == {"5713正": "", "plate-p1/5713": "side", "5714": ""}
    (lost,) = empty.scans_named("plate-p1/5713")
    correct_number(empty, lost, lost.id_guess)
    assert [(scan.label, scan.id_doubt) for scan in empty.fragment("5713").scans] == [
        ("5713正", ""),
        ("5713反", ""),
    ]


def test_a_piece_is_pictured_with_a_caption_that_stands_far_below_it(empty, plain_rubbing, tmp_path):
    page = Image.new("L", (900, 900), 255)
    for number, left in enumerate((40, 560)):
        page.paste(plain_rubbing(number, DPI), (left, 40))
        ImageDraw.Draw(page).text((left + 70, 550), f"571{number}", 0, LATIN, anchor="ls")
    page.save(tmp_path / "far.png", dpi=(DPI, DPI))
    add(empty, tmp_path / "far.png", split=True)
    (scan,) = empty.scans_named("5710")
    rows = np.flatnonzero((np.array(surroundings(empty, scan)).max(axis=2) < 100).any(axis=1))
    assert rows[-1] - rows[0] == pytest.approx(550 - 40 - 5 * PX_PER_MM, abs=6)


def test_both_sides_in_one_picture_are_two_scans_without_splitting(empty, scanned):
    path = scanned("020095.png", ["20095正", "20095反"])
    for _ in range(2):
        add(empty, path)
        assert widths(empty) == {"020095正": 20, "020095反": 21}


def test_a_neighbour_is_left_out_until_the_picture_is_split(empty, scanned):
    path = scanned("20043.png", ["20043", "20044"])
    assert "also shows 20044" in add(empty, path).notes[0]
    assert widths(empty) == {"20043": 20}
    add(empty, path, split=True)
    assert widths(empty) == {"20043": 20, "20044": 21}


def test_a_file_s_name_stays_where_its_caption_agrees(empty, scanned):
    add(empty, scanned("h05549.png", ["5549 反"]), split=True)
    assert [(scan.label, scan.id_doubt) for scan in empty.scans()] == [("h05549反", "")]


def test_pieces_split_before_keep_their_keys_and_gain_their_numbers(empty, scanned, monkeypatch, amend):
    path, split = scanned("plate.png", ["701", "702", "703"]), pages._split

    def as_format_1(*arguments):
        scans = [draft.scan for draft in split(*arguments)]
        return [
            pages.Draft(replace(one, region_px=(one.region_px[0] - 3, *one.region_px[1:]))) for one in scans
        ]

    with monkeypatch.context() as patch:
        patch.setattr(pages, "_split", as_format_1)
        add(empty, path, split=True)
    before = {scan.fragment: scan_key(scan.original, 0, scan.region_px) for scan in empty.scans()}
    amend(empty, before["plate-3"], fragment="mine")
    add(empty, path, split=True)
    after = {scan.fragment: scan.key for scan in empty.scans()}
    assert after == {"701": before["plate-1"], "702": before["plate-2"], "mine": before["plate-3"]}


def test_a_page_of_text_has_no_pieces(empty, tmp_path):
    page = Image.new("L", (1100, 1500), 255)
    for row in range(28):
        ImageDraw.Draw(page).text((60, 80 + 44 * row), "殷墟出土甲骨刻辭綴合圖版說明凡例" * 2, 0, FONT)
    page.save(tmp_path / "preface.png", dpi=(DPI, DPI))
    assert len(add(empty, tmp_path / "preface.png", split=True).blank) == 1


@pytest.mark.parametrize("degrees", [90, 180])
def test_a_page_that_is_not_upright_is_read_all_the_same(empty, scanned, degrees):
    path = scanned("plate.png", ["5609", "5610"])
    Image.open(path).rotate(degrees, expand=True).save(path, dpi=(DPI, DPI))
    add(empty, path, split=True)
    areas = {scan.label: scan_outlines(empty, scan).outlines[0].area_mm2 for scan in empty.scans()}
    assert sorted(areas, key=areas.get) == ["5609", "5610"]
