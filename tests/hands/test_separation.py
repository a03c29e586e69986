import numpy as np
import pytest
from scipy import stats

from estampage.hands.classifier import MAX_AXES, RIDGE, Discriminant
from estampage.hands.design import Design, shuffles
from estampage.hands.separation import NORMAL_LIMIT, _student_limit, separate

WRITER = np.arange(120) // 10
HAND = WRITER % 2
GROUPS = ("left", "right")


def habits(seed, effect=0.0):
    """Writers who differ greatly from each other, and by `effect` according to their hand."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(12, 8))[WRITER] + 0.5 * rng.normal(size=(120, 8)) + effect * HAND[:, None]


def test_differences_between_writers_do_not_pass_for_handedness():
    def alarms(held_out, runs):
        design = Design(GROUPS, HAND, held_out)
        return sum(separate(habits(s), design, permutations=99, seed=s).p_value < 0.05 for s in range(runs))

    assert alarms({"writer": WRITER}, 100) <= 10
    assert alarms({}, 10) >= 9


def test_a_real_difference_is_found():
    result = separate(habits(0, effect=2), Design(GROUPS, HAND, {"writer": WRITER}))
    assert result.significant and result.chance < result.interval[0] < result.accuracy <= result.interval[1]


def test_the_interval_counts_writers_not_samples():
    related, independent = (
        separate(habits(0, effect=20), Design(GROUPS, HAND, held_out), permutations=1)
        for held_out in ({"writer": WRITER}, {})
    )
    assert related.accuracy == independent.accuracy == 1
    assert related.interval[0] < 0.8 < 0.95 < independent.interval[0]


def test_the_interval_covers_the_true_accuracy():
    labels = np.arange(100) % 2
    covered = 0
    for seed in range(60):
        vectors = np.random.default_rng(seed).normal(size=(100, 1)) + 2 * labels[:, None]
        low, high = separate(vectors, Design(GROUPS, labels, {}), permutations=1).interval
        covered += low < 0.841 < high  # The normal distribution's mass below one standard deviation.
    assert covered >= 53


def test_naming_the_large_group_every_time_earns_only_chance():
    labels = (np.arange(100) >= 90).astype(int)
    result = separate(np.ones((100, 3)), Design(GROUPS, labels, {}), permutations=99)
    assert (result.accuracy, result.chance, result.p_value) == (0.5, 0.5, 1)


def test_three_writers_a_side_can_never_be_significant():
    result = separate(habits(0, effect=20)[:60], Design(GROUPS, HAND[:60], {"writer": WRITER[:60]}))
    assert result.accuracy == 1 and result.p_value >= result.least_p_value > 0.05


@pytest.mark.parametrize("freedom", [1, 2, 5, 19, 76, 2000, 50_000])
def test_the_limits_are_scipys(freedom):
    assert _student_limit(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-4)
    assert stats.norm.ppf(0.975) == pytest.approx(NORMAL_LIMIT)


@pytest.mark.parametrize("traits", [6, MAX_AXES + 10])
def test_shared_sums_score_as_a_discriminant_fitted_to_each_split_and_labelling(traits):
    rng = np.random.default_rng(0)
    vectors, labellings = rng.random((300, traits)), rng.integers(0, 3, (4, 300))
    folds = Design(GROUPS, labellings[0], {"a": np.arange(300) // 60, "b": np.arange(300) % 4}).folds()
    for (train, test), scores in zip(folds, Discriminant(vectors, folds).scores(labellings, 4), strict=True):
        scaled = (vectors - vectors[train].mean(axis=0)) / vectors[train].std(axis=0)
        variances, axes = np.linalg.eigh(np.cov(scaled[train].T, bias=True))
        points = scaled @ (axes / np.sqrt(variances + RIDGE))[:, -MAX_AXES:]
        for labels, own in zip(labellings, scores.swapaxes(0, 1), strict=True):
            means = np.array([points[train & (labels == group)].mean(axis=0) for group in range(3)])
            expected = points[test] @ means.T - (means**2).sum(axis=1) / 2
            np.testing.assert_allclose(own[:, :3], expected, atol=1e-3)
            assert np.isneginf(own[:, 3]).all()


def test_dropping_hopeless_shufflings_leaves_the_p_value_as_it_is():
    vectors, held_out = habits(0, effect=0.7), {"writer": WRITER}
    result = separate(vectors, Design(GROUPS, HAND, held_out), permutations=60)
    accuracies = [
        separate(vectors, Design(GROUPS, labels, held_out), permutations=1).accuracy
        for labels in next(shuffles(HAND, WRITER, 60, 60, np.random.default_rng(0)))
    ]
    as_good = sum(one >= result.accuracy - 1e-9 for one in accuracies)
    assert 0 < as_good < 60 and result.p_value == (as_good + 1) / 61
