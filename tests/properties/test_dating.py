from dataclasses import replace

import numpy as np
import pytest

from estampage.models import fingerprint
from estampage.properties import PROPERTIES
from estampage.properties.clues import Excerpt, SeenSign, Writing
from estampage.properties.dating import FORMS_MODEL
from estampage.properties.dating.foreign import are_foreign
from estampage.properties.dating.forms import FORM_NAMES
from estampage.properties.dating.groups import GROUPS, periods_of
from estampage.properties.dating.model import group_probabilities, load_dating
from estampage.properties.dating.reasons import dating_reasons
from estampage.properties.dating.scale import scale_factor
from estampage.properties.limits import has_values, may_have_values, wanted_values
from estampage.properties.property import OwnGroup
from estampage.properties.shares import collection_shares
from estampage.properties.values import in_words, stated_values, with_estimates
from estampage.properties.weighing import compare_properties
from estampage.signs.encoder import MODEL, Encoder
from estampage.spelling import sign_key

USUAL = dict(PROPERTIES[1].usual_shares)
NOWHERE = Excerpt("scan", (0, 0, 9, 9))
KINGS = {
    "宾": [[4, 0, 1, 8, 7, 8, 4, 0], [1, 3, 7, 3]],
    "黄": [[1, 0, 7, 0], [1, 3, 7, 3], [0, 8, 8, 8], [4, 0, 4, 8]],
}


def likeliest(writing):
    return GROUPS[group_probabilities(writing).argmax()]


def share(writing, group):
    return group_probabilities(writing)[GROUPS.index(group)]


def read(text, height_mm=0.0, vector=None):
    vector = np.full(256, 1 / 16) if vector is None else vector
    return Writing(drafted=[[SeenSign(label, 0.95, vector, height_mm, False, NOWHERE) for label in text]])


def drawn(strokes):
    import cv2

    page = np.full((100, 100), 255, np.uint8)
    for stroke in strokes:
        cv2.polylines(page, [10 + 10 * np.reshape(stroke, (-1, 2))], False, 0, 4)
    return Encoder().embed([page])[0]


@pytest.mark.parametrize(
    ("text", "group"),
    [
        ("癸巳卜，㱿貞：旬亡𡆥。", "宾"),
        ("1：癸巳卜，殻鼎（贞）：旬无忧。  二", "宾"),
        ("丙寅卜，扶：㞢大丁。", "师"),
        ("庚戌卜，旅貞：今夕亡禍。在十月。", "出"),
        ("癸未卜，彭貞：旬亡禍。", "何"),
        ("弜田，其每。大吉", "无名"),
        ("癸酉貞：旬亡禍。", "历"),
        ("癸卯王卜貞：旬亡畎。王占曰：吉。", "黄"),
    ],
)
def test_a_textbook_inscription_gets_its_group(text, group):
    assert likeliest(Writing([text])) == group


@pytest.mark.parametrize("text", ["一  二", "□…", "nswt bity", "T0229 T0501"])
def test_a_text_with_no_oracle_bone_word_says_nothing(text):
    assert group_probabilities(Writing([text])) is None


@pytest.mark.parametrize("group", KINGS)
def test_the_form_of_one_sign_decides_and_is_named(group):
    writing = read("王", vector=drawn(KINGS[group]))
    assert likeliest(writing) == group
    words = {"宾": "For: 王 without a top stroke.", "黄": "For: 王 with a single upright."}[group]
    assert (words, (NOWHERE,)) in [(one.words, one.excerpts) for one in dating_reasons(writing, [group], str)]


def test_small_writing_speaks_for_the_last_group_and_less_at_a_doubtful_scale():
    small, large = read("貞其用", 3.8), read("貞其用", 11)
    assert share(small, "黄") > 10 * share(large, "黄")
    assert share(Writing(drafted=large.drafted, sure_scale=False), "黄") > share(large, "黄")


def test_reasons_name_the_diviner_and_what_speaks_against():
    reasons = dating_reasons(Writing(["癸巳卜㱿貞", "丙子卜爭貞", "弜又"]), ["宾"], str)
    assert "the diviner in" in reasons[0].words
    assert reasons[0].log_odds > 0 > reasons[-1].log_odds
    assert "弜" in reasons[-1].words


@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_a_batch_at_a_wrong_scale_is_found_out_by_its_writing(factor):
    pieces = [read("卜爭貞", 7 / factor), read("其牢又一牛茲用", 4.5 / factor)] * 8
    assert scale_factor(pieces) == pytest.approx(factor, rel=0.2)
    assert scale_factor(pieces[:4]) == 1


