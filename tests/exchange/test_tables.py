import csv

import pytest
from openpyxl import Workbook, load_workbook

from estampage.errors import EstampageError
from estampage.exchange import table_limits
from estampage.exchange.tables import read_lists, read_table, write_table


def read(tmp_path, text, encoding="utf-8", required=("file",)):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    return read_table(tmp_path / "t.csv", required)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk", "big5"])
@pytest.mark.parametrize(
    "text",
    [
        "file,id,dpi\nscans/1.jpg,合集007,299.5\n",
        "File;ID;DPI\r\nscans\\1.jpg;合集007;299,5\r\n;;\r\n",
        "sep=;\nfile;id;dpi\nscans/1.jpg;合集007;299,5\n",
        "甲骨拓片目錄,,\n\n檔名,編號,解析度\n\nscans/1.jpg,合集007,299.5\n",
        "file\tid\tdpi\rscans/1.jpg\t合集007\t299.5 dpi",
        "```csv\nfile,id,dpi\n,,(px/in)\nscans/1.jpg,合集007,299.5\n合計,,299.5\n```",
        'File name, id , dpi,\n"scans/1.jpg", "合集007" , "299,5",\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, text, encoding):
    table = read(tmp_path, text, encoding)
    (row,) = table.rows
    assert table.columns == ("file", "id", "dpi")
    assert (row.path(), row["id"], row.number("dpi")) == (tmp_path / "scans" / "1.jpg", "合集007", 299.5)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("gbk", name) for name in ["合补1", "怀特2", "屯南3正", "乙4", "丙编5反", "英藏6", "甲7", "花东8"]]
    + [("big5", name) for name in ["合補1", "懷特2", "屯南3正", "丙編5反", "英藏6", "花東8"]]
    + [("cp1252", name) for name in ["Musée Guimet 1", "Köln 2"]],
)
@pytest.mark.parametrize("rows", [1, 200])
def test_a_few_characters_are_enough_to_tell_the_encoding(tmp_path, encoding, name, rows):
    text = "file,id\n" + "".join(f"{row}.jpg,{name}{row}\n" for row in range(rows))
    assert read(tmp_path, text, encoding).rows[0]["id"] == f"{name}0"


@pytest.mark.parametrize(
    "data", ["file\n乙4".encode("big5"), "file\n東京大学の骨".encode("shift_jis"), b"\x89PNG\r\n\x1a\n\0\0"]
)
def test_an_encoding_that_cannot_be_told_is_not_guessed(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data)
    with pytest.raises(EstampageError, match=r"[Ss]ave it as (UTF-8|xlsx)"):
        read_table(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("合集号,組類\n5549,賓組\n合補7,黃組\n", ["合集5549", "合補7"]),
        ("序號,《合集》編號,合補號\n1,5549正,\n2,-,7\n", ["合集5549正", "合補7"]),
        ("編號,合集號\nR1,5549\n", ["R1"]),
        ("館藏號,部位\n007,腹甲\n", ["007"]),
        ("file,館藏號\nh05549.jpg,007\n", [None]),
    ],
)
def test_a_catalogues_numbers_stand_in_for_a_missing_id(tmp_path, text, ids):
    assert [row.get("id") for row in read(tmp_path, text, required=())] == ids


def test_headings_are_known_in_either_script_and_others_are_kept(tmp_path):
    table = read(tmp_path, "檔名,分辨率（DPI）,釋文,組類,部位\na.jpg,300,貞,賓組,腹甲\n")
    assert table.columns == ("file", "dpi", "transcription", "組類", "部位")


def test_a_workbook_is_read_as_excel_shows_it(tmp_path):
    book = Workbook()
    book.active.append(["Notes on this list"])
    sheet = book.create_sheet("List")
    for row in (["Rubbings"], [], ["文件名", "编号", "Writer"], ["a.jpg", 7, 2.0], ["b.jpg", "008"]):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", required=["file", "writer"])
    assert [(row.line, row["id"], row["writer"]) for row in table] == [(4, "007", "2"), (5, "008", "")]

    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(EstampageError, match="List, List Copy"):
        read_table(tmp_path / "t.xlsx", required=["file"])


def test_an_exact_heading_wins_over_another_name_for_it(tmp_path):
    assert read(tmp_path, "Image,File\nfine,a.jpg\n").columns == ("Image", "file")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("name,id\na,b\n", "no column file; line 1 has name, id"),
        ("file,FILE\na,b\n", "two columns mean file"),
        ("file,dpi\na.jpg,299,5\n", "line 2: more cells than headings"),
        ('file,dpi\n\na.jpg,"1,200"\n', "line 3: dpi '1,200' may mean thousands or decimals"),
        ("file,dpi\na.jpg,nan\n", "not a number"),
        ('file,dpi\n"a.jpg,300\nb.jpg,300\n', "line 2: a quotation mark"),
    ],
)
def test_an_ambiguous_table_says_why(tmp_path, text, cause):
    with pytest.raises(EstampageError, match=cause):
        read(tmp_path, text).rows[0].number("dpi")


