"""A document as a PDF: text that flows through columns and pages, and sheets of placed pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from estampage.exchange import documents
from estampage.exchange.atomic import replacing
from estampage.exchange.documents import (
    COLUMN_GAP_MM,
    HEAD_MM,
    MARGIN_MM,
    PAGE,
    TEXT_SIZE,
    Contents,
    Document,
    Grid,
    Paragraph,
    Part,
    PlacedPicture,
    Sheet,
    Size,
    TextRun,
    plain,
)
from estampage.exchange.lettering import Lettering
from estampage.exchange.pdf_lines import Line, break_lines, default_font, draw_line, draw_paragraph
from estampage.imaging.pdf_statements import statement_mark
from estampage.messages import tr
from estampage.progress import Progress, silent

CELL_GAP = 4.0


@dataclass(frozen=True)
class _Slug:
    """A strip of a column that is never divided: a line of a paragraph, or a row of a table."""

    cells: Sequence[tuple[float, float, Sequence[Line]]]
    """The left edge, width and lines of each cell."""
    before: float = 0
    after: float = 0
    keep_with_next: bool = False
    ruled: bool = False
    heading: "_Slug | None" = None
    """The row that must stand above it at the top of a column."""

    @property
    def height(self) -> float:
        return max(sum(line.height for line in lines) for *_, lines in self.cells) + self.before + self.after


def new_canvas(path: Path, size: Size, title: str) -> Canvas:
    """Start a PDF that viewers will print at its true size."""
    canvas = Canvas(str(path), (size.width_mm * mm, size.height_mm * mm), initialFontName=default_font())
    canvas.setTitle(title)
    canvas.setAuthor("")
    canvas.setSubject("")
    canvas.setCreator("Estampage")
    canvas.setViewerPreference("PrintScaling", "None")
    return canvas


def write_pdf(path: Path, document: Document, progress: Progress = silent) -> None:
    """Write a document of paragraphs, tables and sheets. Each page states which pictures are bones."""
    with replacing(path) as draft:
        canvas = new_canvas(draft, PAGE, document.title)
        canvas.setAuthor(document.author)
        pages = _Pages(canvas, document.lettering)
        for done, part in enumerate(document.parts):
            progress(tr("Setting the pages"), done, len(document.parts))
            pages.fill_in_contents(part)
            if isinstance(part, Contents):
                pages.draw_contents(part)
            elif isinstance(part, Sheet):
                pages.draw_sheet(part)
            else:
                pages.draw_part(part)
        canvas.save()


class _Pages:
    """Draws pages one after another."""

    def __init__(self, canvas: Canvas, lettering: Lettering) -> None:
        self._canvas, self._lettering = canvas, lettering
        self._awaited: dict[int, str] = {}
        """By the `id` of each part that the contents name: the form that is to hold its page's number."""

    def draw_contents(self, contents: Contents) -> None:
        """Draw each line as a link. Its page is not known yet, so a form stands for the number."""
        canvas, left, right = self._canvas, MARGIN_MM * mm, (PAGE.width_mm - MARGIN_MM) * mm
        self._begin(PAGE, contents.title)
        heading = list(self._slugs(plain(contents.title, documents.HEADING), right - left))
        top = self._draw_column(heading, left, (PAGE.height_mm - MARGIN_MM) * mm)
        for number, (words, part) in enumerate(contents.lines):
            name = self._awaited[id(part)] = f"contents{number}"
            [line] = break_lines(plain(words, documents.CONTENTS_LINE), right - left, self._lettering)
            top -= line.style.before + line.height
            draw_line(canvas, line, left, top + line.height, right - left)
            canvas.linkRect("", name, (left, top, right, top + line.height), thickness=0)
            canvas.saveState()
            canvas.setDash([0.6, 3])
            canvas.setLineWidth(0.6)
            canvas.line(left + line.width + 2 * mm, top + 4, right - 9 * mm, top + 4)
            canvas.translate(right, top + line.height)
            canvas.doForm(name)
            canvas.restoreState()
            top -= line.style.after
        self._end(PAGE)

    def fill_in_contents(self, part: object) -> None:
        """Give the contents the number of the page that is about to begin, if they name its `part`."""
        if name := self._awaited.pop(id(part), None):
            folio = plain(str(self._canvas.getPageNumber()), documents.CONTENTS_LINE)
            [line] = break_lines(folio, TEXT_SIZE.width_mm * mm, self._lettering)
            self._canvas.beginForm(name, -line.width, -line.height, 0, 0)
            draw_line(self._canvas, line, -line.width, 0, line.width)
            self._canvas.endForm()
            self._canvas.bookmarkPage(name)

    def draw_sheet(self, sheet: Sheet) -> None:
        self._begin(sheet.size, sheet.bookmark)
        for picture in sheet.pictures:
            self._draw_picture(picture, sheet.size.height_mm)
        for text in sheet.texts:
            self._draw(text.paragraph, text.left_mm, sheet.size.height_mm - text.top_mm, text.width_mm)
        self._end(sheet.size)

    def draw_part(self, part: Part) -> None:
        """Fill columns and pages with a part's text. The columns of its last page are made even."""
        width, top = part.column_mm * mm, (PAGE.height_mm - MARGIN_MM) * mm
        slugs = [slug for block in part.blocks for slug in self._slugs(block, width)]
        title = (
            self._slugs(plain(part.title, documents.HEADING), TEXT_SIZE.width_mm * mm) if part.title else []
        )
        start, first = 0, True
        while start < len(slugs) or first:
            self._begin(PAGE, part.title * first)
            if not first:
                self._draw(plain(part.title, documents.LABEL), 0, PAGE.height_mm - HEAD_MM, PAGE.width_mm)
            below_title = self._draw_column(list(title) * first, MARGIN_MM * mm, top)
            room = below_title - MARGIN_MM * mm
            columns, end = _filled(slugs, start, room, part.columns)
            while end == len(slugs) and part.columns > 1 and (room := room - 6) > 40:
                if (shorter := _filled(slugs, start, room, part.columns))[1] < end:
                    break
                columns = shorter[0]
            for number, column in enumerate(columns):
                self._draw_column(column, MARGIN_MM * mm + number * (width + COLUMN_GAP_MM * mm), below_title)
            self._end(PAGE)
            start, first = end, False

    def _begin(self, size: Size, bookmark: str) -> None:
        self._canvas.setPageSize((size.width_mm * mm, size.height_mm * mm))
        if bookmark:
            self._canvas.bookmarkPage(key := str(self._canvas.getPageNumber()))
            self._canvas.addOutlineEntry(bookmark, key)

    def _end(self, size: Size) -> None:
        """Number the page, and mark it as one that states its pieces, even if it has none."""
        number = self._canvas.getPageNumber()
        self._canvas.addLiteral(statement_mark(None))
        folio = plain(str(number) if number > 1 else "\u00a0", documents.LABEL)
        self._draw(folio, 0, HEAD_MM + 4, size.width_mm)
        self._canvas.addLiteral("EMC")
        self._canvas.showPage()

    def _draw(self, paragraph: Paragraph, left_mm: float, above_foot_mm: float, width_mm: float) -> None:
        draw_paragraph(
            self._canvas, paragraph, left_mm * mm, above_foot_mm * mm, width_mm * mm, self._lettering
        )

    def _draw_picture(self, picture: PlacedPicture, page_height_mm: float) -> None:
        canvas, (width, height) = self._canvas, (side * mm for side in picture.size)
        left, top = picture.left_mm * mm, (page_height_mm - picture.top_mm) * mm
        canvas.addLiteral(statement_mark(picture.statement))
        if picture.file.suffix == ".paths":
            canvas.saveState()
            canvas.transform(width, 0, 0, -height, left, top)
            canvas.addLiteral(picture.file.read_text("ascii"))
            canvas.restoreState()
        else:
            canvas.drawImage(str(picture.file), left, top - height, width, height)
        canvas.addLiteral("EMC")

    def _draw_column(self, slugs: Sequence[_Slug], left: float, top: float) -> float:
        """Draw slugs one below another, and return where they end."""
        top += slugs[0].before if slugs and not slugs[0].ruled else 0
        for slug in slugs:
            for offset, width, lines in slug.cells:
                for line, above in zip(
                    lines, accumulate((one.height for one in lines), initial=0), strict=False
                ):
                    draw_line(self._canvas, line, left + offset, top - slug.before - above, width)
            if slug.ruled:
                self._canvas.setLineWidth(0.4)
                right = left + sum(slug.cells[-1][:2]) + CELL_GAP
                self._canvas.lines([(left, y, right, y) for y in (top, top - slug.height)])
            top -= slug.height
        return top

    def _slugs(self, block: documents.Block, width: float) -> Iterator[_Slug]:
        """Cut a block into slugs. No paragraph leaves a single line in another column."""
        if isinstance(block, Grid):
            widths = [one * mm for one in block.widths_mm(width / mm)]
            heading = self._row(block.rows[0], widths, None)
            yield from (heading, *(self._row(row, widths, heading) for row in block.rows[1:]))
            return
        assert isinstance(block, Paragraph), "Only notes have figures, and they are written for Word."
        lines, style = break_lines(block, width, self._lettering), block.style
        for number, line in enumerate(lines):
            is_last = number == len(lines) - 1
            keep = style.keep_with_next or (not is_last and number in (0, len(lines) - 2))
            yield _Slug([(0, width, [line])], style.before * (not number), style.after * is_last, keep)

    def _row(self, texts: Sequence[str], widths: Sequence[float], heading: _Slug | None) -> _Slug:
        """Set a row of a table: its heading, or one that comes under that `heading`."""
        style, cells = documents.CELL, []
        for text, left, width in zip(texts, accumulate(widths, initial=0), widths, strict=False):
            paragraph = Paragraph([TextRun(text, bold=not heading)], style)
            cells.append((left, width - CELL_GAP, break_lines(paragraph, width - CELL_GAP, self._lettering)))
        return _Slug(cells, style.before, style.after, not heading, not heading, heading)


def _filled(slugs: Sequence[_Slug], start: int, room: float, count: int) -> tuple[list[list[_Slug]], int]:
    """Fill `count` columns of `room` points with the slugs from `start`, and say where the rest starts."""
    columns: list[list[_Slug]] = []
    while len(columns) < count and start < len(slugs):
        above = [heading] if (heading := slugs[start].heading) else []
        end, left = start + 1, room - sum(one.height for one in (*above, slugs[start]))
        while end < len(slugs) and (left := left - slugs[end].height) >= 0:
            end += 1
        if end < len(slugs):
            end = next((one for one in range(end, start, -1) if not slugs[one - 1].keep_with_next), end)
        columns.append([*above, *slugs[start:end]])
        start = end
    return columns, start
