"""What a kind of evidence must say about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from estampage.joins.edges.library import Library
from estampage.joins.fitting import EdgeField, as_complex
from estampage.joins.models import JoinModels
from estampage.joins.seams.measures import facing_samples

Direction = Literal[1, 0, -1]
FOR: Direction = 1
"""More of this measure can only speak for a join. Left free, a ranker is tempted by odd candidates."""
AGAINST: Direction = -1
EITHER: Direction = 0


@dataclass(frozen=True, eq=False)
class Meeting:
    """One piece, in `row` of the library `own`, posed against others: what a kind of evidence measures."""

    own: Library
    row: int
    edge: EdgeField
    others: Library
    seams: np.ndarray
    """`SEAM`s whose geometry is measured."""
    models: JoinModels
    any_rotation: bool

    @cached_property
    def facing(self) -> np.ndarray:
        """See `facing_samples`."""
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

    def differences(self, traits: Sequence[str]) -> list[np.ndarray]:
        own, others = self.traits
        return [np.abs(others[name] - own[name]) for name in traits]


@dataclass(frozen=True)
class Wording:
    """Templates for `tr`. Their slots are among `search.SHOWN` and `turn_degrees`."""

    supports: str
    opposes: str
    neutral: str


@dataclass(frozen=True, eq=False)
class Evidence:
    """One kind of evidence. It gives log odds, and the kinds are summed."""

    name: str
    wording: Wording
    cost: Literal["quick", "close", "given"]
    """Measured for every posed seam; only for the best of them; or handed in, as log odds, by a workflow."""
    measures: Mapping[str, Direction] = field(default_factory=dict)
    """What the ranker weighs."""
    measure: Callable[[Meeting], Sequence[np.ndarray]] | None = None
    """One array for each of `measures`, in their order."""
    media: tuple[Literal["ink", "photographs"], ...] = ("ink", "photographs")
    """Where it counts: between two photographs, and between any other two pieces."""
