"""How each scan is read: with which catalogue, corpus and direction."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from estampage.collection import Collection, Scan, kinds
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.names import book_key
from estampage.signs.identification import Identifier
from estampage.signs.order import Order
from estampage.workflows.scans.browsing import scan_book

ReadingOrder = Literal["inscriptions", Order]
"""`inscriptions` finds the sentences of an oracle bone, each in its own direction. Others take columns."""
Scope = Literal["scan", "book", "collection"]
FOLDER = "signs"


@dataclass(frozen=True)
class ReadingSettings:
    """`archive`, `corpus` and `model` are files in the collection's `signs` folder."""

    name: str = ""
    archive: str = ""
    """The catalogue. Without one, the shipped classes name the signs."""
    model: str = ""
    """A tuned encoder."""
    context: bool = True
    order: ReadingOrder = "inscriptions"
    oracle: bool = True
    """The script is that of the oracle bones, which the detector and the language model know."""
    corpus: str = ""
    corpus_name: str = ""
    method: str = "encoder"
    options: tuple[tuple[str, Any], ...] = ()
    alpha: float | None = None

    @classmethod
    def from_value(cls, value: Any) -> "ReadingSettings":
        """From a decision. One of format 1 has only the first five fields, and holds for any script."""
        options = tuple((name, option) for name, option in value.get("options", ()))
        return cls(**{"oracle": False, **value, "options": options})


class Choices:
    """The settings in force. A scan's own come before its book's, and those before the collection's."""

    def __init__(self, collection: Collection) -> None:
        decided = collection.decisions(kinds.SIGN_CATALOGUE)
        self.by_subject = {one.subject: ReadingSettings.from_value(one.value) for one in decided}

    def subject_for(self, scan: Scan) -> str:
        """The subject of the decision that holds for a scan: empty for the collection's."""
        if (own := scan_subject(scan)) in self.by_subject:
            return own
        if len(self.by_subject) == ("" in self.by_subject):
            return ""
        book = book_subject(scan_book(scan))
        return book if book in self.by_subject else ""

    def scope(self, scan: Scan) -> Scope:
        subject = self.subject_for(scan)
        return "scan" if subject == scan_subject(scan) else "book" if subject else "collection"

    def of(self, scan: Scan) -> ReadingSettings:
        return self.under(self.subject_for(scan))

    def under(self, subject: str) -> ReadingSettings:
        return self.by_subject.get(subject) or self.by_subject.get("") or ReadingSettings()


def scan_subject(scan: Scan) -> str:
    return f"scan {scan.key}"


def book_subject(book: str) -> str:
    return f"book {book_key(book)}"


def kept_file(folder: Path, name: str, settings: ReadingSettings) -> Path:
    """A file of the `signs` folder of the collection in `folder`. Raises `EstampageError` if it is gone."""
    if not (path := folder / FOLDER / name).is_file():
        raise EstampageError(
            tr(
                "{path} is missing. Choose {name} again.",
                path=path,
                name=settings.name or settings.corpus_name,
            )
        )
    return path


def kept_corpus(folder: Path, settings: ReadingSettings) -> list[str]:
    return json.loads(kept_file(folder, settings.corpus, settings).read_bytes()) if settings.corpus else []


@lru_cache(maxsize=4)
def load_identifier(folder: Path, settings: ReadingSettings) -> Identifier:
    """The chosen catalogue, made ready for queries."""
    from estampage.exchange.sign_archive import read_archive
    from estampage.signs.encoder import Encoder
    from estampage.signs.matching import Method
    from estampage.signs.published import published_method
    from estampage.workflows.signs.identify import prepare_identifier

    catalogue, corpus = read_archive(kept_file(folder, settings.archive, settings))
    method: Method
    if settings.method == "encoder":
        method = Encoder(kept_file(folder, settings.model, settings)) if settings.model else Encoder()
    else:
        method = published_method(settings.method, dict(settings.options))
    return prepare_identifier(
        catalogue,
        method,
        corpus=kept_corpus(folder, settings) or corpus,
        context=settings.context,
        alpha=settings.alpha,
        cache_folder=folder / "cache",
    )
