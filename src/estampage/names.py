"""Fragment ids: reading them from file names, and telling when two spellings are one id."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal

from estampage.messages import tr_later

Side = Literal["obverse", "reverse", "socket", ""]
"""The empty side is unknown, and may match any."""

_SIDE_MARKS: dict[str, Side] = {
    "Z": "obverse",
    "正": "obverse",
    "F": "reverse",
    "反": "reverse",
    "GJ": "socket",
    "臼": "socket",
}
SIDE_NAMES = {
    "obverse": tr_later("obverse"),
    "reverse": tr_later("reverse"),
    "socket": tr_later("socket"),
    "": tr_later("unknown"),
}
MEDIUM_NAMES = {
    "rubbing": tr_later("rubbing"),
    "copy": tr_later("hand copy"),
    "photograph": tr_later("photograph"),
}
SIDE_SIGNS = {"obverse": "正", "reverse": "反", "socket": "臼", "": ""}
_SIDE_WORDS: dict[Side, tuple[str, ...]] = {
    "obverse": ("obverse", "front", "recto", "z", "正", "正面"),
    "reverse": ("reverse", "back", "verso", "f", "反", "反面", "背", "背面"),
    "socket": ("socket", "gj", "臼", "骨臼"),
    "": ("", "unknown", "?", "-", "不明", "未知"),
}
_MEDIUM_WORDS = {
    "rubbing": ("rubbing", "拓片", "拓本", "拓"),
    "copy": ("copy", "hand copy", "hand-copy", "drawing", "摹本", "摹"),
    "photograph": ("photograph", "photo", "照片", "照", "彩照", "相片"),
}

_SIDE = "GJ|[ZF正反臼]"
_PART = "[JY甲乙]"
_FILE_NAME = re.compile(
    r"(?P<number>.*\d)[ _-]?"
    rf"(?:(?P<part>{_PART})?(?P<side>{_SIDE})|(?P<first_side>{_SIDE})(?P<last_part>{_PART}))"
)

# Each catalogue under the short title that scholars cite, then its other titles. Simplified, lower case.
_BOOKS = {
    "合集": ("甲骨文合集", "合", "h", "hj", "heji"),
    "合补": ("甲骨文合集补编", "合集补编", "补编", "b", "hb", "hebu"),
    "怀特": ("怀", "w", "huaite"),
    "屯南": ("小屯南地甲骨", "屯", "tunnan"),
    "英藏": ("英国所藏甲骨集", "英", "yingcang"),
    "花东": ("殷墟花园庄东地甲骨", "花", "huadong"),
    "甲编": ("殷虚文字甲编", "甲", "jiabian"),
    "乙编": ("殷虚文字乙编", "乙", "yibian"),
    "丙编": ("殷虚文字丙编", "丙", "bing", "bingbian"),
    "乙补": ("殷虚文字乙编补遗", "乙编补遗", "yibu"),
}
_SHORT_TITLES = {other: title for title, others in _BOOKS.items() for other in others}


@dataclass(frozen=True)
class ParsedName:
    """A fragment's id, and the side that a name gave."""

    id: str
    side: Side


def parse_name(name: str, *, book: str = "") -> ParsedName:
    """Split the side off a name such as `h05549F` or `合5549反`; put `book` before a bare number.

    甲 and 乙 (`J`, `Y`) are separate pieces, so they stay in the id.
    """
    id_, side = name.strip(), ""
    if match := _FILE_NAME.fullmatch(id_):
        id_ = match["number"] + (match["part"] or match["last_part"] or "")
        side = match["side"] or match["first_side"]
    return ParsedName(book + id_ if id_[:1].isdigit() else id_, _SIDE_MARKS.get(side, ""))


def read_side(word: str) -> Side | None:
    """The side that a word such as `正`, `F` or `verso` names; None if it names none."""
    return next((side for side, words in _SIDE_WORDS.items() if fold(word).strip() in words), None)


def read_medium(word: str) -> str | None:
    """`rubbing`, `copy` or `photograph` for a word such as `拓片` or `photo`; None for any other."""
    return next((medium for medium, words in _MEDIUM_WORDS.items() if fold(word).strip() in words), None)


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Spell `text` so that case, width and traditional or simplified forms make no difference."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return text if text.isascii() else str(_simplifier().convert(text))


def book_key(book: str) -> str:
    """One spelling for all the titles of a catalogue."""
    title = re.sub(r"[\s《》〈〉._-]", "", fold(book))
    return _SHORT_TITLES.get(title, title)


def book_of(id_: str) -> str:
    """The key of the catalogue that an id starts with; empty for a bare number."""
    return book_key(re.split(r"\d", id_, maxsplit=1)[0])


def cites_catalogue(id_: str) -> bool:
    """Whether an id names a well-known catalogue, and so means the same bone wherever it stands."""
    anyone_s = re.match(r"[A-Za-z]\d{1,3}(?!\d)", id_)  # b00007 is 合補7, but b7 could be anything.
    return book_of(id_) in _BOOKS and not anyone_s and any(character.isdigit() for character in id_)


def name_key(id_: str) -> str:
    """One spelling for `合集 05549`, `合5549` and `h05549`. It finds ids and never replaces them."""
    number = re.sub(r"^\D*|\s", "", fold(id_))
    number = re.sub(r"(?<!\d)0+(?=\d)", "", number)
    return book_of(id_) + re.sub(r"(?<=\d)[jy]$", lambda part: "甲" if part[0] == "j" else "乙", number)


def cited_name(name: str, book: str = "", *, simplified: bool = False) -> str:
    """A file's way of writing a catalogue number, such as `h05626`, as it is cited: 合集5626.

    A bare number gets its `book`. Any other name stays as it was typed.
    """
    name = book + name if name[:1].isdigit() else name
    if not (cites_catalogue(name) and re.fullmatch(r"[A-Za-z]+[ _-]?\d+[JY]?", name)):
        return name
    return name_key(name) if simplified else name_key(name).translate(str.maketrans("补怀东编", "補懷東編"))


def identity_key(name: str) -> str:
    """Equal for two names that must mean one bone: `合5549` and `h05549`, but not `007` and `7`."""
    return name_key(name) if cites_catalogue(name) else name


def sides_agree(a: str, b: str) -> bool:
    """Whether two scans may show the same face of a bone."""
    return not a or not b or a == b
