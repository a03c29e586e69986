"""What a `PairEvidence` looks at: posed pairs, and what their collection knows of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from estampage.imaging.geometry import Pose
from estampage.joins.edges.library import Library
from estampage.properties.dating.size import Size
from estampage.properties.values import Values


class Texts(Protocol):
    """The texts of a library's rows."""

    def log_odds(
        self, a: np.ndarray, b: np.ndarray, b_to_a_mm: np.ndarray, mirrored_b: np.ndarray | None = None
    ) -> np.ndarray:
        """Weigh the texts of pairs of rows in (2, 3) poses. A pair that lacks a text gets 0."""


class Facts(Protocol):
    """What a collection knows of a library's rows, beyond their pictures. Each is fetched when first used."""

    @property
    def other_faces(self) -> np.ndarray:
        """For each row, the one that shows its piece turned over, or -1."""

    @property
    def reverses(self) -> np.ndarray:
        """For each row, whether it shows a reverse."""

    @property
    def older_scans(self) -> Mapping[tuple[int, int], str]:
        """Under two rows, the lower first: the label of a scan that shows both side by side."""

    @property
    def texts(self) -> Texts | None:
        """None if no row has a text."""

    def properties(self, rows: Sequence[int]) -> list[Values]:
        """Return the values of each row's fragment."""

    def writing_sizes(self, rows: Sequence[int]) -> list[Size]:
        """Return the size of each row's writing. It rests on no sign where it is unknown."""

    def in_oracle_script(self, rows: Sequence[int]) -> list[bool]:
        """Tell for each row whether it is read as an oracle bone, as all are unless a person says not."""

    def phrase_across(self, a: int, b: int, b_to_a: Pose) -> partial[str]:
        """Return a function that finds the words across the seam of two posed rows, or else ""."""


class OnePair(NamedTuple):
    """A pair that is being shown."""

    a: int
    b: int
    b_to_a: Pose
    library: Library
    facts: Facts


class SettledPairs(NamedTuple):
    """Roughly posed pairs, after each was moved to the nearest fit."""

    possible: np.ndarray
    """Whether the two touch there without lying on each other."""
    drift_mm: np.ndarray
    """How far the middle of the seam moved."""
    log_odds: Mapping[str, np.ndarray]
    """Under the name of each quick `SeamEvidence`."""


@dataclass(frozen=True, eq=False)
class PairBatch:
    """Pairs of rows of a library. A point of b, as a complex number, lies at `turn * point + shift` in a."""

    a: np.ndarray
    b: np.ndarray
    turn: np.ndarray
    shift: np.ndarray
    seam_in_b: np.ndarray
    """(pairs, 3) complex points along b's side of each seam."""
    completion: np.ndarray
    """The log odds of the signs that the search saw completed."""
    mirrored: bool
    """Whether these are decoys, in which each a stands for its mirror image."""
    library: Library
    facts: Facts
    mirror_images: Callable[[np.ndarray], Library]
    """Makes a library of the mirror images of some rows."""
    settle: Callable[["PairBatch"], SettledPairs]
    """Fits and measures other pairs, such as the backs of these."""

    def __len__(self) -> int:
        return len(self.a)

    def library_of(self, rows: np.ndarray) -> tuple[Library, np.ndarray]:
        """Return a library that holds some rows, mirrored if these are decoys, and their rows in it."""
        if not self.mirrored:
            return self.library, rows
        distinct, places = np.unique(rows, return_inverse=True)
        return self.mirror_images(distinct), places.reshape(rows.shape)

    def with_pairs(self, a: np.ndarray, b: np.ndarray, turn: np.ndarray, shift: np.ndarray) -> "PairBatch":
        """Return a batch of other pairs of the same library, whose seams are not yet known."""
        seams, completion = np.full((len(a), 3), np.nan), np.zeros(len(a))
        return replace(self, a=a, b=b, turn=turn, shift=shift, seam_in_b=seams, completion=completion)
