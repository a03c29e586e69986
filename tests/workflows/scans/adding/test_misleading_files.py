"""Files that say one thing and show another."""

import re

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from pypdf import PdfWriter
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics, ttfonts
from reportlab.pdfgen.canvas import Canvas

from estampage.exchange import iiif
from estampage.imaging.pdf import page_layout
from estampage.imaging.scale import Sizes, odd_sizes
from estampage.workflows.scans.add import add

RARE = "\ue012\U000211a5\U000f1234\U000323b0"


def typeset(path, picture, captions, text_of):
    """Write a page of captioned pieces, whose font maps some characters to other text."""
    pdfmetrics.registerFont(ttfonts.TTFont("Vera", "Vera.ttf"))
    page = Canvas(str(path), pagesize=(400, 300))
    page.setFont("Vera", 11)
    for number, caption in enumerate(captions):
        page.drawImage(ImageReader(picture), 60 + 170 * number, 120, 85, 113)
        page.drawCentredString(102 + 170 * number, 115, caption)
    page.save()
    book = PdfWriter(clone_from=path)

    def mapped(code):
        character = chr(int(code[1], 16))
        return b"> <%s>" % text_of.get(character, character).encode("utf-16-be").hex().encode()

    for font in book.pages[0]["/Resources"]["/Font"].values():
        if "/ToUnicode" in font.get_object():
            codes = font.get_object()["/ToUnicode"].get_object()
            codes.set_data(re.sub(rb"> <(00[0-7][0-9A-F])>", mapped, codes.get_data()))
    book.write(path)
    return path


@pytest.mark.parametrize("text_of", [dict(zip("123", other, strict=True)) for other in ("234", "NOP", "128")])
def test_printed_numbers_win_over_a_wrong_text_map(empty, tmp_path, plain_rubbing, text_of):
    path = typeset(tmp_path / "book.pdf", plain_rubbing(), ["1231", "1232"], text_of)
    add(empty, path, split=True, book="合集")
    assert sorted(scan.fragment for scan in empty.scans()) == ["合集1231", "合集1232"]


def test_rare_signs_stay_in_a_pdf_s_text_and_in_a_manifest_s_labels(tmp_path, plain_rubbing):
    path = typeset(tmp_path / "a.pdf", plain_rubbing(), ["abcd12"], dict(zip("abcd", RARE, strict=True)))
    assert [phrase.text for phrase in page_layout(path, 0).phrases] == [f"{RARE}12"]
    canvas = {"label": f"{RARE}\x07\u200b12", "images": [{"resource": {"@id": "1.png"}}]}
    [view] = iiif.views({"@type": "sc:Manifest", "sequences": [{"canvases": [canvas]}]})
    assert f"{RARE}12" in view.metadata.values()


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("marked", [0, 1])
def test_a_tiff_s_thumbnail_is_no_scan(empty, tmp_path, plain_rubbing, first, marked):
    frames = [(plain_rubbing().reduce(3), marked), (plain_rubbing(), 0)]
    with tifffile.TiffWriter(tmp_path / "7.tif") as tiff:
        for picture, kind in frames if first else frames[::-1]:
            tiff.write(np.array(picture), subfiletype=kind, resolution=(300, 300))
    add(empty, tmp_path / "7.tif")
    assert [(scan.fragment, scan.page) for scan in empty.scans()] == [("7", int(first))]


def test_a_small_page_of_the_same_shape_is_a_scan_of_its_own(empty, tmp_path, plain_rubbing):
    plain_rubbing().save(
        tmp_path / "7.tif", save_all=True, append_images=[plain_rubbing().rotate(180).reduce(2)]
    )
    assert len(add(empty, tmp_path / "7.tif").added) == 2


def test_a_rubbing_stretched_to_fill_a_page_is_doubted_and_right_scans_are_not(empty, tmp_path, simulated):
    paths = sorted(simulated[0].glob("*.png"), key=lambda path: path.stat().st_size)
    assert len(add(empty, paths[-8:], dpi=200).odd_scale) <= 1
    with Image.open(paths[-1]) as picture:
        page, factor = Canvas(str(tmp_path / "fit.pdf")), min(523 / picture.width, 770 / picture.height)
        page.drawImage(ImageReader(picture), 36, 36, picture.width * factor, picture.height * factor)
        page.save()
    assert [scan.fragment for scan in add(empty, tmp_path / "fit.pdf").odd_scale] == ["fit"]


def test_a_stretched_picture_is_doubted_though_it_shows_no_writing(empty, tmp_path, plain_rubbing):
    page = Canvas(str(tmp_path / "fit.pdf"), pagesize=(400, 540))
    page.drawImage(ImageReader(plain_rubbing(0, 200, stroke_mm=0.1)), 0, 0, 400, 540)
    page.save()
    assert len(add(empty, tmp_path / "fit.pdf").odd_scale) == 1


def test_an_enlarged_reverse_is_doubted_by_its_grain(empty, tmp_path, plain_rubbing):
    grey = np.array(plain_rubbing(0, 200, stroke_mm=0.1))
    specks = cv2.GaussianBlur(np.random.default_rng(0).normal(50, 80, grey.shape), (0, 0), 1).clip(0, 255)
    reverse = Image.fromarray(np.where(cv2.medianBlur(grey, 5) < 128, specks, 255).astype(np.uint8))
    reverse.save(tmp_path / "right.png")
    reverse.resize((4 * reverse.width, 4 * reverse.height)).save(tmp_path / "large.png")
    summary = add(empty, [tmp_path / "right.png", tmp_path / "large.png"], dpi=200)
    assert [scan.fragment for scan in summary.odd_scale] == ["large"]


def test_a_book_is_doubted_for_less_than_one_scan_is():
    twice, half, bold = Sizes(80, 0.5, 14), Sizes(20, 0.14, None), Sizes(40, 0.7, None)
    assert odd_sizes([twice]) == odd_sizes([half]) == [False]
    assert all(odd_sizes([twice] * 5) + odd_sizes([half] * 5))
    assert odd_sizes([bold] * 5 + [Sizes(600, None, None)]) == [False] * 5 + [True]
