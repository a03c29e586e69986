"""The one reader and the one writer of tables: CSV and xlsx, as people really save them."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from estampage.errors import EstampageError
from estampage.exchange import headings
from estampage.exchange.atomic import replacing

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm"})
MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000
MAX_BYTES = 200_000_000

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp950", "cp1252"]
_SEPARATORS = ",;\t|，"
_ROWS_ABOVE_HEADER = 50
_END_MARK = "\uffff"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]\s*\S")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)

# It warns of each style or validation rule that it would not write back, and nothing is written back.
warnings.filterwarnings("ignore", module="openpyxl")

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Row(Mapping[str, str]):
    """The text of each cell by column name, "" where empty."""

    table_path: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells)

    def __len__(self) -> int:
        return len(self.cells)

    def error(self, message: str) -> EstampageError:
        """An error to raise that names the table and this line."""
        return EstampageError(f"{self.table_path}, line {self.line}: {message}")

    def number(self, column: str) -> float | None:
        """The cell as a number, with a decimal point or comma; None if it is empty or missing."""
        typed = self.get(column, "")
        text = "".join(unicodedata.normalize("NFKC", typed).lower().split()).removesuffix(column)
        if text in ("", "-", "?", "na", "n/a", "无", "無"):
            return None
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}|[1-9]\.\d00", text):
            raise self.error(f"{column} {typed!r} may mean thousands or decimals; write it without either")
        if not _NUMBER.fullmatch(text := text.replace(",", ".")):
            raise self.error(f"{column} {typed!r} is not a number")
        return float(text)

    def path(self, column: str = "file") -> Path:
        """The cell as a path, relative to the table, written with either kind of slash."""
        if not (text := self.get(column, "").strip('"')):
            raise self.error(f"the {column} cell is empty")
        return self.table_path.parent / text.replace("\\", "/")


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[str, ...]
    rows: tuple[Row, ...]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def read_table(path: Path | str, required: Iterable[str] = ()) -> Table:
    """Read a CSV or xlsx table, wherever its header is.

    Columns in `required`, and those in `headings`, are found in any case or in Chinese, and come back
    spelled as asked for. Other columns keep their headings. Blank rows are dropped.
    """
    path, required = Path(path), tuple(required)
    with _readings(path, _SEPARATORS) as readings:
        return _table(path, _from_header(path, readings, required), required)


def read_cells(path: Path | str) -> list[str]:
    """Every cell that is not empty, from a list that needs no header: xlsx, CSV or plain text."""
    with _readings(Path(path), ",") as readings:
        lines = (line for _, lines in readings for line in lines)
        return [cell for line in lines for cell in _closed(Path(path), line) if cell]


@contextmanager
def _readings(path: Path, separators: str) -> Iterator[list[tuple[str, Iterator[Line]]]]:
    """A workbook's sheets by name, or a text as read with each separator."""
    try:
        _check_size(path, path.stat().st_size)
        yield _sheets(path) if zipfile.is_zipfile(path) else _delimited(path, separators)
    except FileNotFoundError:
        raise EstampageError(f"{path}: there is no such file") from None
    except EstampageError:
        raise
    except Exception as error:  # openpyxl raises almost anything on a damaged workbook.
        cause = getattr(error, "strerror", None) or error
        raise EstampageError(f"{path}: cannot be read as a table ({cause})") from error


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise EstampageError(f"{path}: over the limit of {MAX_BYTES // 10**6} MB for a table")


def _check_cells(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise EstampageError(f"{path}: over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells")


def _closed(path: Path, line: Line) -> list[str]:
    number, cells = line
    if cells and cells[-1].endswith(_END_MARK):
        raise EstampageError(f"{path}, line {number}: a quotation mark is never closed")
    return cells


def _delimited(path: Path, separators: str) -> list[tuple[str, Iterator[Line]]]:
    from charset_normalizer import from_bytes

    data = path.read_bytes()
    _check_cells(path, max(data.count(b"\n"), data.count(b"\r")) - 1, 1)
    decodings = map(str, from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0))
    text = max(decodings, key=headings.familiarity, default="\0")
    if "\0" in text:
        raise EstampageError(f"{path}: not a table that can be read; save it as xlsx or CSV")
    # The end mark stands alone unless an open quotation swallows it, with every row before it.
    text += f"\n{_END_MARK}\n"

    def lines(separator: str) -> Iterator[Line]:
        raw_lines = (line[0] for line in re.finditer(r"[^\r\n]*(\r\n?|\n)", text))
        reader, start = csv.reader(raw_lines, delimiter=separator, skipinitialspace=True), 1
        for cells in reader:
            if cells == [_END_MARK]:
                return
            yield start, [_unguarded(cell.strip()) for cell in cells]
            start = reader.line_num + 1

    return [("", lines(separator)) for separator in separators]


