import pytest
from openpyxl import Workbook

from estampage.errors import EstampageError
from estampage.exchange.join_lists import read_join_list
from estampage.exchange.tables import write_table
from estampage.names import name_key

IDS = [*(f"合集{number}" for number in (5, 7, 9, 12, 15, 912, 2019)), "乙8079", "R-1", "R 2", "X+Y", "7 (2)"]


def look_up(name):
    if not (ids := [id_ for id_ in IDS if name_key(id_) == name_key(name)]):
        raise EstampageError(f"no {name}")
    return ids[0]


def read(path, book="合集"):
    found = read_join_list(path, look_up, book=book)
    written = " ".join(f"{join.a}{'+' if join.touching else '-'}{join.b}" for join in found.joins)
    return written.replace("合集", ""), found


@pytest.mark.parametrize(
    ("text", "joins"),
    [
        ("合集7+合集9+合12", "7+9 9+12"),
        ("合集7-合集9\n合集12＋15—5", "7-9 12+15 15-5"),
        ("7+9\n12-15", "7+9 12-15"),
        ("《合集》7正 + 《乙》8079", "7+乙8079"),
        ("合集7+合集9 見第三期", "7+9"),
        ("合集5：合集7+合集9\n合集912⊃合集12+合集15", "7+9 12+15"),
        ("合集7+合集9\n合集5+合集12（誤綴）\n合集5+合集15 不能綴合", "7+9"),
        ("合集7+合集9 12-15頁", "7+9"),
        ("合集7+合集9 見頁12-15", "7+9"),
        ("合集7 黃組+合集9（蔡，2019-05）", "7+9"),
        ("合集7+合集9 合集12+合集15", "7+9 12+15"),
        ("合集7+合集9、合集12+合集15。", "7+9 12+15"),
        ("合集7+合集9；合集12-合集15", "7+9 12-15"),
        ("1. 7+9\n②合集12+15\n(3)合集5+7\n第4組：合集5+9\n5 合集5+12", "7+9 12+15 5+7 5+9 5+12"),
        ("合集1（乙8079）+合集7=乙3", "乙8079+7"),
        ("R-1+R 2-X+Y+7 (2)", "R-1+R 2 R 2-X+Y X+Y+7 (2)"),
        ("2019-05-12\n# 5+7\n7+9", "7+9"),
        ("綴合,頁碼,日期,備註\n合集7+合集9,12-15,2019-05-12,非合集5+合集7", "7+9"),
        ("綴合表\n1;合集7+合集9;12-15\n2;合集5-合集7;9-12", "7+9 5-7"),
        ("join,a,b,status\n7+9,7,9,accepted\n5+7,5,7,rejected", "7+9"),
        ("#,綴者,綴合\n#1,張，李,合集7＋合集9；合集12+15；5-9", "7+9 12+15"),
        ("7+9，12-15\n5+7\n5+9,9-12", "7+9 5+7 5+9"),
        ("合集5=合集7+合集9", "7+9"),
        ("合集5 ＝ 7 + 9", "7+9"),
        ("合集5（合集7+合集9）", "7+9"),
        ("合集5即合集7+合集9\n合集7+合集12→合集15\n合集9+合集12 -> 合集5", "7+9 7+12 9+12"),
        ("合集7+合集9=合集5\n合集5=合集7\n合集5<合集9", "7+9"),
        ("合集5+合集7=合集9+合集12", "5+7 9+12"),
        ("合集5=乙3+合集7=乙4\n合集9+合集8=乙8079", "5+7 9+乙8079"),
        ("a,b,Status\n7,9,Accepted\n5,7,Rejected\n5,9,proposed\n5,12,", "7+9 5+12"),
        ("綴合,判定\n7+9,已確認\n5+7,否定\n5+9,暫緩\n5+12,重片", "7+9"),
        ("A\tB\n合集7\t合集9", "7+9"),
    ],
)
def test_lists_as_people_write_them(tmp_path, text, joins):
    (tmp_path / "known.txt").write_text(text, encoding="utf-8")
    written, found = read(tmp_path / "known.txt")
    assert (written, found.unresolved) == (joins, [])


