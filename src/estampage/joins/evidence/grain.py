"""Whether the grain of the two pieces runs the same way once they are posed."""

import numpy as np

from estampage.joins.evidence.kind import EITHER, FOR, SeamEvidence, Wording
from estampage.joins.seams.batch import SeamBatch
from estampage.messages import tr_later


def _measure(batch: SeamBatch) -> list[np.ndarray]:
    own, others = (traits["grain"] for traits in batch.traits)
    both = own * np.conj(others * batch.seams["turn"] ** 2)
    return [np.cos(np.angle(both)), np.sqrt(np.abs(both))]


GRAIN = SeamEvidence(
    tr_later("grain"),
    Wording(
        tr_later("The grain runs the same way."),
        tr_later("The grain runs different ways."),
        tr_later("The grain says little."),
    ),
    "quick",
    {"grain_agreement": FOR, "grain_strength": EITHER},
    _measure,
    media=("ink",),
)
