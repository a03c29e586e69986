"""Pictures of single signs, with what is known about each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

MIN_OF_A_SIGN = 6


@dataclass(frozen=True)
class Samples:
    """Grey uint8 pictures of either polarity. Each column has one text for each, "" where unknown."""

    names: tuple[str, ...]
    pictures: tuple[np.ndarray, ...]
    columns: dict[str, tuple[str, ...]]

    def __len__(self) -> int:
        return len(self.names)

    def column(self, name: str | None) -> tuple[str, ...]:
        """A column's values, all unknown if there is no such column."""
        return self.columns.get(name or "", ("",) * len(self))

    def where(self, keep: Iterable[bool]) -> "Samples":
        kept = [index for index, wanted in enumerate(keep) if wanted]
        return Samples(
            tuple(self.names[index] for index in kept),
            tuple(self.pictures[index] for index in kept),
            {name: tuple(values[index] for index in kept) for name, values in self.columns.items()},
        )

    def __add__(self, other: "Samples") -> "Samples":
        columns = {name: self.column(name) + other.column(name) for name in self.columns | other.columns}
        return Samples(self.names + other.names, self.pictures + other.pictures, columns)


def common_signs(signs: Iterable[str]) -> set[str]:
    """The signs with enough samples to show their usual form."""
    return {sign for sign, count in Counter(signs).items() if sign and count >= MIN_OF_A_SIGN}


def against_usual_form(vectors: np.ndarray, signs: Sequence[str], references: int) -> np.ndarray:
    """Remove from each vector what its sign shares among the first `references`, leaving the manner.

    The groups play no part in this. The vector of a rare or unnamed sign stays as it is.
    """
    named, known, manner = np.array(signs), vectors[:references], vectors.copy()
    overall = known.mean(axis=0)
    for sign in common_signs(signs[:references]):
        same = named == sign
        manner[same] -= known[same[:references]].mean(axis=0) - overall
    return manner
