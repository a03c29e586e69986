"""Pages of a PDF as pictures, and their text with its place on the picture."""

import math
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from PIL import Image

from estampage.imaging.limits import check_page, check_pixels
from estampage.imaging.pdf_entries import Size, page_entries
from estampage.imaging.pdf_statements import PieceStatement, read_marks
from estampage.names import legible

TYPESET_DPI = 300.0
POINTS_PER_INCH = 72.0
SCREEN_DPI = 70.0
"""A picture that is coarser than this is a tint behind the print."""

_PDFIUM = threading.Lock()  # PDFium allows one thread at a time, even for different documents.

Box = tuple[float, ...]


@dataclass(frozen=True)
class Phrase:
    text: str
    box_px: Box  # x1, y1, x2, y2


@dataclass(frozen=True)
class Layout:
    """What a page is made of, placed on the picture that `draw_page` gives."""

    phrases: Sequence[Phrase] = ()
    pictures_px: Sequence[Box] = ()


@dataclass(frozen=True)
class StatedPiece:
    statement: PieceStatement
    region_px: tuple[int, int, int, int]
    longest_px: float
    """The picture's longer side, not rounded."""


@dataclass(frozen=True)
class Drawn:
    image: Image.Image
    dpi: float
    scale: float
    """Pixels to a unit of the page."""
    stretch: float
    """How many of these pixels make one of its finest large picture's. It is 0 if it has none."""


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1024).lstrip(b"\xef\xbb\xbf\0\t\r\n ").startswith(b"%PDF-")


def page_count(path: Path) -> int:
    with _document(path) as document:
        return len(document)


def draw_page(path: Path, number: int, scale: float | None = None) -> Drawn:
    """Draw a page (from 0): a scanned one with the scan's own pixels, a typeset one at 300 dpi.

    A `scale` is used as given. That of a scan stored without one is 0.
    """
    entries = page_entries(path, number)
    with _page(path, number) as page:
        if scale is None:
            scale = _finest_scale(page, entries.unit, entries.masks_px)
        scale = scale or _unrecorded_scale(page)
        check_pixels(*_size_px(page, scale))
        # Without the nudge, rounding up would add a row and resample a scan by one pixel.
        with closing(page.render(scale=scale * (1 - 1e-6), draw_annots=False)) as bitmap:
            dpi = round(scale * POINTS_PER_INCH / entries.unit, 1)
            finest = max((own for own, share in _pictures(page, entries.masks_px) if share > 0.05), default=0)
            return Drawn(bitmap.to_pil().convert("RGB"), dpi, scale, finest and scale / finest)


def render_page(path: Path, number: int, dpi: float) -> tuple[Image.Image, float]:
    """A page that is measured in plain points, in RGB at a chosen resolution."""
    drawn = draw_page(path, number, dpi / POINTS_PER_INCH)
    return drawn.image, drawn.dpi


def page_layout(path: Path, number: int, scale: float = TYPESET_DPI / POINTS_PER_INCH) -> Layout:
    """The text and the pictures of a page, in its pixels when drawn at `scale`."""
    phrases: list[Phrase] = []
    with _page(path, number) as page, closing(page.get_textpage()) as text:
        size, space = _size_px(page, scale), ""
        for index, character in _characters(text):
            if not legible(character).strip():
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


def _characters(text: Any) -> Iterator[tuple[int, str]]:
    """Yield the characters of a PDFium text page, each with its index. One past U+FFFF may take two."""
    from pypdfium2.raw import FPDFText_GetUnicode

    units = "".join(chr(FPDFText_GetUnicode(text, index)) for index in range(text.count_chars()))
    for found in re.finditer("[\ud800-\udbff][\udc00-\udfff]|.", units, re.DOTALL):
        yield found.start(), found[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def stated_pieces(path: Path, number: int, scale: float) -> list[StatedPiece] | None:
    """List the pieces that a page of Estampage's own catalogue states. Returns None for any other page."""
    with _page(path, number) as page:
        size, pieces, is_own = _size_px(page, scale), [], False
        for thing in page.get_objects():
            is_own |= bool(marks := read_marks(thing))
            for statement in filter(None, marks):
                corners, form = thing.get_bounds(), thing
                while form := form.container:  # Another program has set the page within one of its own.
                    corners = form.get_matrix().on_rect(*corners)
                x1, y1, x2, y2 = (round(edge) for edge in _box_px(page, size, corners))
                region = max(x1, 0) + 1, max(y1, 0) + 1, min(x2, size[0]) - 1, min(y2, size[1]) - 1
                longest_px = scale * max(corners[2] - corners[0], corners[3] - corners[1])
                if region[0] < region[2] and region[1] < region[3]:
                    pieces.append(StatedPiece(statement, region, longest_px))
        return pieces if is_own else None


def _images(page: Any, depth: int = 1) -> Iterator[Any]:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    return page.get_objects(filter=[FPDF_PAGEOBJ_IMAGE], max_depth=depth)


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
        check_page(number, len(document))
        with closing(document[number]) as page:
            yield page


def _finest_scale(page: Any, unit: float, masks_px: Mapping[Size, Size]) -> float:
    """The scale of the finest layer or strip of a scan. A small stamp or logo does not count."""
    per_dpi = unit / POINTS_PER_INCH
    scans = sorted((one for one in _pictures(page, masks_px) if one[0] > SCREEN_DPI * per_dpi), reverse=True)
    shares = list(accumulate(share for _, share in scans))
    if not shares or shares[-1] < 0.5:
        return TYPESET_DPI * per_dpi
    finest = next(scale for (scale, _), share in zip(scans, shares, strict=True) if share > 0.05)
    # Where pictures leave much of the page bare, type may stand between them.
    return finest if shares[-1] > 0.9 else min(max(finest, TYPESET_DPI * per_dpi), 600 * per_dpi)


def _pictures(page: Any, masks_px: Mapping[Size, Size]) -> Iterator[tuple[float, float]]:
    """Yield each picture's pixels to a unit of the page, and the share of the page that it covers."""
    for image in _images(page, depth=8):
        area, size = _area(image), image.get_px_size()
        pixels = max(math.prod(size), math.prod(masks_px.get(size, size)))
        if area:
            yield math.sqrt(pixels / area), area / math.prod(page.get_size())


def _area(thing: Any) -> float:
    """What an image covers. It is a unit square, stretched by its matrix and those of the forms around it."""
    a, b, c, d, *_ = thing.get_matrix().get()
    return float(abs(a * d - b * c)) * (_area(thing.container) if thing.container else 1.0)


def _unrecorded_scale(page: Any) -> float:
    """How the page of a scan that has no `pdf_scale` was drawn. Its decisions are in these pixels."""
    scans = []
    for image in _images(page):
        left, bottom, right, top = image.get_bounds()
        area = (right - left) * (top - bottom)
        if area > 0.9 * math.prod(page.get_size()):
            scans.append(POINTS_PER_INCH * math.sqrt(math.prod(image.get_px_size()) / area))
    return max((dpi for dpi in scans if dpi > SCREEN_DPI), default=TYPESET_DPI) / POINTS_PER_INCH


def _size_px(page: Any, scale: float) -> Size:
    width, height = (round(side * scale) for side in page.get_size())
    return width, height
