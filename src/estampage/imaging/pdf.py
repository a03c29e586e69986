"""Pages of a PDF as pictures, and their text with its place on the picture."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from estampage.errors import EstampageError
from estampage.imaging.limits import check_pixels

TYPESET_DPI = 300.0
POINTS_PER_INCH = 72.0

_PDFIUM = threading.Lock()  # PDFium allows one thread at a time, even for different documents.

Box = tuple[float, ...]


@dataclass(frozen=True)
class Phrase:
    text: str
    box_px: Box  # x1, y1, x2, y2


@dataclass(frozen=True)
class Layout:
    """What a page is made of, placed on the picture that `render_page` gives."""

    phrases: Sequence[Phrase] = ()
    pictures_px: Sequence[Box] = ()


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1024).lstrip(b"\xef\xbb\xbf\0\t\r\n ").startswith(b"%PDF-")


def page_count(path: Path) -> int:
    with _document(path) as document:
        return len(document)


def render_page(path: Path, number: int, dpi: float | None = None) -> tuple[Image.Image, float]:
    """The page (from 0) in RGB, and its resolution."""
    with _page(path, number) as page:
        dpi = dpi or _resolution(page)
        check_pixels(*_size_px(page, dpi))
        # Without the nudge, rounding up would add a row and resample a scan by one pixel.
        bitmap = page.render(scale=dpi / POINTS_PER_INCH * (1 - 1e-6), draw_annots=False)
        with closing(bitmap):
            return bitmap.to_pil().convert("RGB"), round(dpi, 1)


def page_layout(path: Path, number: int) -> Layout:
    phrases: list[Phrase] = []
    with _page(path, number) as page, closing(page.get_textpage()) as text:
        size, space = _size_px(page, _resolution(page)), ""
        for index in range(text.count_chars()):
            character = text.get_text_range(index, 1)
            if not (character.strip() and character.isprintable()):
                space = " " if character == " " else space
                continue
            box = _box_px(page, size, text.get_charbox(index, loose=True))
            if phrases and _runs_on(phrases[-1].box_px, box):
                last = phrases.pop()
                around = (*map(min, last.box_px[:2], box[:2]), *map(max, last.box_px[2:], box[2:]))
                phrases.append(Phrase(last.text + space + character, around))
            else:
                phrases.append(Phrase(character, box))
            space = ""
        return Layout(phrases, [_box_px(page, size, image.get_bounds()) for image in _images(page)])


def _images(page: Any) -> Iterator[Any]:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    return page.get_objects(filter=[FPDF_PAGEOBJ_IMAGE], max_depth=1)


def _runs_on(phrase: Box, letter: Box) -> bool:
    """Whether a letter continues a line, or a column of upright characters."""
    across, down = (max(letter[n] - phrase[n + 2], phrase[n] - letter[n + 2]) for n in (0, 1))
    size = max(letter[2] - letter[0], letter[3] - letter[1])
    in_line = down < 0 and across < 1.1 * size
    in_column = across < 0 and down < 0.5 * size and phrase[2] - phrase[0] < 1.3 * size
    return in_line or in_column


def _box_px(page: Any, size_px: tuple[int, int], box_pt: Box) -> Box:
    """PDFium does the mapping, because pages can be turned and cropped."""
    from pypdfium2 import PdfPosConv

    to_bitmap = PdfPosConv(page, (0, 0, *size_px, 0)).to_bitmap
    (x1, y1), (x2, y2) = to_bitmap(*box_pt[:2]), to_bitmap(*box_pt[2:])
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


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
    scans = []
    for image in _images(page):
        left, bottom, right, top = image.get_bounds()
        area = (right - left) * (top - bottom)
        if area > 0.9 * math.prod(page.get_size()):
            scans.append(POINTS_PER_INCH * math.sqrt(math.prod(image.get_px_size()) / area))
    # Anything coarser than a screen is a tint behind the print.
    return max((dpi for dpi in scans if dpi > 70), default=TYPESET_DPI)


def _size_px(page: Any, dpi: float) -> tuple[int, int]:
    width, height = (round(side * dpi / POINTS_PER_INCH) for side in page.get_size())
    return width, height
