"""How well the two edges fit: the encoder's opinion, and the course of the gap between them."""

import numpy as np

from estampage.joins.evidence.kind import AGAINST, EITHER, FOR, Direction, SeamEvidence, Wording
from estampage.joins.seams.batch import SeamBatch
from estampage.messages import tr_later

_OF_THE_SEAM: dict[str, Direction] = {
    "code_sum": FOR,
    "code_mean": FOR,
    "code_peak": FOR,
    "code_worse_half": FOR,
    "length_mm": EITHER,
    "snug_mm": FOR,
    "gap_mm": EITHER,
    "gap_spread_mm": AGAINST,
    "gap_jitter_mm": EITHER,
    "bow_mm": EITHER,
    "bends_shared": FOR,
    "bends_unshared": AGAINST,
    "near_mm": EITHER,
    "overlap_mm2": AGAINST,
    "overlap_depth_mm": AGAINST,
}


def _measure(batch: SeamBatch) -> list[np.ndarray]:
    own, others = (traits["log_area"] for traits in batch.traits)
    return [*(batch.seams[name] for name in _OF_THE_SEAM), np.minimum(own, others), np.maximum(own, others)]


EDGES = SeamEvidence(
    tr_later("edges"),
    Wording(
        tr_later("The two broken edges match unusually well."),
        tr_later("The two broken edges match poorly."),
        tr_later("The two broken edges match no better than many others."),
    ),
    "quick",
    _OF_THE_SEAM | {"smaller_log_area": EITHER, "larger_log_area": EITHER},
    _measure,
)