def _sheets(path: Path) -> list[tuple[str, Iterator[Line]]]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
    book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)

    def lines(sheet: Any) -> Iterator[Line]:
        sheet.reset_dimensions()  # Some programs record too small a size.
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, [_shown(cell) for cell in cells]

    return [(sheet.title, lines(sheet)) for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _shown(cell: Any) -> str:
    """A cell as Excel shows it: the number 7 formatted `000` is the id 007."""
    if cell.value is None:
        return ""
    if isinstance(cell.value, int | float) and not isinstance(cell.value, bool) and cell.value % 1 == 0:
        padded = re.fullmatch("0+", cell.number_format or "")
        return str(int(cell.value)).zfill(len(padded[0]) if padded else 0)
    return str(cell.value).strip().removesuffix(" 00:00:00")


def _from_header(
    path: Path, readings: list[tuple[str, Iterator[Line]]], required: tuple[str, ...]
) -> Iterator[Line]:
    """Of all sheets or separators, the lines from the likeliest header on."""
    wanted = {headings.key(name) for name in required}

    def likeness(line: Line) -> tuple[int, int, int]:
        keys = {headings.key(cell) for cell in line[1] if cell}
        return len(wanted & keys), min(2, sum(map(headings.is_known, keys))), min(2, len(keys))

    found = []
    for sheet, lines in readings:
        lines = (line for line in lines if any(line[1]))
        if top := list(islice(lines, _ROWS_ABOVE_HEADER)):
            header = max(top, key=likeness)
            found.append((likeness(header), sheet, chain(top[top.index(header) :], lines)))
    if not found:
        raise EstampageError(f"{path}: the table is empty")
    best, _, lines_from_header = max(found, key=lambda reading: reading[0])
    rivals = [sheet for score, sheet, _ in found if sheet and score == best]
    if len(rivals) > 1:
        raise EstampageError(f"{path}: the sheets {', '.join(rivals)} each hold a table; keep only one")
    return lines_from_header


def _table(path: Path, lines: Iterator[Line], required: tuple[str, ...]) -> Table:
    header_line, header = next(lines)
    names = headings.standard_names(header, required)
    columns = tuple(name for name in names if name)
    if missing := [name for name in required if name not in columns]:
        has = ", ".join(columns)[:200]
        raise EstampageError(
            f"{path}: there is no column {' or '.join(missing)}; line {header_line} has {has}"
        )
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        raise EstampageError(f"{path}, line {header_line}: two columns mean {twice[0]}; rename one")
    rows: list[Row] = []
    for number, cells in lines:
        _check_cells(path, len(rows) + 1, len(columns))
        if _closed(path, (number, cells)) == header:  # repeated on each printed page
            continue
        filled = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        rows.append(Row(path, number, dict.fromkeys(columns, "") | filled))
        if any(cells[len(names) :]):
            raise rows[-1].error(
                "more cells than headings; add a heading, or quote a cell with a comma in it"
            )
    return Table(path, columns, tuple(rows))


def write_table(
    path: Path | str, columns: Sequence[str], rows: Iterable[Sequence[object] | Mapping[str, object]]
) -> None:
    """Write xlsx if the name says so, else CSV that Excel opens. Text never becomes a formula.

    A row lists its values in order or maps columns to them. None is an empty cell.
    """
    path = Path(path)
    listed = ([row.get(name) for name in columns] if isinstance(row, Mapping) else row for row in rows)
    write = _write_xlsx if path.suffix.lower() == ".xlsx" else _write_csv
    with replacing(path) as draft:
        write(draft, chain([columns], listed))


def _write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    # Without the byte-order mark, Excel reads Chinese in the machine's legacy encoding.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows([_guarded(value) for value in row] for row in rows)


def _write_xlsx(path: Path, rows: Iterable[Sequence[object]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Estampage")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str | Path):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        text.data_type, text.number_format = "s", "@"
        return text

    for count, row in enumerate(rows):
        if count > MAX_ROWS:
            raise EstampageError(f"A sheet holds {MAX_ROWS:,} rows; write this table as CSV")
        sheet.append([cell(value) for value in row])
    packed = io.BytesIO()  # On a full disk, openpyxl leaves files open that complain later.
    book.save(packed)
    path.write_bytes(packed.getvalue())


def _guarded(value: object) -> object:
    runs = isinstance(value, str | Path) and _FORMULA.match(str(value)) and not _NUMBER.fullmatch(str(value))
    return f"'{value}" if runs else value


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
