"""Sums, means and percentiles for each of many signs at once, whose points lie in one array."""

from collections.abc import Sequence

import numpy as np


class Runs:
    """Consecutive stretches along the last axis of an array. One may be empty only for `index` and `sum`."""

    def __init__(self, lengths: Sequence[int] | np.ndarray) -> None:
        self.lengths = np.asarray(lengths, int)
        self.starts = np.cumsum(self.lengths) - self.lengths

    def repeat(self, values: np.ndarray) -> np.ndarray:
        """Give each point the value of its run."""
        return np.repeat(values, self.lengths, axis=-1)

    def index(self) -> np.ndarray:
        """Number the points of each run from 0."""
        return np.arange(self.lengths.sum()) - self.repeat(self.starts)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Add up (..., points) to (..., runs)."""
        sums, filled = np.zeros((*values.shape[:-1], len(self.lengths))), self.lengths > 0
        sums[..., filled] = np.add.reduceat(values, self.starts[filled], axis=-1)
        return sums

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.sum(values) / self.lengths

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Subtract from each value the mean of its run."""
        return values - self.repeat(self.mean(values))

    def weighted_mean(self, values: np.ndarray, weights: np.ndarray, prior: float = 5.0) -> np.ndarray:
        """Take a mean that is drawn towards 0, so that a trait which a sign barely shows stays neutral."""
        return self.sum(values * weights) / (self.sum(weights) + prior)

    def percentiles(self, values: np.ndarray, percents: Sequence[float]) -> np.ndarray:
        """Return (percents, runs) for a flat array, interpolated as `np.percentile` does."""
        ordered = values.copy()
        for start, length in zip(self.starts.tolist(), self.lengths.tolist(), strict=True):
            ordered[start : start + length].sort()
        places = self.starts + np.outer(percents, self.lengths - 1) / 100
        return np.interp(places, np.arange(len(ordered)), ordered)
