"""Re-rank a text's signs by their neighbours."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import scipy

Text = Sequence[tuple[int, ...]]
"""For each sign, the labels that it may have: none if it is lost."""

FREQUENCY_WEIGHT = 0.7
SMOOTHING = 2.0
UNSEEN = 1.0  # added to every count
DISTRUST = 0.15  # the share of neighbours taken to be misread, or out of order
STRONGEST = 7.0  # in log-likelihood: context never overturns a wider lead in shape
WIDTH = 128  # labels of each sign that the neighbours have a say on
EDGE, OPEN = -1, -2
"""In place of a label: what lies before and after a text, and a sign that is not settled."""
Weigh = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Gives how much likelier than chance three labels are in a row, from arrays of them that broadcast."""


def neighbour_gains(
    scores: np.ndarray, weigh: Weigh, width: int, settled: np.ndarray | None = None
) -> np.ndarray:
    """Return what all the other signs of a text add to each of its (signs, labels) log scores.

    This is forward-backward over runs of three signs, among each sign's `width` best labels. The others
    gain as little as the least of those. `settled` has each sign's certain label, or `OPEN`. It may lie
    past the labels of `scores`, if `weigh` knows it.
    """
    count, rows = len(scores), np.arange(len(scores))[:, None]
    best = np.argpartition(-scores, min(width, scores.shape[1]) - 1, axis=1)[:, :width]
    options, weights = best, np.exp(scores[rows, best] - scores.max(axis=1, keepdims=True))
    if settled is not None:
        certain = (settled != OPEN)[:, None]
        options = np.column_stack([best, settled.clip(0)])
        weights = np.hstack([weights * ~certain, certain])
    edge = np.full((2, options.shape[1]), EDGE)
    options, weights = np.vstack([edge, options, edge]), np.vstack([weights, np.ones(edge.shape)])
    factors = weigh(options[:-2, :, None, None], options[1:-1, None, :, None], options[2:, None, None, :])

    # Both sweeps go by pairs of labels: a sign's own, and that of the sign before it.
    pairs, before = np.ones((options.shape[1],) * 2), []
    for place in range(count):
        before.append(_summed(pairs[:, :, None], factors[place], axis=0))
        pairs = before[-1] * weights[place]
        pairs /= pairs.sum()
    after, support = np.ones_like(pairs), np.empty((count, len(pairs)))
    for place in range(count + 1, 0, -1):
        coming = after * weights[place]
        after = _summed(coming[None] / coming.sum(axis=1).mean(), factors[place], axis=2)
        if place <= count:
            support[place - 1] = (before[place - 1] * after).sum(axis=0)
    logs = np.log(support[:, : best.shape[1]])
    gains = np.repeat(logs.min(axis=1, keepdims=True), scores.shape[1], axis=1)
    gains[rows, best] = logs
    return gains


def _summed(beliefs: np.ndarray, factors: np.ndarray, axis: int) -> np.ndarray:
    """Sum a product along an axis: before multiplying, if the factors are the same all along it."""
    if factors.shape[axis] == 1:
        beliefs = beliefs.sum(axis=axis, keepdims=True)
    return (beliefs * factors).sum(axis=axis)


@dataclass(frozen=True, eq=False)
class Context:
    """How often a corpus has each of a catalogue's labels, and each pair of them in a row."""

    counts: np.ndarray
    pairs: "scipy.sparse.csr_array"

    @classmethod
    def of(cls, texts: Iterable[Text], labels: int) -> "Context":
        signs: Counter[tuple[int, ...]] = Counter()
        neighbours: Counter[tuple[tuple[int, ...], tuple[int, ...]]] = Counter()
        for text in texts:
            signs.update(text)
            neighbours.update(pairwise(text))
        counts, pairs = np.zeros(labels), scipy.sparse.dok_array((labels, labels))
        for sign, count in signs.items():
            counts[list(sign)] += count / max(1, len(sign))
        for (first, second), count in neighbours.items():
            for pair in product(first, second):
                pairs[pair] += count / (len(first) * len(second))
        return cls(counts, pairs.tocsr())

    @property
    def covered(self) -> int:
        """How many of the labels the corpus has."""
        return int(np.count_nonzero(self.counts))

    @cached_property
    def _prior(self) -> np.ndarray:
        """The log of each label's frequency. One that the corpus lacks is rare, not impossible."""
        return FREQUENCY_WEIGHT * np.log(1 + self.counts / UNSEEN)

    @cached_property
    def _affinity(self) -> tuple["scipy.sparse.csr_array", np.ndarray]:
        """P(b after a) / P(b) by Witten-Bell smoothing: a part for attested pairs, and a rest for each a."""
        novelty = SMOOTHING * np.maximum(np.diff(self.pairs.indptr), 1)
        total = self.pairs.sum(axis=1) + novelty
        rarity = self.counts.sum() / np.maximum(self.counts, 1)
        return scipy.sparse.csr_array(self.pairs * rarity / total[:, None]), novelty / total

    def rescore(self, scores: np.ndarray) -> np.ndarray:
        """Add frequency and neighbours to one text's (signs, labels) scores."""
        gains = (self._prior + neighbour_gains(scores + self._prior, self._weigh, WIDTH)).clip(0)
        return scores + (gains - gains.max(axis=1, keepdims=True)).clip(-STRONGEST)

    def _weigh(self, _: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        attested, rest = self._affinity
        blocks = [attested[a.ravel()].toarray()[:, b.ravel()] for a, b in zip(first, second, strict=True)]
        affinity = np.array(blocks)[:, None] + rest[first]
        counted = (first != EDGE) & (second != EDGE) & (self.counts[second] > 0)
        return DISTRUST + (1 - DISTRUST) * np.where(counted, affinity, 1)

    def rescore_attested(self, distances: np.ndarray, alpha: float) -> np.ndarray:
        """Hu et al. (2014): each label's best path through the text, unattested steps weighing α.

        `distances` are (signs, labels), and so is the result. With α = 0, the labels on no attested path
        follow the others in order of shape.
        """
        scale = np.sort(distances, axis=1)[:, :50].mean(axis=1, keepdims=True)
        shape = -distances / (scale + 1e-9)
        first, second = self.pairs.nonzero()
        paths = self._best_paths(shape, first, second, alpha)
        paths += self._best_paths(shape[::-1], second, first, alpha)[::-1] + shape
        if not (possible := np.isfinite(paths)).any():
            return shape
        return np.where(possible, paths, paths[possible].min() - 1 + shape)

    def _best_paths(
        self, shape: np.ndarray, first: np.ndarray, second: np.ndarray, alpha: float
    ) -> np.ndarray:
        """The score of the best path that leads up to each label of each sign."""
        penalty = np.log(alpha) if alpha else -np.inf
        paths = np.zeros(shape.shape)
        for i in range(1, len(shape)):
            last = paths[i - 1] + shape[i - 1]
            paths[i] = last.max() + penalty
            np.maximum.at(paths[i], second, last[first])
        return paths
