"""The one list of the kinds of evidence for a join, and the ranker that weighs their measures.

To add a kind: write its module in `kinds/`, list it here, and refit the ranker.
"""

from pathlib import Path
from typing import Literal

import numpy as np

from estampage.joins.evidence import (
    colour,
    edges,
    grain,
    natural,
    rim,
    seam,
    strokes,
    surface,
    turn,
    writing,
)
from estampage.joins.evidence.kind import Meeting
from estampage.models import open_network

SEAM_KINDS = (
    edges.EDGES,
    rim.RIM,
    natural.NATURAL,
    turn.TURN,
    grain.GRAIN,
    surface.SURFACE,
    writing.WRITING,
    strokes.STROKES,
    colour.COLOUR,
    seam.SEAM_STRIP,
)
"""Each gives log odds from its own measures, and the score is their sum. The quick ones come first."""
SEAM_EVIDENCE = tuple(kind.name for kind in SEAM_KINDS)
QUICK_KINDS = sum(kind.cost == "quick" for kind in SEAM_KINDS)
COLUMNS = ("photographs", *(name for kind in SEAM_KINDS for name in kind.measures))
"""Of a matrix of measures. The first is 1 between two photographs, which have weights of their own."""


def measure(
    meeting: Meeting, cost: Literal["quick", "close"], measures: np.ndarray | None = None
) -> np.ndarray:
    """Fill the columns of the kinds of one cost, in `measures` or in a new (seams, `COLUMNS`) matrix."""
    if measures is None:
        measures = np.zeros((len(meeting.seams), len(COLUMNS)), np.float32)
    measures[:, 0] = meeting.photographs
    for kind in SEAM_KINDS:
        if kind.cost == cost and kind.measure and len(measures):
            for name, values in zip(kind.measures, kind.measure(meeting), strict=True):
                measures[:, COLUMNS.index(name)] = values
    return measures


def weigh(measures: np.ndarray, ranker: Path) -> np.ndarray:
    """(seams, `SEAM_KINDS`) log odds. Each kind is 0 for an ordinary wrong candidate."""
    if not len(measures):
        return np.empty((0, len(SEAM_KINDS)), np.float32)
    return np.asarray(open_network(ranker).run(None, {"input": measures})[0])
