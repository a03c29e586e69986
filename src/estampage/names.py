"""Fragment ids: reading them from file names, and telling when two spellings are one id."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal

from estampage.messages import tr_later

Side = Literal["obverse", "reverse", "socket", ""]
"""The empty side is unknown, and may match any."""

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
SIDE_SIGNS: dict[Side, str] = {"obverse": "正", "reverse": "反", "socket": "臼", "": ""}
_SIDE_WORDS: dict[Side, tuple[str, ...]] = {
    "obverse": ("obverse", "front", "recto", "obv", "z", "正", "正面"),
    "reverse": ("reverse", "back", "verso", "rev", "f", "反", "反面", "背", "背面"),
    "socket": ("socket", "gj", "臼", "骨臼"),
    "": ("", "unknown", "?", "-", "不明", "未知"),
}
_MEDIUM_WORDS = {
    "rubbing": ("rubbing", "拓片", "拓本", "拓"),
    "copy": ("copy", "hand copy", "hand-copy", "drawing", "摹本", "摹"),
    "photograph": ("photograph", "photo", "照片", "照", "彩照", "相片"),
}

_SIDE = "(?i:gj|[zf]|obv|rev|obverse|reverse|recto|verso|front|back)|[正反背]面?|骨?臼"
_PART = "[JYjy甲乙]"
_OPEN, _CLOSE = r"[\s_.,、·・\-‐–—−]*[(\[{<【〔「『〈《]?\s?", r"(?:\s?[)\]}>】〕」』〉》])?"
_MEDIUM = f"{_OPEN}(?:拓[片本]?|摹本?|彩?照片?|相片|rubbing|photo)"
_COPY = r"\s?\(\d\)|[ _-]*(?:副本|[复複][制製]|(?i:copy))(?: ?\(\d\))?"
"""What Windows and browsers add to a name that is taken."""
_FILE_NAME = re.compile(
    r"(?P<number>.*[\d〇○一二三四五六七八九十百千][號号]?)"
    rf"(?:[ _(-]?(?P<part>{_PART})\)?)?{_OPEN}(?P<side>{_SIDE}){_CLOSE}(?P<last_part>{_PART})?"
    rf"(?:{_MEDIUM}{_CLOSE})?(?P<copy>{_COPY})?[\ufe00-\ufe0f]?"
)
_HEXADECIMAL = re.compile(r"[0-9a-f-]*\d[a-f][0-9a-f-]{2,}f")
"""A name that a program made up. Its last letter is no side."""
_WHITE_NUMBER = re.compile(r"[SsBb]\d{4}(?!\d)")
"""懷特 numbers its shells `S0162` and its bones `B1915`. But `b` also stands for 合補."""
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20, 0xA0: 0x20}
_INVISIBLE = re.compile("[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\u3164\ufeff\uffa0]")
_NO_TEXT = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_NUMERALS = {sign: value for value, signs in enumerate(("〇零○", *"一二三四五六七八九")) for sign in signs}
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10_000}
_NUMBER_IN_NUMERALS = re.compile(f"[{''.join([*_NUMERALS, *_POWERS])}]+(?=[甲乙]?[正反臼]?$)")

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
    """Split the side off a name such as `h05549F` or `合5549（反）`; put `book` before a bare number.

    甲 and 乙 (`J`, `Y`) are separate pieces, so they stay in the id.
    """
    id_: str = visible(name).strip()
    side: Side = ""
    match = _FILE_NAME.fullmatch(id_.translate(_NARROW))
    if match and not (match["part"] and match["last_part"]) and not _HEXADECIMAL.fullmatch(id_):
        id_ = id_[: match.end("number")] + (match["part"] or match["last_part"] or "")
        id_ += match["copy"] or ""
        side = read_side(match["side"]) or ""
    return ParsedName(book + id_ if id_[:1].isdigit() else id_, side)


def visible(name: str) -> str:
    """Drop the characters of no width that copying from a page leaves in a name."""
    return _INVISIBLE.sub("", name)


def legible(text: str) -> str:
    """Drop control codes and characters of no width. Private-use and newly encoded signs stay."""
    return _NO_TEXT.sub("", visible(text))


def in_figures(name: str) -> str:
    """Respell a number in Chinese numerals that ends a name: `合集五五四九正` gives `合集5549正`."""

    def figures(numerals: re.Match[str]) -> str:
        total = digits = 0
        for sign in numerals[0]:
            if sign in _POWERS:
                total, digits = total + (digits or 1) * _POWERS[sign], 0
            else:
                digits = 10 * digits + _NUMERALS[sign]
        return str(total + digits)

    return _NUMBER_IN_NUMERALS.sub(figures, name.replace("萬", "万"))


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
    text = unicodedata.normalize("NFKC", visible(text)).casefold()
    return text if text.isascii() else str(_simplifier().convert(text))


@lru_cache(maxsize=4096)
def book_key(book: str) -> str:
    """One spelling for all the titles of a catalogue."""
    title = re.sub(r"[\s《》〈〉._-]", "", fold(book))
    return _SHORT_TITLES.get(title, title)


def book_of(id_: str) -> str:
    """Return the key of the title that an id starts with; empty for a bare number, or one such as `B1915`."""
    return "" if _WHITE_NUMBER.match(id_) else _title_and_number(id_)[0]


@lru_cache(maxsize=4096)
def _title_and_number(id_: str) -> tuple[str, str]:
    """Part an id, at its first digit, into the key of its title and the rest."""
    title = re.split(r"\d", id_, maxsplit=1)[0]
    if title == id_ and (figures := in_figures(id_)) != id_ and cites_catalogue(figures):
        return _title_and_number(figures)
    key = book_key(title)
    # White's shells and bones share one run of numbers.
    is_white = key[-1:] in ("s", "b") and book_key(key[:-1]) == "怀特"
    return "怀特" if is_white else key, id_[len(title) :]


def cites_catalogue(id_: str) -> bool:
    """Tell whether an id names a well-known catalogue, and so means the same bone wherever it stands."""
    anyone_s = re.match(r"[A-Za-z]\d{1,3}(?!\d)", id_)  # b00007 is 合補7, but b7 could be anything.
    title, number = _title_and_number(id_)
    return title in _BOOKS and bool(number) and not (anyone_s or _WHITE_NUMBER.match(id_))


def listed_book(id_: str, book: str, first_name: str) -> str:
    """Return the key of the book that a fragment is listed in: the one it was added to, or its id's title.

    Letters name a book only if it came with them, under its `first_name`, so that `T1` invents none.
    """
    title, has_number = book_of(id_), _title_and_number(id_)[1]
    is_title = cites_catalogue(id_) or title == book_of(first_name) or not re.search("[\0-\x7f]", title)
    return book_key(book) or (title if has_number and is_title else "")


def name_in_book(name: str, book: str) -> str:
    """Complete a name that means something only in its book: `7` in 合集, or `B1915` in 懷特."""
    if name[:1].isdigit() or (_WHITE_NUMBER.match(name) and book_key(book) == "怀特"):
        return book + name
    if book and not cites_catalogue(name) and _title_and_number(name)[0] == book_key(book) in _BOOKS:
        return book + _title_and_number(name)[1]
    return name


def is_of_book(name: str, book: str) -> bool:
    """Tell whether a name may be of a book. `b00012` and `W0123` are not of 合集, but `IMG_7` may be."""
    title, number = _title_and_number(name_in_book(name, book))
    return not (number and title in _BOOKS and title != book_key(book) in _BOOKS)


@lru_cache(maxsize=4096)
def name_key(id_: str) -> str:
    """Give one spelling for `合集 05549`, `合5549` and `h05549`. It finds ids and never replaces them."""
    title, number = _title_and_number(id_)
    number = re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"\s", "", fold(number)))
    return title + re.sub(r"(?<=\d)[jy]$", lambda part: "甲" if part[0] == "j" else "乙", number)


def found_by(name: str) -> str:
    """Give the `name_key` that finds a name. `B1915` may be of two catalogues, so neither's number does."""
    return name.casefold() if _WHITE_NUMBER.match(name) and name[0] in "Bb" else name_key(name)


