"""A pair of scans that may be one bone."""

import math
from dataclasses import dataclass, replace

import numpy as np

from estampage.collection import Scan
from estampage.collection.verdicts import Status
from estampage.duplicates.scoring import RELATIONS, Match, Relation
from estampage.messages import tr

SCALE_TOLERANCE = 0.05
"""Rubbing paper shrinks and stretches by a few hundredths."""


@dataclass(frozen=True, eq=False)
class DuplicateCandidate:
    """Two scans, and what is known of whether they show one bone."""

    a: Scan
    b: Scan
    score: float
    """Higher is better. Above 3 the pair is verified."""
    match: Match | None = None
    """None where the index proposed the pair, but the two were not or could not be laid on each other."""
    status: Status = ""
    """`accepted`, `rejected` or `deferred`, once a person has decided."""

    @property
    def relation(self) -> Relation:
        """`same`, `contained` (a in b), `contains` or `overlapping`; empty unless the search verified it."""
        return self.match.relation if self.match else ""

    @property
    def label(self) -> str:
        """`A = B`, `A < B`, `A > B`, `A ~ B` where they overlap, or `A ? B` if unverified."""
        return f"{self.a.label} {RELATIONS.get(self.relation, '?')} {self.b.label}"

    @property
    def b_to_a_px(self) -> list[float] | None:
        """Six numbers, row by row, from b's original pixels to a's."""
        return self.match.b_to_a[:2].round(6).ravel().tolist() if self.match else None

    @property
    def size_ratio(self) -> float | None:
        """The bone's size in b over its size in a, each at its scan's resolution. It should be 1."""
        if self.match is None or not self.a.original:
            return None
        return self.a.dpi / self.b.dpi / math.sqrt(abs(np.linalg.det(self.match.b_to_a)))

    @property
    def scale_note(self) -> str:
        """Says so if the two are one bone but disagree about its size."""
        ratio, one_bone = self.size_ratio, self.relation or self.status == "accepted"
        if not (ratio and one_bone) or abs(math.log(ratio)) < SCALE_TOLERANCE:
            return ""
        return tr(
            "The scales disagree: {b} is {ratio:.2f} times the size of {a}. Either {b} is at "
            "{b_right:.0f} dpi, not {b_dpi:.0f}, or {a} is at {a_right:.0f} dpi, not {a_dpi:.0f}.",
            a=self.a.label,
            b=self.b.label,
            ratio=ratio,
            a_dpi=self.a.dpi,
            b_dpi=self.b.dpi,
            a_right=self.a.dpi / ratio,
            b_right=self.b.dpi * ratio,
        )

    def swapped(self) -> "DuplicateCandidate":
        return replace(self, a=self.b, b=self.a, match=self.match and self.match.swapped())
