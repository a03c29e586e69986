"""Which samples belong together, and so how they may be split and their labels shuffled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from estampage.errors import EstampageError
from estampage.messages import enumeration, tr

# With several crossed columns, every combination of their folds is a fold.
FOLDS_BY_COLUMNS = {1: 20, 2: 6, 3: 3}

Split = tuple[np.ndarray, np.ndarray]
"""Masks of the training samples and of the test samples."""


@dataclass(frozen=True)
class Design:
    """Each sample's group, as an index into `groups`, and its value in each held-out column, as a code."""

    groups: tuple[str, ...]
    labels: np.ndarray
    held_out: dict[str, np.ndarray]

    @property
    def units(self) -> list[np.ndarray]:
        """The held-out columns; with none, each sample stands alone."""
        return list(self.held_out.values()) or [np.arange(len(self.labels))]

    @cached_property
    def coarsest(self) -> list[np.ndarray]:
        """The columns that a split must mind: holding out writers holds out their bones too."""
        kept: list[np.ndarray] = []
        for units in sorted(self.units, key=np.max):
            if not any(lies_within(units, coarser) for coarser in kept):
                kept.append(units)
        return kept

    def folds(self, seed: int = 0) -> list[Split]:
        """Splits that test every sample once, and never on a value that was seen in training.

        They ignore the labels. Folds balanced for the true labels would favour those over shuffled ones.
        """
        rng = np.random.default_rng(seed)
        count = FOLDS_BY_COLUMNS.get(len(self.coarsest), 2)
        fold = np.stack([(rng.permutation(units.max() + 1) % count)[units] for units in self.coarsest], 1)
        splits = [((fold != cell).all(1), (fold == cell).all(1)) for cell in np.unique(fold, axis=0)]
        if any(np.count_nonzero(train) < 2 for train, _ in splits):
            raise EstampageError(
                tr(
                    "Holding out these together leaves too few samples to learn from: {columns}.",
                    columns=enumeration(self.held_out),
                )
            )
        return splits

    def split(self, test_share: float, rng: np.random.Generator) -> Split:
        """One random split that takes about `test_share` of each group's values for testing."""
        sides = []
        for units in self.coarsest:
            group = self.labels[np.unique(units, return_index=True)[1]]
            place = np.argsort(np.argsort(group + rng.random(len(group))))
            sides.append(((place * test_share + rng.random()) % 1 < test_share)[units])
        return ~np.any(sides, axis=0), np.all(sides, axis=0)


def codes(values: Sequence[str]) -> np.ndarray:
    """Number the distinct values from 0. Each empty one differs from all others."""
    numbers: dict[str | int, int] = {}
    return np.array([numbers.setdefault(value or at, len(numbers)) for at, value in enumerate(values)])


def lies_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether samples that share a code of `inner` always share one of `outer`."""
    return not mixed(inner, outer).any()


def mixed(units: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each sample, whether its unit holds more than one label."""
    one_label = np.zeros(units.max() + 1, int)
    one_label[units] = labels
    return np.bincount(units, labels != one_label[units])[units] > 0


def shuffles(
    labels: np.ndarray, units: np.ndarray, count: int, batch: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Batches of shuffled labels, (at most `batch`, samples), that keep the grouping as it is.

    Units with one label (a left-handed writer) swap labels whole, since their samples are not
    independent. Within a unit that has several (a sign that everyone wrote), the samples swap.
    """
    loose = mixed(units, labels)
    inside = np.flatnonzero(loose)[np.argsort(units[loose], kind="stable")]
    _, first, whole = np.unique(units[~loose], return_index=True, return_inverse=True)
    for start in range(0, count, batch):
        shuffled = np.tile(labels, (min(batch, count - start), 1))
        shuffled[:, ~loose] = rng.permuted(shuffled[:, ~loose][:, first], axis=1)[:, whole]
        order = np.argsort(units[inside] + rng.random((len(shuffled), len(inside))), axis=1)
        shuffled[:, inside] = labels[inside][order]
        yield shuffled