def cited_name(name: str, book: str = "", *, simplified: bool = False) -> str:
    """Respell a file's way of writing a catalogue number, such as `h05626`, as it is cited: 合集5626.

    A bare number gets its `book`. Any other name stays as it was typed.
    """
    name = name_in_book(name, book)
    if not (cites_catalogue(name) and re.fullmatch(r"[A-Za-z]+[ _-]?\d+[JY]?", name)):
        return name
    return name_key(name) if simplified else name_key(name).translate(str.maketrans("补怀东编", "補懷東編"))


def identity_key(name: str) -> str:
    """Give what two names share if they must mean one bone: `合5549` and `h05549`, but not `007` and `7`."""
    return name_key(name) if cites_catalogue(name) else name


def in_one_series(a: str, b: str) -> bool:
    """Tell whether two names are different numbers under one title, which cannot both be one bone's."""
    (title_a, number_a), (title_b, number_b) = _title_and_number(a), _title_and_number(b)
    return bool(number_a and number_b) and title_a == title_b and name_key(a) != name_key(b)


def side_or_obverse(side: Side) -> Side:
    """Name the side that a text or a picture counts as. Catalogues leave the obverse unmarked."""
    return side or "obverse"


def sides_agree(a: str, b: str) -> bool:
    """Whether two scans may show the same face of a bone."""
    return not a or not b or a == b
