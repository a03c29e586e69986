"""The other face of two pieces: if they join, their reverses must fit in the pose of their obverses."""

import numpy as np

from estampage.imaging.reverses import fit_ring
from estampage.joins.edges.library import Library
from estampage.joins.evidence.kind import PairEvidence, Wording
from estampage.joins.evidence.pair_batch import PairBatch
from estampage.messages import tr_later

SAME_OUTLINE_MM = 1.1
"""Two faces are laid on each other only if their outlines agree this well, on average."""
STARTS_DEGREES = (0, -15, 15, 180, 165, 195)
"""A piece is turned over sideways or head over heels, and printed roughly upright."""
MAX_DRIFT_MM = 3.5
FRESH_KINDS = ("grain", "surface", "writing", "strokes", "colour")
"""Both faces have one outline, so the fit of their edges is no news, and must not count twice."""
TRUST = 0.5
LIMIT = 3.0
"""With `TRUST`, set by judgement: there is no set of joins with both faces to fit them to."""


def turn_over(back_mm: np.ndarray, front_mm: np.ndarray) -> tuple[complex, complex] | None:
    """Find the turn and shift that lay `-conj(point)` of the back on the front, if the outlines agree."""
    fit = fit_ring(back_mm * [-1, 1], front_mm, 0, starts_degrees=STARTS_DEGREES, rounds=8, most_points=32)
    if fit.gap_mm > SAME_OUTLINE_MM:
        return None
    return np.exp(1j * fit.pose.angle), complex(fit.pose.x_mm, fit.pose.y_mm)


def _turn_all_over(library: Library, backs_and_fronts: np.ndarray) -> np.ndarray:
    """Return the (2, n) turns and shifts of `turn_over` for (n, 2) rows, with NaN where there is none."""
    faces, places = np.unique(backs_and_fronts, axis=0, return_inverse=True)
    found = [turn_over(*map(library.ring_mm, rows)) or (np.nan, np.nan) for rows in faces]
    return np.array(found, complex)[places.ravel()].T


def _log_odds(batch: PairBatch) -> np.ndarray:
    """Pose the backs as the fronts lie, and weigh their seam. A back of another outline says nothing."""
    log_odds, backs = np.zeros(len(batch), np.float32), batch.facts.other_faces
    both = np.flatnonzero((backs[batch.a] >= 0) & (backs[batch.b] >= 0))
    if not len(both):
        return log_odds
    a, b = batch.a[both], batch.b[both]
    turn_a, shift_a = _turn_all_over(*batch.library_of(np.column_stack([backs[a], a])))
    turn_b, shift_b = _turn_all_over(batch.library, np.column_stack([backs[b], b]))
    known = np.flatnonzero(~np.isnan(turn_a * turn_b))
    if not len(known):
        return log_odds
    turn = np.conj((batch.turn[both] * turn_b)[known] / turn_a[known])
    shift = -np.conj((batch.turn[both] * shift_b + batch.shift[both] - shift_a)[known] / turn_a[known])
    settled = batch.settle(batch.with_pairs(backs[a[known]], backs[b[known]], turn, shift))
    fresh = np.sum([settled.log_odds[kind] for kind in FRESH_KINDS], axis=0)
    fits = settled.possible & (settled.drift_mm <= MAX_DRIFT_MM)
    log_odds[both[known]] = np.where(fits, (TRUST * fresh).clip(-LIMIT, LIMIT), -LIMIT)
    return log_odds


OTHER_FACE = PairEvidence(
    tr_later("other face"),
    Wording(
        tr_later("Turned over, the two pieces fit too."),
        tr_later("Turned over, the two pieces do not fit."),
        tr_later("The other faces do not decide."),
    ),
    _log_odds,
)
