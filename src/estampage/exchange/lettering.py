"""Latin and Chinese text in a PDF, in fonts that come with Estampage and are embedded."""

import re
from functools import cache
from importlib.resources import files
from itertools import groupby

from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas


@cache
def _fonts() -> tuple[TTFont, TTFont]:
    latin = TTFont("Latin", str(files("estampage.exchange") / "fonts" / "DejaVuSans.ttf"))
    chinese = TTFont("Chinese", str(files("estampage.exchange") / "fonts" / "DroidSansFallbackFull.ttf"))
    registerFont(latin)
    registerFont(chinese)
    return latin, chinese


def default_font() -> str:
    """The name of a registered font. Without it, a PDF would name Helvetica and not embed it."""
    return str(_fonts()[0].fontName)


def _font_of(character: str) -> TTFont | None:
    return next((font for font in _fonts() if ord(character) in font.face.charToGlyph), None)


def _runs(text: str) -> list[tuple[TTFont, str]]:
    """A character that neither font has is spelled by its code point, so that an id stays unambiguous."""
    spelled = "".join(one if _font_of(one) else f"[U+{ord(one):X}]" for one in " ".join(text.split()))
    return [(font, "".join(run)) for font, run in groupby(spelled, _font_of) if font]


def text_width(text: str, size: float) -> float:
    return sum(font.stringWidth(run, size) for font, run in _runs(text))


def draw_centred(canvas: Canvas, x: float, y: float, text: str, size: float) -> None:
    line = canvas.beginText(x - text_width(text, size) / 2, y)
    for font, run in _runs(text):
        line.setFont(font.fontName, size)
        line.textOut(run)
    canvas.drawText(line)


def wrap(text: str, size: float, width: float) -> list[str]:
    """Break after a space, a plus or a slash; a longer stretch is broken anywhere."""
    lines = [""]
    for word in re.findall(r"[^ +/]*[ +/]|[^ +/]+", text):
        for part in [word] if text_width(word, size) <= width else word:
            if lines[-1] and text_width(lines[-1] + part, size) > width:
                lines.append("")
            lines[-1] += part
    return lines
