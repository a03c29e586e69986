"""A short illustrated article as a Word file, in Word's own styles so that it is easy to restyle."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import docx
from docx.enum.section import WD_SECTION
from docx.enum.table import WD_TABLE_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from PIL import Image

from estampage.exchange.atomic import replacing
from estampage.messages import Language, speaking, tr

PAGE_MM, MARGIN_MM = (210, 297), 22
TEXT_SIZE_MM = (PAGE_MM[0] - 2 * MARGIN_MM, PAGE_MM[1] - 2 * MARGIN_MM)
CAPTION_MM = 25
LARGEST_PAGE_MM = 558
"""Word's limit."""

_CHINESE = {"en": ("PMingLiU", "zh-TW"), "zh-Hant": ("PMingLiU", "zh-TW"), "zh-Hans": ("SimSun", "zh-CN")}
_POINTS = {"Normal": 11, "Title": 17, "Subtitle": 11, "Heading 1": 13, "Heading 2": 11, "Caption": 9}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class TextRun:
    text: str
    bold: bool = False
    marked: bool = False
    """Bold and underlined."""


@dataclass(frozen=True)
class Paragraph:
    runs: Sequence[TextRun]
    small: bool = False


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Grid:
    rows: Sequence[Sequence[str]]
    """The first holds the headings."""


@dataclass(frozen=True)
class Figure:
    """It is printed at `width_mm`, on a larger page of its own if need be."""

    picture: Image.Image
    width_mm: float
    caption: str


Block = Paragraph | Heading | Grid | Figure


@dataclass(frozen=True)
class Article:
    title: str
    author: str
    blocks: Sequence[Block]
    language: Language


def write_article(path: Path, article: Article) -> None:
    document = docx.Document()
    _set_styles(document, article.language)
    _set_page(document.sections[0], *PAGE_MM)
    properties = document.core_properties
    properties.title, properties.author = _text(article.title)[:255], _text(article.author)[:255]
    properties.comments = properties.last_modified_by = ""
    properties.created = properties.modified = datetime.now(UTC)
    document.add_paragraph(_text(article.title), "Title")
    if article.author:
        document.add_paragraph(_text(article.author), "Subtitle")
    for block in article.blocks:
        match block:
            case Heading():
                document.add_heading(_text(block.text), block.level)
            case Paragraph():
                _add_paragraph(document, block)
            case Grid():
                _add_table(document, block)
            case Figure():
                with speaking(article.language):
                    _add_figure(document, block)
    with replacing(path) as draft:
        document.save(str(draft))


def _text(text: str) -> str:
    return _NOT_XML.sub("", text)


def _set_styles(document: Any, language: Language) -> None:
    font, tag = _CHINESE[language]
    for name, points in _POINTS.items():
        style = document.styles[name]
        fonts = style.element.get_or_add_rPr().get_or_add_rFonts()
        fonts.attrib.clear()  # The theme's fonts would win over those named here.
        fonts.set(qn("w:eastAsia"), font)
        style.font.name, style.font.size, style.font.color.rgb = (
            "Times New Roman",
            Pt(points),
            RGBColor(0, 0, 0),
        )
        style.font.italic, style.font.bold = False, name.startswith(("Title", "Heading"))
        style.paragraph_format.space_after = Pt(5)
        if name in ("Title", "Subtitle", "Caption"):
            style.paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    for border in document.styles["Title"].element.xpath(".//w:pBdr"):
        border.getparent().remove(border)
    for mark in document.styles.element.xpath("w:docDefaults//w:lang"):
        mark.set(qn("w:eastAsia"), tag)


def _set_page(section: Any, width_mm: float, height_mm: float) -> None:
    section.page_width, section.page_height = Mm(width_mm), Mm(height_mm)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(MARGIN_MM)


def _add_paragraph(document: Any, block: Paragraph) -> None:
    paragraph = document.add_paragraph()
    for one in block.runs:
        run = paragraph.add_run(_text(one.text))
        run.bold, run.underline = one.bold or one.marked or None, one.marked or None
        run.font.size = Pt(_POINTS["Caption"]) if block.small else None


def _add_table(document: Any, block: Grid) -> None:
    table = document.add_table(len(block.rows), len(block.rows[0]), "Table Grid")
    table.alignment = WD_TABLE_ALIGNMENT.CENTER
    widths_mm = [9, *[(TEXT_SIZE_MM[0] - 9) / (len(block.rows[0]) - 1)] * (len(block.rows[0]) - 1)]
    for column, width_mm in zip(table.columns, widths_mm, strict=True):
        column.width = Mm(width_mm)
    for number, (row, texts) in enumerate(zip(table.rows, block.rows, strict=True)):
        for cell, text, width_mm in zip(row.cells, texts, widths_mm, strict=True):
            cell.width, paragraph = Mm(width_mm), cell.paragraphs[0]
            paragraph.paragraph_format.space_before = paragraph.paragraph_format.space_after = Pt(2)
            run = paragraph.add_run(_text(text))
            run.bold, run.font.size = number == 0 or None, Pt(10)


def _add_figure(document: Any, block: Figure) -> None:
    width_mm, caption = block.width_mm, block.caption
    height_mm = width_mm * block.picture.height / block.picture.width
    if (shrink := (LARGEST_PAGE_MM - 2 * MARGIN_MM - CAPTION_MM) / max(width_mm, height_mm)) < 1:
        width_mm, height_mm = shrink * width_mm, shrink * height_mm
        caption = tr("{caption} It is printed here at {share:.0%} of that.", caption=caption, share=shrink)
    page_mm = (
        max(PAGE_MM[0], width_mm + 2 * MARGIN_MM),
        max(PAGE_MM[1], height_mm + 2 * MARGIN_MM + CAPTION_MM),
    )
    if page_mm != PAGE_MM:
        _set_page(document.add_section(WD_SECTION.NEW_PAGE), *page_mm)
    encoded = io.BytesIO()
    block.picture.save(encoded, "PNG")
    paragraph = document.add_paragraph()
    paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
    paragraph.add_run().add_picture(encoded, width=Mm(width_mm))
    document.add_paragraph(_text(caption), "Caption")
    if page_mm != PAGE_MM:
        _set_page(document.add_section(WD_SECTION.NEW_PAGE), *PAGE_MM)
