"""Can the groups be told apart? Accuracy on held-out samples, its interval and a permutation test."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from estampage.hands.classifier import Whitening, memberships
from estampage.hands.design import Design, shuffles
from estampage.messages import tr
from estampage.progress import Progress, silent

PERMUTATIONS = 999
SIGNIFICANCE = 0.05
_BATCH_CELLS = 8_000_000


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
    folds = [(Whitening.fit(vectors, train), test) for train, test in design.folds(seed)]

    def cross_validate(labellings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        members = memberships(labellings, groups)
        scores = np.empty_like(members)
        for whitening, test in folds:
            scores[:, :, test] = whitening.scores(members, test)
        right = scores.argmax(axis=1) == labellings
        recalls = (members * right[:, None]).sum(axis=2, dtype=float) / members.sum(axis=2)
        return recalls.mean(axis=1), scores

    (accuracy,), (scores,) = cross_validate(labels[None])
    rng, batch = np.random.default_rng(seed), max(1, _BATCH_CELLS // (groups * len(labels)))
    one_of_each = np.unique(labels, return_index=True)[1]
    as_good, unchanged, done = np.ones(len(design.units)), np.ones(len(design.units)), 0
    for column, units in enumerate(design.units):
        for shuffled in shuffles(labels, units, permutations, batch, rng):
            progress(tr("Shuffling the labels"), done, permutations * len(design.units))
            as_good[column] += np.count_nonzero(cross_validate(shuffled)[0] >= accuracy - 1e-9)
            unchanged[column] += np.count_nonzero((shuffled[:, one_of_each[labels]] == shuffled).all(axis=1))
            done += len(shuffled)
    return Separation(
        accuracy=float(accuracy),
        interval=_interval(scores.argmax(axis=0) == labels, design),
        chance=1 / groups,
        p_value=float(as_good.max() / (permutations + 1)),
        least_p_value=float(unchanged.max() / (permutations + 1)),
        scores=scores.T,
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
        doubt = (stats.t.ppf(0.975, count - 1) / stats.norm.ppf(0.975)) ** 2
        worth.append(
            max(count, accuracy * (1 - accuracy) / (variance * doubt)) if variance > 1e-12 else count
        )
    slack = stats.norm.ppf(0.975) ** 2 / min(worth)
    middle, half = accuracy + slack / 2, np.sqrt(slack * accuracy * (1 - accuracy) + slack**2 / 4)
    return max(0.0, float((middle - half) / (1 + slack))), min(1.0, float((middle + half) / (1 + slack)))
