"""From evidence to a score, and to how two scans relate."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields, replace
from functools import cache
from typing import Literal

import numpy as np

from estampage.duplicates.evidence import Agreement, weigh
from estampage.duplicates.features import DuplicateMethod, Features, RoughPose
from estampage.models import fingerprint, shipped

JUDGE = "duplicate_judge.json"
SCORE_VERSION = 3
"""Raise it when a change to the code gives a pair another match."""
VERIFIED_SCORE = 3.0
PLAUSIBLE_SCORE = -2.0
"""Below this, the pose is most likely wrong even if the two are one bone."""
MOST_STRETCH = 0.2
"""The score is fitted up to here. Stretched further, any two bones with one formula may be made to agree."""
WHOLLY = 0.82
"""A bone counts as lying inside the other if this share of it does: edges chip, and ink stops short."""
Relation = Literal["same", "contained", "contains", "overlapping", ""]
RELATIONS = {"same": "=", "contained": "<", "contains": ">", "overlapping": "~"}
"""How a stands to b, and the sign written between their ids."""
MATCH_NUMBERS = 7 + len(fields(Agreement))


@dataclass(frozen=True, eq=False)
class Match:
    """How well two scans lie on each other."""

    score: float
    """Above `VERIFIED_SCORE`, they are one bone."""
    b_to_a: np.ndarray
    """The 3 x 3 affine matrix between the originals' pixels."""
    evidence: Agreement

    @property
    def relation(self) -> Relation:
        """One of `RELATIONS`; empty unless the pair is verified."""
        return self.overlap if self.score > VERIFIED_SCORE else ""

    @property
    def overlap(self) -> Relation:
        """What the relation is if the two are one bone."""
        if self.evidence.a_shared > WHOLLY:
            return "same" if self.evidence.b_shared > WHOLLY else "contained"
        return "contains" if self.evidence.b_shared > WHOLLY else "overlapping"

    def to_numbers(self) -> list[float]:
        """`MATCH_NUMBERS` of them, the score first."""
        return list(map(float, [self.score, *self.b_to_a[:2].ravel(), *astuple(self.evidence)]))

    @classmethod
    def from_numbers(cls, numbers: Sequence[float]) -> "Match":
        measures = (one.type(number) for one, number in zip(fields(Agreement), numbers[7:], strict=True))  # type: ignore[operator]
        return cls(numbers[0], np.array([numbers[1:4], numbers[4:7], [0, 0, 1]]), Agreement(*measures))

    def swapped(self) -> "Match":
        """The same, seen from b."""
        seen = self.evidence
        turn = seen.turn_degrees if seen.mirrored else -seen.turn_degrees
        evidence = replace(seen, a_shared=seen.b_shared, b_shared=seen.a_shared, turn_degrees=turn)
        return Match(self.score, np.linalg.inv(self.b_to_a), evidence)


def examine(method: DuplicateMethod, a: Features, b: Features, guesses: Iterable[RoughPose]) -> Match | None:
    """The best that any of the guesses leads to."""
    matches = []
    for guess in guesses:
        alignment = method.align(a, b, guess)
        if alignment and (evidence := weigh(a.tracing, b.tracing, alignment)):
            working = np.vstack([alignment.b_to_a, [0, 0, 1]])
            b_to_a = a.tracing.to_original @ working @ np.linalg.inv(b.tracing.to_original)
            matches.append(Match(score(evidence), b_to_a, evidence))
    return max(matches, key=lambda match: match.score, default=None)


def examine_in_order(
    method: DuplicateMethod, a: Features, b: Features, guess: RoughPose, *, a_first: bool
) -> Match | None:
    """Lay the second on the first, whichever found the other: both ways round, chance would get two tries."""
    if a_first:
        return examine(method, a, b, [guess])
    match = examine(method, b, a, [guess.inverse()])
    return match and match.swapped()


def terms(seen: Agreement) -> dict[str, float]:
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


def score(seen: Agreement) -> float:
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
def judge_key() -> str:
    """Names the weights of the score."""
    return fingerprint(shipped(JUDGE))


@cache
def _weights() -> dict[str, float]:
    return json.loads(shipped(JUDGE).read_text(encoding="utf-8"))
