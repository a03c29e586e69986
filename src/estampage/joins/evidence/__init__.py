"""The one list of the kinds of evidence for a join, whether they look at pictures, texts or properties.

To add a kind, write its module and list it in `KINDS`. A `SeamEvidence` also needs the ranker refitted.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from estampage.joins.evidence import (
    catalogue,
    colour,
    edges,
    half_signs,
    long_seam,
    older_scan,
    other_face,
    place,
    rim,
    seam,
    strokes,
    text,
    writing_size,
)
from estampage.joins.evidence.details import Details
from estampage.joins.evidence.kind import Evidence, PairEvidence, SeamEvidence
from estampage.joins.evidence.pair_batch import OnePair
from estampage.joins.seams.batch import SeamBatch
from estampage.models import open_network

KINDS: tuple[Evidence, ...] = (
    edges.EDGES,
    long_seam.LONG_SEAM,
    rim.RIM,
    strokes.STROKES,
    colour.COLOUR,
    seam.SEAM_STRIP,
    half_signs.HALF_SIGNS,
    other_face.OTHER_FACE,
    place.PLACE,
    text.TEXT,
    catalogue.CATALOGUE,
    writing_size.WRITING_SIZE,
    older_scan.OLDER_SCAN,
)
"""Each gives log odds, and they are summed. The ranker's outputs are in this order."""
SEAM_KINDS = tuple(kind for kind in KINDS if isinstance(kind, SeamEvidence))
PAIR_KINDS = tuple(kind for kind in KINDS if isinstance(kind, PairEvidence))
SEAM_EVIDENCE = tuple(kind.name for kind in SEAM_KINDS)
PAIR_EVIDENCE = tuple(kind.name for kind in PAIR_KINDS)
IS_QUICK = np.array([kind.cost == "quick" for kind in SEAM_KINDS])
_COUNTS_IN_HOLES = np.array([kind.counts_in_holes for kind in SEAM_KINDS])
COLUMNS = ("photographs", *(name for kind in SEAM_KINDS for name in kind.measures))
"""Of a matrix of measures. The first is 1 between two photographs, which have weights of their own."""
_SPANS = {
    kind: slice(first := COLUMNS.index(next(iter(kind.measures))), first + len(kind.measures))
    for kind in SEAM_KINDS
}
_IN_HOLE = COLUMNS.index("tenths_of_hole")


def measure(
    batch: SeamBatch, cost: Literal["quick", "close"], measures: np.ndarray | None = None
) -> np.ndarray:
    """Fill the columns of the kinds of one cost, in `measures` or in a new (seams, `COLUMNS`) matrix."""
    if measures is None:
        measures = np.zeros((len(batch.seams), len(COLUMNS)), np.float32)
    measures[:, COLUMNS.index("photographs")] = batch.photographs
    for kind, span in _SPANS.items():
        if kind.cost == cost and len(measures):
            measures.T[span] = kind.measure(batch)
    return measures


def weigh(measures: np.ndarray, ranker: Path, weights: tuple[float, ...] = ()) -> np.ndarray:
    """Turn measures into (seams, `SEAM_KINDS`) log odds. Each kind is 0 for an ordinary wrong candidate."""
    if not len(measures):
        return np.empty((0, len(SEAM_KINDS)), np.float32)
    log_odds = np.asarray(open_network(ranker).run(None, {"input": measures})[0])
    if weights:
        log_odds *= np.array(weights, np.float32)
    if (in_hole := measures[:, _IN_HOLE] > 0).any():
        log_odds[in_hole] *= _COUNTS_IN_HOLES
    return under_ceilings(log_odds, dict(zip(COLUMNS, measures.T, strict=True)))


def under_ceilings(log_odds: np.ndarray, measures: Mapping[str, np.ndarray]) -> np.ndarray:
    """Lower (seams, `SEAM_KINDS`) log odds, in place, to the `ceiling` of each kind that has one."""
    for column, kind in zip(log_odds.T, SEAM_KINDS, strict=True):
        if kind.ceiling:
            column[:] = np.minimum(column, kind.ceiling(measures))
    return log_odds


def pair_details(pair: OnePair, log_odds: Mapping[str, float]) -> Details:
    """Gather the details of each `PairEvidence` that has log odds for a pair."""
    details: dict[str, Any] = {}
    for kind in PAIR_KINDS:
        if log_odds[kind.name]:
            details |= kind.details(pair, log_odds[kind.name])
    return Details(details)
