"""The record that a row of an editable table carries of what its cells were when it was exported.

It is one cell of plain letters and digits, so it moves with its row and no spreadsheet alters it.
"""

import hashlib
import math
import re
from base64 import b32encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from estampage.exchange.tables import without_apostrophe
from estampage.exchange.workbook_writing import CUT_MARK

RECORD_COLUMN = "as_exported"

_COLUMN_LETTERS, _CELL_LETTERS = 4, 6
_ENTRY_LETTERS = _COLUMN_LETTERS + _CELL_LETTERS
_RECORD = re.compile(rf"v(\d{{1,9}}):(.+):((?:[a-z2-7]{{{_ENTRY_LETTERS}}})*)")
_SHORTEST_CUT = 15_000
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE_PART = rf"(\d{{1,4}}|{'|'.join(_MONTHS)})"
_DATE = re.compile(rf"{_DATE_PART}([-/年月]{_DATE_PART}){{1,2}}[月日]?", re.IGNORECASE)


@dataclass(frozen=True)
class RowRecord:
    """Whose row it was, and a digest of each of its editable cells that was not empty."""

    key: str
    """Of the scan or fragment."""
    changes: int
    """How often it had been corrected. Two exports thus differ even if a correction was reversed between."""
    digests: Mapping[str, str]

    @classmethod
    def of(cls, key: str, changes: int, cells: Mapping[str, str]) -> "RowRecord":
        digests = {_column_digest(column): _cell_digest(cell) for column, cell in cells.items()}
        return cls(key, changes, {column: digest for column, digest in digests.items() if digest})

    @classmethod
    def parse(cls, text: str) -> "RowRecord | None":
        """Read what `str` gave. None if the text is no record."""
        if not (match := _RECORD.fullmatch(text)):
            return None
        entries = re.findall(f"(.{{{_COLUMN_LETTERS}}})(.{{{_CELL_LETTERS}}})", match[3])
        return cls(match[2], int(match[1]), dict(entries))

    def __str__(self) -> str:
        return f"v{self.changes}:{self.key}:" + "".join(map("".join, self.digests.items()))

    def had(self, column: str, cell: str) -> bool:
        """Tell whether the column held this text when the row was exported."""
        return self.digests.get(_column_digest(column), "") == _cell_digest(cell)


def plain_cell(cell: str) -> str:
    """Reduce a cell to what is sure to come back from a table: no outer spaces, one kind of line break.

    A CSV file that was saved as a workbook keeps the apostrophes that guarded its cells.
    """
    return re.sub("\r\n?", "\n", without_apostrophe(cell)).replace("\0", "").strip()


def _cell_digest(cell: str) -> str:
    return _digest(text)[:_CELL_LETTERS] if (text := plain_cell(cell)) else ""


@lru_cache(maxsize=4096)
def _column_digest(column: str) -> str:
    return _digest(" ".join(column.split()))[:_COLUMN_LETTERS]


def _digest(text: str) -> str:
    return b32encode(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:5]).decode().lower()


def is_altered_by_spreadsheet(original: str, cell: str, is_typed: bool) -> bool:
    """Tell whether a spreadsheet would make `cell` of `original`, with nobody editing it.

    `is_typed` says that a workbook holds the cell as text, so that it was not taken for a number or a date.
    """
    if len(cell) >= _SHORTEST_CUT and original.startswith(cell.removesuffix(CUT_MARK)):
        return True
    if "?" in cell and len(cell) <= 2 * len(original) and _has_lost_characters(original, cell):
        return True
    if is_typed:
        return False
    if original.upper() == cell and cell in ("TRUE", "FALSE"):
        return True
    if _DATE.fullmatch(original) and _DATE.fullmatch(cell):
        if not re.search("[a-z]", cell.lower()) and original.count("-") == cell.count("-") > 0:
            return _date_numbers(original) == _date_numbers(cell)  # In one style, only zeros come and go.
        parts = set(_date_numbers(original)), set(_date_numbers(cell))
        added = parts[1] - parts[0] - {1}  # It may add this year, or the first of the month.
        return parts[0] <= parts[1] and len(added) <= bool(re.search(r"\d{4}", cell))
    if not (_NUMBER.fullmatch(original) and _NUMBER.fullmatch(cell)) or re.match(r"0\d", cell):
        return False
    # Long numbers are shown as 1.23457E+15, or with ten digits.
    tolerance = 1e-2 if "e" in cell.lower() else 1e-9 if len(original) > 11 and "." in cell else 1e-14
    return math.isclose(float(original), float(cell), rel_tol=tolerance)


def _has_lost_characters(original: str, cell: str) -> bool:
    """Tell whether `cell` is `original` with a ? for each UTF-16 unit that a code page lacks."""
    units = (re.sub("[\U00010000-\U0010ffff]", "\ufffd" * width, original) for width in (1, 2))
    return any(
        len(text) == len(cell)
        and all(a == b or (b == "?" and not a.isascii()) for a, b in zip(text, cell, strict=True))
        for text in units
    )


def _date_numbers(date: str) -> list[int]:
    """List a date's numbers, then its month's if that is named. A year gives its last two digits."""
    months = [number for number, name in enumerate(_MONTHS, 1) if name in date.lower()]
    return [int(number) % 100 for number in re.findall(r"\d+", date)] + months
