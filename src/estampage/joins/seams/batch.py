"""What a `SeamEvidence` looks at: one piece, posed against many."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from estampage.joins.edges.library import Library
from estampage.joins.fitting import EdgeField, as_complex
from estampage.joins.models import JoinModels
from estampage.joins.seams.measures import facing_samples


@dataclass(frozen=True, eq=False)
class SeamBatch:
    """The seams between one piece, in `row` of the library `own`, and pieces of the library `others`."""

    own: Library
    row: int
    edge: EdgeField
    others: Library
    seams: np.ndarray
    """`SEAM`s whose geometry is measured."""
    models: JoinModels

    @cached_property
    def facing(self) -> np.ndarray:
        """For each half millimetre of b's side of each seam: the one of a that it faces, or -1."""
        return facing_samples(self.edge, as_complex(self.others.rings_mm), self.others.starts, self.seams)

    @cached_property
    def traits(self) -> tuple[np.ndarray, np.ndarray]:
        """The `TRAITS` of the piece, and of each seam's other piece."""
        return self.own.traits[self.row], self.others.traits[self.seams["b"]]

    @cached_property
    def photographs(self) -> np.ndarray:
        """For each seam: whether both pieces are photographs."""
        return np.asarray(
            self.own.pieces["photograph"][self.row] & self.others.pieces["photograph"][self.seams["b"]]
        )
