"""The one place where a file becomes pixels."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from estampage.errors import EstampageError
from estampage.imaging import pdf
from estampage.imaging.limits import MAX_PAGES, MAX_PIXELS, check_pages, check_pixels

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "JPEG2000", "GIF")
SUFFIXES = frozenset(
    {
        ".jpg",
        ".jpeg",
        ".jfif",
        ".png",
        ".tif",
        ".tiff",
        ".bmp",
        ".webp",
        ".jp2",
        ".j2k",
        ".jpx",
        ".gif",
        ".pdf",
    }
)

# Decoding a colour folio takes most of a gigabyte, which a laptop does not have for every core.
_LARGE_PIXELS = 30_000_000
_LARGE_AT_ONCE = threading.Semaphore(2)

# Pillow's own limit is below a folio page at 600 dpi, and its warnings add nothing to our errors.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin)$")


@dataclass(frozen=True)
class Picture:
    """One page of a file, upright, as a viewer shows it. These are "the original's pixels"."""

    grey: np.ndarray  # (height, width) uint8
    colour: np.ndarray | None = None  # (height, width, 3) RGB uint8; None when the picture is grey
    tagged_dpi: float | None = None  # what the file claims, which is often wrong


def open_picture(path: Path | str, page: int = 0) -> Picture:
    """Open an image, or one page (from 0) of a TIFF or PDF. The content decides, not the suffix."""
    path = Path(path)
    with _naming_faults(path):
        if pdf.is_pdf(path):
            return _picture(*pdf.render_page(path, page))
        # Given a name instead, Pillow maps a plain TIFF into memory and garbles it if it is turned.
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            _seek_page(image, page)
            check_pixels(*image.size)
            with _LARGE_AT_ONCE if image.width * image.height > _LARGE_PIXELS else nullcontext():
                dpi = _tagged_dpi(image)
                white_is_zero = image.getexif().get(ExifTags.Base.PhotometricInterpretation) == 0
                shown = _with_square_pixels(image, dpi)
                ImageOps.exif_transpose(shown, in_place=True)
                return _picture(_eight_bit(shown, white_is_zero), max(dpi) if dpi else None)


def page_count(path: Path | str) -> int:
    """How many pages `open_picture` can open in this file."""
    path = Path(path)
    with _naming_faults(path):
        if pdf.is_pdf(path):
            return check_pages(pdf.page_count(path))
        with Image.open(path, formats=_FORMATS) as image:
            return check_pages(sum(1 for _ in _pages(image)))


def find_pictures(folder: Path | str, suffixes: frozenset[str] = SUFFIXES) -> list[Path]:
    """Every picture in a folder and below it, in natural order, without hidden files and folders."""
    found = [
        path
        for path in Path(folder).rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and not path.is_dir()
    ]
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(12), path.as_posix()))


@contextmanager
def _naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise EstampageError(f"{path}: there is no such file") from None
    except UnidentifiedImageError:
        cause = "is damaged or is not a picture" if path.stat().st_size else "is empty"
        raise EstampageError(f"{path}: the file {cause}") from None
    except Image.DecompressionBombError:
        raise EstampageError(f"{path}: over the limit of {MAX_PIXELS:,} pixels") from None
    except EstampageError as error:
        raise EstampageError(f"{path}: {error}") from None
    except Exception as error:  # Decoders raise almost anything on a damaged file.
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise EstampageError(f"{path}: cannot be read ({cause})") from error


def _pages(image: Image.Image) -> Iterator[int]:
    """Seek to each page in turn. Thumbnails and the frames of an animation are not pages."""
    yield 0
    for frame in range(1, 2 * MAX_PAGES + 2 if image.format == "TIFF" else 0):
        try:
            image.seek(frame)
        except EOFError:
            return
        if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1:
            yield frame


def _seek_page(image: Image.Image, page: int) -> None:
    if not any(number == page for number, _ in enumerate(_pages(image))):
        raise EstampageError(f"there is no page {page + 1}")


def _tagged_dpi(image: Image.Image) -> tuple[float, float] | None:
    dpi = image.info.get("dpi")
    exif = image.getexif()
    if not dpi and ExifTags.Base.XResolution in exif:
        per_inch = {2: 1.0, 3: 2.54}.get(exif.get(ExifTags.Base.ResolutionUnit, 2), 0.0)
        dpi = (float(exif[ExifTags.Base.XResolution]) * per_inch,) * 2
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
        return Image.fromarray(_deep_grey(np.asarray(image), white_is_zero))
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


def _deep_grey(levels: np.ndarray, white_is_zero: bool) -> np.ndarray:
    """Scanners put 10, 12 or 14 bits into 16, so the brightest pixel tells the depth."""
    peak = float(np.nanmax(levels))
    if levels.dtype.kind == "f" and peak < 2:
        grey = (np.nan_to_num(levels).clip(0, 1) * 255).round().astype(np.uint8)
    else:
        grey = (levels.clip(0) // 2 ** max(0, int(peak).bit_length() - 8)).astype(np.uint8)
    # Pillow turns such a TIFF the right way round only up to 8 bits.
    return 255 - grey if white_is_zero else grey


def _picture(image: Image.Image, dpi: float | None) -> Picture:
    if image.mode == "L":
        return Picture(np.array(image), None, dpi)
    colour = np.array(image)
    is_grey = all(np.array_equal(colour[..., 0], colour[..., band]) for band in (1, 2))
    return Picture(np.array(image.convert("L")), None if is_grey else colour, dpi)
