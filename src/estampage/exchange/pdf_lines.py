"""Lines of Latin and Chinese text in a PDF: measured, broken and drawn, in embedded fonts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby
from typing import NamedTuple

from reportlab import rl_config
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFError, TTFont
from reportlab.pdfgen.canvas import Canvas

from estampage.exchange.documents import LEADING, REMARK, Paragraph, Style, TextRun
from estampage.exchange.font_files import CHINESE, LATIN, Font, character_codes
from estampage.exchange.lettering import Lettering, SignPicture

rl_config.useA85 = 0  # It would make every picture a quarter larger, and slowly.

_NEVER_FIRST = frozenset("，。、：；！？）］〕】》〉」』”’,.:;!?)]}%… 正反臼")
_NEVER_LAST = frozenset("（［〔【《〈「『“‘([{\u00a0\t")
_DESCENT = 0.14
"""How far a Chinese character reaches below the baseline, as a share of its height."""


class Letter(NamedTuple):
    """One character or sign, with its size and width in points."""

    shown: str | SignPicture
    font: Font | None
    """None for a picture."""
    size: float
    width: float
    bold: bool = False
    underlined: bool = False


@dataclass(frozen=True)
class Line:
    letters: Sequence[Letter]
    style: Style
    indent: float

    @property
    def width(self) -> float:
        return sum(letter.width for letter in self.letters)

    @property
    def height(self) -> float:
        tallest = max((letter.size for letter in self.letters), default=0)
        return max(tallest, self.style.size) + (LEADING - 1) * self.style.size


def default_font() -> str:
    """Name a registered font. Without it, a PDF would name Helvetica and not embed it."""
    return str(_embedded(LATIN).fontName)


def break_lines(paragraph: Paragraph, width: float, lettering: Lettering) -> list[Line]:
    """Break a paragraph into lines of at most `width` points, by the rules of both scripts."""
    letters, style = _letters(paragraph, lettering), paragraph.style
    lines: list[Line] = []
    start = 0
    while start < len(letters) or not lines:
        indent = (style.indent_mm - style.hanging_mm * (not lines)) * mm
        end, room = start, width - indent + 1e-6
        while end < len(letters) and letters[end].shown != "\n" and (room := room - letters[end].width) >= 0:
            end += 1
        if end < len(letters) and letters[end].shown not in (" ", "\n"):
            breaks = (one for one in range(end, start, -1) if _may_break(letters[one - 1 : one + 2]))
            commas = (one for one in range(end, start, -1) if letters[one - 1].shown == ",")
            end = next(chain(breaks, commas), max(end, start + 1))
        lines.append(
            Line(letters[start : end - (end > start and letters[end - 1].shown == " ")], style, indent)
        )
        start = end + (end < len(letters) and letters[end].shown in (" ", "\n"))
    return lines


def draw_line(canvas: Canvas, line: Line, left: float, top: float, width: float) -> None:
    """Draw a line in a column of `width` points, below `top`."""
    x = left + ((width - line.width) / 2 if line.style.centred else line.indent)
    baseline = top - line.height + ((LEADING - 1) / 2 + _DESCENT) * line.style.size
    is_chinese = any(letter.font is CHINESE for letter in line.letters)

    def look(letter: Letter) -> tuple[object, ...]:
        own = letter.shown if isinstance(letter.shown, SignPicture) or letter.shown in "…\t" else ""
        return own, letter.font, letter.size, letter.bold, letter.underlined

    for _, group in groupby(line.letters, look):
        first, *_ = letters = list(group)
        end = x + sum(letter.width for letter in letters)
        if isinstance(first.shown, SignPicture):
            for number in range(len(letters)):
                _draw_sign(canvas, first.shown, first, x + number * first.width, baseline, line.style)
        elif first.shown != "\t":
            rise = 0.3 * first.size * (is_chinese and first.shown == "…")  # Chinese centres its dots.
            _draw_text(canvas, "".join(str(letter.shown) for letter in letters), first, x, baseline + rise)
        if first.underlined:
            canvas.setLineWidth(0.05 * first.size)
            canvas.line(x, baseline - 0.2 * first.size, end, baseline - 0.2 * first.size)
        x = end


def draw_paragraph(
    canvas: Canvas, paragraph: Paragraph, left: float, top: float, width: float, lettering: Lettering
) -> None:
    """Draw all of a paragraph in a column of `width` points, below `top`."""
    for line in break_lines(paragraph, width, lettering):
        draw_line(canvas, line, left, top, width)
        top -= line.height


@cache
def _embedded(font: Font) -> TTFont:
    """Register a font. Raises `TTFError` unless it has TrueType outlines and allows embedding."""
    loaded = TTFont(f"{font.path}#{font.number}", str(font.path), subfontIndex=font.number)
    registerFont(loaded)
    return loaded


@cache
def _can_embed(font: Font, character: str) -> bool:
    try:
        return ord(character) in _embedded(font).face.charToGlyph
    except TTFError:
        return False


@cache
def _letter(character: str, size: float, bold: bool, underlined: bool) -> Letter:
    font = LATIN if character == "\n" or ord(character) in character_codes(LATIN) else CHINESE
    return Letter(character, font, size, _embedded(font).stringWidth(character, size), bold, underlined)


def _letters(paragraph: Paragraph, lettering: Lettering) -> list[Letter]:
    letters, style = list[Letter](), paragraph.style
    for run in paragraph.runs:
        text = run if isinstance(run, TextRun) else TextRun("")
        look = REMARK.size if text.small else style.size, style.bold or text.bold or text.marked, text.marked
        for span in lettering.spans(run.text) if isinstance(run, TextRun) else [run]:
            if isinstance(span, str) and span.endswith("\t") and not letters:  # It ends what hangs out.
                letters = [_letter(character, *look) for character in span[:-1]]
                gap = max(style.hanging_mm * mm - sum(letter.width for letter in letters), 2)
                letters.append(_letter("\u00a0", *look)._replace(width=gap, shown="\t"))
            elif isinstance(span, str):
                letters += [_letter(character, *look) for character in span.replace("\t", " ")]
            elif span.font and _can_embed(span.font, span.label):
                width = _embedded(span.font).stringWidth(span.label, look[0])
                letters.append(Letter(span, span.font, look[0], width, *look[1:]))
            else:
                size = span.height_mm * mm or look[0]
                letters.append(
                    Letter(span, None, size, size * span.picture.width / span.picture.height, *look[1:])
                )
    return letters


def _may_break(letters: Sequence[Letter]) -> bool:
    """Tell whether a line may end after the first of some letters. A book's title stays with its number."""
    before, after, *_ = letters
    if after.shown in _NEVER_FIRST or before.shown in _NEVER_LAST:
        return False
    if str(before.shown).isdigit() and str(after.shown) in "甲乙丙丁":
        return False
    if before.shown in (" ", "+", "/", "、", "，", "：", "；"):
        return True
    return not (before.font is after.font is LATIN or any(str(one.shown).isdigit() for one in letters[1:3]))


def _draw_text(canvas: Canvas, text: str, look: Letter, x: float, baseline: float) -> None:
    assert look.font
    canvas.setLineWidth(0.022 * look.size)
    drawn = canvas.beginText(x, baseline)
    drawn.setFont(_embedded(look.font).fontName, look.size)
    drawn.setTextRenderMode(2 if look.bold else 0)  # The fonts have no bold, so the strokes are outlined.
    drawn.textOut(text)
    drawn.setTextRenderMode(0)
    canvas.drawText(drawn)


def _draw_sign(
    canvas: Canvas, sign: SignPicture, look: Letter, x: float, baseline: float, style: Style
) -> None:
    """Draw a rare sign so that copying and searching give its label."""
    canvas.addLiteral(f"/Span <</ActualText <FEFF{sign.label.encode('utf-16-be').hex()}>>> BDC")
    if look.font:
        _draw_text(canvas, sign.label, look, x, baseline)
    else:
        canvas.drawImage(
            ImageReader(sign.picture), x, baseline - _DESCENT * style.size, look.width, look.size
        )
    canvas.addLiteral("EMC")
