"""The derived table by which fragments are listed and searched: one narrow row each, in natural order."""

import re
from typing import Literal

from estampage.collection.describing import Description
from estampage.collection.scans import is_unscaled
from estampage.names import fold, found_by, listed_book

Mark = Literal["live", "removed", "number", "assumed", "unscaled", "scanned", "unscanned"]
"""What holds for a fragment, or for at least one of its scans. The last five count only for what is live."""
NAME_START = "\t"
"""Stands before each name's key in a row's words."""


def among(item: str) -> str:
    """Write a book or a mark as it stands in a row, so that `instr` finds only the whole of it."""
    return f" {item} "


def browsing_row(key: str, id_: str, described: Description) -> tuple[str, str, str, str, str]:
    """Give a fragment's place in natural order, key, books, marks and words."""
    scans, fields = described.scans, described.fields
    live = [scan for scan in scans if not scan["removed"]]
    marks: dict[Mark, object] = {
        "live": described.live,
        "removed": len(live) < len(scans) or described.entry_removed,
        "number": any(scan.get("id_doubt") for scan in live),
        "assumed": any(scan["dpi_source"] == "assumed" for scan in live),
        "unscaled": any(is_unscaled(scan["medium"], scan["dpi_source"]) for scan in live),
        "scanned": live,
        "unscanned": described.live and not live,
    }
    books = sorted(
        filter(
            None, {scan["listed_book"] for scan in live or scans} or [listed_book(id_, fields["book"], id_)]
        )
    )
    words = [f"{fold(name)}{NAME_START}{found_by(name)}" for name in described.names]
    cells = [fields["metadata"], *(notes for _, _, notes in fields["sides"])]
    return (
        re.sub(r"\d+", lambda number: number[0].zfill(12), id_.casefold()),
        key,
        "".join(map(among, books)),
        "".join(among(mark) for mark, holds in marks.items() if holds),
        "\n".join(dict.fromkeys([*words, *books, *(fold(cell) for own in cells for cell in own.values())])),
    )
