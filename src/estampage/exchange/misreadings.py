"""Catch text that was decoded wrongly, by the words that a table is expected to have."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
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
_WORD = re.compile(rb"(?:[\x80-\xff][@-~]?)+")  # A code page's second byte may be an ASCII letter.
_WORDS_LOOKED_AT = 500
_CHINESE = re.compile("[\u3400-\u9fff]")
# What Chinese in a code page looks like in UTF-8, and in Windows-1252: Ӣ1 and Ó¢1 for 英1.
_GARBLED_ID = re.compile("^(?:[\u0180-\u07ff]+|[\xa1-\xff]{2,}|[\xa1-\xbf][@-~\xa1-\xff]*) ?[0-9]")
_ESCAPE = re.compile("#U([0-9a-f]{4})")  # as `unzip` writes a character that the system lacks
_COMMON_SIGNS = set("貞贞卜")
_CHINESE_PAGES = ("gb18030", "cp950")
_UNREAD_NAMES = {"cp949": "EUC-KR (cp949)", "mac_roman": "Mac Roman"}
"""These are noticed but not read: given the choice, chardet takes many short GBK tables for Korean."""
_MAC_WORD = re.compile(r"[A-Za-z]*[a-z](?:[ŽŸŠŒ]|[‡ˆ‰‹›˜](?=[a-z]))[a-z]*")  # MusŽe, for Musée
_HANGUL = re.compile(rb"[\xb0-\xc8][\xa1-\xfe]")
_FEWEST_HANGUL = 10
"""Over half of the common characters of GBK have the bytes of a Korean syllable."""


def read_text(data: bytes, path: Path) -> Decoded:
    """Decode a table, list or corpus. Raises if it has an expected word only in another code page."""
    text, encoding = decoded = decode(data, path)
    if encoding in _UNMARKED and not (encoding == "utf-8" and _CHINESE.search(text)):
        words = list(islice(dict.fromkeys(_WORD.findall(data)), _WORDS_LOOKED_AT))
        if not any(_is_expected(word.decode(encoding, "replace")) for word in words):
            pages = (*_CHINESE_PAGES, "cp949")
            _refuse_if_meant_otherwise(path, encoding, words, pages, lambda meant, _: _is_expected(meant))
            if encoding != "utf-8" and _is_hangul(data):
                _refuse_if_meant_otherwise(path, encoding, words, ["cp949"])
            if encoding == "cp1252" and (word := _MAC_WORD.search(text)):
                _refuse_if_meant_otherwise(path, encoding, [word[0].encode(encoding)], ["mac_roman"])
    return decoded


def check_ids(path: Path, encoding: str, ids: Iterable[str]) -> None:
    """Raise if ids such as ǰ1 are everyday Chinese in another code page: 前1."""
    if encoding in _UNMARKED:
        suspects = (one.encode(encoding, "replace") for one in ids if _GARBLED_ID.match(one))
        _refuse_if_meant_otherwise(
            path, encoding, islice(suspects, _WORDS_LOOKED_AT), _CHINESE_PAGES, _is_everyday_chinese
        )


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
    path: Path,
    encoding: str,
    words: Iterable[bytes],
    others: Sequence[str],
    is_likely: Callable[[str, str], bool] = lambda *_: True,
) -> None:
    """Raise at the first word whose reading in one of the other encodings is likely."""
    for word in words:
        for meant, other in _read_otherwise(word, encoding, others):
            if is_likely(meant, other):
                raise UnknownEncoding(
                    tr(
                        "{path}: read as {encoding}, it has {word}, which in {other} is {meant}. "
                        "Save it as xlsx, or as CSV UTF-8 with a byte-order mark.",
                        path=path,
                        encoding=ENCODING_NAMES[encoding],
                        word=word.decode(encoding, "replace"),
                        other=(ENCODING_NAMES | _UNREAD_NAMES)[other],
                        meant=meant,
                    )
                )


def _is_expected(word: str) -> bool:
    """Tell whether a word is a heading, a catalogue's title, a side, a medium or part of an inscription."""
    known = headings.is_known(word) or cites_catalogue(f"{word}1") or read_side(word) or read_medium(word)
    return bool(_CHINESE.search(word) and (known or _COMMON_SIGNS.intersection(word)))


def _is_hangul(data: bytes) -> bool:
    """Tell whether the bytes beyond ASCII are many different Korean syllables, and nothing else."""
    return len(set(_HANGUL.findall(data))) >= _FEWEST_HANGUL and _HANGUL.sub(b"", data).isascii()


def _read_otherwise(word: bytes, encoding: str, others: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Give a word as each of the other encodings reads it, with that encoding."""
    for other in others:
        with suppress(UnicodeError):
            if other != encoding:
                yield word.decode(other), other


def _is_everyday_chinese(word: str, encoding: str) -> bool:
    """Tell it from the rare characters that true Cyrillic or Greek gives when it is read as Chinese."""
    common = "gb2312" if encoding == "gb18030" else "big5"
    codes = [sign.encode(common, "ignore") for sign in word if not sign.isascii()]
    return all(codes) and all(code < (b"\xd8" if common == "gb2312" else b"\xc7") for code in codes)
