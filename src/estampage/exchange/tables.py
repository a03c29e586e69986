"""The one reader and the one writer of tables: CSV and workbooks, as people really save them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from estampage.errors import EstampageError
from estampage.exchange import headings
from estampage.exchange.atomic import replacing
from estampage.exchange.table_limits import MAX_ROWS, check_bytes, check_cells
from estampage.exchange.text_files import decode_text
from estampage.exchange.workbooks import UNCOMPUTED, Number, is_workbook, read_sheets
from estampage.messages import enumeration, tr

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".et"})

_SEPARATORS = ",;\t|，；"
_ROWS_ABOVE_HEADER = 50
_END_MARK = "\uffff"
_TEXT = (str, Path)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]\s*\S")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_NO_NUMBER = ("", "-", "–", "—", "/", "?", "na", "n/a", "null", "none", "无", "無")
_NO_TEXT = re.compile(r"[\0\x1a]|^```\w*(?=[\r\n]|\Z)", re.MULTILINE)  # padding, and Markdown's fences
_TOTAL = re.compile(r"((grand |sub)?total|[合总總小共][计計])[:：]?", re.IGNORECASE)
_UNIT = re.compile(r"[(\[（].*[)\]）]|px|pixels?|像素|dpi|ppi|mm|cm|-", re.IGNORECASE)
_EXCEL_ERROR = re.compile(r"#(N/A|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!|NAME\?)")

Line = tuple[int, list[str]]
"""A line's number, from 1, and its cells."""


@dataclass(frozen=True)
class Row(Mapping[str, str]):
    """The text of each cell by column name, "" where empty."""

    table_path: Path
    line: int
    cells: dict[str, str]
    numbers: dict[str, float] = field(default_factory=dict)
    """The numbers behind a workbook's numeric cells."""

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells)

    def __len__(self) -> int:
        return len(self.cells)

    def error(self, cause: str) -> EstampageError:
        """An error to raise that names the table and this line."""
        return _line_error(self.table_path, self.line, cause)

    def number(self, column: str) -> float | None:
        """The cell as a number, with a decimal point or comma; None if it is empty or missing."""
        if column in self.numbers:
            return float(self.numbers[column])
        typed = self.get(column, "")
        text = "".join(unicodedata.normalize("NFKC", typed).lower().split()).removesuffix(column)
        if text in _NO_NUMBER:
            return None
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}|[1-9]\.\d00", text):
            raise self.error(
                tr(
                    "{column} {cell!r} may mean thousands or decimals; write it without either",
                    column=column,
                    cell=typed,
                )
            )
        if not _NUMBER.fullmatch(text := text.replace(",", ".").replace("−", "-")):
            raise self.error(tr("{column} {cell!r} is not a number", column=column, cell=typed))
        return float(text)

    def path(self, column: str = "file") -> Path:
        """The cell as a path, relative to the table, written with either kind of slash."""
        if not (text := self.get(column, "").strip('"')):
            raise self.error(tr("the {column} cell is empty", column=column))
        return self.table_path.parent / text.replace("\\", "/")


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    notes: tuple[str, ...] = ()
    """What a person should know about how the table was read."""

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def read_table(path: Path | str, required: Iterable[str] = ()) -> Table:
    """Read a CSV, xlsx or xls table, wherever its header is. Raises with the line if it is ambiguous.

    Columns in `required`, and those in `headings`, are found in any case or in Chinese, and come back
    spelled as asked for. Other columns keep their headings. Blank rows and totals are dropped, and an error
    value such as #N/A is an empty cell. Without `id`, a column such as 合集號 gives it.
    """
    path, required = Path(path), tuple(required)
    return _table(path, _from_header(path, _readings(path, _SEPARATORS), required), required)


def read_lists(path: Path | str, separators: str = _SEPARATORS) -> list[list[list[str]]]:
    """The rows that are not blank, for a file that needs no header: of each sheet, or of a text.

    A text is cut at the one of `separators` that parts most of its lines.
    """
    path = Path(path)
    readings = [
        (name, [line for line in lines if any(line[1])]) for name, lines in _readings(path, separators)
    ]
    if readings and not readings[0][0]:
        readings = [max(readings, key=lambda reading: sum(len(cells) > 1 for _, cells in reading[1]))]
    return [[list(map(_value, _checked(path, line))) for line in lines] for _, lines in readings]


