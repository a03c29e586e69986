"""A document as a Word file, in named styles so that it is easy to restyle.

python-docx keeps the package and the styles. The body is written as XML, since python-docx searches all of it
for every picture that it adds, and cannot place one on the page.
"""

import io
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part as PackagePart
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor
from PIL import Image

from estampage.exchange import documents
from estampage.exchange.atomic import replacing
from estampage.exchange.documents import (
    COLUMN_GAP_MM,
    HEAD_MM,
    LARGEST_PAGE_MM,
    MARGIN_MM,
    PAGE,
    Contents,
    Document,
    Figure,
    Grid,
    Paragraph,
    Part,
    Sheet,
    Size,
    TextRun,
    plain,
)
from estampage.exchange.lettering import SignPicture
from estampage.messages import Language, speaking, tr
from estampage.progress import Progress, silent

AROUND_FIGURE_MM = 36
"""The room for a heading above a figure, and for its caption."""

_CHINESE = {"en": ("PMingLiU", "zh-TW"), "zh-Hant": ("PMingLiU", "zh-TW"), "zh-Hans": ("SimSun", "zh-CN")}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EAST_ASIAN = re.compile("[\u2460-\uffff]")
_UNDERLINE = '<w:u w:val="single"/>'
_NAMESPACES = nsdecls("w", "wp", "a", "pic", "r")


class _PictureFile(PackagePart):
    """A picture that stays on the disk until the file is zipped."""

    def __init__(self, name: str, content: Path | bytes) -> None:
        kind = "jpeg" if isinstance(content, Path) and content.suffix == ".jpg" else "png"
        super().__init__(PackURI(f"/word/media/{name}.{kind}"), f"image/{kind}")
        self._content = content

    @property
    def blob(self) -> bytes:
        return self._content.read_bytes() if isinstance(self._content, Path) else self._content


def write_word(path: Path, document: Document, progress: Progress = silent) -> None:
    """Write a document as a .docx file."""
    package = docx.Document()
    _set_styles(package, document.language)
    properties = package.core_properties
    properties.title, properties.author = (
        _NOT_XML.sub("", one)[:255] for one in (document.title, document.author)
    )
    properties.comments = properties.last_modified_by = ""
    properties.created = properties.modified = datetime.now(UTC)
    body = _Body(package, document)
    for done, part in enumerate(document.parts):
        progress(tr("Setting the pages"), done, len(document.parts))
        with speaking(document.language):
            if isinstance(part, Contents):
                body.add_contents(part)
            elif isinstance(part, Sheet):
                body.add_sheet(part)
            else:
                body.add_part(part)
    package.element.body[:] = parse_xml(body.xml())
    with replacing(path) as draft:
        package.save(str(draft))


def _set_styles(package: Any, language: Language) -> None:
    font, tag = _CHINESE[language]
    for own in documents.STYLES:
        if own.name not in package.styles:
            package.styles.add_style(own.name, WD_STYLE_TYPE.PARAGRAPH).base_style = package.styles["Normal"]
        style = package.styles[own.name]
        for part in (
            style.element.rPr,
            style.element.pPr,
        ):  # The theme's fonts would win over those named here.
            for child in [] if part is None else part.xpath("*[not(self::w:outlineLvl)]"):
                part.remove(child)
        style.font.name, style.font.size, style.font.bold = "Times New Roman", Pt(own.size), own.bold
        style.font.color.rgb = RGBColor(0, 0, 0)
        style.element.rPr.rFonts.set(qn("w:eastAsia"), font)
        look = style.paragraph_format
        look.space_before, look.space_after, look.line_spacing = Pt(own.before), Pt(own.after), 1.0
        look.left_indent, look.first_line_indent = Mm(own.indent_mm), Mm(-own.hanging_mm)
        look.alignment = WD_ALIGN_PARAGRAPH.CENTER if own.centred else WD_ALIGN_PARAGRAPH.LEFT
        look.keep_with_next, look.widow_control = own.keep_with_next, True
    for mark in package.styles.element.xpath("w:docDefaults//w:lang"):
        mark.set(qn("w:eastAsia"), tag)


def _twips(length_mm: float) -> int:
    return Mm(length_mm).twips


