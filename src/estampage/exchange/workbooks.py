"""The cells of xlsx and xls workbooks, as Excel shows them.

openpyxl and xlrd read them, because they give each cell's number format. calamine does not.
"""

import io
import re
import warnings
import zipfile
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree

from estampage.errors import EstampageError
from estampage.exchange.number_formats import BUILT_IN_FORMATS, show_number, show_text
from estampage.exchange.table_limits import check_bytes, check_cells
from estampage.messages import tr

UNCOMPUTED = "\ud800"
"""Stands for a formula whose result the file does not hold. No text has half a surrogate pair."""
PICTURE_FORMULA = re.compile(r"=?@?(_xlfn\.)?(DISPIMG|IMAGE)\(")
"""How WPS and Excel put a picture into a cell, which then holds no text."""

_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")

# It warns of each style or validation rule that it would not write back, and nothing is written back.
warnings.filterwarnings("ignore", module="openpyxl")


class Number(str):
    """The text of a numeric cell, with the number behind it: `1,200` is then not ambiguous."""

    value: float

    def __new__(cls, shown: str, value: float) -> Self:
        number = super().__new__(cls, shown)
        number.value = value
        return number


@dataclass(frozen=True)
class _Merged:
    """Cells merged downwards. Rows count from 1, as Excel shows them, and columns from 0."""

    first_row: int
    last_row: int
    column: int


Rows = dict[int, list[str]]
"""The cells of each row that is not empty, by its number."""


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _COMPOUND_FILE))


def read_sheets(data: bytes, path: Path) -> dict[str, Rows]:
    """The visible sheets by name. A merged cell stands in its first column, on each of its rows.

    Raises, naming `path`, if the workbook is damaged, locked, too large or of another kind.
    """
    try:
        return dict(_xlsx_sheets(data, path) if data.startswith(_ZIP) else _xls_sheets(data, path))
    except EstampageError:
        raise
    except Exception as error:  # Both libraries raise almost anything on a damaged file.
        raise EstampageError(
            tr(
                "{path}: this is no xlsx or xls workbook, or it is damaged or has a password ({cause}). "
                "Open it and save it as xlsx.",
                path=path,
                cause=error,
            )
        ) from error


def _xlsx_sheets(data: bytes, path: Path) -> Iterator[tuple[str, Rows]]:
    # Not load_workbook, which refuses a workbook for a flaw in its colours, and hides merged cells.
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> dict[str, Any]:
            cell: dict[str, Any] = super().parse_cell(element)
            is_number = cell["data_type"] == "n"  # An empty text is a result too.
            formula = element.findtext(FORMULA_TAG)
            if formula and PICTURE_FORMULA.match(formula):
                cell["value"] = None
            elif cell["value"] is None and is_number and formula is not None:
                cell["value"] = UNCOMPUTED
            return cell

    book = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    check_bytes(path, sum(member.file_size for member in book.archive.infolist()))
    book.read_manifest()
    strings = list(_xlsx_strings(book))
    book.read_workbook()
    codes, from_1904 = _xlsx_format_codes(book.archive), book.wb.epoch.year == 1904

    def shown(cell: dict[str, Any]) -> str:
        value = cell["value"]
        if isinstance(value, str) and "_x" in value:
            value = _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), value)
            value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return _shown(value, codes.get(cell["style_id"] or 0, ""), from_1904)

    for sheet, relation in book.parser.find_sheets():
        if sheet.state == "visible" and relation.Type.endswith("/worksheet"):
            with book.archive.open(relation.target) as source:
                parser = Parser(source, strings, data_only=True)
                lines = (
                    (row, {one["column"] - 1: shown(one) for one in cells}) for row, cells in parser.parse()
                )
                rows = _rows(path, lines)
            ranges = parser.merged_cells.mergeCell if parser.merged_cells else []
            merged = [_Merged(one.min_row, one.max_row, one.min_col - 1) for one in ranges]
            yield sheet.name, _filled_down(path, rows, merged)


def _xlsx_strings(book: Any) -> Iterator[str]:
    """Read the shared strings with their escapes, of which openpyxl's reader would drop some."""
    from openpyxl.xml.constants import SHARED_STRINGS
    from openpyxl.xml.functions import iterparse

    if part := book.package.find(SHARED_STRINGS):
        with book.archive.open(part.PartName[1:]) as source:
            for _, node in iterparse(source):
                if node.tag.endswith("}si"):
                    yield "".join(
                        one.text or "" for path in ("{*}t", "{*}r/{*}t") for one in node.findall(path)
                    )
                    node.clear()


def _xlsx_format_codes(archive: zipfile.ZipFile) -> dict[int, str]:
    """The number format of each cell style."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {int(one.attrib["numFmtId"]): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/*")}
    codes = BUILT_IN_FORMATS | own
    formats = (int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/*"))
    return {style: codes.get(number, "") for style, number in enumerate(formats)}


def _xls_sheets(data: bytes, path: Path) -> Iterator[tuple[str, Rows]]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    codes = {number: one.format_str or "" for number, one in book.format_map.items()} | BUILT_IN_FORMATS

    def shown(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code[cell.value])
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        return _shown(value, codes.get(book.xf_list[cell.xf_index].format_key, ""), bool(book.datemode))

    for sheet in book.sheets():
        if not sheet.visibility:  # 0 is visible
            lines = (
                (row, dict(enumerate(map(shown, cells)))) for row, cells in enumerate(sheet.get_rows(), 1)
            )
            merged = [_Merged(top + 1, bottom, left) for top, bottom, left, _ in sheet.merged_cells]
            yield sheet.name, _filled_down(path, _rows(path, lines), merged)


def _shown(value: object, code: str, from_1904: bool) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return Number(show_number(value, code, from_1904=from_1904).strip(), value)
    text = "" if value is None else str(value).strip().removesuffix(" 00:00:00")
    if text.startswith("=") and PICTURE_FORMULA.match(text):
        return ""
    return show_text(text, code).strip() if text and text[0] not in ("#", UNCOMPUTED) else text


def _rows(path: Path, lines: Iterable[tuple[int, dict[int, str]]]) -> Rows:
    rows: Rows = {}
    count = 0
    for number, cells in lines:
        if width := max((column + 1 for column, cell in cells.items() if cell), default=0):
            check_cells(path, len(rows), count := count + width)
            rows[number] = [cells.get(column, "") for column in range(width)]
    return rows


def _filled_down(path: Path, rows: Rows, merged: Iterable[_Merged]) -> Rows:
    """Rows with nothing of their own stay empty, or a record that is merged whole would stand twice."""
    numbers, count = sorted(rows), 0
    for one in merged:
        for cell in rows.get(one.first_row, [])[one.column : one.column + 1]:
            for number in numbers[bisect_right(numbers, one.first_row) : bisect_right(numbers, one.last_row)]:
                missing = max(0, one.column + 1 - len(rows[number]))
                check_cells(path, 0, count := count + 1 + missing)
                rows[number] += [""] * missing
                rows[number][one.column] = cell
    return rows
