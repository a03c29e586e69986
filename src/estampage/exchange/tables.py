"""The one reader and the one writer of tables: CSV and workbooks, as people really save them."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from pathlib import Path

from estampage.errors import EstampageError
from estampage.exchange import headings
from estampage.exchange.atomic import replacing
from estampage.exchange.misreadings import check_ids, read_text
from estampage.exchange.table_limits import MAX_BYTES, check_bytes, check_cells
from estampage.exchange.text_files import ENCODING_NAMES
from estampage.exchange.workbook_writing import CONTINUED, CUT_MARK, write_workbook
from estampage.exchange.workbooks import PICTURE_FORMULA, UNCOMPUTED, Number, is_workbook, read_sheets
from estampage.messages import enumeration, tr

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".et"})

_SEPARATORS = ",;\t|，；"
_ROWS_ABOVE_HEADER = 50
_END_MARK = "\udfff"  # No decoded text has half a surrogate pair.
ROWS_WRITTEN_AT_ONCE = 5000
_TEXT = (str, Path)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]\s*\S")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_NO_NUMBER = ("", "-", "–", "—", "/", "?", "na", "n/a", "null", "none", "无", "無")
# Padding, the end mark of DOS, and Markdown's fences.
_NO_TEXT = re.compile(r"\0|\x1a(?=[\0\x1a\r\n]*\Z)|^```\w*(?=[\r\n]|\Z)", re.MULTILINE)
_TOTAL = re.compile(r"((grand |sub)?total|[合总總小共][计計])[:：]?", re.IGNORECASE)
_UNIT = re.compile(r"[(\[（].*[)\]）]|px|pixels?|像素|dpi|ppi|mm|cm|-", re.IGNORECASE)
_EXCEL_ERROR = re.compile(
    r"#(N/A|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|UNKNOWN|BLOCKED|CONNECT|BUSY)!|NAME\?)"
)
_PAGE = re.compile(r"(?:pages?|pp?\.?|第)?(\d{1,9})(?:[.,]0{1,2}|\.)?[页頁]?")

csv.field_size_limit(MAX_BYTES)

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
    in_workbook: bool = False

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

    def is_typed(self, column: str) -> bool:
        """Tell whether a workbook holds the cell as text. CSV cannot say."""
        return self.in_workbook and column not in self.numbers

    def page(self) -> int | None:
        """Read the cell `page`, such as 3, 3.0, p. 3 or 第3頁, as a number. None if it is anything else."""
        match = _PAGE.fullmatch("".join(unicodedata.normalize("NFKC", self.get("page", "")).lower().split()))
        return int(match[1]) if match else None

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
    readings, encoding = _readings(path, _SEPARATORS)
    table = _table(path, _from_header(path, readings, required), required, encoding)
    check_ids(path, encoding, (row.get("id", "") for row in table))
    return table


def read_lists(path: Path | str, separators: str = _SEPARATORS) -> list[list[list[str]]]:
    """The rows that are not blank, for a file that needs no header: of each sheet, or of a text.

    A text is cut at the one of `separators` that parts most of its lines.
    """
    path = Path(path)
    readings = [
        (name, [line for line in lines if any(line[1])]) for name, lines in _readings(path, separators)[0]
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


def _readings(path: Path, separators: str) -> tuple[list[tuple[str, Iterator[Line]]], str]:
    """Read a workbook's sheets by name, or a text with each separator. Returns them and a text's encoding."""
    if is_workbook(data := read_file(path)):
        return [(name, iter(rows.items())) for name, rows in read_sheets(data, path).items()], ""
    check_cells(path, max(data.count(b"\n"), data.count(b"\r")) - 1, 0)
    text, encoding = read_text(data, path)
    if re.match(r"\s*<(\?xml|!doctype|html|table)", text, re.IGNORECASE):
        raise EstampageError(tr("{path}: this is a web page or XML. Open it and save it as xlsx.", path=path))
    # The end mark stands alone unless an open quotation swallows it, with every row before it.
    text = _NO_TEXT.sub("", text) + f"\n{_END_MARK}\n"
    return [("", _separated(path, text, separator)) for separator in separators], encoding


def _separated(path: Path, text: str, separator: str) -> Iterator[Line]:
    raw_lines = (line[0] for line in re.finditer(r"[^\r\n]*(\r\n?|\n)", text))
    reader, start = csv.reader(raw_lines, delimiter=separator, skipinitialspace=True), 1
    for cells in reader:
        if cells == [_END_MARK]:
            return
        yield start, [_unguarded(cell.strip()) for cell in cells]
        start = reader.line_num + 1


def _unguarded(cell: str) -> str:
    """Without what keeps Excel from taking text for a formula or a number: `'=A` and `="007"`."""
    if cell.startswith("=") and PICTURE_FORMULA.match(cell):
        return ""
    if cell.startswith('="') and cell.endswith('"') and '"' not in cell[2:-1]:
        return cell[2:-1]
    return without_apostrophe(cell)


def without_apostrophe(cell: str) -> str:
    """Drop the `'` that a CSV file has before text that would run as a formula."""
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


def _table(path: Path, lines: Iterator[Line], required: tuple[str, ...], encoding: str) -> Table:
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
    continued = _continued_columns(names, header)
    columns = tuple(name for name in names if name and name not in continued)
    catalogues = _catalogue_columns(columns) if "id" in required or not required else {}
    columns += ("id",) * bool(catalogues)
    _check_columns(path, header_line, columns, required, encoding)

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
        for name, first in continued.items():
            if name in filled:
                filled[first] = filled.get(first, "").removesuffix(CUT_MARK) + filled.pop(name).removeprefix(
                    CUT_MARK
                )
        texts = {name: _value(cell) for name, cell in filled.items()}
        error_lines += [str(number)] * (not all(texts.values()))
        if catalogues:
            texts["id"] = _cited_id(texts, catalogues)
        numbers = {name: cell.value for name, cell in filled.items() if isinstance(cell, Number)}
        rows.append(Row(path, number, dict.fromkeys(columns, "") | texts, numbers, not encoding))
    note = tr(
        "{path}: error values such as #N/A were read as empty cells, on lines ({count:,}): {lines}.",
        path=path,
        count=len(error_lines),
        lines=enumeration(error_lines[:10] + ["…"] * (len(error_lines) > 10)),
    )
    return Table(path, columns, tuple(rows), (note,) if error_lines else ())


def _continued_columns(names: list[str], header: list[str]) -> dict[str, str]:
    """Find the columns in which another's long cells go on. Returns that other column for each."""
    name_of = dict(zip(header, names, strict=True))
    firsts = {name: match[1] for name in names if (match := CONTINUED.fullmatch(name))}
    in_order = sorted(firsts, key=lambda name: (len(name), name))
    return {name: name_of[firsts[name]] for name in in_order if firsts[name] in name_of}


