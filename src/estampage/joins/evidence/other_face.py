"""The other face: if two pieces join, their reverses lie as their obverses do, and edge to edge."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from estampage.imaging.reverses import RingFit, fit_ring
from estampage.joins.edges.library import Library
from estampage.joins.evidence.kind import PairEvidence, Verdict, Wording
from estampage.joins.evidence.pair_batch import OnePair, PairBatch
from estampage.joins.fitting import depths_inside, edge_field
from estampage.messages import tr, tr_later

SAME_OUTLINE_MM, LIKE_OUTLINE_MM = 1.1, 2.5
"""How far two faces' outlines lie apart on average. Half of real reverses are within the first, and 19 in 20
within the second: a break is bevelled, and a reverse's ink often stops short of it."""
SHORT_OF_EDGE_MM = 3.5
"""A seam that lies so far within the obverse is at the edge of the reverse's ink, and not of the bone."""
LONE_REVERSE = float(np.log(0.5))
"""The log of the chance that a reverse shows the bone's outline, where no obverse can confirm it."""
STARTS_DEGREES = (0, -15, 15, 180, 165, 195)
"""A piece is turned over sideways or head over heels, and printed roughly upright."""
MAX_DRIFT_MM = 3.5
FRESH_KINDS = ("strokes", "colour")
"""Both faces have one outline, so the fit of their edges is no news, and must not count twice."""
TRUST = 0.5
LIMIT = 3.0
"""With `TRUST`, set by judgement: there is no set of joins with both faces to fit them to."""


class TurnedOver(NamedTuple):
    """How faces lie on their other faces: a point of one is at `-conj(point) * turn + shift` in the other."""

    turn: np.ndarray
    shift: np.ndarray
    gap_mm: np.ndarray
    """The mean distance between the two outlines."""


_fits: WeakKeyDictionary[Library, dict[tuple[int, int], RingFit]] = WeakKeyDictionary()
"""By library and rows, since each round of a ranking asks again."""


def turn_over(library: Library, rows: np.ndarray, mirrored: bool = False) -> TurnedOver:
    """Lay the first of each of (n, 2) rows, turned over, on the second; or their `mirrored` images."""
    (faces, places), fits = np.unique(rows, axis=0, return_inverse=True), _fits.setdefault(library, {})
    for back, front in faces.tolist():
        if (back, front) not in fits:
            rings_mm = library.ring_mm(back) * [-1, 1], library.ring_mm(front)
            fits[back, front] = fit_ring(
                *rings_mm, 0, starts_degrees=STARTS_DEGREES, rounds=8, most_points=32
            )
    own = (fits[back, front] for back, front in faces.tolist())
    found = np.array([(one.pose.angle, one.pose.x_mm, one.pose.y_mm, one.gap_mm) for one in own])
    angle, x_mm, y_mm, gap_mm = found[places.ravel()].T
    sign = -1 if mirrored else 1
    return TurnedOver(np.exp(1j * sign * angle), sign * x_mm + 1j * y_mm, gap_mm)


def _log_odds(batch: PairBatch) -> np.ndarray:
    """Weigh the backs where both pieces have one, and else look up a reverse's seam on its obverse."""
    log_odds, backs = np.zeros(len(batch), np.float32), batch.facts.other_faces
    has_a, has_b = backs[batch.a] >= 0, backs[batch.b] >= 0
    if len(both := np.flatnonzero(has_a & has_b)):
        log_odds[both] = _weigh_backs(batch, both)
    if len(one := np.flatnonzero(has_a & ~has_b & batch.facts.reverses[batch.a])):
        in_a = batch.seam_in_b[one] * batch.turn[one, None] + batch.shift[one, None]
        rows = np.column_stack([batch.a[one], backs[batch.a[one]]])
        log_odds[one] = -LIMIT * _is_within_obverse(
            batch.library, rows, -in_a.conj() if batch.mirrored else in_a
        )
    if len(one := np.flatnonzero(has_b & ~has_a & batch.facts.reverses[batch.b])):
        rows = np.column_stack([batch.b[one], backs[batch.b[one]]])
        log_odds[one] = -LIMIT * _is_within_obverse(batch.library, rows, batch.seam_in_b[one])
    is_lone = batch.facts.reverses[[batch.a, batch.b]] & ~np.stack([has_a, has_b])
    return np.asarray(log_odds + LONE_REVERSE * is_lone.sum(axis=0))


def _weigh_backs(batch: PairBatch, places: np.ndarray) -> np.ndarray:
    """Pose the backs of some pairs as their fronts lie, and return the log odds of that seam.

    Only backs that show the whole outline must meet. Those of another outline say nothing.
    """
    backs, a, b = batch.facts.other_faces, batch.a[places], batch.b[places]
    over_a = turn_over(batch.library, np.column_stack([backs[a], a]), batch.mirrored)
    over_b = turn_over(batch.library, np.column_stack([backs[b], b]))
    turn = np.conj(batch.turn[places] * over_b.turn / over_a.turn)
    shift = -np.conj((batch.turn[places] * over_b.shift + batch.shift[places] - over_a.shift) / over_a.turn)
    settled = batch.settle(batch.with_pairs(backs[a], backs[b], turn, shift))
    fresh = np.sum([settled.log_odds[kind] for kind in FRESH_KINDS], axis=0)
    gap_mm = np.maximum(over_a.gap_mm, over_b.gap_mm)
    fits = settled.possible & (settled.drift_mm <= MAX_DRIFT_MM) & (gap_mm <= LIKE_OUTLINE_MM)
    return np.where(fits, (TRUST * fresh).clip(-LIMIT, LIMIT), -LIMIT * (gap_mm <= SAME_OUTLINE_MM))


def _is_within_obverse(library: Library, rows: np.ndarray, seams: np.ndarray) -> np.ndarray:
    """Tell whether complex points on reverses lie deep in their obverses, given (n, 2) rows of both."""
    over, depths_mm = turn_over(library, rows), np.zeros(seams.shape)
    points = -seams.conj() * over.turn[:, None] + over.shift[:, None]
    for obverse in np.unique(rows[:, 1]):
        own = rows[:, 1] == obverse
        depths_mm[own] = depths_inside(edge_field(library.ring_mm(obverse)), points[own])
    return np.asarray(np.median(depths_mm, axis=1) > SHORT_OF_EDGE_MM)


def _details(pair: OnePair, log_odds: float) -> dict[str, Any]:
    """Note whether both pieces have another face, and if not, whether an obverse ruled the seam out."""
    return {
        "one_face": bool((pair.facts.other_faces[[pair.a, pair.b]] < 0).any()),
        "bone_goes_on": log_odds <= -LIMIT,
    }


def _wording(verdict: Verdict, slots: Mapping[str, Any]) -> str:
    if slots.get("one_face") and slots["bone_goes_on"]:
        return tr("The reverse's ink stops here, but the obverse shows that the bone goes on.")
    if slots.get("one_face"):
        return tr("A reverse's ink often stops short of the bone's edge, and no obverse confirms this one.")
    return _BOTH_FACES(verdict, slots)


_BOTH_FACES = Wording(
    tr_later("Turned over, the two pieces fit too."),
    tr_later("Turned over, the two pieces do not fit."),
    tr_later("The other faces do not decide."),
)
OTHER_FACE = PairEvidence(tr_later("other face"), _wording, _log_odds, _details)
