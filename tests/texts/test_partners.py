import numpy as np
import pytest

from estampage.texts import Corpus, PartnerTexts, shipped_language
from estampage.texts.corpus import Line


def log_odds(own, *others):
    texts = PartnerTexts(Corpus.of([Line(text)] for text in (own, *others)), shipped_language())
    a, b = np.zeros(len(others), int), np.arange(1, len(others) + 1)
    assert texts.log_odds(a, b) == pytest.approx(texts.log_odds(b, a), abs=1e-4)
    return texts.log_odds(a, b).tolist()


@pytest.mark.parametrize(
    ("own", "better", "worse"),
    [
        ("貞：王比望乘伐下危。", "貞：王勿比望乘。", "貞：王其往于田。"),
        ("甲子卜：雨。", "乙丑卜：雨。", "乙未卜：雨。"),
        ("癸亥卜：雨。", "甲子卜：雨。", "甲午卜：雨。"),
        ("卜，賓貞：雨。", "卜，賓貞：田。", "卜，爭貞：田。"),
        ("雨。十二月。", "田。一月。", "田。六月。"),
        ("王比望…", "…乘伐", "…牢伐"),
    ],
)
def test_each_kind_of_agreement_speaks_for_one_bone(own, better, worse):
    one, other = log_odds(own, better, worse)
    assert one > other + 0.3


def test_a_piece_with_no_wording_gets_nothing_either_way():
    assert log_odds("貞：雨。一 二告", "", "…□…", "一 二告") == [0, 0, 0]
    assert log_odds("", "") == [0]
