import numpy as np
import pytest

from estampage.joins.ranking.calibration import Decoys, calibrate, surprise_curve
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
