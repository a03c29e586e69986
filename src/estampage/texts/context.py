"""Weigh the readings of an inscription's signs by how the language runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from estampage.texts.language import LOST, NEXT, Language

CONSIDERED = 16
DISTRUST = 0.25
"""The share of neighbours taken to be out of order, or parted by a sign that was missed."""
FREQUENCY_WEIGHT = 0.9


@dataclass(frozen=True, eq=False)
class LabelContext:
    """The language model, as it bears on the labels of one catalogue."""

    language: Language
    labels: Sequence[str]

    @cached_property
    def _ends(self) -> np.ndarray:
        return self.language.ends(self.labels)

    @cached_property
    def log_prior(self) -> np.ndarray:
        """How common each label is. A ligature is as common as its signs are in a row."""
        first, last = self._ends.T
        shares, affinity = self.language.shares, self.language.affinity[NEXT, first, last]
        share = shares[first] * np.where(first == last, 1, shares[last] * np.exp(affinity) / 2)
        return FREQUENCY_WEIGHT * np.log(np.maximum(share, shares.min()))

    def rescore(self, scores: np.ndarray, settled: Sequence[str]) -> np.ndarray:
        """Add frequency and neighbours to one inscription's (signs, labels) log likelihoods.

        `settled` has, for each sign, the label that is beyond doubt, a mark of loss, or nothing.
        """
        scores = scores + self.log_prior
        options = []
        for row, label in zip(scores, settled, strict=True):
            best = np.argsort(-row)[:CONSIDERED]
            weights = np.exp(row[best] - row.max())
            options.append(
                (self.language.ends([label]), np.ones(1)) if label else (self._ends[best], weights)
            )
        affinity, (first, last) = self.language.affinity[NEXT], self._ends.T
        forward = self._sweep(options, affinity, 1, first)
        return scores + forward + self._sweep(options[::-1], affinity.T, 0, last)[::-1]

    @staticmethod
    def _sweep(
        options: list[tuple[np.ndarray, np.ndarray]], affinity: np.ndarray, end: int, meeting: np.ndarray
    ) -> np.ndarray:
        """What all the signs before each one say of each label: one half of forward-backward."""
        gains, support = np.zeros((len(options), len(meeting))), np.ones(len(affinity))
        for place, (ends, weights) in enumerate(options[:-1], 1):
            belief = weights * support[ends[:, 1 - end]]
            support = DISTRUST + (1 - DISTRUST) * (belief / belief.sum()) @ np.exp(affinity[ends[:, end]])
            support = np.ones_like(support) if ends[0, end] == LOST else support
            gains[place] = np.log(support[meeting])
        return gains