def _check_columns(
    path: Path, line: int, columns: tuple[str, ...], required: tuple[str, ...], encoding: str
) -> None:
    is_code_page = encoding in ("gb18030", "cp950", "cp1252") and not "".join(columns).isascii()
    if is_code_page and not any(map(headings.is_known, columns)) and not set(required) & set(columns):
        raise EstampageError(
            tr(
                "{path}: read as {encoding}, none of its headings is known: {columns}. "
                "If they look wrong, save it as xlsx.",
                path=path,
                encoding=ENCODING_NAMES[encoding],
                columns=enumeration(columns)[:200],
            )
        )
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
            return title + number.removesuffix(".0") if number[0].isdigit() else number
    return ""


def write_table(
    path: Path | str, columns: Sequence[str], rows: Iterable[Sequence[object] | Mapping[str, object]]
) -> None:
    """Write xlsx if the name says so, else CSV that Excel opens. Text never becomes a formula.

    A row lists its values in order or maps columns to them. None is an empty cell. Estampage's own tables
    are written through `table_kinds`, so that they are recognised when they come back.
    """
    path = Path(path)
    listed = ([row.get(name) for name in columns] if isinstance(row, Mapping) else row for row in rows)
    write = write_workbook if path.suffix.lower() == ".xlsx" else _write_csv
    with replacing(path) as draft:
        write(draft, columns, listed)


def _write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Without the byte-order mark, Excel reads Chinese in the machine's legacy encoding.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer, rows = csv.writer(file), chain([columns], rows)
        while block := list(islice(rows, ROWS_WRITTEN_AT_ONCE)):
            # Most texts of a long table come again and again, and few look like a formula.
            texts = {value for row in block for value in row if isinstance(value, _TEXT)}
            if guarded := {text: f"'{text}" for text in texts if _is_formula(str(text))}:
                block = [
                    [guarded.get(one, one) if isinstance(one, _TEXT) else one for one in row] for row in block
                ]
            writer.writerows(block)


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)
