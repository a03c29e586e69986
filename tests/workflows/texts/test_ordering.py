import pytest

from estampage.errors import EstampageError
from estampage.exchange.tables import read_table
from estampage.workflows.texts.ordering import order_boxes


def test_a_table_keeps_its_columns_and_gains_the_order(tmp_path):
    rows = [
        "007;100;280;155;200;卜;c",
        "7;0;0;5;5;;d",
        "007;100;10;155;90;癸;a",
        "007;100;105,5;155;185;巳;b",
    ]
    (tmp_path / "in.csv").write_text("\n".join(["Fragment;X1;Y1;X2;Y2;Label;note", *rows]), encoding="utf-8")
    order_boxes(tmp_path / "in.csv").write_table(tmp_path / "out.csv")
    out = read_table(tmp_path / "out.csv")
    assert [
        (row["fragment"], row["note"], row["y1"], row["inscription"], row["position"]) for row in out
    ] == [
        ("007", "a", "10", "1", "1"),
        ("007", "b", "105.5", "1", "2"),
        ("007", "c", "280", "1", "3"),
        ("7", "d", "0", "1", "1"),
    ]


@pytest.mark.parametrize("row", ["a,1,2,,4", ",1,2,3,4", "a,1,2,x,4", "a,1,2,1e300,4"])
def test_a_bad_row_is_named(row, tmp_path):
    (tmp_path / "in.csv").write_text(f"fragment,x1,y1,x2,y2\na,1,2,3,4\n{row}\n", encoding="utf-8")
    with pytest.raises(EstampageError, match="line 3"):
        order_boxes(tmp_path / "in.csv")
