"""Whether the writing on the two pieces has one size and manner."""

import numpy as np

from estampage.joins.edges.traits import WRITING_TRAITS
from estampage.joins.evidence.kind import AGAINST, EITHER, SeamEvidence, Wording
from estampage.joins.seams.batch import SeamBatch
from estampage.messages import tr_later

ENOUGH_STROKES_MM = 30.0


def _measure(batch: SeamBatch) -> list[np.ndarray]:
    """Measure the differences in writing, each as far as both pieces have strokes to show it."""
    strokes_mm = np.minimum(*(traits["strokes_mm"] for traits in batch.traits))
    shown = strokes_mm / (strokes_mm + ENOUGH_STROKES_MM)
    return [*(shown * difference for difference in batch.differences(WRITING_TRAITS)), shown]


WRITING = SeamEvidence(
    tr_later("writing"),
    Wording(
        tr_later("The writing is of one size and manner."),
        tr_later("The writing differs in size or manner."),
        tr_later("The manner of writing says little."),
    ),
    "quick",
    {**{f"{name}_difference": AGAINST for name in WRITING_TRAITS}, "writing_shown": EITHER},
    _measure,
    media=("ink",),
)
