"""Everything that people read is an English template with named slots, translated through one catalogue.

Write `tr("There is no fragment {name}.", name=name)`: a whole sentence as a literal, never an f-string.
Slots take format specifications, as in `{count:,}`. Users' text goes into slots, and stays as it is.
An exception may fill a slot too. docs/method/translating.md says how a template gets its Chinese.
"""

import errno
import gettext
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh-Hans", "zh-Hant"]

_LOCALES = Path(__file__).with_name("locales")
_language: ContextVar[Language | None] = ContextVar("language", default=None)


def read_language(tag: str) -> Language:
    """The language that a tag such as `zh_TW.UTF-8` or `zh-Hans` asks for. Any but Chinese gives English."""
    parts = set(tag.lower().replace("_", "-").partition(".")[0].split("-"))
    if "zh" not in parts:
        return "en"
    return "zh-Hant" if parts & {"hant", "tw", "hk", "mo"} and "hans" not in parts else "zh-Hans"


def system_language() -> Language:
    """The language of the user's interface on Windows, and that of the usual variables elsewhere."""
    if sys.platform == "win32":
        import ctypes
        import locale

        return read_language(locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), ""))
    tags = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    return read_language(next(filter(None, tags), "").partition(":")[0])


def current_language() -> Language:
    """The language of the enclosing `speaking`, else that of `ESTAMPAGE_LANGUAGE`."""
    return _language.get() or read_language(os.environ.get("ESTAMPAGE_LANGUAGE", ""))


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    """Translate into `language` within the block, in this thread or task."""
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


@cache
def _catalogue(language: Language) -> gettext.NullTranslations:
    return gettext.translation("estampage", _LOCALES, [language.replace("-", "_")], fallback=True)


def page_phrases() -> dict[str, str]:
    """The browser page's share of the catalogue in the current language. English needs none."""
    if (language := current_language()) == "en":
        return {}
    return dict(json.loads((_LOCALES / language.replace("-", "_") / "LC_MESSAGES/page.json").read_bytes()))


def translated(text: str) -> str:
    """A text that has no slots, in the current language. Unknown text stays as it is, braces and all."""
    return text and _catalogue(current_language()).gettext(text)


def tr(template: str, /, **values: object) -> str:
    """The template in the current language, with its slots filled."""
    return _filled(translated(template), values)


def tr_count(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Like `tr`, where English has two forms. The slot `{count}` is filled too."""
    template = _catalogue(current_language()).ngettext(singular, plural, count)
    return _filled(template, values | {"count": count})


def _filled(template: str, values: dict[str, object]) -> str:
    return template.format_map(
        {slot: cause_of(value) if isinstance(value, Exception) else value for slot, value in values.items()}
    )


def tr_later(template: str, /) -> str:
    """Mark a template for the catalogue where it is defined, to be given to `tr` where it is shown."""
    return template


def percent(share: float) -> str:
    """Write a probability so that it never reads as impossible or as certain."""
    return "<1%" if share < 0.01 else ">99%" if share > 0.99 else f"{share:.0%}"


def enumeration(items: Iterable[str]) -> str:
    """Items in a row, with the current language's comma."""
    return (", " if current_language() == "en" else "、").join(items)


def listing(names: Sequence[str], most: int = 12) -> str:
    """The first few of some names, and then how many there are."""
    return enumeration(names[:most]) + (f" … ({len(names):,})" if len(names) > most else "")


def sentences(parts: Iterable[str]) -> str:
    """Translated sentences as one paragraph. Chinese leaves no space between them."""
    return (" " if current_language() == "en" else "").join(parts)


_DISK_FULL, _DENIED = tr_later("the disk is full"), tr_later("access is denied")
_READ_ONLY, _BUSY = tr_later("it is read-only"), tr_later("another program is using it")
_DAMAGED, _DISK_FAULT = tr_later("the file is damaged"), tr_later("the disk failed")
_NO_CONNECTION, _TIMED_OUT = tr_later("there is no connection"), tr_later("the time ran out")
_CAUSES: dict[object, str] = {
    errno.ENOSPC: _DISK_FULL,
    errno.EDQUOT: _DISK_FULL,
    errno.EACCES: _DENIED,
    errno.EPERM: _DENIED,
    errno.EROFS: _READ_ONLY,
    errno.EBUSY: _BUSY,
    errno.EIO: _DISK_FAULT,
    errno.ENOENT: tr_later("there is no such file or folder"),
    errno.EEXIST: tr_later("the name is taken"),
    errno.EISDIR: tr_later("it is a folder"),
    errno.ENOTDIR: tr_later("a part of the path is not a folder"),
    errno.ENAMETOOLONG: tr_later("the name is too long"),
    errno.EINVAL: tr_later("the name or value is not allowed"),
    errno.EFBIG: tr_later("the file is too large"),
    errno.EMFILE: tr_later("too many files are open"),
    errno.EADDRINUSE: _BUSY,
    "SQLITE_FULL": _DISK_FULL,
    "SQLITE_READONLY": _READ_ONLY,
    "SQLITE_BUSY": _BUSY,
    "SQLITE_LOCKED": _BUSY,
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_NOTADB": _DAMAGED,
    "SQLITE_IOERR": _DISK_FAULT,
    "SQLITE_CANTOPEN": tr_later("the database cannot be opened"),
    "MemoryError": tr_later("there is not enough memory"),
    "ImportError": tr_later("a part of it is missing or damaged"),
    "TimeoutError": _TIMED_OUT,
    "TimeoutException": _TIMED_OUT,
    "ConnectionError": _NO_CONNECTION,
    "TransportError": _NO_CONNECTION,
    "SOCKSError": _NO_CONNECTION,
    "JSONDecodeError": tr_later("a fault on line {lineno}, column {colno}"),
}


def cause_of(error: Exception) -> str:
    """What went wrong, for a slot. The system's and libraries' English is put into the current language."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    kinds = [kind.__name__ for kind in type(error).__mro__]
    if current_language() == "en" or "EstampageError" in kinds:
        return text
    # Chinese Windows speaks for itself, and so do our own checks of a file's contents.
    if re.search("[一-鿿]", text) and (getattr(error, "winerror", None) or type(error) is ValueError):
        return text
    sqlite_code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
    for key in (getattr(error, "errno", None), sqlite_code, *kinds):
        if key in _CAUSES:
            return tr(_CAUSES[key], **vars(error))
    if number := getattr(error, "errno", None):
        return tr("system error {number}", number=number)
    return tr("the contents or settings cannot be used")


@dataclass(frozen=True)
class Message:
    """A template and its values, for what is stored now and read later, perhaps in another language."""

    template: str
    values: dict[str, str | int | float] = field(default_factory=dict)

    def __str__(self) -> str:
        return tr(self.template, **self.values)