def test_signs_unlike_any_class_are_another_script():
    noise = np.random.default_rng(0).normal(size=(12, 256))
    strange = [read("貞", vector=vector).signs[0] for vector in noise]
    kings = read("王" * 12, vector=drawn(KINGS["宾"])).signs
    assert are_foreign([strange, [], kings]) == [True, False, False]


def test_the_model_fits_the_shipped_encoder_and_spelling():
    with np.load(FORMS_MODEL) as stored:
        assert stored["encoder"] == fingerprint(MODEL)
    model = load_dating()
    assert set(model.forms.names) <= FORM_NAMES.keys()
    assert all(sign_key(sign) == sign for sign in model.forms.signs)


def estimate(prior=USUAL, known=None, with_period=False, **ratios):
    weights = {name: share * ratios.get(name, 1) for name, share in USUAL.items()}
    shares = {name: weight / sum(weights.values()) for name, weight in weights.items()}
    estimates = {"script group": shares} | ({"period": periods_of(shares)} if with_period else {})
    return with_estimates(known or {}, estimates, {"script group": tuple(prior.items())})


def log_odds(a, b):
    return sum(match.log_odds for match in compare_properties(a, b))


def test_estimates_count_against_a_join_as_far_as_they_are_sure():
    sure, unsure = (log_odds(estimate(宾=50), estimate(黄=ratio)) for ratio in (500, 5))
    assert sure < -2 < unsure < 0
    assert log_odds(estimate(), estimate(黄=500)) == log_odds({}, estimate(黄=500)) == 0
    assert 0 < log_odds(estimate(黄=500), estimate(黄=500)) <= 0.7
    assert log_odds(stated_values({"組類": "典賓"}), estimate(黄=500)) < -2


def test_a_collection_of_one_group_changes_what_a_doubtful_piece_is():
    pieces = [dict(estimate(历=30)["script group"].probabilities)] * 300
    shares = collection_shares(pieces, USUAL)
    assert estimate(shares)["script group"].classes[0] == "历"
    assert log_odds(*[estimate(shares, 历=30)] * 2) < 0.5 * log_odds(*[estimate(历=30)] * 2)
    assert collection_shares([], USUAL) == pytest.approx(USUAL)


@pytest.mark.parametrize(("id_", "group"), [("合集36000", "黄"), ("合集20000", "师"), ("合集5", "宾")])
def test_a_period_on_record_narrows_the_group(id_, group):
    assert estimate(known=stated_values({}, id_), 宾=3)["script group"].classes[0] == group


def test_two_estimates_are_said_to_agree_only_if_their_likeliest_groups_do():
    (same,), (unsure,) = (compare_properties(estimate(黄=500), estimate(黄=ratio)) for ratio in (90, 3))
    assert same.sentence == "Both seem to be of the Huang group."
    assert unsure.sentence.endswith("are unsure enough to be the same.")
    assert same.is_clear and not unsure.is_clear


def test_two_estimates_of_one_group_are_not_said_to_differ():
    mostly_bin = {name: 0.89 if name == "宾" else 0.01 for name in USUAL}
    (match,) = compare_properties(estimate(mostly_bin, 黄=60), estimate(mostly_bin, 历=60))
    assert match.log_odds < 0 and match.sentence.endswith("are unsure enough to differ.")


def test_a_period_is_as_likely_as_its_groups_together():
    values = estimate({**USUAL, "黄": 0.5, "宾": 0.1}, with_period=True, 黄=2)
    assert values["period"].probabilities[0] == (
        "5",
        pytest.approx(values["script group"].probabilities[0][1]),
    )


def test_a_group_on_record_dates_a_blank_piece_but_a_period_names_no_group():
    assert with_estimates(stated_values({"組類": "出二"}), {}, {})["period"].classes[0] == "2"
    assert "script group" not in with_estimates(stated_values({"分期": "1"}), {}, {})


def test_an_estimate_that_is_no_answer_stands_in_no_list():
    assert in_words(estimate(宾=0.2))["script group"] == ""


def test_one_value_on_record_for_both_is_named_once():
    (match,) = compare_properties(*[stated_values({"組類": "典賓B"})] * 2)
    assert match.sentence == "Script group: both are 典賓B."


def test_a_name_of_the_user_s_own_finds_the_pieces_that_were_placed_in_it():
    def placed(name):
        return {"script group": replace(estimate()["script group"], own_group=OwnGroup(name, 0.7))}

    wanted = wanted_values({"script_group": "我的晚期"})
    for passes in (has_values, may_have_values):
        assert passes(placed("我的晚期"), wanted) and not passes(placed("典賓"), wanted)