class _Body:
    """Gathers the XML of a document's paragraphs, tables and sections."""

    def __init__(self, package: Any, document: Document) -> None:
        self._package, self._document = package, document
        self._blocks: list[str] = []
        self._section = ""
        """The properties of the section that is being written. Word wants them at its end."""
        self._numbers, self._pictures, self._heads = count(1), dict[object, str](), dict[str, str]()
        self._bookmarks: dict[int, int] = {}
        """By the `id` of each part that the contents name: the number of its bookmark."""
        footer, self._footer = package.part.add_footer_part()
        folio = '<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
        footer.element[:] = [parse_xml(self._paragraph(plain("", documents.LABEL), more=folio, alone=True))]

    def xml(self) -> str:
        self._end_in_paragraph()
        return f"<w:body {_NAMESPACES}>{''.join(self._blocks)}{self._section}</w:body>"

    def add_contents(self, contents: Contents) -> None:
        """Add lines whose page numbers are fields. Only Word knows its pages, and fills them in."""
        self._start_section(PAGE)
        self._blocks.append(self._paragraph(plain(contents.title, documents.HEADING)))
        end = _twips(documents.TEXT_SIZE.width_mm)
        tabs = f'<w:tabs><w:tab w:val="right" w:leader="dot" w:pos="{end}"/></w:tabs>'
        for words, part in contents.lines:
            number = self._bookmarks[id(part)] = next(self._numbers)
            field = f'<w:fldSimple w:instr="PAGEREF part{number} \\h" w:dirty="true"><w:r/></w:fldSimple>'
            line = plain(f"{words}\t", documents.CONTENTS_LINE)
            self._blocks.append(self._paragraph(line, frame=tabs, more=field))

    def _bookmark(self, part: Part | Sheet) -> str:
        """Write the mark for the start of a part, if the contents name it."""
        if not (number := self._bookmarks.get(id(part))):
            return ""
        return f'<w:bookmarkStart w:id="{number}" w:name="part{number}"/><w:bookmarkEnd w:id="{number}"/>'

    def add_part(self, part: Part) -> None:
        page = PAGE
        self._start_section(page, head=part.title)
        if part.title:
            self._blocks.append(
                self._paragraph(plain(part.title, documents.HEADING), more=self._bookmark(part))
            )
        if part.columns > 1:
            self._start_section(page, head=part.title, columns=part.columns)
        headings: list[Paragraph] = []
        for block in part.blocks:
            if isinstance(block, Paragraph) and block.style.keep_with_next:
                headings.append(block)  # They wait, to go with what follows on to a page of another size.
                continue
            figure, wanted = _fitted(block) if isinstance(block, Figure) else (None, PAGE)
            is_footnote = isinstance(block, Paragraph) and block.style is documents.SMALL and not headings
            if wanted != page and not is_footnote:
                self._start_section(page := wanted, head=part.title)
            self._blocks += map(self._paragraph, headings)
            headings = []
            if figure:
                self._add_figure(figure)
            elif isinstance(block, Grid):
                self._blocks.append(self._table(block, part.column_mm))
            elif isinstance(block, Paragraph):
                self._blocks.append(self._paragraph(block))
        self._blocks += map(self._paragraph, headings)

    def add_sheet(self, sheet: Sheet) -> None:
        """Add a page whose texts stand in frames, and whose pictures are anchored to the paper."""
        self._start_section(sheet.size)
        drawings = (
            self._drawing(one.file, one.size, one.description, (one.left_mm, one.top_mm))
            for one in sheet.pictures
        )
        runs = self._bookmark(sheet) + "".join(f"<w:r>{one}</w:r>" for one in drawings)
        self._blocks.append(self._paragraph(plain(""), more=runs))
        for text in sheet.texts:
            frame = (
                f'<w:framePr w:w="{_twips(text.width_mm)}" w:wrap="around" w:hAnchor="page" w:vAnchor="page" '
                f'w:x="{_twips(text.left_mm)}" w:y="{_twips(text.top_mm)}"/>'
            )
            self._blocks.append(self._paragraph(text.paragraph, frame=frame))
        self._blocks.append(self._paragraph(plain("")))

    def _end_in_paragraph(self) -> None:
        """Add an empty paragraph if need be, since no section can end with a table."""
        if not self._blocks or not self._blocks[-1].startswith("<w:p>"):
            self._blocks.append(self._paragraph(plain("", documents.REMARK)))

    def _start_section(self, page: Size, *, head: str = "", columns: int = 1) -> None:
        """End the section so far. The next starts on a new page, unless it only changes to columns."""
        if self._section:
            self._end_in_paragraph()
            self._blocks[-1] = self._blocks[-1].replace("</w:pPr>", f"{self._section}</w:pPr>", 1)
        if head not in self._heads:
            header, self._heads[head] = self._package.part.add_header_part()
            header.element[:] = [parse_xml(self._paragraph(plain(head, documents.LABEL), alone=True))]
        margin, edge = _twips(MARGIN_MM), _twips(HEAD_MM)
        # A part's first page has its title, and so needs no running head.
        first_page = f'<w:footerReference w:type="first" r:id="{self._footer}"/>' * bool(head)
        self._section = (
            f'<w:sectPr><w:headerReference w:type="default" r:id="{self._heads[head]}"/>'
            f'<w:footerReference w:type="default" r:id="{self._footer}"/>{first_page}'
            f'<w:type w:val="{"continuous" if columns > 1 else "nextPage"}"/>'
            f'<w:pgSz w:w="{_twips(page.width_mm)}" w:h="{_twips(page.height_mm)}" '
            f'w:orient="{"landscape" if page.width_mm > page.height_mm else "portrait"}"/>'
            f'<w:pgMar w:top="{margin}" w:right="{margin}" w:bottom="{margin}" w:left="{margin}" '
            f'w:header="{edge}" w:footer="{edge}" w:gutter="0"/>'
            f'<w:cols w:num="{columns}" w:space="{_twips(COLUMN_GAP_MM)}"/>'
            f"{'<w:titlePg/>' * (not self._section or (bool(head) and columns == 1))}</w:sectPr>"
        )

    def _paragraph(self, block: Paragraph, *, frame: str = "", more: str = "", alone: bool = False) -> str:
        """Write a paragraph. One that is parsed `alone` declares its namespaces."""
        runs = "".join(self._runs(run, block.style.size) for run in block.runs)
        style = f'<w:pStyle w:val="{block.style.name.replace(" ", "")}"/>'
        return f"<w:p{f' {_NAMESPACES}' * alone}><w:pPr>{style}{frame}</w:pPr>{runs}{more}</w:p>"

    def _runs(self, run: TextRun | SignPicture, size: float) -> str:
        if isinstance(run, SignPicture):
            return self._sign_picture(run, size, underlined=False)
        size = documents.REMARK.size if run.small else size
        look = "<w:b/>" * (run.bold or run.marked) + f'<w:sz w:val="{2 * size:.0f}"/>' * run.small
        look += _UNDERLINE * run.marked
        # Without the hint, Word sets Chinese quotation marks, dots and □ in the Latin font.
        is_chinese = self._document.language != "en" or _EAST_ASIAN.search(run.text)
        hint = '<w:rFonts w:hint="eastAsia"/>' if is_chinese else ""
        runs = []
        for span in self._document.lettering.spans(run.text):
            if isinstance(span, str):
                runs.append(_text_run(span, hint + look))
            elif span.font and span.font.families:  # It is installed, so Word will find it.
                name = quoteattr(_NOT_XML.sub("", span.font.families[0]))
                fonts = " ".join(f"w:{script}={name}" for script in ("ascii", "hAnsi", "eastAsia", "cs"))
                runs.append(_text_run(span.label, f'<w:rFonts w:hint="eastAsia" {fonts}/>{look}'))
            else:
                runs.append(self._sign_picture(span, size, underlined=run.marked))
        return "".join(runs)

    def _sign_picture(self, sign: SignPicture, size: float, *, underlined: bool) -> str:
        """Set a picture so that it sits on the line like a character of `size` points."""
        height_mm = sign.height_mm or Pt(size).mm
        picture_size = Size(height_mm * sign.picture.width / sign.picture.height, height_mm)
        look = f'<w:position w:val="{-0.28 * size:.0f}"/>' + _UNDERLINE * underlined
        return f"<w:r><w:rPr>{look}</w:rPr>{self._drawing(sign, picture_size, sign.label)}</w:r>"

    def _table(self, grid: Grid, width_mm: float) -> str:
        """Write a table with rules above and below its headings, and at its foot."""
        widths = [_twips(one) for one in grid.widths_mm(width_mm)]
        top, bottom = (
            f'<w:{edge} w:val="single" w:sz="4" w:space="0" w:color="000000"/>' for edge in ("top", "bottom")
        )

        def row(texts: Sequence[str], *, is_heading: bool) -> str:
            rule = f"<w:tcBorders>{bottom}</w:tcBorders>" * is_heading
            cells = "".join(
                f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{rule}</w:tcPr>'
                f"{self._paragraph(Paragraph([TextRun(text, bold=is_heading)], documents.CELL))}</w:tc>"
                for text, width in zip(texts, widths, strict=True)
            )
            return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * is_heading}</w:trPr>{cells}</w:tr>"

        columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
        rows = "".join(row(texts, is_heading=not number) for number, texts in enumerate(grid.rows))
        return (
            f'<w:tbl><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/><w:tblBorders>{top}{bottom}'
            '</w:tblBorders><w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="0" w:type="dxa"/>'
            f'<w:right w:w="80" w:type="dxa"/></w:tblCellMar></w:tblPr>'
            f"<w:tblGrid>{columns}</w:tblGrid>{rows}</w:tbl>"
        )

    def _add_figure(self, figure: Figure) -> None:
        size = Size(figure.width_mm, figure.width_mm * figure.picture.height / figure.picture.width)
        drawing = self._drawing(figure, size, figure.caption)
        self._blocks.append(self._paragraph(plain("", documents.PICTURE), more=f"<w:r>{drawing}</w:r>"))
        self._blocks.append(self._paragraph(plain(figure.caption, documents.CAPTION)))

    def _drawing(
        self,
        source: Path | Figure | SignPicture,
        size: Size,
        description: str,
        corner_mm: tuple[float, float] | None = None,
    ) -> str:
        """Write a picture: in the line, or with its top left corner at a place on the paper."""
        number, key = next(self._numbers), source if isinstance(source, Path) else id(source.picture)
        if key not in self._pictures:
            name = self._pictures[key] = f"picture{number}"
            file = _PictureFile(name, source if isinstance(source, Path) else _png(source.picture))
            self._package.part.rels.add_relationship(RELATIONSHIP_TYPE.IMAGE, file, name)
        extent = f'cx="{Mm(size.width_mm)}" cy="{Mm(size.height_mm)}"'
        content = (
            f'<wp:docPr id="{number}" name="{number}" descr={quoteattr(_NOT_XML.sub("", description))}/>'
            '<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/picture">'
            f'<pic:pic><pic:nvPicPr><pic:cNvPr id="{number}" name="{number}"/><pic:cNvPicPr/></pic:nvPicPr>'
            f'<pic:blipFill><a:blip r:embed="{self._pictures[key]}"/><a:stretch><a:fillRect/></a:stretch>'
            f'</pic:blipFill><pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {extent}/></a:xfrm>'
            '<a:prstGeom prst="rect"/></pic:spPr></pic:pic></a:graphicData></a:graphic>'
        )
        gaps = 'distT="0" distB="0" distL="0" distR="0"'
        if corner_mm is None:
            return f"<w:drawing><wp:inline {gaps}><wp:extent {extent}/>{content}</wp:inline></w:drawing>"
        place = "".join(
            f'<wp:position{axis} relativeFrom="page">'
            f"<wp:posOffset>{Mm(offset)}</wp:posOffset></wp:position{axis}>"
            for axis, offset in zip("HV", corner_mm, strict=True)
        )
        return (
            f'<w:drawing><wp:anchor {gaps} simplePos="0" relativeHeight="{number}" behindDoc="1" locked="0" '
            f'layoutInCell="1" allowOverlap="1"><wp:simplePos x="0" y="0"/>{place}<wp:extent {extent}/>'
            f"<wp:wrapNone/>{content}</wp:anchor></w:drawing>"
        )