def read_file(path: Path) -> bytes:
    """The bytes of a table or text. Raises if it is missing, unreadable or too large."""
    try:
        check_bytes(path, path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError:
        raise EstampageError(tr("{path}: there is no such file", path=path)) from None
    except OSError as error:
        raise EstampageError(tr("{path}: cannot be read ({cause})", path=path, cause=error)) from error


def _line_error(path: Path, line: int, cause: str) -> EstampageError:
    return EstampageError(tr("{path}, line {line}: {cause}", path=path, line=line, cause=cause))


def _readings(path: Path, separators: str) -> list[tuple[str, Iterator[Line]]]:
    """A workbook's sheets by name, or a text as read with each separator. The content decides which."""
    if is_workbook(data := read_file(path)):
        return [(name, iter(rows.items())) for name, rows in read_sheets(data, path).items()]
    check_cells(path, max(data.count(b"\n"), data.count(b"\r")) - 1, 0)
    text = decode_text(data, path)
    if re.match(r"\s*<(\?xml|!doctype|html|table)", text, re.IGNORECASE):
        raise EstampageError(tr("{path}: this is a web page or XML. Open it and save it as xlsx.", path=path))
    # The end mark stands alone unless an open quotation swallows it, with every row before it.
    text = _NO_TEXT.sub("", text) + f"\n{_END_MARK}\n"
    return [("", _separated(path, text, separator)) for separator in separators]


def _separated(path: Path, text: str, separator: str) -> Iterator[Line]:
    raw_lines = (line[0] for line in re.finditer(r"[^\r\n]*(\r\n?|\n)", text))
    reader, start = csv.reader(raw_lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if cells == [_END_MARK]:
                return
            yield start, [_unguarded(cell.strip()) for cell in cells]
            start = reader.line_num + 1
    except csv.Error:  # A cell outgrew its limit.
        yield start, [_END_MARK]


def _unguarded(cell: str) -> str:
    """Without what keeps Excel from taking text for a formula or a number: `'=A` and `="007"`."""
    if cell.startswith('="') and cell.endswith('"') and '"' not in cell[2:-1]:
        return cell[2:-1]
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _checked(path: Path, line: Line) -> list[str]:
    number, cells = line
    if cells and cells[-1].endswith(_END_MARK):
        raise _line_error(path, number, tr("a quotation mark is never closed"))
    if UNCOMPUTED in cells:
        raise _line_error(
            path, number, tr("a formula has no result yet. Open the workbook and save it again.")
        )
    return cells


def _value(cell: str) -> str:
    if cell.startswith("#") and _EXCEL_ERROR.fullmatch(cell):
        return ""
    return re.sub("\r\n?", "\n", cell) if "\r" in cell else str(cell)


def _from_header(
    path: Path, readings: list[tuple[str, Iterator[Line]]], required: tuple[str, ...]
) -> Iterator[Line]:
    """Of all sheets or separators, the lines from the likeliest header on."""
    wanted = {headings.key(name) for name in required}

    def likeness(line: Line) -> tuple[int, int, int]:
        keys = {headings.key(cell) for cell in line[1] if cell}
        return len(wanted & keys), min(2, sum(map(headings.is_known, line[1]))), min(2, len(keys))

    found = []
    for sheet, lines in readings:
        lines = (line for line in lines if any(line[1]))
        if top := list(islice(lines, _ROWS_ABOVE_HEADER)):
            header = max(top, key=likeness)
            found.append((likeness(header), sheet, chain(top[top.index(header) :], lines)))
    if not found:
        raise EstampageError(tr("{path}: the table is empty", path=path))
    best, _, lines_from_header = max(found, key=lambda reading: reading[0])
    rivals = [sheet for score, sheet, _ in found if sheet and score == best]
    if len(rivals) > 1:
        raise EstampageError(
            tr(
                "{path}: the sheets {names} each hold a table; keep only one",
                path=path,
                names=enumeration(rivals),
            )
        )
    return lines_from_header


def _table(path: Path, lines: Iterator[Line], required: tuple[str, ...]) -> Table:
    header_line, header = next(lines)
    header_rows = [_checked(path, (header_line, header))]
    for number, cells in islice(lines, 1):
        if any(
            upper == lower and headings.is_known(upper) for upper, lower in zip(header, cells, strict=False)
        ):
            # Headings merged over two rows, some of them with subheadings.
            header_rows.append(cells)
            header = [lower or upper for upper, lower in zip_longest(header, cells, fillvalue="")]
        elif all(map(_UNIT.fullmatch, filter(None, cells))) and not cells[0]:
            header_rows.append(cells)
        lines = chain([(number, cells)], lines)
    names = headings.standard_names([" ".join(cell.split()) for cell in header], required)
    columns = tuple(name for name in names if name)
    catalogues = _catalogue_columns(columns) if "id" in required or not required else {}
    columns += ("id",) * bool(catalogues)
    _check_columns(path, header_line, columns, required)

    rows: list[Row] = []
    error_lines = []
    for number, cells in lines:
        check_cells(path, len(rows) + 1, (len(rows) + 1) * len(columns))
        if _checked(path, (number, cells)) in header_rows:  # repeated on each printed page
            continue
        if _TOTAL.fullmatch(next(filter(None, cells))):
            continue
        if any(cells[len(names) :]):
            cause = tr("more cells than headings; add a heading, or quote a cell with a comma in it")
            raise _line_error(path, number, cause)
        filled = {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}
        texts = {name: _value(cell) for name, cell in filled.items()}
        error_lines += [str(number)] * (not all(texts.values()))
        if catalogues:
            texts["id"] = _cited_id(texts, catalogues)
        numbers = {name: cell.value for name, cell in filled.items() if isinstance(cell, Number)}
        rows.append(Row(path, number, dict.fromkeys(columns, "") | texts, numbers))
    note = tr(
        "{path}: error values such as #N/A were read as empty cells, on lines ({count:,}): {lines}.",
        path=path,
        count=len(error_lines),
        lines=enumeration(error_lines[:10] + ["…"] * (len(error_lines) > 10)),
    )
    return Table(path, columns, tuple(rows), (note,) if error_lines else ())


def _check_columns(path: Path, line: int, columns: tuple[str, ...], required: tuple[str, ...]) -> None:
    if missing := [name for name in required if name not in columns]:
        raise EstampageError(
            tr(
                "{path}: there is no column {missing}; line {line} has {columns}",
                path=path,
                missing=enumeration(missing),
                line=line,
                columns=enumeration(columns)[:200],
            )
        )
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        raise _line_error(path, line, tr("two columns mean {column}; rename one", column=twice[0]))


def _catalogue_columns(columns: tuple[str, ...]) -> dict[str, str]:
    """Where there is no `id`, the columns that stand in for it, each with its catalogue's title.

    A museum's own number does so only where nothing else could name the fragment.
    """
    if "id" in columns:
        return {}
    titles = {column: title for column in columns if (title := headings.catalogue_of(column)) is not None}
    return {column: title for column, title in titles.items() if title} or (
        {} if "file" in columns else titles
    )


def _cited_id(cells: dict[str, str], catalogues: dict[str, str]) -> str:
    """The first number given, after its catalogue's title if it is bare."""
    for column, title in catalogues.items():
        if (number := cells.get(column, "")).lower() not in _NO_NUMBER:
            return title + number if number[0].isdigit() else number
    return ""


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
        if not isinstance(value, _TEXT):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        text.data_type, text.number_format = "s", "@"
        return text

    for count, row in enumerate(rows):
        if count > MAX_ROWS:
            raise EstampageError(tr("A sheet holds {rows:,} rows. Write this table as CSV.", rows=MAX_ROWS))
        sheet.append([cell(value) for value in row])
    packed = io.BytesIO()  # On a full disk, openpyxl leaves files open that complain later.
    book.save(packed)
    path.write_bytes(packed.getvalue())


def _guarded(value: object) -> object:
    if isinstance(value, _TEXT) and _FORMULA.match(text := str(value)) and not _NUMBER.fullmatch(text):
        return f"'{text}"
    return value
