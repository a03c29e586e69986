import numpy as np
import pytest

from estampage.joins.ranking.calibration import Decoys, calibrate, in_this_pose, surprise_curve
from estampage.joins.ranking.curves import Curve, probability

PIECES, CANDIDATES = 500, 12_000
REFERENCE = Curve(np.array([0.0, 1.0]), np.array([2.3, 3.3]))


def collection(seed, joins, *, shift=0.0, stretch=1.0):
    """Scores best first, which are true, and as many decoys as there are wrong pairs."""
    rng = np.random.default_rng(seed)
    scores = np.concatenate([rng.exponential(1, CANDIDATES), 2 + rng.exponential(3.5, joins)])
    order = np.argsort(-scores)
    decoys = Decoys(shift + stretch * rng.exponential(1, CANDIDATES), np.ones(CANDIDATES), PIECES**2 / 2)
    return shift + stretch * scores[order], order >= CANDIDATES, decoys


@pytest.mark.parametrize("joins", [0, 60, 600])
@pytest.mark.parametrize(("shift", "stretch"), [(0, 1), (9, 1.6)])
def test_probabilities_are_true_however_the_material_flatters_the_scores(joins, shift, stretch):
    errors, wrong_sure, sure = [], 0, 0
    for seed in range(5):
        scores, true, decoys = collection(seed, joins, shift=shift, stretch=stretch)
        claimed = probability(calibrate(scores, decoys, pieces=PIECES / 2)(scores))
        errors.append(claimed[:200].mean() - true[:200].mean())
        sure, wrong_sure = sure + np.sum(claimed >= 0.9), wrong_sure + np.sum((claimed >= 0.9) & ~true)
    assert abs(np.mean(errors)) < 0.05
    assert wrong_sure <= sure / 10
    assert sure >= joins / 5


def test_wrong_pairs_that_outnumber_their_decoys_at_every_score_are_not_taken_for_joins():
    claimed = []
    for seed in range(5):
        scores, _, decoys = collection(seed, 0)
        fewer = Decoys(decoys.scores[:9000], decoys.weights[:9000], decoys.comparisons)
        claimed.append(probability(calibrate(scores, fewer, pieces=PIECES / 2)(scores[:200])).mean())
    assert np.mean(claimed) < 0.07


def test_a_doubtful_pair_is_less_likely_to_be_posed_rightly_than_a_sure_one():
    pair = np.array([-9.0, -2, 0, 3, 30])
    posed_rightly = probability(in_this_pose(pair, np.zeros(5, int))) / probability(pair)
    assert (np.diff(posed_rightly) > 0).all()
    assert posed_rightly[[1, 3]] == pytest.approx([0.83, 1], abs=0.01)


def test_the_surprise_of_a_score_is_how_rarely_a_decoy_reaches_it():
    decoys = collection(0, 0, shift=9, stretch=1.6)[2]
    surprise = surprise_curve(decoys, REFERENCE)
    for count in (200, 20):
        assert surprise(np.sort(decoys.scores)[-count]) == pytest.approx(
            np.log(decoys.comparisons / count), abs=0.5
        )


def test_too_few_decoys_leave_the_reference_standing():
    few = Decoys(np.array([0.5, 4.0]), np.ones(2), 2)
    assert surprise_curve(few, REFERENCE) is REFERENCE
    assert calibrate(np.array([9.0]), few, pieces=1) is None