@pytest.mark.parametrize(
    ("text", "joins", "unresolved"),
    [
        ("合集7+合集8-合集9", "7-9", ["no 合集8"]),
        ("合集5=合集8+合集9", "", ["no 合集8"]),
        ("合集5+合集7/合集9+合集12", "", ["no 合集7/合集9"]),
        ("合集7+合集8=合集5", "", ["no 合集8"]),
        ("合集5=乙3+乙8079", "", ["no 乙3"]),
        ("合補 7+9", "", ["no 合補 7", "no 合補9"]),
        ("合集7 甲+合集9", "", ["no 合集7 甲"]),
        ("合集8(7)+合集9", "", ["no 合集8(7)"]),
        ("合集7+合集8 合集9+合集12", "9+12", ["no 合集8"]),
        ("合集7+合集9 合集8+合集12", "7+9", ["no 合集8"]),
    ],
)
def test_an_unknown_name_is_reported_and_never_taken_for_another(tmp_path, text, joins, unresolved):
    (tmp_path / "known.txt").write_text(text, encoding="utf-8")
    written, found = read(tmp_path / "known.txt")
    assert (written, found.unresolved) == (joins, unresolved)


def test_a_workbook_and_what_it_passes_over(tmp_path):
    write_table(tmp_path / "known.xlsx", ["頁碼", "缀合"], [["12-15", "合集7+合集9\n合集5-合集12"]])
    written, found = read(str(tmp_path / "known.xlsx"))
    assert (written, found.passed_over) == ("7+9 5-12", ["12-15"])


def test_each_sheet_has_its_own_columns(tmp_path):
    book = Workbook()
    for rows in ([["綴合", "頁"], ["7+9", "12-15"]], [["頁", "綴合"], ["7-9", "5-12"]]):
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "known.xlsx")
    assert read(tmp_path / "known.xlsx")[0] == "7+9 5-12"


def test_a_list_without_joins_says_how_to_write_them(tmp_path):
    (tmp_path / "known.txt").write_text("合集7,12-15\n", encoding="utf-8")
    with pytest.raises(EstampageError, match="no joins found"):
        read(tmp_path / "known.txt")


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("合集7+合集9", [[]]),
        ("合集7+合集9 甲某《綴合集》第12組", [[("甲某", "《綴合集》第12組")]]),
        ("合集7＋9甲某《綴合集》12", [[("甲某", "《綴合集》12")]]),
        ("合集7+合集9，甲某，《綴合集》12-15頁", [[("甲某", "《綴合集》12-15頁")]]),
        ("1. 7+9+12 參見《綴合集》", [[("", "參見《綴合集》")]] * 2),
        ("合集7+合集9（甲某，2019-05）", [[("", "甲某，2019-05")]]),
        ("合集7+合集9(乙8079)\n合集5+合集7=合集12 甲某綴", [[], [("", "甲某綴")]]),
        ("合集5（合集7+合集9）\n合集79=7+12", [[], []]),
        ("合集7+合集9（甲某）；合集12+15（乙某）", [[("", "甲某")], [("", "乙某")]]),
        ("第4組：合集5+9\n甲某：合集7+合集9", [[], [("", "甲某")]]),
        ("R-1+R 2 Doe 1999, p. 3", [[("", "Doe 1999, p. 3")]]),
        ("序號,綴合,綴合者,出處,頁碼,備註\n1,7+9,甲某,綴合集,12-15,黃組", [[("甲某", "綴合集，第12-15頁")]]),
        ("組號,綴合,出處\n3,7+9,綴合集\n附一,5+7,同上", [[("", "綴合集，第3組")], [("", "綴合集，附一")]]),
        ("片號,缀合人,发表刊物\n合集7+合集9,甲某,學報\n5+7,同上,無", [[("甲某", "學報")], [("甲某", "")]]),
        ("片號,時期,組類\n合集7+合集9,一期,賓組", [[]]),
        ("a,b,Joined by,Year,Source\n7,9,Doe,1999,Joins 3", [[("Doe", "Joins 3, 1999")]]),
        ('join,綴者 (joiner),出處\n7+9,"甲某\n乙某","–\n學報"', [[("甲某", ""), ("乙某", "學報")]]),
        ('綴合,綴者\n"7+9\n5+12","甲某\n乙某"', [[("甲某", "")], [("乙某", "")]]),
        ("join,verdict,author,date,joined_by\n7+9,known,me,2020-01-01,Doe", [[("Doe", "")]]),
    ],
)
def test_who_joined_them_and_where(tmp_path, text, sources):
    (tmp_path / "known.txt").write_text(text, encoding="utf-8")
    found = read(tmp_path / "known.txt")[1]
    assert ([list(join.citations) for join in found.joins], found.unresolved) == (sources, [])
