"""The pages of a TIFF, and the pixels of those with several samples of more than 8 bits.

Pillow garbles such a page if it is stored plane by plane, and keeps only the high byte if it is not.
"""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image

from estampage.imaging.limits import MAX_PAGES, check_page, check_pixels

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # It remarks on every odd tag.

# By photometric interpretation: white is zero, black is zero, RGB, CMYK.
_MODES = {0: "L", 1: "L", 2: "RGB", 5: "CMYK"}


class PageHeader(NamedTuple):
    width_px: int
    height_px: int
    is_auxiliary: bool
    """It is marked as another page's thumbnail or mask."""


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def page_count(path: Path) -> int:
    """How many pages there are, counted no further than just past the limit."""
    with _open(path) as file:
        return sum(1 for _ in _pages(file)) or 1  # A file with none is named as damaged when it is opened.


def find_page(path: Path, number: int) -> tuple[int, bool]:
    """The frame that holds a page (from 0), and whether it needs `read_deep`."""
    from tifffile import TIFF

    with _open(path) as file:
        pages = list(islice(_pages(file), max(number, 0) + 1))
        check_page(number, len(pages) or 1)
        if not pages:
            return 0, False
        frame, page = pages[-1]
        deep = page.samplesperpixel > 1 and np.max(page.bitspersample) > 8 and page.photometric in _MODES
        # LZW is left to Pillow, whose libtiff reads its planes rightly.
        return frame, bool(deep and page.compression in TIFF.DECOMPRESSORS)


def page_headers(path: Path) -> list[PageHeader]:
    """Describe each page without decoding it."""
    with _open(path) as file:
        return [
            PageHeader(page.imagewidth, page.imagelength, page.is_reduced or page.is_mask)
            for _, page in _pages(file)
        ]


def read_deep(path: Path, frame: int) -> tuple[Image.Image, tuple[float, float] | None]:
    """A frame in 8 bits a sample, with its orientation in its EXIF, and its resolution tag in dpi."""
    with _open(path) as file:
        page = file.pages[frame]
        check_pixels(page.imagewidth, page.imagelength)
        samples = np.moveaxis(page.asarray(maxworkers=1), page.axes.index("S"), 0)
        mode = _MODES[page.photometric]
        bands = to_bytes(samples[: len(mode)])
        image = Image.merge(
            mode, [Image.fromarray(255 - one if page.photometric == 0 else one) for one in bands]
        )
        if page.extrasamples[:1] in ((1,), (2,)):
            image = image.convert("RGB")
            image.putalpha(Image.fromarray(to_bytes(samples[len(mode)])))
        image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
        return image, page.get_resolution("inch") if page.resolutionunit in (2, 3) else None


def to_bytes(levels: np.ndarray) -> np.ndarray:
    """Deep samples as uint8. Scanners put 10, 12 or 14 bits into 16, so the brightest tells the depth."""
    peak = float(np.nanmax(levels))
    if levels.dtype.kind == "f" and peak < 2:
        return (np.nan_to_num(levels).clip(0, 1) * 255).round().astype(np.uint8)
    return (levels.clip(0) // 2 ** max(0, int(peak).bit_length() - 8)).astype(np.uint8)


def _open(path: Path) -> Any:
    from tifffile import TiffFile

    return TiffFile(path)


def _pages(file: Any) -> Iterator[tuple[int, Any]]:
    """Yield each page with its frame. Stored scans count the first frame as a page, whatever it is."""
    for frame, page in enumerate(islice(file.pages, 2 * MAX_PAGES + 2)):
        if frame == 0 or not page.is_reduced:
            yield frame, page
