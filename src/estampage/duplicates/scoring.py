"""From evidence to a score, and to how two scans relate."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cache

import numpy as np

from estampage.duplicates.evidence import Evidence, weigh
from estampage.duplicates.features import Features, Guess, Method
from estampage.models import shipped

JUDGE = "duplicate_judge.json"
VERIFIED_SCORE = 3.0
PLAUSIBLE_SCORE = -2.0
"""Below this, the pose is most likely wrong even if the two are one bone."""
MOST_STRETCH = 0.2
"""The score is fitted up to here. Stretched further, any two bones with one formula may be made to agree."""
WHOLLY = 0.82
"""A bone counts as lying inside the other if this share of it does: edges chip, and ink stops short."""
RELATIONS = {"same": "=", "contained": "<", "contains": ">", "overlapping": "~"}
"""How a stands to b, and the sign written between their ids."""


@dataclass(frozen=True, eq=False)
class Match:
    """How well two scans lie on each other."""

    score: float
    """Above `VERIFIED_SCORE`, they are one bone."""
    b_to_a: np.ndarray
    """The 3 x 3 affine matrix between the originals' pixels."""
    evidence: Evidence

    @property
    def relation(self) -> str:
        """One of `RELATIONS`; empty unless the pair is verified."""
        return self.overlap if self.score > VERIFIED_SCORE else ""

    @property
    def overlap(self) -> str:
        """What the relation is if the two are one bone."""
        if self.evidence.a_shared > WHOLLY:
            return "same" if self.evidence.b_shared > WHOLLY else "contained"
        return "contains" if self.evidence.b_shared > WHOLLY else "overlapping"

    def to_json(self) -> str:
        return json.dumps([self.score, self.b_to_a.tolist(), asdict(self.evidence)])

    @classmethod
    def from_json(cls, text: str) -> "Match":
        score, b_to_a, evidence = json.loads(text)
        return cls(score, np.array(b_to_a), Evidence(**evidence))

    def swapped(self) -> "Match":
        """The same, seen from b."""
        seen = self.evidence
        turn = seen.turn_degrees if seen.mirrored else -seen.turn_degrees
        evidence = replace(seen, a_shared=seen.b_shared, b_shared=seen.a_shared, turn_degrees=turn)
        return Match(self.score, np.linalg.inv(self.b_to_a), evidence)


def examine(method: Method, a: Features, b: Features, guesses: Iterable[Guess]) -> Match | None:
    """The best that any of the guesses leads to."""
    findings = []
    for guess in guesses:
        alignment = method.align(a, b, guess)
        if alignment and (evidence := weigh(a.tracing, b.tracing, alignment)):
            working = np.vstack([alignment.b_to_a, [0, 0, 1]])
            b_to_a = a.tracing.to_original @ working @ np.linalg.inv(b.tracing.to_original)
            findings.append(Match(score(evidence), b_to_a, evidence))
    return max(findings, key=lambda finding: finding.score, default=None)


def terms(seen: Evidence) -> dict[str, float]:
    """What the score is a weighted sum of."""
    return {
        "strokes elsewhere": seen.strokes_elsewhere,
        "agreeing": seen.agreeing,
        "extent": math.log1p(seen.marked_cells),
        "points for the extent": math.log(seen.points / (seen.marked_cells + 100)),
        "edge": seen.edge,
        "edge, mirrored": seen.edge * seen.mirrored,
        "share of the smaller": max(seen.a_shared, seen.b_shared),
        "stretch": seen.stretch,
        "mirrored": seen.mirrored,
        "turned": abs(seen.turn_degrees) > 45,
        "two media": seen.drawn == 1,
        "two copies": seen.drawn == 2,
    }


def score(seen: Evidence) -> float:
    """The log odds of one bone among simulated pairs, held under `VERIFIED_SCORE` unless the strokes agree.

    Any two plastrons share their shape and grooves, and the shells of one set share much of their text.
    So where few strokes agree, the edge must agree too, and an edge alone is never enough.
    """
    weights = _weights()
    odds = weights["intercept"] + sum(weights[name] * value for name, value in terms(seen).items())
    if seen.stretch < MOST_STRETCH and seen.agreeing >= (0.15 if seen.edge >= 0.8 else 0.35):
        return odds
    return VERIFIED_SCORE - float(np.logaddexp(0, VERIFIED_SCORE - odds))


def unexamined_score(votes: float) -> float:
    """For a pair that only the index speaks for: below any that was examined."""
    return -50 + 10 * votes / (1 + votes)


@cache
def _weights() -> dict[str, float]:
    return json.loads(shipped(JUDGE).read_text(encoding="utf-8"))
