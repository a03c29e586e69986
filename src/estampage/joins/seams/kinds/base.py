"""What a kind of evidence must say about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Direction = Literal[1, 0, -1]
FOR: Direction = 1
"""More of this measure can only speak for a join. Left free, a ranker is tempted by odd candidates."""
AGAINST: Direction = -1
EITHER: Direction = 0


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
    measure: Callable[[Any], Sequence[np.ndarray]] | None = None
    """One array for each of `measures`, in their order."""
