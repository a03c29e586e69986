import pytest

from estampage.properties.numbers import implied_side, period_of


@pytest.mark.parametrize(
    ("id_", "book", "period"),
    [
        ("合集19753", "", "1"),
        ("合 19754", "", "1附"),
        ("h05549", "", "1"),
        ("合集41956", "", "5"),
        ("合補10410甲", "", "4"),
        ("b06955J", "", "2"),
        ("30000", "甲骨文合集", "3"),
        ("b7", "合補", "1"),
        ("b7", "", None),
        ("30000", "", None),
        ("合集41957", "", None),
        ("合集0", "", None),
        ("合集12+13", "", None),
        ("懷特898", "合集", None),
    ],
)
def test_a_catalogue_number_gives_its_period(id_, book, period):
    assert period_of(id_, book) == period


def test_only_these_catalogues_imply_the_obverse():
    assert implied_side("合集5549", "") == "obverse"
    assert implied_side("合集5549", "reverse") == "reverse"
    assert implied_side("乙8079", "") == ""
