"""The one place where a file becomes pixels."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, PngImagePlugin, UnidentifiedImageError

from estampage.errors import EstampageError
from estampage.imaging import pdf, tiff
from estampage.imaging.limits import MAX_PIXELS, check_page, check_pages, check_pixels
from estampage.imaging.scale import believable_page, believable_tag
from estampage.messages import tr

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "JPEG2000", "GIF")
# Formats that people have and that cannot be read, by their first bytes.
_OTHER_FORMATS = {
    "AVIF": rb"....ftypavi[fs]",
    "HEIC": rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)",
    "Photoshop": rb"8BPS",
    "DjVu": rb"AT&TFORM",
    "CAJ": rb"CAJ|KDH ",
}

# Decoding a colour folio takes most of a gigabyte, which a laptop does not have for every core.
_LARGE_PIXELS = 30_000_000
_LARGE_AT_ONCE = threading.Semaphore(2)

# Pillow's own limit is below a folio page at 600 dpi, and its warnings add nothing to our errors.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# Photoshop's history often passes the 1 MB allowed for one chunk. The limit on all chunks together stays.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin)$")


@dataclass(frozen=True)
class Picture:
    """One page of a file, upright, as a viewer shows it. These are "the original's pixels"."""

    grey: np.ndarray  # (height, width) uint8
    colour: np.ndarray | None = None  # (height, width, 3) RGB uint8; None when the picture is grey
    tagged_dpi: float | None = None  # what the file claims, which is often wrong
    pdf_scale: float = 0.0  # pixels to a unit of the page, if it is a PDF's
    pdf_stretch: float = 0.0  # pixels to one of the picture on that page, if it has one

    @property
    def believed_dpi(self) -> float | None:
        """The resolution that the file claims, unless a program's habit is likely to have written it."""
        believable = believable_page if self.pdf_scale else believable_tag
        return self.tagged_dpi if self.tagged_dpi and believable(self.tagged_dpi) else None


def open_picture(path: Path | str, page: int = 0, *, pdf_scale: float | None = None) -> Picture:
    """Open an image, or one page (from 0) of a TIFF or PDF. The content decides, not the suffix.

    A stored scan gives its `pdf_scale`, and so gets the pixels that it had when it was added.
    Any fault is an `EstampageError` that names the file.
    """
    path = Path(path)
    with _naming_faults(path):
        if pdf.is_pdf(path):
            drawn = pdf.draw_page(path, page, pdf_scale)
            return replace(_picture(drawn.image, drawn.dpi), pdf_scale=drawn.scale, pdf_stretch=drawn.stretch)
        frame = 0
        if tiff.is_tiff(path):
            frame, deep = tiff.find_page(path, page)
            if deep:
                with _LARGE_AT_ONCE:
                    return _upright(*tiff.read_deep(path, frame))
        else:
            check_page(page, 1)
        # Given a name instead, Pillow maps a plain TIFF into memory and garbles it if it is turned.
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            image.seek(frame)
            check_pixels(*image.size)
            with _LARGE_AT_ONCE if image.width * image.height > _LARGE_PIXELS else nullcontext():
                return _upright(image, _tagged_dpi(image))


def page_count(path: Path | str) -> int:
    """Count the pages that `open_picture` can open in a file. Animation frames are not pages."""
    path = Path(path)
    with _naming_faults(path):
        if pdf.is_pdf(path):
            return check_pages(pdf.page_count(path))
        if tiff.is_tiff(path):
            return check_pages(tiff.page_count(path))
        with Image.open(path, formats=_FORMATS):
            return 1


def thumbnail_pages(path: Path) -> set[int]:
    """Find the pages (from 0) of a TIFF that are only a mask or a small copy of the page beside them."""
    with _naming_faults(path):
        headers = tiff.page_headers(path) if tiff.is_tiff(path) else []
    found = {number for number, header in enumerate(headers) if header.is_auxiliary}
    for pair in pairwise(range(len(headers))):
        small, large = sorted(pair, key=lambda number: headers[number].width_px)
        zoom = headers[small].width_px / max(1, headers[large].width_px)
        same_shape = abs(zoom * headers[large].height_px - headers[small].height_px) < 2
        if small not in found and zoom < 0.55 and same_shape and _look_alike(path, small, large):
            found.add(small)
    return found if len(found) < len(headers) else set()


