"""How large a table may be."""

from pathlib import Path

from estampage.errors import EstampageError
from estampage.messages import tr

MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000
MAX_BYTES = 200_000_000


def check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise EstampageError(
            tr("{path}: over the limit of {size} MB for a table or text", path=path, size=MAX_BYTES // 10**6)
        )


def check_cells(path: Path, rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise EstampageError(
            tr(
                "{path}: over the limit of {rows:,} rows or {cells:,} cells",
                path=path,
                rows=MAX_ROWS,
                cells=MAX_CELLS,
            )
        )
