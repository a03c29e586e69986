import numpy as np
import pytest

from estampage.properties.limits import has_values, may_have_values, wanted_values
from estampage.properties.property import Value
from estampage.properties.values import shared_values, stated_values
from estampage.properties.weighing import compare_properties, weigh_properties


def log_odds(a, b):
    return sum(match.log_odds for match in compare_properties(a, b))


def typed(column, a, b):
    return log_odds(stated_values({column: a}), stated_values({column: b}))


@pytest.mark.parametrize(
    ("column", "own", "same", "near", "far"),
    [
        ("組類", "賓組", "宾组三类", "出組", "黃組"),
        ("組類", "師賓間類", "典賓B", "歷二", "黃組"),
        ("period", "1", "第一期（武丁）", "II", "5"),
        ("period", "1-2", "武丁", "3", "5"),
        ("部位", "首甲", "左首甲", "右前甲", "尾甲"),
        ("部位", "右前甲", "右前甲", "腹甲", "背甲"),
        ("部位", "左甲橋", "左甲橋", "左後甲", "右甲橋"),
        ("坑位", "小屯YH127", "H127", "小屯", "花東H3"),
    ],
)
def test_the_further_apart_two_values_the_more_they_count_against(column, own, same, near, far):
    assert typed(column, own, same) > 0 >= typed(column, own, near) > typed(column, own, far)
    assert typed(column, own, far) == typed(column, far, own)
    assert typed(column, own, "") == typed(column, own, "櫃子") == 0


@pytest.mark.parametrize(
    ("column", "a", "b"),
    [("period", "Late Shang", "1"), ("material", "oracle bones", "shell"), ("findspot", "殷墟", "YH127")],
)
def test_a_value_that_allows_everything_says_nothing(column, a, b):
    assert typed(column, a, b) == 0


def test_a_finer_and_a_coarser_property_count_once():
    def matches(a, b):
        return [(one.trait, one.log_odds) for one in compare_properties(stated_values(a), stated_values(b))]

    assert matches({"部位": "左後甲"}, {"材質": "肩胛骨"}) == [("material", -4)]
    assert matches({"組類": "賓組", "期": "1"}, {"組類": "黃組", "期": "5"}) == [("script group", -4)]
    assert matches({"組類": "歷組", "期": "1"}, {"組類": "歷組", "期": "4"}) == [("script group", 0.7)]


def estimated(share):
    return {"script group": Value.of({"黄": share, "宾": 1 - share}, "machine")}


def test_an_estimate_weighs_as_far_as_it_is_sure():
    weights = [
        log_odds(stated_values({"組類": "賓組"}), estimated(share)) for share in (0.01, 0.5, 0.8, 0.95, 0.999)
    ]
    assert weights == sorted(set(weights), reverse=True)
    assert (weights[0], weights[-1]) == pytest.approx((0.7, -4), abs=0.02)
    assert compare_properties(estimated(0.9), estimated(0.1))[0].sentence == (
        "The script groups differ: Huang group (estimated, 90%) against Bin group (estimated, 90%)."
    )


def test_many_pairs_weigh_as_each_does_alone():
    rng = np.random.default_rng(0)
    cells = {
        "期": ["", "1", "1-2", "5"],
        "部位": ["", "腹甲", "左尾甲", "胛骨"],
        "坑位": ["", "YH127", "屯南H2"],
    }
    pieces = [
        stated_values({name: str(rng.choice(texts)) for name, texts in cells.items()}) for _ in range(12)
    ]
    pieces += [estimated(share) for share in rng.random(4)]
    a, b = rng.integers(len(pieces), size=(2, 60))
    together = sum(weigh_properties(pieces, a, b).values())
    assert together.tolist() == pytest.approx(
        [log_odds(pieces[i], pieces[j]) for i, j in zip(a, b, strict=True)]
    )
    assert len(set(together.tolist())) > 8


@pytest.mark.parametrize(
    ("column", "wanted", "having", "possible", "excluded"),
    [
        ("period", "武丁", "1-2", "Late Shang", "2"),
        ("period", "Minoan", "MINOAN", "", "Mycenaean"),
        ("position", "腹甲", "左後甲", "龜甲", "背甲"),
        ("position", "左後甲", "左後甲", "腹甲", "右後甲"),
        ("findspot", "小屯", "YH127", "殷墟", "花東"),
        ("findspot", "YH127", "小屯YH127", "小屯", "YH6"),
    ],
)
def test_a_limit_leaves_out_only_what_is_on_record_as_something_else(
    column, wanted, having, possible, excluded
):
    limits = wanted_values({column: wanted})
    pieces = [stated_values({column: text}) for text in (having, possible, excluded)]
    assert [has_values(one, limits) for one in pieces] == [True, False, False]
    assert [may_have_values(one, limits) for one in pieces] == [True, True, False]


def test_members_that_disagree_pass_on_both_values():
    members = [stated_values({"period": text, "material": text}) for text in ("1", "2", "shell", "bone")]
    shared = shared_values(members, "group")
    assert {name: value.classes for name, value in shared.items()} == {"period": ("1", "2")}


def test_one_value_in_two_spellings_is_shown_in_one():
    def sentence(*texts):
        return compare_properties(*(stated_values({"期": text}) for text in texts))[0].sentence

    assert sentence("1", "第一期") == "Period: both are 1."
    assert sentence("1", "武丁晚期") == "The period agrees: 1 and 武丁晚期."
