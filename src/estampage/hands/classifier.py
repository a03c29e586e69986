"""A regularised linear discriminant that can be refitted to a thousand shufflings at once."""

from collections.abc import Iterator, Sequence

import numpy as np

from estampage.hands.design import Split

RIDGE = 1.0
MAX_AXES = 128
MAX_DEVIATIONS = 4.0


def standardised(vectors: np.ndarray, like: np.ndarray, most: float = MAX_DEVIATIONS) -> np.ndarray:
    """Put each trait in deviations of the rows `like`, up to `most`: one wild value must not decide."""
    scaled = (vectors - like.mean(axis=0)) / (like.std(axis=0) + 1e-9)
    return np.clip(scaled, -most, most)


class Discriminant:
    """The classifiers of several splits of the same samples, for any labels.

    What the labels have no part in is done once: each split's axes, along which its training samples vary
    alike. A labelling is summed once for all splits, over the cells of samples that always train together.
    """

    def __init__(self, vectors: np.ndarray, splits: Sequence[Split]) -> None:
        trains = np.array([train for train, _ in splits])
        known = vectors[trains.any(axis=0)]
        scaled = standardised(vectors, known)[:, np.ptp(known, axis=0) > 0]
        _, first, cell = np.unique(
            np.packbits(trains, axis=0), axis=1, return_index=True, return_inverse=True
        )
        self._cells = [np.flatnonzero(cell.ravel() == number) for number in range(len(first))]
        self._trains_on = trains[:, first].astype(np.float32)
        # The last trait is 1, so that its sum counts the samples.
        counted = np.column_stack([scaled, np.ones(len(scaled))])
        self._counted = [counted[rows].astype(np.float32) for rows in self._cells]
        self._fits = [_fit(scaled[train], scaled[test]) for train, test in splits]
        self._sums = np.empty((0, 0, 0), np.float32)

    def scores(self, labellings: np.ndarray, groups: int) -> Iterator[np.ndarray]:
        """Yield for each split how near its tests are to each group's mean: (tests, labellings, groups).

        `labellings` is (labellings, samples). Groups count alike whatever their size, and one that has no
        training sample scores -inf. A call ends the use of the iterator before it.
        """
        shape = (len(self._cells) + len(self._fits), len(labellings) * groups, self._counted[0].shape[1])
        if self._sums.shape != shape:  # Fresh memory for every batch would take as long as the sums.
            self._sums = np.empty(shape, np.float32)
        by_cell, by_split = np.split(self._sums, [len(self._cells)])
        for sums, rows, counted in zip(by_cell, self._cells, self._counted, strict=True):
            members = np.eye(groups, dtype=np.float32).take(labellings.T[rows], axis=0)
            np.matmul(members.reshape(len(rows), -1).T, counted, out=sums)
        np.matmul(self._trains_on, by_cell.reshape(len(by_cell), -1), out=by_split.reshape(len(by_split), -1))
        for sums, (whitening, tests) in zip(by_split, self._fits, strict=True):
            whitened, sizes = whitening @ sums.T, np.maximum(sums[:, -1], 1)
            nearness = tests @ whitened / sizes - np.einsum("ij,ij->j", whitened, whitened) / (2 * sizes**2)
            nearness[:, sums[:, -1] == 0] = -np.inf
            yield nearness.reshape(len(tests), -1, groups)


def _fit(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (axes, traits and a 1) that whiten the rows of `train`, and `test` on those axes."""
    middle, spread = train.mean(axis=0), train.std(axis=0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
    scaled = (train - middle) * scale
    covariance = scaled.T @ scaled / len(train) + RIDGE * np.eye(len(scale))
    if len(scale) > MAX_AXES:
        variances, directions = np.linalg.eigh(covariance)
        axes = (directions / np.sqrt(variances)).T[-MAX_AXES:]
    else:  # With no axis to drop, any whitening does, and this is the quicker.
        axes = np.linalg.inv(np.linalg.cholesky(covariance))
    tests = np.clip((test - middle) * scale, -MAX_DEVIATIONS, MAX_DEVIATIONS) @ axes.T
    whitening = np.column_stack([axes * scale, -(axes * scale) @ middle])
    return whitening.astype(np.float32), tests.astype(np.float32)
