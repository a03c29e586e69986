"""Write rows as a workbook, with every character of every cell."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from estampage.errors import EstampageError
from estampage.exchange.table_limits import MAX_ROWS
from estampage.messages import tr

CELL_UNITS = 32_767
"""The most that Excel keeps in a cell. It counts a character beyond U+FFFF as two."""
CONTINUED = re.compile(r"(.+) \(continued \d+\)")
"""The heading of a column that holds what the cells of another have no room for."""
CUT_MARK = "…"
"""Stands on both sides of the cut."""

# What XML cannot hold or would change, and text that would be taken for an escape (ECMA-376 1, 22.9.2.19).
_TO_ESCAPE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_PART_CHARACTERS = 16_000


def write_workbook(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write one sheet. Text stays text, and what is too long for a cell goes on in further columns."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    listed = list(islice(rows, MAX_ROWS + 1))
    if len(listed) > MAX_ROWS:
        raise EstampageError(tr("A sheet holds {rows:,} rows. Write this table as CSV.", rows=MAX_ROWS))
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Estampage")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str | Path):
            return value
        text = WriteOnlyCell(sheet)
        # Past openpyxl's setter, which would count the escapes and cut the text.
        text._value = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
        text.data_type, text.number_format = "s", "@"
        return text

    for row in _within_cells(columns, listed):
        sheet.append([cell(value) for value in row])
    packed = io.BytesIO()  # On a full disk, openpyxl leaves files open that complain later.
    book.save(packed)
    path.write_bytes(packed.getvalue())


def _within_cells(columns: Sequence[str], rows: list[Sequence[object]]) -> Iterable[Sequence[object]]:
    """Give the header and the rows, with the further parts of long cells in columns after the last."""
    further: Counter[int] = Counter()
    for row in rows:
        for column, value in enumerate(row):
            if isinstance(value, str) and len(value) > CELL_UNITS // 2:
                further[column] = max(further[column], len(_parts(value)) - 1)
    places = [(column, part) for column, count in further.items() for part in range(1, count + 1)]
    yield [*columns, *(f"{columns[column]} (continued {part})" for column, part in places)]
    for row in rows:
        if places:
            cells = [_parts(value) for value in (*row, *[None] * (len(columns) - len(row)))]
            rest = (cells[column][part] if part < len(cells[column]) else None for column, part in places)
            row = [*(parts[0] for parts in cells), *rest]
        yield row


def _parts(value: object) -> list[Any]:
    if isinstance(value, str) and len(value.encode("utf-16-le", "surrogatepass")) > 2 * CELL_UNITS:
        parts = (value[start : start + _PART_CHARACTERS] for start in range(0, len(value), _PART_CHARACTERS))
        cut = [f"{CUT_MARK}{part}{CUT_MARK}" for part in parts]
        return [cut[0][1:], *cut[1:-1], cut[-1][:-1]]
    return [value]
