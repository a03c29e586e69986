import pytest

from estampage.joins.ranking.traits import read_traits


@pytest.mark.parametrize(
    ("metadata", "traits"),
    [
        ({"Material": "Plastron", "Period": "Period I", "findspot": "YH 127"}, ("shell", "1", "yh127")),
        ({"材質": "龜腹甲", "時期": "第一期", "坑位": "YH127"}, ("shell", "1", "yh127")),
        ({"材质": "牛肩胛骨", "period": "5"}, ("bone", "5", "")),
        ({"material": "甲骨", "period": "不詳", "notes": "shell"}, ("", "", "")),
    ],
)
def test_spellings_of_one_value_read_alike(metadata, traits):
    assert read_traits(metadata) == traits