def _look_alike(path: Path, *pages: int) -> bool:
    """Tell whether two pages of a file show the same, at whatever size."""
    small = [Image.fromarray(open_picture(path, page).grey).resize((48, 48)) for page in pages]
    a, b = (grey.ravel() - grey.mean() for grey in map(np.asarray, small))
    return bool(a @ b > 0.995 * np.linalg.norm(a) * np.linalg.norm(b))


@contextmanager
def _naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise EstampageError(tr("{path}: there is no such file", path=path)) from None
    except UnidentifiedImageError:
        raise EstampageError(_why_unknown(path)) from None
    except Image.DecompressionBombError:
        message = tr("{path}: over the limit of {limit:,} pixels", path=path, limit=MAX_PIXELS)
        raise EstampageError(message) from None
    except EstampageError as error:
        raise EstampageError(tr("{where}: {reason}", where=path, reason=error)) from None
    except Exception as error:  # Decoders raise almost anything on a damaged file.
        raise EstampageError(tr("{path}: cannot be read ({cause})", path=path, cause=error)) from error


def _why_unknown(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(16)
    if not start:
        return tr("{path}: the file is empty", path=path)
    names = [name for name, signature in _OTHER_FORMATS.items() if re.match(signature, start, re.DOTALL)]
    if name := next(iter(names), "SVG" if path.suffix.lower() == ".svg" else ""):
        return tr(
            "{path}: {format} files cannot be read. Save it as TIFF, PNG, JPEG or PDF.",
            path=path,
            format=name,
        )
    return tr("{path}: the file is damaged or is not a picture", path=path)


def _upright(image: Image.Image, tagged_dpi: tuple[float, float] | None) -> Picture:
    dpi = _usable(tagged_dpi)
    white_is_zero = image.getexif().get(ExifTags.Base.PhotometricInterpretation) == 0
    shown = _with_square_pixels(image, dpi)
    ImageOps.exif_transpose(shown, in_place=True)
    return _picture(_eight_bit(shown, white_is_zero), max(dpi) if dpi else None)


def _tagged_dpi(image: Image.Image) -> tuple[float, float] | None:
    dpi = image.info.get("dpi")
    exif = image.getexif()
    if not dpi and ExifTags.Base.XResolution in exif:
        per_inch = {2: 1.0, 3: 2.54}.get(exif.get(ExifTags.Base.ResolutionUnit, 2), 0.0)
        dpi = (float(exif[ExifTags.Base.XResolution]) * per_inch,) * 2
    return dpi


def _usable(dpi: tuple[float, float] | None) -> tuple[float, float] | None:
    if not dpi or not all(10 < float(value) < 20_000 for value in dpi):
        return None
    # Formats that count per metre or centimetre store 300 dpi as 299.9994 or 299.72.
    x, y = (float(round(v) if abs(v - round(v)) < 0.3 else v) for v in map(float, dpi))
    return x, y


def _with_square_pixels(image: Image.Image, dpi: tuple[float, float] | None) -> Image.Image:
    if not dpi or max(dpi) < 1.02 * min(dpi):
        return image
    size = round(image.width * max(dpi) / dpi[0]), round(image.height * max(dpi) / dpi[1])
    check_pixels(*size)
    return image.resize(size, Image.Resampling.NEAREST)


def _eight_bit(image: Image.Image, white_is_zero: bool) -> Image.Image:
    """Bring any mode to L or RGB."""
    if image.mode.startswith(("I", "F")):
        grey = tiff.to_bytes(np.asarray(image))
        # Pillow turns such a TIFF the right way round only up to 8 bits.
        return Image.fromarray(255 - grey if white_is_zero else grey)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if not image.has_transparency_data:
        return image if image.mode == mode else image.convert(mode)
    image = image.convert("RGBA")
    alpha = image.getchannel("A")
    shown = image.convert("L").histogram(alpha.point(lambda level: 255 * (level > 127)))
    # White lines on nothing would vanish on white paper.
    ground = Image.new("RGB", image.size, "white" if any(shown[:192]) or not any(shown) else "black")
    ground.paste(image, mask=alpha)
    return ground


def _picture(image: Image.Image, dpi: float | None) -> Picture:
    if image.mode == "L":
        return Picture(np.array(image), None, dpi)
    red, green, blue = map(np.array, image.split())
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return Picture(red, None, dpi)
    return Picture(np.array(image.convert("L")), np.array(image), dpi)
