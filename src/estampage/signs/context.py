"""Re-rank a text's signs by their neighbours."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import scipy

Text = Sequence[tuple[int, ...]]
"""For each sign, the labels that it may have: none if it is lost."""

FREQUENCY_WEIGHT = 0.7
SMOOTHING = 2.0
DISTRUST = 0.15  # the share of neighbours taken to be misread, or out of order
STRONGEST = 7.0  # in log-likelihood: context never overturns a wider lead in shape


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
        """A label that the corpus lacks counts as one of middling frequency, not as impossible."""
        middling = np.median(self.counts[self.counts > 0]) if self.covered else 1
        return FREQUENCY_WEIGHT * np.log(np.maximum(self.counts, middling) / middling)

    @cached_property
    def _affinity(self) -> tuple["scipy.sparse.csr_array", np.ndarray]:
        """P(b after a) / P(b) by Witten-Bell smoothing: a part for attested pairs, and a rest for each a."""
        novelty = SMOOTHING * np.maximum(np.diff(self.pairs.indptr), 1)
        total = self.pairs.sum(axis=1) + novelty
        rarity = self.counts.sum() / np.maximum(self.counts, 1)
        return scipy.sparse.csr_array(self.pairs * rarity / total[:, None]), novelty / total

    def rescore(self, scores: np.ndarray) -> np.ndarray:
        """Add frequency and neighbours to one text's (signs, labels) scores, by forward-backward."""
        attested, rest = self._affinity
        known = self.counts > 0
        belief = scores + self._prior
        before, after = np.zeros_like(belief), np.zeros_like(belief)
        for i in range(1, len(scores)):
            last = scipy.special.softmax(belief[i - 1] + before[i - 1])
            before[i] = _tempered(np.where(known, last @ attested + last @ rest, 1))
        for i in range(len(scores) - 2, -1, -1):
            coming = scipy.special.softmax(belief[i + 1] + after[i + 1])
            after[i] = _tempered(attested @ coming + rest * coming[known].sum() + coming[~known].sum())
        return scores + (self._prior + before + after).clip(0, STRONGEST)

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


def _tempered(affinity: np.ndarray) -> np.ndarray:
    return np.log(DISTRUST + (1 - DISTRUST) * affinity)
