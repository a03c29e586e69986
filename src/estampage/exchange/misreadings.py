"""Catch text that was decoded wrongly, by the words that a table is expected to have."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice, product
from pathlib import Path
from urllib.parse import unquote

from estampage.exchange import headings
from estampage.exchange.text_files import ENCODING_NAMES, Decoded, UnknownEncoding, decode
from estampage.messages import tr
from estampage.names import cites_catalogue, read_medium, read_side

_UNMARKED = ("utf-8", "gb18030", "cp950", "cp1252")
"""A byte-order mark leaves no doubt."""
_WORD = re.compile(r"(?:[^\0-\x7f][@-Z\[-~]?)+")  # A code page's second byte may be an ASCII letter.
_WORDS_LOOKED_AT = 500
_CHINESE = re.compile("[\u3400-\u9fff]")
# What Chinese in a code page looks like in UTF-8, and in Windows-1252: Ӣ1 and Ó¢1 for 英1.
_GARBLED_ID = re.compile("^(?:[\u0180-\u07ff]+|[\xa1-\xff]{2,}|[\xa1-\xbf][@-~\xa1-\xff]*) ?[0-9]")
_ESCAPE = re.compile("#U([0-9a-f]{4})")  # as `unzip` writes a character that the system lacks
_COMMON_SIGNS = set("貞贞卜")


def read_text(data: bytes, path: Path) -> Decoded:
    """Decode a table, list or corpus. Raises if it has an expected word only in another code page."""
    text, encoding = decoded = decode(data, path)
    if encoding in _UNMARKED and not (encoding == "utf-8" and _CHINESE.search(text)):
        words = list(islice(dict.fromkeys(_WORD.findall(text)), _WORDS_LOOKED_AT))
        if not any(map(_is_expected, words)):
            _refuse_if_meant_otherwise(path, encoding, words, lambda meant, _: _is_expected(meant))
    return decoded


def check_ids(path: Path, encoding: str, ids: Iterable[str]) -> None:
    """Raise if ids such as ǰ1 are everyday Chinese in another code page: 前1."""
    if encoding in _UNMARKED:
        suspects = islice(filter(_GARBLED_ID.match, ids), _WORDS_LOOKED_AT)
        _refuse_if_meant_otherwise(path, encoding, suspects, _is_everyday_chinese)


def mended_name(name: str) -> Decoded:
    """Restore a file's name that an archive or a download garbled, and say what it was in; "" if it is sound.

    Another reading counts if it has an expected word, as 合集 or 正. Undecoded bytes are otherwise GBK.
    """
    is_undecoded = bool(re.search("[\ud800-\udfff]", name))
    if not is_undecoded and (_CHINESE.search(name) or (name.isascii() and not {"%", "#"} & set(name))):
        return Decoded(name, "")
    unescaped = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), unquote(name, errors="surrogateescape"))
    for stored, meant in product(("utf-8", "cp437", "latin-1", "cp1252"), ("utf-8", "gb18030", "cp950")):
        with suppress(UnicodeError):
            text = unescaped.encode(stored, "surrogateescape").decode(meant)
            if any(map(_is_expected, re.findall(f"{_CHINESE.pattern}+", text))):
                return Decoded(text, meant)
    if is_undecoded:
        return Decoded(os.fsencode(name).decode("gb18030", "backslashreplace"), "gb18030")
    return Decoded(name, "")


def _refuse_if_meant_otherwise(
    path: Path, encoding: str, words: Iterable[str], is_likely: Callable[[str, str], bool]
) -> None:
    for word in words:
        for meant, other in _read_otherwise(word, encoding):
            if is_likely(meant, other):
                raise UnknownEncoding(
                    tr(
                        "{path}: read as {encoding}, it has {word}, which in {other} is {meant}. "
                        "Save it as xlsx, or as CSV UTF-8 with a byte-order mark.",
                        path=path,
                        encoding=ENCODING_NAMES[encoding],
                        word=word,
                        other=ENCODING_NAMES[other],
                        meant=meant,
                    )
                )


def _is_expected(word: str) -> bool:
    """Tell whether a word is a heading, a catalogue's title, a side, a medium or part of an inscription."""
    known = headings.is_known(word) or cites_catalogue(f"{word}1") or read_side(word) or read_medium(word)
    return bool(_CHINESE.search(word) and (known or _COMMON_SIGNS.intersection(word)))


def _read_otherwise(word: str, encoding: str) -> Iterator[tuple[str, str]]:
    """Give the word as each other Chinese code page reads its bytes, with that code page."""
    for other in ("gb18030", "cp950"):
        with suppress(UnicodeError):
            if other != encoding:
                yield word.encode(encoding).decode(other), other


def _is_everyday_chinese(word: str, encoding: str) -> bool:
    """Tell it from the rare characters that true Cyrillic or Greek gives when it is read as Chinese."""
    common = "gb2312" if encoding == "gb18030" else "big5"
    codes = [sign.encode(common, "ignore") for sign in word if not sign.isascii()]
    return all(codes) and all(code < (b"\xd8" if common == "gb2312" else b"\xc7") for code in codes)
