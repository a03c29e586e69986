"""Signs that are drawn, not scanned: SVG files and the characters of a font."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.signs.catalogue import Sign, compact
from estampage.signs.framing import is_blank
from estampage.signs.labels import character_label

FONT_SUFFIXES = frozenset({".ttf", ".otf", ".ttc", ".woff"})
DRAWN_PX = 160
LARGEST_SVG_BYTES = 20_000_000


def draw_svg(path: Path) -> np.ndarray:
    """A grey picture of an SVG drawing. Strokes of any colour show against a transparent ground."""
    import resvg_py

    try:
        if path.stat().st_size > LARGEST_SVG_BYTES:
            raise ValueError(tr("over the limit of {size:,} bytes", size=LARGEST_SVG_BYTES))
        png = resvg_py.svg_to_bytes(
            svg_path=str(path), width=DRAWN_PX, height=DRAWN_PX, dpi=96, skip_system_fonts=True
        )
    except (OSError, ValueError) as error:
        raise EstampageError(
            tr("{path}: not a readable SVG drawing ({cause})", path=path, cause=error)
        ) from error
    grey, alpha = np.moveaxis(np.array(Image.open(io.BytesIO(bytes(png))).convert("LA"), float), 2, 0)
    ground = 0 if grey[alpha > 127].min(initial=255) > 200 else 255
    return np.pad(
        (ground + (grey - ground) * alpha / 255).astype(np.uint8),
        0 if alpha.min() else 8,
        constant_values=ground,
    )


def font_signs(path: Path) -> list[Sign]:
    """Every character that the font draws. Latin letters are left out of a font that has a named script."""
    from fontTools.ttLib import TTFont

    try:
        data = path.read_bytes()
        tables = TTFont(io.BytesIO(data), fontNumber=0, lazy=True)["cmap"]
        # Old fonts of signs often have only a symbol table.
        is_symbol = not tables.getBestCmap()
        codes = sorted(tables.getcmap(3, 0).cmap if is_symbol else tables.getBestCmap())
        font = ImageFont.truetype(
            io.BytesIO(data),
            DRAWN_PX,
            encoding="symb" if is_symbol else "",
            layout_engine=ImageFont.Layout.BASIC,
        )
        beyond_latin = [code for code in codes if code >= 0x250]
        chosen = beyond_latin if len(beyond_latin) > len(codes) / 2 else codes
        drawn = [(character_label(chr(code)), _draw(font, chr(code))) for code in chosen]
    except Exception as error:  # fontTools raises almost anything on a damaged font.
        raise EstampageError(
            tr("{path}: not a readable font. It is damaged, or is not TrueType, OpenType or WOFF.", path=path)
        ) from error
    return [
        Sign(compact(image), label, f"{path.name} {label}") for label, image in drawn if not is_blank(image)
    ]


def _draw(font: ImageFont.FreeTypeFont, character: str) -> np.ndarray:
    left, top, right, bottom = map(int, font.getbbox(character))
    margin = DRAWN_PX // 12
    image = Image.new("L", (right - left + 2 * margin, bottom - top + 2 * margin), 255)
    ImageDraw.Draw(image).text((margin - left, margin - top), character, 0, font)
    return np.array(image)
