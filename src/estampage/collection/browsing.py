"""The derived table by which fragments are listed and searched: one narrow row each, in natural order."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from estampage.names import book_key, book_of, fold, name_key

Mark = Literal["live", "removed", "number", "assumed", "unscaled"]
"""What holds for at least one scan of a fragment. The last three count only for scans that are live."""
NAME_START = "\t"
"""Stands before each name's `name_key` in a row's words."""


def book_of_scan(book: str, id_: str) -> str:
    """The key of the book that a scan was added to, or else of the one that its id starts with."""
    return book_key(book) or book_of(id_)


def among(item: str) -> str:
    """How a book or a mark stands in a row, so that `instr` finds only the whole of it."""
    return f" {item} "


def browsing_row(
    key: str, scans: Sequence[Mapping[str, Any]], names: Iterable[str], metadata: Mapping[str, str]
) -> tuple[str, str, str, str, str]:
    """A fragment's place in natural order, key, books, marks and words, from the fields of its scans."""
    id_, live = scans[0]["fragment"], [scan for scan in scans if not scan["removed"]]
    assumed = [scan for scan in live if scan["dpi_source"] == "assumed"]
    marks: dict[Mark, object] = {
        "live": live,
        "removed": len(live) < len(scans),
        "number": any(scan.get("id_doubt") for scan in live),
        "assumed": assumed,
        "unscaled": any(scan["medium"] == "photograph" for scan in assumed),
    }
    books = sorted({book_of_scan(scan["book"], id_) for scan in live or scans} - {""})
    words = [f"{fold(name)}{NAME_START}{name_key(name)}" for name in names]
    return (
        re.sub(r"\d+", lambda number: number[0].zfill(12), id_.casefold()),
        key,
        "".join(map(among, books)),
        "".join(among(mark) for mark, holds in marks.items() if holds),
        "\n".join([*words, *books, *map(fold, metadata.values())]),
    )
