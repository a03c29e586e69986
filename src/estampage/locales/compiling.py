"""From `chinese.po` to the files that the program reads, in simplified and traditional characters."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import opencc
from babel.messages import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from estampage.locales.extracting import PAGE

FOLDER = Path(__file__).parent
SOURCE = FOLDER / "chinese.po"
OVERRIDES = FOLDER / "traditional.txt"
_FIXED_DATE = datetime(2027, 1, 1, tzinfo=UTC)  # So that the same words give the same files.


def read_source() -> Catalog:
    with SOURCE.open("rb") as file:
        return read_po(file, abort_invalid=True)


def chinese_of(message: Message | None) -> str:
    """A message's translation, or nothing. Chinese has one form for any count."""
    text = message.string if message else ""
    return text if isinstance(text, str) else text[0] if text else ""


def update_source(templates: Catalog) -> Catalog:
    """Rewrite the source to hold just these templates, keeping the translations that it has."""
    old, new = read_source(), _catalogue("zh_Hans", "")
    for message in filter(lambda message: message.id, templates):
        known = old.get(message.id)
        _add(new, message, chinese_of(known), user_comments=known.user_comments if known else ())
    with SOURCE.open("wb") as file:
        write_po(file, new, width=0, include_lineno=False)
    return new


def source_digest(source: Catalog) -> str:
    """Changes with whatever the compiled files are made of. They carry it as their version."""
    entries = sorted((str(one.id), chinese_of(one), _on_page(one)) for one in source if one.id)
    return hashlib.sha256(ascii([entries, _overrides()]).encode()).hexdigest()[:16]


def compile_source(source: Catalog) -> None:
    """Write each language's gettext file, and the page's share of it as JSON."""
    spellings: dict[str, Callable[[str], str]] = {"zh_Hans": str, "zh_Hant": traditional_speller()}
    for locale, spell in spellings.items():
        compiled = _catalogue(locale, source_digest(source))
        for message in source:
            if message.id and chinese_of(message):
                _add(compiled, message, spell(chinese_of(message)))
        folder = FOLDER / locale / "LC_MESSAGES"
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "estampage.mo").open("wb") as file:
            write_mo(file, compiled)
        page = {one.id: chinese_of(one) for one in compiled if isinstance(one.id, str) and _on_page(one)}
        text = json.dumps(page, ensure_ascii=False, indent=0, sort_keys=True)
        (folder / "page.json").write_text(text + "\n", encoding="utf-8", newline="\n")


def traditional_speller() -> Callable[[str], str]:
    """OpenCC's characters for Taiwan, except where `traditional.txt` says otherwise."""
    convert, overrides = opencc.OpenCC("s2tw").convert, _overrides()
    pattern = re.compile("({})".format("|".join(map(re.escape, sorted(overrides, key=len, reverse=True)))))
    return lambda text: "".join(overrides.get(part) or convert(part) for part in pattern.split(text))


def _overrides() -> dict[str, str]:
    lines = OVERRIDES.read_text("utf-8").splitlines()
    return dict(line.split("\t") for line in lines if line and not line.startswith("#"))


def _on_page(message: Message) -> bool:
    return any(place.startswith(PAGE) for place, _ in message.locations)


def _catalogue(locale: str, version: str) -> Catalog:
    return Catalog(
        locale,
        header_comment="# Estampage in Chinese, written by a language model. See docs/languages.md.",
        project="Estampage",
        version=version or "source",
        msgid_bugs_address="none",
        last_translator="none",
        language_team="none",
        creation_date=_FIXED_DATE,
        revision_date=_FIXED_DATE,
        fuzzy=False,
    )


def _add(catalogue: Catalog, message: Message, chinese: str, user_comments: Sequence[str] = ()) -> None:
    string = (chinese,) if message.pluralizable else chinese
    catalogue.add(message.id, string, message.locations, user_comments=user_comments).flags.clear()
