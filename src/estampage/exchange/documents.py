"""What a note or a catalogue consists of, and its measures. `word.py` and `pdf_documents.py` write it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from estampage.exchange.lettering import Lettering, SignPicture
from estampage.imaging.pdf_statements import PieceStatement
from estampage.messages import Language


class Size(NamedTuple):
    width_mm: float
    height_mm: float


PAGE, MARGIN_MM = Size(210, 297), 22
TEXT_SIZE = Size(PAGE.width_mm - 2 * MARGIN_MM, PAGE.height_mm - 2 * MARGIN_MM)
HEAD_MM = 11
"""From the paper's edge to the running head, and to the page's number."""
COLUMN_GAP_MM = 8
LARGEST_PAGE_MM = 558
"""Word's limit."""
LEADING = 1.45


@dataclass(frozen=True)
class Style:
    """The look of a kind of paragraph. Sizes are in points."""

    name: str
    size: float
    before: float = 0
    after: float = 0
    indent_mm: float = 0
    hanging_mm: float = 0
    """How much further left the first line starts."""
    centred: bool = False
    bold: bool = False
    keep_with_next: bool = False


BODY = Style("Normal", 10.5, after=5)
TITLE = Style("Title", 17, after=8, centred=True, bold=True)
SUBTITLE = Style("Subtitle", 11, after=8, centred=True)
HEADING = Style("Heading 1", 13, before=14, after=7, bold=True, keep_with_next=True)
SUBHEADING = Style("Heading 2", 10.5, before=8, after=2, bold=True, keep_with_next=True)
CAPTION = Style("Caption", 9, after=9, centred=True)
PICTURE = Style("Figure", 10.5, before=6, after=3, centred=True, keep_with_next=True)
SMALL = Style("Small", 9, after=4)
ENTRY = Style("Entry", 10.5, before=7, keep_with_next=True)
REMARK = Style("Remark", 8, after=1)
FACTS = Style("Facts", 8, after=1, keep_with_next=True)
SIDE = Style("Side", 8.5, before=2, bold=True, keep_with_next=True)
INSCRIPTION = Style("Inscription", 10, after=1, indent_mm=7, hanging_mm=7)
HEADWORD = Style("Headword", 13, before=5, keep_with_next=True)
COVER_SPACE = Style("Cover Space", 10, after=170)
CONTENTS_LINE = Style("Contents Line", 10.5, before=4, after=4)
CELL = Style("Table Text", 8.5, before=1, after=1)
LABEL = Style("Plate Label", 8, centred=True)
PLATE_NUMBER = Style("Plate Number", 10, centred=True)
STYLES = [value for value in dict(globals()).values() if isinstance(value, Style)]


@dataclass(frozen=True)
class TextRun:
    text: str
    bold: bool = False
    marked: bool = False
    """Bold and underlined."""
    small: bool = False
    """As small as a `REMARK`."""


Run = TextRun | SignPicture


@dataclass(frozen=True)
class Paragraph:
    runs: Sequence[Run]
    style: Style = BODY


def plain(text: str, style: Style = BODY) -> Paragraph:
    """Make a paragraph of one run."""
    return Paragraph([TextRun(text)], style)


@dataclass(frozen=True)
class Grid:
    """A table as wide as its column."""

    rows: Sequence[Sequence[str]]
    """The first holds the headings, which are repeated wherever the table goes on."""
    shares: Sequence[float]
    """The relative widths of the columns."""

    def widths_mm(self, whole_mm: float) -> list[float]:
        return [whole_mm * share / sum(self.shares) for share in self.shares]


@dataclass(frozen=True)
class Figure:
    """A picture that is printed at `width_mm`, on a larger page of its own if need be."""

    picture: Image.Image
    width_mm: float
    caption: str


Block = Paragraph | Grid | Figure


@dataclass(frozen=True)
class Part:
    """Text that starts on a new page, under its `title` if it has one."""

    blocks: Sequence[Block]
    title: str = ""
    columns: int = 1

    @property
    def column_mm(self) -> float:
        return (TEXT_SIZE.width_mm - COLUMN_GAP_MM * (self.columns - 1)) / self.columns


@dataclass(frozen=True)
class PlacedPicture:
    file: Path
    """A JPEG or a PNG; or a PDF's drawing commands for a picture one unit wide and high, as `.paths`."""
    left_mm: float
    top_mm: float
    size: Size
    description: str = ""
    statement: PieceStatement | None = None
    """What `add --split` is to make of it. Without one, it is no bone."""


@dataclass(frozen=True)
class PlacedText:
    paragraph: Paragraph
    left_mm: float
    top_mm: float
    width_mm: float


@dataclass(frozen=True)
class Sheet:
    """A page on which everything has its place."""

    size: Size
    pictures: Sequence[PlacedPicture]
    texts: Sequence[PlacedText]
    bookmark: str = ""


@dataclass(frozen=True)
class Contents:
    """A page that names some of the parts after it, and gives the page on which each starts."""

    title: str
    lines: Sequence[tuple[str, Part | Sheet]]


@dataclass(frozen=True)
class Document:
    title: str
    author: str
    parts: Sequence[Part | Sheet | Contents]
    language: Language
    lettering: Lettering


def texts_of(blocks: Sequence[Block]) -> Iterator[str]:
    """Yield all the text of some blocks, in the order in which it is read."""
    for block in blocks:
        match block:
            case Paragraph():
                yield from (run.text for run in block.runs if isinstance(run, TextRun))
            case Grid():
                yield from (cell for row in block.rows for cell in row)
            case Figure():
                yield block.caption
