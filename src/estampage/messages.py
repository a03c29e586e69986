"""Everything that people read is an English template with named slots, translated through one catalogue.

Write `tr("There is no fragment {name}.", name=name)`: a whole sentence as a literal, never an f-string.
Slots take format specifications, as in `{count:,}`. Users' text goes into slots, and stays as it is.
"""

import gettext
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

Language = Literal["en", "zh-Hans", "zh-Hant"]

_language: ContextVar[Language | None] = ContextVar("language", default=None)


def read_language(tag: str) -> Language:
    """The language that a tag such as `zh_TW.UTF-8` or `zh-Hans` asks for. Any but Chinese gives English."""
    parts = set(tag.lower().replace("_", "-").partition(".")[0].split("-"))
    if "zh" not in parts:
        return "en"
    return "zh-Hant" if parts & {"hant", "tw", "hk", "mo"} and "hans" not in parts else "zh-Hans"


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
    folder = os.path.join(os.path.dirname(__file__), "locales")  # noqa: PTH118, PTH120
    return gettext.translation("estampage", folder, [language.replace("-", "_")], fallback=True)


def tr(template: str, /, **values: object) -> str:
    """The template in the current language, with its slots filled."""
    return _catalogue(current_language()).gettext(template).format(**values)


def tr_count(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Like `tr`, where English has two forms. The slot `{count}` is filled too."""
    return _catalogue(current_language()).ngettext(singular, plural, count).format(count=count, **values)


def tr_later(template: str, /) -> str:
    """Mark a template for the catalogue where it is defined, to be given to `tr` where it is shown."""
    return template


def listing(names: Sequence[str], most: int = 12) -> str:
    """The first few of some names, in a form that needs no translating."""
    return ", ".join(names[:most]) + (f" … ({len(names):,})" if len(names) > most else "")


@dataclass(frozen=True)
class Message:
    """A template and its values, for what is stored now and read later, perhaps in another language."""

    template: str
    values: dict[str, str | int | float] = field(default_factory=dict)

    def __str__(self) -> str:
        return tr(self.template, **self.values)
