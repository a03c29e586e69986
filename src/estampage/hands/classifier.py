"""A regularised linear discriminant that can be refitted to a thousand shufflings at once."""

from dataclasses import dataclass

import numpy as np

RIDGE = 1.0
MAX_AXES = 128
MAX_DEVIATIONS = 4.0


def standardised(vectors: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Each trait in standard deviations of the rows `like`. One wild value cannot outweigh the rest."""
    scaled = (vectors - like.mean(axis=0)) / (like.std(axis=0) + 1e-9)
    return np.clip(scaled, -MAX_DEVIATIONS, MAX_DEVIATIONS)


@dataclass(frozen=True)
class Whitening:
    """The samples on axes along which the training samples vary alike. The labels have no part in this."""

    train: np.ndarray
    points: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, train: np.ndarray) -> "Whitening":
        """Learn from the rows of `vectors` where the mask `train` is set."""
        scaled = standardised(vectors, vectors[train])
        variances, axes = np.linalg.eigh(scaled[train].T @ scaled[train] / np.count_nonzero(train))
        return cls(train, (scaled @ (axes / np.sqrt(variances + RIDGE))[:, -MAX_AXES:]).astype(np.float32))

    def scores(self, members: np.ndarray, test: np.ndarray) -> np.ndarray:
        """How near each test sample is to each group's mean: (labellings, groups, test samples).

        `members` is from `memberships`. Groups count alike whatever their size, and one that has no
        training sample scores -inf.
        """
        points = self.points
        counted = np.column_stack([points, np.ones(len(points), np.float32)]) * self.train[:, None]
        sums = members.reshape(-1, len(points)) @ counted
        sizes = sums[:, -1:]
        means = sums[:, :-1] / np.maximum(sizes, 1)
        nearness = means @ points[test].T - np.sum(means**2, axis=1, keepdims=True) / 2
        return np.where(sizes > 0, nearness, -np.inf).reshape(*members.shape[:2], -1)


def memberships(labellings: np.ndarray, groups: int) -> np.ndarray:
    """Labels (labellings, samples) as ones and zeros (labellings, groups, samples)."""
    return (labellings[:, None, :] == np.arange(groups)[:, None]).astype(np.float32)
