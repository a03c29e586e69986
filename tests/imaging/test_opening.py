import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from estampage.errors import EstampageError
from estampage.imaging.folders import find_pictures
from estampage.imaging.opening import open_picture, page_count

INK = np.full((90, 120), 255, np.uint8)
INK[10:60, 20:70] = 0
INK[20:40, 30:35] = 255
CLEAN = Image.fromarray(INK)


def turned_by_exif(path):
    exif = Image.Exif()
    exif[274] = 6
    CLEAN.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, dpi=(300, 300))


def on_nothing(path):
    Image.merge("LA", [Image.new("L", CLEAN.size), Image.fromarray(255 - INK)]).save(path, dpi=(300, 300))


def saved(image, **options):
    return lambda path: image.save(path, **{"dpi": (300, 300)} | options)


def deep(samples, **options):
    return lambda path: tifffile.imwrite(path, samples, resolution=(300, 300), **options)


def with_long_history(path):
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", "<li>xmp.did:0</li>" * 120_000, zip=True)
    CLEAN.save(path, dpi=(300, 300), pnginfo=info)


PLANES = np.stack([INK] * 3).astype(np.uint16) * 257
PLANAR = {"photometric": "rgb", "planarconfig": "separate"}
FORMS = {
    "planar 48-bit.tif": deep(PLANES, **PLANAR),
    "planar 48-bit zipped.tif": deep(PLANES, compression="zlib", predictor=True, **PLANAR),
    "planar 48-bit turned.tif": deep(np.rot90(PLANES, axes=(1, 2)), extratags=[(274, "H", 1, 6)], **PLANAR),
    "planar 24-bit.tif": deep(np.stack([INK] * 3), **PLANAR),
    "36 bits in 48.tif": deep(np.dstack(PLANES >> 4), photometric="rgb"),
    "float colour.tif": deep(np.dstack(PLANES / 65535).astype(np.float32), photometric="rgb"),
    "16-bit on nothing.tif": deep(
        np.dstack([PLANES[0] * 0, ~PLANES[0]]), photometric="minisblack", extrasamples=["unassalpha"]
    ),
    "long history.png": with_long_history,
    "1-bit.tif": saved(CLEAN.convert("1"), compression="group4"),
    "1-bit white is zero.tif": saved(CLEAN.convert("1"), tiffinfo={262: 0}),
    "8-bit white is zero.tif": saved(CLEAN, tiffinfo={262: 0}),
    "16-bit.tif": saved(Image.fromarray(INK.astype(np.uint16) * 257)),
    "16-bit big-endian.tif": saved(Image.fromarray((INK.astype(np.uint16) * 257).astype(">u2"))),
    "16-bit white is zero.tif": saved(
        Image.fromarray((255 - INK).astype(np.uint16) * 257), tiffinfo={262: 0}
    ),
    "12 bits in 16.png": saved(Image.fromarray(INK.astype(np.uint16) * 16)),
    "float.tif": saved(Image.fromarray(INK.astype(np.float32) / 255)),
    "cmyk.tif": saved(CLEAN.convert("CMYK")),
    "cmyk.jpg": saved(CLEAN.convert("CMYK")),
    "per centimetre.tif": lambda path: CLEAN.save(path, resolution_unit=3, resolution=118.11),
    "oblong pixels.tif": saved(CLEAN.resize((120, 45), Image.Resampling.NEAREST), dpi=(300, 150)),
    "palette.png": saved(CLEAN.convert("P")),
    "transparent.png": on_nothing,
    "turned.jpg": turned_by_exif,
    "turned.tif": turned_by_exif,
    "合集 7.BMP": saved(CLEAN),
    "really a png.jpg": saved(CLEAN, format="PNG"),
    "scanned.pdf": saved(CLEAN),
    "untagged.webp": saved(CLEAN, lossless=True),
    "untagged.jp2": saved(CLEAN),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_picture(tmp_path, name):
    FORMS[name](tmp_path / name)
    picture = open_picture(tmp_path / name)
    assert picture.grey.dtype == np.uint8
    assert picture.grey.shape == INK.shape
    assert np.abs(picture.grey.astype(int) - INK).mean() < 2
    assert picture.tagged_dpi == (None if name.startswith("untagged") else 300)
    assert picture.colour is None


def test_colour_is_kept_as_rgb(tmp_path):
    Image.new("RGB", (4, 3), (200, 30, 10)).save(tmp_path / "a.png")
    assert open_picture(tmp_path / "a.png").colour[0, 0].tolist() == [200, 30, 10]


def test_white_lines_on_nothing_stay_visible(tmp_path):
    Image.merge("LA", [Image.new("L", CLEAN.size, 255), Image.fromarray(255 - INK)]).save(tmp_path / "a.png")
    assert np.array_equal(open_picture(tmp_path / "a.png").grey, 255 - INK)


@pytest.mark.parametrize("name", ["book.tif", "book.pdf"])
def test_every_page_opens(tmp_path, name):
    pages = [Image.new("L", (40 + n, 30), 50 * n) for n in range(3)]
    pages[0].save(tmp_path / name, save_all=True, append_images=pages[1:])
    assert page_count(tmp_path / name) == 3
    assert [open_picture(tmp_path / name, n).grey.shape[1] for n in range(3)] == [40, 41, 42]
    with pytest.raises(EstampageError, match="no page 4"):
        open_picture(tmp_path / name, 3)


def test_a_typeset_page_is_drawn_at_its_true_scale(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"), pagesize=(288, 360))
    canvas.drawImage(ImageReader(CLEAN), 50, 50, 120 * 72 / 100, 90 * 72 / 100)
    canvas.save()
    picture = open_picture(tmp_path / "a.pdf")
    assert np.ptp(np.nonzero(picture.grey < 128)[1]) / picture.tagged_dpi == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.pdf", "a.webp", "a.jp2", "a.bmp"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_truncated_file_is_named(tmp_path, name, kept):
    path = tmp_path / name
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (90, 120), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(EstampageError, match=name):
        open_picture(path)


def test_folders_are_searched_in_natural_order_without_system_files(tmp_path):
    wanted = ["2.JPG", "10.png", "卷 一/2.JPG"]
    for name in [*wanted, "._2.JPG", ".DS_Store", "Thumbs.db", "__MACOSX/2.JPG", ".trash/3.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_pictures(tmp_path) == [tmp_path / name for name in wanted]


@pytest.mark.parametrize("name", ["IMG_1.HEIC", "IMG_1.jpg"])
def test_a_phone_s_picture_is_named_for_what_it_is(tmp_path, name):
    (tmp_path / name).write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    with pytest.raises(EstampageError, match="HEIC files cannot be read"):
        page_count(tmp_path / name)
