"""The record that a row of an editable table carries of what its cells were when it was exported.

It is one cell of plain letters and digits, so it moves with its row and no spreadsheet alters it.
"""

import hashlib
import re
from base64 import b32encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

RECORD_COLUMN = "as_exported"

_COLUMN_LETTERS, _CELL_LETTERS = 4, 6
_ENTRY_LETTERS = _COLUMN_LETTERS + _CELL_LETTERS
_RECORD = re.compile(rf"v(\d{{1,9}}):(.+):((?:[a-z2-7]{{{_ENTRY_LETTERS}}})*)")
_NOT_KEPT_BY_CSV = re.compile(r"[\0\r]")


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
    """Reduce a cell to what is sure to come back from a table: no outer spaces, one kind of line break."""
    return _NOT_KEPT_BY_CSV.sub("", re.sub("\r\n?", "\n", cell)).strip()


def _cell_digest(cell: str) -> str:
    return _digest(text)[:_CELL_LETTERS] if (text := plain_cell(cell)) else ""


@lru_cache(maxsize=4096)
def _column_digest(column: str) -> str:
    return _digest(" ".join(column.split()))[:_COLUMN_LETTERS]


def _digest(text: str) -> str:
    return b32encode(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:5]).decode().lower()
