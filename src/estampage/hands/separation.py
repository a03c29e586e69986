"""Can the groups be told apart? Accuracy on held-out samples, its interval and a permutation test."""

from dataclasses import dataclass

import numpy as np

from estampage.hands.classifier import Discriminant
from estampage.hands.design import Design, shuffles
from estampage.messages import tr
from estampage.progress import Progress, silent

PERMUTATIONS = 999
SIGNIFICANCE = 0.05
NORMAL_LIMIT = 1.959964
"""95% of a normal distribution lies within so many deviations."""
_MEANS_AT_ONCE = 400
"""Shufflings times groups. More would not stay in the processor's cache."""


@dataclass(frozen=True)
class Separation:
    """`accuracy` is the mean over groups of the share placed rightly, so chance is one over their number."""

    accuracy: float
    interval: tuple[float, float]
    chance: float
    p_value: float
    least_p_value: float
    """What even a perfect separation would get: with few writers, a shuffle often changes nothing."""
    scores: np.ndarray
    """(samples, groups), each sample scored while it was held out."""

    @property
    def significant(self) -> bool:
        return self.p_value < SIGNIFICANCE and self.accuracy > self.chance

    @property
    def beyond_doubt(self) -> bool:
        return self.significant and self.interval[0] > self.chance

    @property
    def predicted(self) -> np.ndarray:
        return self.scores.argmax(axis=1)


def separate(
    vectors: np.ndarray,
    design: Design,
    *,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
    progress: Progress = silent,
) -> Separation:
    """Cross-validate on `vectors` (samples, traits), then do all of it again for each shuffling.

    Each held-out column gets its own shuffles and interval; the largest p-value and the widest stand.
    """
    labels, groups = design.labels, len(design.groups)
    # The largest folds come first, since they soonest show that a shuffling cannot do as well.
    folds = sorted(design.folds(seed), key=lambda fold: -np.count_nonzero(fold[1]))
    classifier, tests = Discriminant(vectors, folds), [np.flatnonzero(test) for _, test in folds]
    scores = np.empty((len(labels), groups), np.float32)
    scores[np.concatenate(tests)] = np.concatenate(list(classifier.scores(labels[None], groups)))[:, 0]
    right = scores.argmax(axis=1) == labels
    accuracy = np.mean(np.bincount(labels, right) / np.bincount(labels))

    def count_as_good(labellings: np.ndarray) -> int:
        sizes = np.array([np.bincount(row, minlength=groups) for row in labellings])
        best_possible, each = np.ones(len(labellings)), np.arange(len(labellings))
        for test, nearness in zip(tests, classifier.scores(labellings, groups), strict=True):
            own = labellings.T[test]
            best_possible -= ((nearness.argmax(axis=2) != own) / sizes[each, own]).sum(axis=0) / groups
            if best_possible.max() < accuracy - 1e-9:
                break  # The other folds cannot make up for these mistakes.
        return int(np.count_nonzero(best_possible >= accuracy - 1e-9))

    rng, batch = np.random.default_rng(seed), max(1, _MEANS_AT_ONCE // groups)
    one_of_each = np.unique(labels, return_index=True)[1]
    as_good, unchanged, done = np.ones(len(design.units)), np.ones(len(design.units)), 0
    for column, units in enumerate(design.units):
        for shuffled in shuffles(labels, units, permutations, batch, rng):
            progress(tr("Shuffling the labels"), done, permutations * len(design.units))
            as_good[column] += count_as_good(shuffled)
            unchanged[column] += np.count_nonzero((shuffled[:, one_of_each[labels]] == shuffled).all(axis=1))
            done += len(shuffled)
    return Separation(
        accuracy=float(accuracy),
        interval=_interval(right, design),
        chance=1 / groups,
        p_value=float(as_good.max() / (permutations + 1)),
        least_p_value=float(unchanged.max() / (permutations + 1)),
        scores=scores,
    )


def _interval(right: np.ndarray, design: Design) -> tuple[float, float]:
    """Wilson's 95% interval, for as many independent samples as these related ones are worth."""
    labels = design.labels
    sizes = np.bincount(labels)
    recalls = np.bincount(labels, right) / sizes
    weights = 1 / (len(sizes) * sizes[labels])
    accuracy, worth = float(recalls.mean()), [1 / np.sum(weights**2)]
    for units in design.units:
        count = units.max() + 1
        variance = np.sum(np.bincount(units, weights * (right - recalls[labels])) ** 2) * count / (count - 1)
        # With no spread to go by, a unit is worth one sample. With few, the spread is itself unsure.
        doubt = (_student_limit(count - 1) / NORMAL_LIMIT) ** 2
        worth.append(
            max(count, accuracy * (1 - accuracy) / (variance * doubt)) if variance > 1e-12 else count
        )
    slack = NORMAL_LIMIT**2 / min(worth)
    middle, half = accuracy + slack / 2, np.sqrt(slack * accuracy * (1 - accuracy) + slack**2 / 4)
    return max(0.0, float((middle - half) / (1 + slack))), min(1.0, float((middle + half) / (1 + slack)))


def _student_limit(freedom: int) -> float:
    """Return the t within which 95% of Student's distribution lies. Loading SciPy would outlast the test."""
    angles = np.linspace(0, np.pi / 2, 20_001)
    mass = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return float(np.sqrt(freedom) * np.tan(np.interp(0.95 * mass[-1], mass, angles[1:])))
