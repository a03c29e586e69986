import numpy as np
import pytest
from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import NameObject, NumberObject
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from estampage.imaging.opening import open_picture

SCAN = np.kron(np.random.default_rng(0).integers(0, 2, (20, 15)), np.full((12, 12), 255)).astype(np.uint8)
HEIGHT, WIDTH = SCAN.shape


def write(path, dpi, *, strips=1, in_form=False):
    point = 72 / dpi
    canvas = Canvas(str(path), pagesize=(WIDTH * point, HEIGHT * point))
    if in_form:
        canvas.beginForm("scan", 0, 0, WIDTH, HEIGHT)
    unit = 1 if in_form else point
    for number, strip in enumerate(np.split(SCAN, strips)[::-1]):
        picture = ImageReader(Image.fromarray(strip))
        canvas.drawImage(picture, 0, number * len(strip) * unit, WIDTH * unit, len(strip) * unit)
    if in_form:
        canvas.endForm()
        canvas.scale(point, point)
        canvas.doForm("scan")
    canvas.save()
    return path


def assert_is_the_scan(path, dpi):
    picture = open_picture(path)
    assert (picture.tagged_dpi, picture.grey.shape) == (dpi, SCAN.shape)
    assert np.mean((picture.grey > 128) == (SCAN > 128)) > 0.95
    assert np.array_equal(open_picture(path, pdf_scale=picture.pdf_scale).grey, picture.grey)


@pytest.mark.parametrize("form", [{"strips": 6}, {"in_form": True}])
def test_a_scan_in_strips_or_in_a_form_keeps_its_pixels(tmp_path, form):
    assert_is_the_scan(write(tmp_path / "a.pdf", 600, **form), 600)


def test_a_scan_stored_without_a_scale_keeps_the_pixels_that_it_had(tmp_path):
    path = write(tmp_path / "a.pdf", 600, strips=6)
    assert open_picture(path, pdf_scale=0).grey.shape == (HEIGHT // 2, WIDTH // 2)


@pytest.mark.parametrize("locked", [False, True])
def test_the_page_s_unit_is_heeded(tmp_path, locked):
    writer = PdfWriter(write(tmp_path / "plain.pdf", 600))
    writer.pages[0][NameObject("/UserUnit")] = NumberObject(2)
    if locked:
        writer.encrypt("", "owner", algorithm="AES-128")
    writer.write(tmp_path / "a.pdf")
    assert_is_the_scan(tmp_path / "a.pdf", 300)


def test_a_layered_scan_is_drawn_as_finely_as_its_mask(tmp_path):
    ink = Image.merge("LA", [Image.new("L", (WIDTH, HEIGHT)), Image.fromarray(255 - SCAN)])
    canvas = Canvas(str(tmp_path / "plain.pdf"), pagesize=(WIDTH * 0.24, HEIGHT * 0.24))
    canvas.drawImage(ImageReader(ink), 0, 0, WIDTH * 0.24, HEIGHT * 0.24, mask="auto")
    canvas.save()
    writer = PdfWriter(tmp_path / "plain.pdf")
    (colours,) = (one.get_object() for one in writer.pages[0]["/Resources"]["/XObject"].values())
    colours |= {
        NameObject("/Width"): NumberObject(WIDTH // 3),
        NameObject("/Height"): NumberObject(HEIGHT // 3),
    }
    writer.write(tmp_path / "a.pdf")
    assert_is_the_scan(tmp_path / "a.pdf", 300)
