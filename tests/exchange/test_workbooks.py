import datetime
import re
import zipfile

import pytest
import xlwt
from openpyxl import Workbook

from estampage.errors import EstampageError
from estampage.exchange.number_formats import show_number, show_text
from estampage.exchange.tables import read_table


@pytest.fixture(params=["xlsx", "xls"])
def workbook(request, tmp_path):
    """Saves rows, with formats by (row, column) and merged (top, bottom, left, right), all from 0."""
    path = tmp_path / f"t.{request.param}"

    def save(rows, formats=(), merged=()):
        cells = {
            (y, x): value for y, row in enumerate(rows) for x, value in enumerate(row) if value is not None
        }
        if request.param == "xls":
            sheet = (book := xlwt.Workbook()).add_sheet("List", cell_overwrite_ok=True)
            for block in merged:
                sheet.merge(*block)
            for place, value in cells.items():
                sheet.write(*place, value, xlwt.easyxf(num_format_str=dict(formats).get(place, "General")))
        else:
            sheet = (book := Workbook()).active
            for (y, x), value in cells.items():
                sheet.cell(y + 1, x + 1, value).number_format = dict(formats).get((y, x), "General")
            for top, bottom, left, right in merged:
                sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
        book.save(path)
        return path

    return save


def test_ids_are_as_shown_and_numbers_as_stored(workbook):
    rows = [["id", "dpi"], [1985.1, 1200], [5549, 299.5], [datetime.date(2026, 3, 12), "600"], ["7甲"]]
    formats = {
        (1, 0): "0.00",
        (2, 0): '"H"00000',
        (3, 0): "m-d",
        (4, 0): '"合集"@',
        (1, 1): "#,##0",
        (2, 1): "0",
    }
    assert [(row["id"], row.number("dpi")) for row in read_table(workbook(rows, formats))] == [
        ("1985.10", 1200),
        ("H05549", 299.5),
        ("3-12", 600),
        ("合集7甲", None),
    ]


def test_merged_cells_fill_their_rows(workbook):
    rows = [["目錄"], ["編號", "正反", "尺寸", None, "解析度"], [None, None, "長", "寬"]]
    rows += [["合集1", "正", 3, 4, 600], [None, "反"], ["合集2", "正"], []]
    merged = [(0, 0, 0, 4), (1, 2, 0, 0), (1, 2, 1, 1), (1, 1, 2, 3), (1, 2, 4, 4)]
    merged += [(3, 4, 0, 0), (5, 6, 0, 0), (5, 6, 1, 1), (3, 6, 4, 4)]
    table = read_table(workbook(rows, merged=merged))
    assert table.columns == ("id", "side", "長", "寬", "dpi")
    assert [(row["id"], row["side"], row["dpi"]) for row in table] == [
        ("合集1", "正", "600"),
        ("合集1", "反", "600"),
        ("合集2", "正", "600"),
    ]


def xlsx(path, rows, flaws=()):
    """Saves rows, and then replaces patterns in the XML as other programs would have written it."""
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            for pattern, flaw in dict(flaws).items():
                text = re.sub(pattern, flaw, text)
            archive.writestr(name, text)
    return path


def test_errors_escapes_and_flawed_styles(tmp_path):
    rows = [["id", "釋文", "組類"], ["A", "貞_x000D_\n王", "#N/A"]]
    table = read_table(xlsx(tmp_path / "t.xlsx", rows, {"<fill>.*?</fill>": "<fill/>"}))
    assert dict(table.rows[0]) == {"id": "A", "transcription": "貞\n王", "組類": ""}
    assert "#N/A were read as empty cells, on lines (1): 2." in table.notes[0]


def test_a_formula_gives_its_result_or_is_named(tmp_path):
    rows = [["file", "id"], ["a.jpg", "=1+6"]]
    assert read_table(xlsx(tmp_path / "t.xlsx", rows, {"<v ?/>|<v></v>": "<v>7</v>"})).rows[0]["id"] == "7"
    with pytest.raises(EstampageError, match="line 2: a formula has no result"):
        read_table(xlsx(tmp_path / "t.xlsx", rows))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04 cut short", "damaged or has a password"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "damaged or has a password"),
        (b"<html><table><tr><td>id", "web page"),
    ],
)
def test_what_is_no_workbook_is_named(tmp_path, data, cause):
    (tmp_path / "t.xls").write_bytes(data)
    with pytest.raises(EstampageError, match=cause):
        read_table(tmp_path / "t.xls")


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (7, "000", "007"),
        (12345, "000", "12345"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012, "General", "123456789012"),
        (7, '"合集"General', "合集7"),
        (7, "\\R\\.0000_ ", "R.0007"),
        (19850123, "0000\\-00-00", "1985-01-23"),
        (2.675, "0.00", "2.68"),
        (2.5, "0.0#", "2.5"),
        (0.5, "#.00", ".50"),
        (1234567.8, "#,##0", "1,234,568"),
        (1234567, "0.0,,", "1.2"),
        (0.256, "0.0%", "25.6%"),
        (-5, "0.0", "-5.0"),
        (-5, "0_);[Red]\\(0\\)", "(5)"),
        (0, '0;-0;"-"', "-"),
        (1.5, "# ?/?", "1.5"),
        (1500, "0.00E+00", "1500"),
        (46093, 'm"月"d"日"', "3月12日"),
        (46093, "[$-804]yyyy/mm/dd;@", "2026/03/12"),
        (46093.5625, "d-mmm-yy h:mm AM/PM", "12-Mar-26 1:30 PM"),
        (1, "yyyy-m-d", "1900-1-1"),
        (1e12, "yyyy", "1000000000000"),
    ],
)
def test_number_formats(value, code, shown):
    assert show_number(value, code) == shown


def test_dates_of_old_macs_and_plain_text():
    assert show_number(0, "yyyy-mm-dd", from_1904=True) == "1904-01-01"
    assert show_text("007", "0.00") == show_text("007", "yyyy;@") == "007"


@pytest.mark.parametrize(
    "formula", ['=DISPIMG("ID_1",1)', '=_xlfn.DISPIMG("ID_1",1)', '=_xlfn.IMAGE("a.png")', "#UNKNOWN!"]
)
def test_a_picture_in_a_cell_is_no_file_name(tmp_path, formula):
    book = Workbook()
    for row in (["編號", "圖片", "釋文"], ["合集1", formula, "貞"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    (tmp_path / "t.csv").write_text(f"編號;圖片;釋文\n合集1;{formula};貞", encoding="utf-8")
    for name in ("t.xlsx", "t.csv"):
        assert dict(read_table(tmp_path / name).rows[0]) == {"id": "合集1", "file": "", "transcription": "貞"}


def test_a_column_of_pictures_may_stand_beside_one_of_file_names(workbook):
    assert read_table(workbook([["圖片", "文件名"], [None, "1.png"]])).rows[0]["file"] == "1.png"


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("[$-404]e/m/d;@", "113/3/12"),
        ("[$-404]e-mm-dd", "113-03-12"),
        ('[$-zh-TW]ggge"年"m"月"d"日"', "中華民國113年3月12日"),
        ('[$-404]gge"年"m"月"d"日" aaaa', "民國113年3月12日 星期二"),
        ('[$-411]ggge"年"', "令和6年"),
        ("[$-804]e.m.d 上午/下午h", "2024.3.12 下午6"),
    ],
)
def test_dates_are_shown_in_their_era(code, shown):
    assert show_number(45363.75, code) == shown
