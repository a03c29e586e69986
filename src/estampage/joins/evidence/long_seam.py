"""A long seam, a filled notch or a filled hole: what all the stretches of a seam say together."""

from dataclasses import replace

import numpy as np

from estampage.joins.evidence.kind import AGAINST, EITHER, FOR, Direction, SeamEvidence, Wording
from estampage.joins.evidence.strokes import follow_strokes
from estampage.joins.seams.batch import SeamBatch
from estampage.messages import tr_later

PART_MM = 28
"""Paper stretches, so the strokes of a long seam are matched in parts of about this length."""
_OF_THE_SEAM: dict[str, Direction] = {"wrap_mm": FOR, "course_shared": FOR, "course_unshared": AGAINST}


def _parts(seams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut the stretches of those seams that make several parts. Return each part's seam, and it as a seam."""
    firsts, points = seams["stretches_b"].transpose(2, 0, 1)
    counts = np.maximum(points > 0, np.round(points / PART_MM).astype(int))
    counts = (counts * (counts.sum(axis=1, keepdims=True) > 1)).ravel()
    stretch = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(stretch)) - (np.cumsum(counts) - counts)[stretch]
    start, end = (points.ravel()[stretch] * (place + step) // counts[stretch] for step in (0, 1))
    parts = seams[owners := stretch // points.shape[1]]
    parts["at_b"], parts["points_b"] = firsts.ravel()[stretch] + start, end - start
    return owners, parts


def _measure(batch: SeamBatch) -> list[np.ndarray]:
    seams, (own, others) = batch.seams, batch.traits
    owners, parts = _parts(seams)
    parts["at_b"] %= batch.others.pieces["points"][parts["b"]]
    strokes = follow_strokes(replace(batch, seams=parts))["strokes_best"]
    shorter_mm = np.minimum(batch.own.pieces["points"][batch.row], batch.others.pieces["points"][seams["b"]])
    areas_mm2 = np.sort(np.broadcast_arrays(own["ring_mm2"], others["ring_mm2"]), axis=0)
    # In tenths, since the ranker compresses a measure only past a few units.
    return [
        *(seams[name] for name in _OF_THE_SEAM),
        np.bincount(owners, strokes, len(seams)),
        np.bincount(owners, minlength=len(seams)),
        10 * seams["length_mm"] / shorter_mm,
        np.where(areas_mm2[0] < 0, -10 * areas_mm2[1] / areas_mm2[0], 0),
    ]


LONG_SEAM = SeamEvidence(
    tr_later("whole seam"),
    Wording(
        tr_later("The fit holds for so long, or round so many corners, that chance is unlikely."),
        tr_later("Taken whole, the seam is too short, too plain or too loose to tell much."),
        tr_later("The length and course of the seam say little."),
    ),
    "quick",
    _OF_THE_SEAM
    | {"strokes_in_parts": FOR, "parts": EITHER, "tenths_of_edge": FOR, "tenths_of_hole": EITHER},
    _measure,
    media=("ink",),
)
