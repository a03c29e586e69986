"""A candidate as users see it: two scans, a pose, a probability and the evidence."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from estampage.collection import Scan
from estampage.collection.verdicts import Status
from estampage.imaging.geometry import Pose
from estampage.joins.ranking.curves import probability
from estampage.joins.seams.completing import CompletedSign
from estampage.properties.weighing import PropertyMatch

HIGHEST_PROBABILITY = 0.995
"""No ranking has been checked to a finer point than this."""
SMALLEST_CHANCE = 1e-9
SURE = 0.9


class TextSuggestion(NamedTuple):
    """A scan that the text alone speaks for. It may belong to the same bone without touching."""

    scan: Scan
    log_odds: float
    """What the two texts add to the odds of a join, wherever the pieces lay."""


@dataclass(frozen=True, eq=False)
class Join:
    """A proposed join."""

    a: Scan
    b: Scan
    b_to_a: Pose
    """From b's millimetres to a's."""
    score: float
    """Log odds: the sum of `evidence`."""
    chance: float
    """The share of wrong pairs whose pictures fit so well. It does not depend on the collection's size."""
    status: Status
    evidence: dict[str, float]
    beaten: dict[str, float]
    """For each kind of evidence in the pictures: the share of the best wrong pairs that do worse by it."""
    measures: dict[str, float]
    seam_mm: np.ndarray
    """(n, 2) points along the seam, in a's millimetres."""
    companions: tuple[tuple[Scan, Pose], ...] = ()
    """The other members of a's and b's accepted groups, posed in a's millimetres."""
    third: str = ""
    """A fragment that fits both."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """What the kinds of evidence found, for their wording."""
    contact_mm: tuple[float, ...] | None = field(default=None, repr=False)
    """The length and gap of its `Contact`, if the search has measured those."""

    @property
    def traits(self) -> tuple[PropertyMatch, ...]:
        """The properties that bear on the join."""
        return tuple(self.details.get("traits", ()))

    @property
    def witness(self) -> str:
        """An older scan that shows both in place."""
        return str(self.details.get("witness", ""))

    @property
    def phrase(self) -> str:
        """The words that run across the seam."""
        return str(self.details.get("phrase", ""))

    @property
    def completed_signs(self) -> tuple[CompletedSign, ...]:
        """The signs whose halves lie on the two pieces, the clearest first."""
        return tuple(self.details.get("completed_signs", ()))

    @property
    def probability(self) -> float:
        return float(probability_of(np.array(self.score)))

    @property
    def conflicts(self) -> tuple[tuple[str, str, str], ...]:
        """Each trait on which the catalogue disagrees, with the two values."""
        return tuple((one.trait, one.a, one.b) for one in self.traits if one.log_odds < 0)

    @property
    def b_to_a_px(self) -> list[float]:
        return self.b_to_a.to_pixels(self.b.mm_per_px, self.a.mm_per_px)


def probability_of(scores: np.ndarray) -> np.ndarray:
    """Turn scores into the probabilities that are shown."""
    return np.asarray(np.minimum(probability(scores), HIGHEST_PROBABILITY))


def chance_of(surprise: float) -> float:
    """Turn a surprise into the share of wrong pairs that fit so well."""
    return max(math.exp(-max(surprise, 0)), SMALLEST_CHANCE)
