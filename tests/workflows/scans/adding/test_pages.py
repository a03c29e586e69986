import pytest
from PIL import Image
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from estampage.exchange.plates import draw_centred
from estampage.exchange.tables import read_table, write_table
from estampage.own_files import writing_own_files
from estampage.workflows.scans.add import add
from estampage.workflows.scans.listing import list_scans


@pytest.fixture
def catalogue(tmp_path, plain_rubbing):
    """Writes a PDF with four pieces a page, each 1 mm wider than the last."""

    def write(captions, *, below=True, turned=False):
        canvas = Canvas(str(tmp_path / "book.pdf"), pagesize=(130 * mm, 130 * mm))
        for number, caption in enumerate(captions):
            if number % 4 == 0:
                if turned:
                    canvas.setPageRotation(90)
                    canvas.transform(0, 1, -1, 0, 130 * mm, 0)
                draw_centred(canvas, 65 * mm, 124 * mm, "圖版一", 9)
                draw_centred(canvas, 65 * mm, 4 * mm, "17", 9)
            x, y = (15 + number % 2 * 55) * mm, (70 - number % 4 // 2 * 50) * mm
            canvas.drawImage(ImageReader(plain_rubbing(number, 200)), x, y, (30 + number) * mm, 40 * mm)
            draw_centred(canvas, x + 15 * mm, y + (-2 if below else 39) * mm, caption, 10)
            if number % 4 == 3:
                canvas.showPage()
        canvas.save()
        return tmp_path / "book.pdf"

    return write


def widths(collection):
    return {row["id"] + row["side"]: round(row["width_mm"]) for row in list_scans(collection)}


@pytest.mark.parametrize("layout", [{}, {"below": False}, {"turned": True}])
def test_each_piece_takes_its_caption_and_keeps_its_size(empty, catalogue, layout):
    path = catalogue(["5549正", "5549 反", "乙補 3283", "007"], **layout)
    for _ in range(2):
        add(empty, path, split=True, book="合集")
        assert widths(empty) == {"合集5549obverse": 20, "合集5549reverse": 21, "乙補 3283": 22, "合集007": 23}
    assert {(scan.page, scan.dpi_source) for scan in empty.scans()} == {(0, "page")}


def test_numbers_that_start_again_on_each_page_are_different_bones(empty, catalogue):
    add(empty, catalogue(["1", "2", "3", "4"] * 2), split=True)
    assert [widths(empty)[id_] for id_ in ("1", "book-p2/1", "book-p2/4")] == [20, 24, 27]


def test_pieces_without_captions_are_numbered_and_corrected_in_the_proof(empty, tmp_path, plain_rubbing):
    page = Image.new("L", (800, 800), 255)
    for number, corner in enumerate([(20, 60), (400, 20), (50, 420), (420, 440)]):
        page.paste(plain_rubbing(number, 200), corner)
    page.save(tmp_path / "plate.png", dpi=(200, 200))
    add(empty, tmp_path / "plate.png")
    summary = add(empty, tmp_path / "plate.png", split=True)
    assert widths(empty) == {f"plate-{number + 1}": 20 + number for number in range(4)}
    assert summary.proof.read_text(encoding="utf-8").count('<figure class="doubtful">') == 4

    table = read_table(summary.proof.with_suffix(".xlsx"))
    with writing_own_files():  # As a spreadsheet program saves it.
        write_table(table.path, table.columns, [{**table.rows[1], "id": "合1", "side": "反"}])
    add(empty, table.path)
    add(empty, tmp_path / "plate.png")
    assert widths(empty) == {"plate-1": 20, "合1reverse": 21, "plate-3": 22, "plate-4": 23}


def test_splitting_a_scan_of_one_piece_keeps_its_decisions(joined, tmp_path):
    before = joined.scans()
    add(joined, tmp_path / "scans", split=True)
    assert joined.scans() == before


@pytest.mark.parametrize("split", [False, True])
def test_a_cutting_s_grey_paper_is_not_ink(empty, tmp_path, plain_rubbing, split):
    page = Image.new("L", (800, 800), 255)
    page.paste(plain_rubbing(0, 200).point(lambda level: min(level, 205)), (200, 200))
    page.save(tmp_path / "1.png", dpi=(200, 200))
    add(empty, tmp_path / "1.png", split=split)
    assert widths(empty) == {"1": 20}


@pytest.mark.parametrize("name", ["book.pdf", "book.tif"])
def test_a_range_picks_pages(empty, tmp_path, plain_rubbing, name):
    pages = [plain_rubbing(number, 150) for number in range(5)]
    pages[0].save(tmp_path / name, save_all=True, append_images=pages[1:], dpi=(150, 150))
    add(empty, tmp_path / name, pages="2, 4-")
    assert widths(empty) == {"book-p2": 21, "book-p4": 23, "book-p5": 24}
    assert "it has 5 pages" in add(empty, tmp_path / name, pages="9").failures[0]
    add(empty, tmp_path / name)
    assert len(empty.scans()) == 5
