import pytest

from estampage.properties.traits import read_traits, weigh_traits


@pytest.mark.parametrize(
    ("metadata", "traits"),
    [
        (
            {"Material": "Plastron", "Period": "Period I", "findspot": "YH 127"},
            ("shell", "1", "yh127", "", "plastron"),
        ),
        (
            {"材質": "龜甲", "時期": "第一期", "坑位": "YH127", "組類": "典賓"},
            ("shell", "1", "yh127", "宾", ""),
        ),
        ({"部位": "左肩胛骨", "period": "5", "组类": "師賓間"}, ("bone", "5", "", "师 宾", "scapula left")),
        ({"部位": "右後甲", "組類": "花東子組"}, ("shell", "", "", "花东", "plastron 2")),
        ({"material": "甲骨", "period": "不詳", "notes": "shell", "位置": "櫃3"}, ("", "", "", "", "")),
    ],
)
def test_spellings_of_one_value_read_alike(metadata, traits):
    assert read_traits(metadata) == traits


def test_a_stated_period_outranks_that_of_the_number():
    assert read_traits({}, "合集20000")[1] == "1"
    assert read_traits({"期": "四"}, "合集20000")[1] == "4"


def log_odds(column, a, b):
    return sum(weigh_traits(read_traits({column: a}), read_traits({column: b})))


@pytest.mark.parametrize(
    ("column", "own", "same", "near", "far"),
    [
        ("組類", "賓組", "宾组三类", "出組", "黃組"),
        ("period", "1", "一期", "II", "5"),
        ("部位", "首甲", "左首甲", "右前甲", "尾甲"),
        ("部位", "右前甲", "中甲", "腹甲", "背甲"),
    ],
)
def test_the_further_apart_two_values_the_more_they_count_against(column, own, same, near, far):
    assert log_odds(column, own, same) > 0 >= log_odds(column, own, near) > log_odds(column, own, far)
    assert log_odds(column, own, "") == 0
