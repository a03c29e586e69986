"""Natural rim joins nothing, and a suture joins only a suture."""

import numpy as np

from estampage.joins.compiled import compiled
from estampage.joins.edges.margins import RIM, SERRATION, UNITS
from estampage.joins.evidence.kind import AGAINST, EITHER, SeamEvidence, Wording
from estampage.joins.seams.batch import SeamBatch
from estampage.messages import tr_later


@compiled
def _side_means(
    own: np.ndarray,
    margins: np.ndarray,
    starts: np.ndarray,
    seams: np.ndarray,
    facing: np.ndarray,
    column: int,
) -> np.ndarray:
    """Average a column of the margins along a's side of each seam and along b's, as (2, seams)."""
    means = np.zeros((2, len(seams)))
    for n in range(len(seams)):
        other, count = margins[2 * starts[seams[n].b] : 2 * starts[seams[n].b + 1]], 0
        for k in range(2 * seams[n].points_b):
            if facing[n, k] >= 0:
                means[0, n] += own[facing[n, k], column]
                means[1, n] += other[(2 * seams[n].at_b + k) % len(other), column]
                count += 1
        for side in range(2):  # Assigning to a slice would take seconds to compile.
            means[side, n] /= UNITS * max(count, 1)
    return means


def _measure(batch: SeamBatch) -> list[np.ndarray]:
    own, others = batch.own.margin(batch.row), batch.others
    rim, teeth_mm = (
        _side_means(own, others.margins, others.starts, batch.seams, batch.facing, column)
        for column in (RIM, SERRATION)
    )
    return [
        rim.max(axis=0),
        rim.min(axis=0),
        np.abs(np.log(teeth_mm + 0.1).T @ [1, -1]),
        teeth_mm.min(axis=0),
    ]


NATURAL = SeamEvidence(
    tr_later("natural edge"),
    Wording(
        tr_later("Both sides look like one kind of break or suture."),
        tr_later("One side looks like natural rim, or is toothed where the other is smooth."),
        tr_later("The kind of edge says little."),
    ),
    "quick",
    {"more_like_rim": AGAINST, "less_like_rim": AGAINST, "teeth_difference": AGAINST, "teeth_mm": EITHER},
    _measure,
    media=("ink",),
)
