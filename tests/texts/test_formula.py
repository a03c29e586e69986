import pytest

from estampage.texts import Corpus, shipped_language
from estampage.texts.corpus import Line
from estampage.texts.parts import typed_parts
from estampage.texts.restoring import Restorer


@pytest.mark.parametrize(
    ("typed", "parts"),
    [
        (
            "癸巳卜，㱿貞：旬亡禍。王占曰：有祟。五日丁酉允有來艱。十一月。一 二告",
            "date癸巳 diviner㱿 charge旬亡禍 prognostication王占曰有祟 "
            "outcome五日丁酉允有來艱 month十一月 cracks一二告",
        ),
        (
            "癸酉王卜，在攸貞：旬亡禍。在五月，甲戌祭上甲。",
            "date癸酉 diviner王 place攸 charge旬亡禍 month在五月 postscript甲戌祭上甲",
        ),
        ("2：□□〔卜〕，𡧊（宾）〔鼎（贞）〕：今三月〔其〕雨。", "date□□ diviner𡧊 charge今三月［其］雨"),
        ("甲子貞：王往田。之日不雨。", "date甲子 charge王往田 outcome之日不雨"),
        ("…爭貞：子商…", "diviner爭 charge子商…"),
        ("子商獲。", "charge子商獲"),
        ("一 二 小告", "cracks一二小告"),
        ("", ""),
    ],
)
def test_an_inscription_is_parted_by_the_formula(typed, parts):
    assert " ".join(name + text for name, text in typed_parts(typed).items()) == parts


def proposed(*bones):
    """The likeliest sign and the grounds for each loss in the first line of the first bone."""
    corpus = Corpus.of([Line(text) for text in bone] for bone in bones)
    proposals = Restorer(corpus, [0], shipped_language()).propose(0)
    signs = "".join(chr(one.candidates[0].word) for one in proposals)
    return signs, {ground for one in proposals for ground in one.grounds}


def test_a_parallel_supplies_a_name_and_is_cited():
    signs, grounds = proposed(["貞：王比□乘伐下危。"], ["貞：王往田。"], ["辛巳卜：王比禽乘伐下危。"])
    assert (signs, grounds) == ("擒", {("parallel", 2)})


def test_a_gap_is_filled_as_far_as_the_parallels_go():
    assert proposed(["婦好娩…"], *[["婦好娩不其嘉。"]] * 12)[0] == "不其嘉"


def test_a_mirrored_pair_supplies_what_its_other_half_has():
    assert proposed(["貞：雀不其獲□。", "貞：雀獲兕。"]) == ("兕", {("mirror", 1)})


def test_the_cycle_allows_only_days_that_exist_and_prefers_near_ones():
    signs, grounds = proposed(["□午卜，貞：雨。", "丁未卜，貞：王田。"])
    assert signs == "丙" and ("cycle", 1) in grounds


def test_a_series_of_weeks_lacks_the_day_between():
    signs, grounds = proposed(["□□卜，貞：旬亡禍。", *(f"癸{day}卜，貞：旬亡禍。" for day in "酉巳亥卯丑")])
    assert signs == "癸未" and {name for name, _ in grounds} == {"series"}
