"""The fonts that come with Estampage, those on this computer, and which characters each can draw."""

import logging
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from estampage.errors import EstampageError
from estampage.messages import tr

DRAWN_PX = 192

logging.getLogger("fontTools").setLevel(logging.ERROR)  # It remarks on the small faults of old fonts.


@dataclass(frozen=True)
class Font:
    """One typeface in a font file."""

    path: Path
    number: int = 0
    """Its place in a file that holds several."""
    families: tuple[str, ...] = ()
    """The names by which other programs know it, the English one first. Empty if it is not installed."""


LATIN, CHINESE, RARE = (
    Font(Path(__file__).with_name("fonts") / name)
    for name in ("DejaVuSans.ttf", "DroidSansFallbackFull.ttf", "RareForms.ttf")
)
_OF_ORACLE_SIGNS = re.compile("甲骨|殷契|古文字|oracle.?bone|jiagu|jgw", re.IGNORECASE)


def is_private_use(character: str) -> bool:
    """Tell whether a character means whatever one font makes of it."""
    return unicodedata.category(character) == "Co"


def named_font(name: str | Path) -> Font:
    """Find a font by its file, or by the name under which it is installed. Raises `EstampageError`."""
    wanted = str(name).strip().casefold()
    if os.path.isfile(name):  # noqa: PTH113 - `Path` raises for a name that no file can have.
        font = Font(Path(name).resolve())
        if not character_codes(font):
            raise EstampageError(
                tr(
                    "{path}: not a readable font. It is damaged, or is not TrueType, OpenType or WOFF.",
                    path=name,
                )
            )
        wanted = next((one.families[0].casefold() for one in _fonts_in(font.path)), "")
        return next((one for one in installed_fonts() if one.families[0].casefold() == wanted), font)
    for font in installed_fonts():
        if wanted in map(str.casefold, font.families):
            return font
    raise EstampageError(tr("{name} is neither a font file nor an installed font.", name=name))


def fonts_having(character: str, named: Sequence[Font]) -> Iterator[Font]:
    """Yield the fonts that have a rare character: the named ones, the installed ones, then the shipped ones.

    Fonts of icons fill the private-use area too, so there only those of oracle signs count unasked.
    """
    private = is_private_use(character)
    yield from (font for font in named if ord(character) in character_codes(font))
    for font in [*installed_fonts(), RARE, CHINESE]:
        suits = not private or any(map(_OF_ORACLE_SIGNS.search, font.families))
        if suits and not font.number and ord(character) in character_codes(font):
            yield font


def draw_character(font: Font, character: str) -> Image.Image | None:
    """Draw a character dark on white, in a square as high as the type. Return None if it comes out blank."""
    picture = Image.new("L", (DRAWN_PX, DRAWN_PX), 255)
    with suppress(OSError):
        typeface = ImageFont.truetype(font.path, DRAWN_PX, font.number, layout_engine=ImageFont.Layout.BASIC)
        left, top, right, bottom = typeface.getbbox(character)
        side = round(max(DRAWN_PX, right - left, bottom - top))
        picture = Image.new("L", (side, side), 255)
        corner = (side - left - right) / 2, (side - top - bottom) / 2
        ImageDraw.Draw(picture).text(corner, character, 0, typeface)
    return picture if picture.getextrema()[0] != 255 else None


@cache
def character_codes(font: Font) -> frozenset[int]:
    """Read the code points that a font has. A damaged font has none."""
    from fontTools.ttLib import TTFont

    # fontTools raises almost anything on a damaged font.
    with suppress(Exception), TTFont(font.path, fontNumber=font.number, lazy=True) as tables:
        # Format 13 gives whole ranges one glyph, as the boxes of a last-resort font.
        if all(table.format != 13 for table in tables["cmap"].tables):
            # Numbers stand in for the glyphs' names, which take long to read.
            tables.setGlyphOrder([str(number) for number in range(tables["maxp"].numGlyphs)])
            return frozenset(tables.getBestCmap())
    return frozenset()


@cache
def installed_fonts() -> list[Font]:
    """List the fonts of the system and of the user, upright and regular ones first."""
    paths = (path for folder in font_folders() for path in sorted(folder.rglob("*.[oOtT][tT][fFcC]")))
    styled = re.compile("bold|italic|oblique", re.IGNORECASE)
    return [
        font
        for path in sorted(paths, key=lambda one: bool(styled.search(one.name)))
        for font in _fonts_in(path)
    ]


def font_folders() -> list[Path]:
    """List the folders in which Windows, macOS and Linux keep fonts."""
    windows = {"WINDIR": "Fonts", "LOCALAPPDATA": "Microsoft/Windows/Fonts"}
    others = ("~/Library/Fonts", "/Library/Fonts", "/System/Library/Fonts", "~/.fonts")
    shared = (os.environ.get("XDG_DATA_HOME") or "~/.local/share", "/usr/local/share", "/usr/share")
    return [
        *(Path(os.environ[name], folder) for name, folder in windows.items() if name in os.environ),
        *(Path(folder).expanduser() for folder in (*others, *(f"{one}/fonts" for one in shared))),
    ]


def _fonts_in(path: Path) -> list[Font]:
    """Read the names of the typefaces in a file. A damaged file has none."""
    from fontTools.ttLib import TTCollection, TTFont

    fonts = []
    with suppress(Exception), path.open("rb") as file:
        is_collection = path.suffix.lower().endswith("c")
        for number, tables in enumerate(
            TTCollection(file, lazy=True) if is_collection else [TTFont(file, lazy=True)]
        ):
            names = (record.toUnicode("replace") for record in tables["name"].names if record.nameID == 1)
            if english := tables["name"].getDebugName(1):
                fonts.append(Font(path, number, tuple(dict.fromkeys([english, *names]))))
    return fonts