def test_a_list_needs_no_header(tmp_path):
    (tmp_path / "t.txt").write_bytes('合集1+合补2\r\n\r\n"乙3+乙4",备注'.encode("gbk"))
    assert read_lists(tmp_path / "t.txt") == [[["合集1+合补2"], ["乙3+乙4", "备注"]]]


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table_limits, "MAX_ROWS", 2)
    with pytest.raises(EstampageError, match="limit of 2 rows"):
        read(tmp_path, "file\na\nb\nc\n")


TEXTS = ["007", "合集2235正+乙補3283", "-0.5", "=1+1", "@SUM(A1)", "-2+3", 'a,"b"\nc']


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_what_is_written_reads_back(tmp_path, name):
    write_table(tmp_path / name, ["id", "score"], [{"id": text, "score": -1.5} for text in TEXTS])
    assert [(row["id"], row.number("score")) for row in read_table(tmp_path / name)] == [
        (text, -1.5) for text in TEXTS
    ]


def test_only_formulas_are_changed_in_csv(tmp_path):
    write_table(tmp_path / "t.csv", ["id"], [[text] for text in TEXTS])
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row["id"] for row in csv.DictReader(file)]
    assert cells == [*TEXTS[:3], "'=1+1", "'@SUM(A1)", "'-2+3", TEXTS[-1]]


def test_text_stays_text_in_xlsx(tmp_path):
    write_table(tmp_path / "t.xlsx", ["id"], [[text] for text in TEXTS])
    assert {cell.data_type for (cell,) in load_workbook(tmp_path / "t.xlsx").active} == {"s"}


def test_a_failed_write_leaves_the_old_table(tmp_path):
    def rows():
        yield ["new"]
        raise OSError(28, "No space left on device")

    write_table(tmp_path / "t.csv", ["id"], [["old"]])
    with pytest.raises(EstampageError, match="No space left"):
        write_table(tmp_path / "t.csv", ["id"], rows())
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
    assert read_table(tmp_path / "t.csv").rows[0]["id"] == "old"


@pytest.mark.parametrize(
    ("text", "encoding", "named"),
    [
        ("file,id\n1.png,英1\n2.png,英2", "gbk", "UTF-8, it has Ӣ, which in GBK is 英"),
        ("file,id\n1.png,前1", "gbk", "UTF-8, it has ǰ1, which in GBK is 前1"),
        ("file,label\n1.png,貞", "gbk", "which in GBK is 貞"),
        ("file,編號,備註\n1.png,合集1,€5\n2.png,合集2,無", "cp950", r"which in Big5 \(cp950\) is 編號"),
        ("名稱,出處\n大龜四版,殷墟", "cp950", r"read as Big5 \(cp950\), none of its headings"),
    ],
)
def test_a_misreading_is_caught_and_names_the_encoding(tmp_path, text, encoding, named):
    with pytest.raises(EstampageError, match=named):
        read(tmp_path, text, encoding)


@pytest.mark.parametrize(
    ("id_", "encoding"), [("ДВ 1", "utf-8"), ("Ä1", "utf-8"), ("Ӣ1", "utf-8-sig"), ("合集裏碁1", "cp950")]
)
def test_ids_in_other_scripts_are_not_taken_for_misreadings(tmp_path, id_, encoding):
    text = f"檔名,編號,釋文\n1.png,{id_},癸巳卜貞旬亡禍" if encoding == "cp950" else f"file,id\n1.png,{id_}"
    assert read(tmp_path, text, encoding).rows[0]["id"] == id_


@pytest.mark.parametrize("name", ["t.xlsx", "t.csv"])
@pytest.mark.parametrize(
    "text",
    [
        "a\uffffb\uffff",
        "\ufffe",
        "a\x01\x0b\x1ab",
        "_x0041_ _x005F_x000A_",
        "長 " * 70_000 + "𡆥",
        "𡆥" * 20_000,
    ],
    ids=["ffff", "fffe", "controls", "escapes", "long", "long for Excel"],
)
def test_no_character_of_a_cell_is_lost(tmp_path, name, text):
    write_table(tmp_path / name, ["id", "note", "last"], [["1", text, "x"], ["2", "short"]])
    assert [dict(row) for row in read_table(tmp_path / name)] == [
        {"id": "1", "note": text, "last": "x"},
        {"id": "2", "note": "short", "last": ""},
    ]
    if name == "t.xlsx":
        cells = [cell for row in load_workbook(tmp_path / name).active.values for cell in row if cell]
        assert max(len(cell.encode("utf-16-le")) for cell in cells) <= 2 * 32_767


@pytest.mark.parametrize("cell", ["3", "3.0", "3,0", "03", "３", "p. 3", "第3頁", "3 页"])
def test_a_page_is_read_as_people_write_it(tmp_path, cell):
    assert read(tmp_path, f'file,page\n1.pdf,"{cell}"').rows[0].page() == 3


def test_a_catalogue_s_number_loses_the_decimals_that_a_script_gave_it(tmp_path):
    assert read(tmp_path, "file,合集號\n1.png,5549.0", required=()).rows[0]["id"] == "合集5549"
