"""The derived table by which fragments are listed and searched: one narrow row each, in natural order."""

import re
from typing import Literal

from estampage.collection.describing import Description
from estampage.names import book_key, book_of, cites_catalogue, fold, found_by

Mark = Literal["live", "removed", "number", "assumed", "unscaled", "unscanned"]
"""What holds for a fragment, or for at least one of its scans. The last four count only for what is live."""
NAME_START = "\t"
"""Stands before each name's key in a row's words."""


def book_of_scan(book: str, id_: str) -> str:
    """Return the key of the book that a scan was added to, or else of the one that its id cites.

    A title in Chinese counts though it is not well known. Letters, as in `T1` or `IMG_7`, name no book.
    """
    title = book_of(id_)
    is_title = cites_catalogue(id_) or bool(re.fullmatch(r"[^\x00-\x7f]+", title) and re.search(r"\d", id_))
    return book_key(book) or (title if is_title else "")


def among(item: str) -> str:
    """Write a book or a mark as it stands in a row, so that `instr` finds only the whole of it."""
    return f" {item} "


def browsing_row(key: str, id_: str, described: Description) -> tuple[str, str, str, str, str]:
    """Give a fragment's place in natural order, key, books, marks and words."""
    scans, fields = described.scans, described.fields
    live = [scan for scan in scans if not scan["removed"]]
    assumed = [scan for scan in live if scan["dpi_source"] == "assumed"]
    marks: dict[Mark, object] = {
        "live": described.live,
        "removed": len(live) < len(scans) or described.entry_removed,
        "number": any(scan.get("id_doubt") for scan in live),
        "assumed": assumed,
        "unscaled": any(scan["medium"] == "photograph" for scan in assumed),
        "unscanned": described.live and not live,
    }
    books = sorted({book_of_scan(one["book"], id_) for one in live or scans or [fields]} - {""})
    words = [f"{fold(name)}{NAME_START}{found_by(name)}" for name in described.names]
    cells = [fields["metadata"], *(notes for _, _, notes in fields["sides"])]
    return (
        re.sub(r"\d+", lambda number: number[0].zfill(12), id_.casefold()),
        key,
        "".join(map(among, books)),
        "".join(among(mark) for mark, holds in marks.items() if holds),
        "\n".join(dict.fromkeys([*words, *books, *(fold(cell) for own in cells for cell in own.values())])),
    )
