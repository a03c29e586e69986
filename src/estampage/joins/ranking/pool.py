"""The pieces among which a ranking takes place: the real ones, and after them some mirror images."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from estampage.joins.edges.library import Library
from estampage.joins.evidence import PAIR_EVIDENCE
from estampage.joins.pieces import mirrored
from estampage.joins.search import JoinModels, examine, settle
from estampage.parallel import map_blocks

MEDIA = ("rubbing", "copy", "photograph")
"""Each is calibrated by itself. A pair counts under the later medium of its two pieces."""


def no_facts(candidates: np.ndarray, _: "Pool") -> np.ndarray:
    """Weigh nothing but the pictures: return zeros."""
    return np.zeros((len(candidates), len(PAIR_EVIDENCE)))


@dataclass(frozen=True, eq=False)
class Pool:
    """Row `len(library) + n` is the mirror image of row n. A candidate whose `a` is one is a decoy."""

    library: Library
    mirrored: np.ndarray
    """The rows whose mirror images were searched."""
    models: JoinModels
    media: np.ndarray
    """For each real row, its position in `MEDIA`."""
    searched: np.ndarray
    """For each real row: whether its own candidates are among those ranked."""
    partners: np.ndarray
    """(rows and mirror images, `MEDIA`): with how many pieces of each medium a row is compared."""
    may_join: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """For real rows."""
    weigh_facts: Callable[[np.ndarray, "Pool"], np.ndarray] = no_facts
    """From candidates to their (n, `PAIR_EVIDENCE`) log odds."""
    twins: np.ndarray | None = None
    """For each real row, a number that it shares with other pictures of the same bone."""
    _images: dict[int, Library] = field(default_factory=dict)

    @cached_property
    def real(self) -> np.ndarray:
        """For every row, the real one: itself, or the one that it mirrors."""
        return np.tile(np.arange(len(self.library)), 2)

    @cached_property
    def points(self) -> np.ndarray:
        """For every row, the size of its ring."""
        return np.asarray(self.library.pieces["points"][self.real])

    def is_mirror(self, rows: np.ndarray) -> np.ndarray:
        return rows >= len(self.library)

    def medium_of(self, candidates: np.ndarray) -> np.ndarray:
        """Return the position in `MEDIA` under which each candidate is calibrated."""
        return np.asarray(np.maximum(self.media[self.real[candidates["a"]]], self.media[candidates["b"]]))

    def comparisons(self, rows: np.ndarray, medium: int) -> np.ndarray:
        """Count, for each of some rows, the pairs of a medium in which it is tried."""
        counted = np.maximum(self.media[self.real[rows], None], np.arange(len(MEDIA))) == medium
        return np.asarray((self.partners[rows] * counted).sum(axis=1))

    def mirrors(self, rows: np.ndarray) -> Library:
        """Return the mirror images of some real rows, as a library of their own."""
        new = [row for row in dict.fromkeys(rows.tolist()) if row not in self._images]
        images = map_blocks(lambda row: mirror_image(self.library, row, self.models), new)
        self._images.update(zip(new, images, strict=True))
        return Library.joined([self._images[row] for row in rows.tolist()])

    def settle(self, posed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Move roughly posed candidates to the nearest fit, weigh them quickly, and mark the possible."""
        settled, possible = posed.copy(), np.zeros(len(posed), bool)
        for places, part, own in self._parts(posed):
            settled[places], possible[places] = settle(part, self.library, self.models, own=own)
        settled["a"] = posed["a"]
        return settled, possible

    def examine(self, posed: np.ndarray) -> np.ndarray:
        """Return posed candidates with all their evidence filled in."""
        examined = posed.copy()
        for places, part, own in self._parts(posed):
            examined[places] = examine(part, self.library, self.models, own=own)
        examined["a"] = posed["a"]
        return examined

    def _parts(self, posed: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, Library]]:
        """Split candidates for one call each: yield positions, candidates, and a's library."""
        for mirror in (False, True):
            places = np.flatnonzero(self.is_mirror(posed["a"]) == mirror)
            if len(places):
                part, own = posed[places], self.library
                if mirror:
                    rows, part["a"] = np.unique(self.real[part["a"]], return_inverse=True)
                    own = self.mirrors(rows)
                yield places, part, own


def mirror_image(library: Library, row: int, models: JoinModels) -> Library:
    """Encode one piece turned over from left to right, as a library of its own."""
    return Library.of(mirrored(library.piece(row)), models)
