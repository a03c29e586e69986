from estampage.hands.leaks import NAME_START, shown_column
from estampage.messages import speaking


def test_a_collections_own_columns_are_translated_and_the_users_are_not():
    columns = ["bone", "side", NAME_START, "period"]
    assert list(map(shown_column, columns)) == columns
    with speaking("zh-Hans"):
        assert list(map(shown_column, columns)) == ["甲骨片", "面别", "文件名开头", "period"]