def _text_run(text: str, look: str) -> str:
    text = _NOT_XML.sub("", text)
    lines = (f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in text.split("\n"))
    content = "<w:br/>".join(lines).replace("\t", '</w:t><w:tab/><w:t xml:space="preserve">')
    return f"<w:r><w:rPr>{look}</w:rPr>{content}</w:r>"


def _png(picture: Image.Image) -> bytes:
    picture.save(encoded := io.BytesIO(), "PNG")
    return encoded.getvalue()


def _fitted(figure: Figure) -> tuple[Figure, Size]:
    """Choose a page that holds a figure. Past Word's largest, the figure is shrunk, and says so."""
    width_mm, height_mm = figure.width_mm, figure.width_mm * figure.picture.height / figure.picture.width
    if (share := (LARGEST_PAGE_MM - 2 * MARGIN_MM - AROUND_FIGURE_MM) / max(width_mm, height_mm)) < 1:
        width_mm, height_mm = share * width_mm, share * height_mm
        caption = tr(
            "{caption} It is printed here at {share:.0%} of that.", caption=figure.caption, share=share
        )
        figure = Figure(figure.picture, width_mm, caption)
    width_mm, height_mm = width_mm + 2 * MARGIN_MM, height_mm + 2 * MARGIN_MM + AROUND_FIGURE_MM
    return figure, Size(max(PAGE.width_mm, width_mm), max(PAGE.height_mm, height_mm))
