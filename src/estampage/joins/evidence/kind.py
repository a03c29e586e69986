"""What a kind of evidence must say about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from estampage.joins.evidence.pair_batch import OnePair, PairBatch
from estampage.joins.seams.batch import SeamBatch
from estampage.messages import tr

Verdict = Literal["supports", "opposes", "neutral"]
Direction = Literal[1, 0, -1]
FOR: Direction = 1
"""More of this measure can only speak for a join. Left free, a ranker is tempted by odd candidates."""
AGAINST: Direction = -1
EITHER: Direction = 0


@dataclass(frozen=True)
class Wording:
    """A template for `tr` for each verdict."""

    supports: str
    opposes: str
    neutral: str

    def __call__(self, verdict: Verdict, slots: Mapping[str, Any]) -> str:
        return tr(getattr(self, verdict), **slots)


@dataclass(frozen=True, eq=False)
class Evidence:
    """One term of a join's log odds, and how to put it in words."""

    name: str
    wording: Callable[[Verdict, Mapping[str, Any]], str]
    """Writes its sentence. The slots are `search.SHOWN` and the pair's details."""
    _: KW_ONLY
    telling_log_odds: float = 1.0
    """From so much it speaks for a join, where there are no wrong pairs to compare it with."""
    is_reason: Callable[[Verdict, Mapping[str, Any]], bool] = lambda verdict, slots: True
    """Tells whether a scholar could see this verdict on the pieces and give it. Else it is folded away."""


@dataclass(frozen=True, eq=False)
class SeamEvidence(Evidence):
    """A kind that measures the pictures along a seam during the search. The ranker weighs its measures."""

    cost: Literal["quick", "close"]
    """Measured for every posed seam, or only for the best of them."""
    measures: Mapping[str, Direction]
    measure: Callable[[SeamBatch], Sequence[np.ndarray]]
    """Returns one array for each of `measures`, in their order."""
    media: tuple[Literal["ink", "photographs"], ...] = ("ink", "photographs")
    """Where it counts: between two photographs, and between any other two pieces."""
    counts_in_holes: bool = True
    ceiling: Callable[[Mapping[str, np.ndarray]], np.ndarray] | None = None
    """Gives the most log odds that any ranker may grant, from those measures that are `search.SHOWN`."""


@dataclass(frozen=True, eq=False)
class PairEvidence(Evidence):
    """A kind that weighs the pairs that the search found, by anything known of them. It needs no refit."""

    log_odds: Callable[[PairBatch], np.ndarray]
    """Returns 0 for each pair of which it can say nothing. It must treat decoys as it treats real pairs."""
    details: Callable[[OnePair, float], Mapping[str, Any]] = lambda pair, log_odds: {}
    """Finds the slots of its wording, for a pair that is shown and to which it gave these log odds.
    A costly one is given as a `partial`: see `Details`."""
