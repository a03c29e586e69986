import numpy as np
import pytest

from estampage.texts import Corpus, JoinTexts, PartnerTexts, shipped_language
from estampage.texts.corpus import Line
from estampage.texts.joining import shipped_weights


def log_odds(*, typed, belief):
    halves = [
        [Line(text, typed, beliefs=dict.fromkeys(range(4), belief))] for text in ("婦好娩不", "婦好娩嘉")
    ]
    texts = JoinTexts(PartnerTexts(Corpus.of(halves), shipped_language()), shipped_weights())
    return texts.log_odds(np.array([0]), np.array([1]), np.eye(2, 3))


def test_a_machines_draft_counts_for_less_than_the_same_text_from_a_person_however_sure_it_is():
    typed = log_odds(typed=True, belief=1.0)
    assert (typed > 0.5).all()
    assert log_odds(typed=False, belief=1.0) == pytest.approx(typed)
    assert (log_odds(typed=False, belief=0.999) < typed / 2).all()


def test_two_drafts_of_one_long_text_count_little_since_they_may_be_parallels():
    text = "癸巳卜㱿貞婦好娩不其嘉王占曰其隹丁娩"

    def weighed(typed, belief):
        twice = [[Line(text, typed, beliefs=dict.fromkeys(range(len(text)), belief))]] * 2
        texts = JoinTexts(PartnerTexts(Corpus.of(twice), shipped_language()), shipped_weights())
        return texts.log_odds(np.array([0]), np.array([1]), np.eye(2, 3))[0]

    assert weighed(True, 1.0) > 4
    assert 0 < weighed(False, 0.99) < 1.3
