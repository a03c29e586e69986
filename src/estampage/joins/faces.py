"""The other face of two pieces: if they join, their reverses must fit in the pose of their obverses."""

import numpy as np

from estampage.imaging.reverses import fit_ring
from estampage.joins.edges.library import Library
from estampage.joins.evidence import SEAM_EVIDENCE
from estampage.joins.models import JoinModels
from estampage.joins.search import CANDIDATE, settle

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
    """The turn and shift that lay `-conj(point)` of the back on the front, or None if the outlines differ."""
    fit = fit_ring(back_mm * [-1, 1], front_mm, 0, starts_degrees=STARTS_DEGREES, rounds=8, most_points=32)
    if fit.gap_mm > SAME_OUTLINE_MM:
        return None
    return np.exp(1j * fit.pose.angle), complex(fit.pose.x_mm, fit.pose.y_mm)


def other_face_log_odds(
    library: Library,
    fronts_ab: np.ndarray,
    backs_ab: np.ndarray,
    turn: np.ndarray,
    shift: np.ndarray,
    models: JoinModels,
    *,
    own: Library | None = None,
) -> np.ndarray:
    """What the other faces add to each candidate: 0 where a back is -1, or does not have its front's outline.

    `fronts_ab` and `backs_ab` are (n, 2) rows: a's of `own` if that is given, and b's of `library`.
    `turn` and `shift` pose b's front against a's.
    """
    known = np.flatnonzero((backs_ab >= 0).all(axis=1))
    flips = np.full((2, len(fronts_ab), 2), np.nan, complex)
    for side, rows in enumerate((own or library, library)):
        faces, which = np.unique(
            np.column_stack([backs_ab[known, side], fronts_ab[known, side]]), axis=0, return_inverse=True
        )
        found = [
            turn_over(rows.ring_mm(back), rows.ring_mm(front)) or (np.nan, np.nan) for back, front in faces
        ]
        flips[side, known] = np.reshape(found, (-1, 2))[which.ravel()]
    known = np.flatnonzero(~np.isnan(flips).any(axis=(0, 2)))
    (turn_a, shift_a), (turn_b, shift_b) = flips[:, known].transpose(0, 2, 1)

    posed = np.zeros(len(known), CANDIDATE)
    posed["a"], posed["b"] = backs_ab[known].T
    posed["turn"] = np.conj(turn[known] * turn_b / turn_a)
    posed["shift"] = -np.conj((turn[known] * shift_b + shift[known] - shift_a) / turn_a)
    settled, possible = settle(posed, library, models, own=own, any_rotation=True)
    middle = (settled["at_b"] + settled["points_b"] // 2) % library.pieces["points"][settled["b"]]
    point = library.rings_mm[library.starts[settled["b"]] + middle] @ [1, 1j]
    drift_mm = np.abs(point * (settled["turn"] - posed["turn"]) + settled["shift"] - posed["shift"])
    fresh = settled["evidence"][:, [SEAM_EVIDENCE.index(kind) for kind in FRESH_KINDS]].sum(
        axis=1, dtype=np.float32
    )
    log_odds = np.zeros(len(fronts_ab), np.float32)
    log_odds[known] = np.where(
        possible & (drift_mm <= MAX_DRIFT_MM), (TRUST * fresh).clip(-LIMIT, LIMIT), -LIMIT
    )
    return log_odds
