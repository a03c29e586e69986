"""Pages of a PDF as pictures, and their text with its place on the picture."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from estampage.errors import EstampageError
from estampage.imaging.limits import check_pixels

TYPESET_DPI = 300.0
POINTS_PER_INCH = 72.0

_PDFIUM = threading.Lock()  # PDFium allows one thread at a time, even for different documents.


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1024).lstrip(b"\xef\xbb\xbf\0\t\r\n ").startswith(b"%PDF-")


def page_count(path: Path) -> int:
    with _document(path) as document:
        return len(document)


def render_page(path: Path, number: int) -> tuple[Image.Image, float]:
    """The page (from 0) in RGB, and its resolution."""
    with _page(path, number) as page:
        dpi = _resolution(page)
        check_pixels(*_size_px(page, dpi))
        # Without the nudge, rounding up would add a row and resample a scan by one pixel.
        bitmap = page.render(scale=dpi / POINTS_PER_INCH * (1 - 1e-6), draw_annots=False)
        with closing(bitmap):
            return bitmap.to_pil().convert("RGB"), round(dpi, 1)


@contextmanager
def _document(path: Path) -> Iterator[Any]:
    import pypdfium2

    with _PDFIUM, path.open("rb") as file, closing(pypdfium2.PdfDocument(file)) as document:
        yield document


@contextmanager
def _page(path: Path, number: int) -> Iterator[Any]:
    with _document(path) as document:
        if not 0 <= number < len(document):
            raise EstampageError(f"there is no page {number + 1}")
        with closing(document[number]) as page:
            yield page


def _resolution(page: Any) -> float:
    """A scanned page keeps the scan's own pixels; a typeset page is drawn at 300 dpi."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    scans = []
    for image in page.get_objects(filter=[FPDF_PAGEOBJ_IMAGE], max_depth=1):
        left, bottom, right, top = image.get_bounds()
        area = (right - left) * (top - bottom)
        if area > 0.9 * math.prod(page.get_size()):
            scans.append(POINTS_PER_INCH * math.sqrt(math.prod(image.get_px_size()) / area))
    # Anything coarser than a screen is a tint behind the print.
    return max((dpi for dpi in scans if dpi > 70), default=TYPESET_DPI)


def _size_px(page: Any, dpi: float) -> tuple[int, int]:
    width, height = (round(side * dpi / POINTS_PER_INCH) for side in page.get_size())
    return width, height
