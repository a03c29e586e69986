"""What `add` is asked to do, whatever the source."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from estampage.errors import EstampageError
from estampage.exchange.misreadings import mended_name
from estampage.exchange.tables import Row
from estampage.messages import tr
from estampage.names import read_medium, read_side
from estampage.workflows.scans.adding.edited_cells import RowSource
from estampage.workflows.scans.cells import split_aliases
from estampage.workflows.scans.edits import checked_dpi

_NOT_METADATA = ("file", "id", "dpi", "side", "medium", "aliases", "page")


@dataclass(frozen=True)
class Options:
    book: str = ""
    dpi: float | None = None
    medium: str = ""
    split: bool = False
    pages: str = ""
    text_source: str = ""
    as_new: bool = False

    def __post_init__(self) -> None:
        self.stated()
        self.chosen_pages(0)

    def stated(self) -> dict[str, Any]:
        """The fields of a scan that these options settle."""
        stated: dict[str, Any] = {"book": self.book} if self.book else {}
        if self.dpi is not None:
            stated |= {"dpi": checked_dpi(self.dpi), "dpi_source": "option"}
        if self.medium:
            stated["medium"] = _checked_medium(self.medium)
        return stated

    def chosen_pages(self, count: int) -> list[int]:
        """The pages, from 0, that a range such as `1-3,8,20-` picks among `count`."""
        chosen: set[int] = set()
        for part in unicodedata.normalize("NFKC", self.pages or "1-").split(","):
            match = re.fullmatch(r"([1-9]\d{0,8})(?:([-–~])(\d{0,9}))?", "".join(part.split()))
            if not match or (match[3] and int(match[3]) < int(match[1])):
                raise EstampageError(
                    tr("The pages {pages!r} are not a range such as 1-3,8,20-", pages=self.pages)
                )
            last = int(match[3] or count) if match[2] else int(match[1])
            chosen.update(range(int(match[1]) - 1, min(last, count)))
        return sorted(chosen)


@dataclass(frozen=True)
class Entry:
    """One file to add."""

    path: Path
    file: str
    """As the user named it."""
    name: str
    """What gives the id and side, unless they are stated."""
    batch: str
    origin: str
    stated: dict[str, Any] = field(default_factory=dict)
    """Fields of the scan that a table, a manifest or an option gave. Only these update a known scan."""
    page: int | None = None
    width_mm: float | None = None
    by_name: bool = False
    """The user named this very file, and so wants it even if it was removed."""
    source: RowSource = field(default_factory=RowSource)
    """The table's row that describes it, if one does."""

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """Speak of a download or an upload by the name that the user knows."""
        try:
            yield
        except EstampageError as error:
            raise EstampageError(str(error).replace(str(self.path), self.file)) from error


def stated_in_row(row: Row) -> dict[str, Any]:
    """The fields of a scan that a table's row gives. Empty cells give nothing."""
    stated: dict[str, Any] = {"fragment": row["id"]} if row.get("id") else {}
    dpi = row.number("dpi")
    try:
        if dpi is not None:
            stated |= {"dpi": checked_dpi(dpi), "dpi_source": "table"}
        if word := row.get("medium"):
            stated["medium"] = _checked_medium(word)
    except EstampageError as error:
        raise row.error(str(error)) from None
    if word := row.get("side"):
        if (side := read_side(word)) is None:
            raise row.error(tr("the side {word!r} is not obverse 正, reverse 反 or socket 臼", word=word))
        stated["side"] = side
    if aliases := split_aliases(row.get("aliases", "")):
        stated["aliases"] = aliases
    if metadata := {column: cell for column, cell in row.items() if cell and column not in _NOT_METADATA}:
        stated["metadata"] = metadata
    return stated


def token(place: object) -> str:
    """Names a folder or an address without giving it away."""
    return hashlib.sha256(as_text(place).encode()).hexdigest()[:12]


def as_text(name: object) -> str:
    """Give a path as text that can be stored, with any garbled part of it mended."""
    return unicodedata.normalize("NFC", "/".join(mended_name(part).text for part in str(name).split("/")))


def _checked_medium(word: str) -> str:
    if (medium := read_medium(word)) is None:
        raise EstampageError(
            tr("the medium {word!r} is not rubbing 拓片, copy 摹本 or photograph 照片", word=word)
        )
    return medium
