"""Whether the grain of the two pieces runs the same way once they are posed."""

import numpy as np

from estampage.joins.evidence.kind import EITHER, FOR, Evidence, Meeting, Wording
from estampage.messages import tr_later


def _measure(meeting: Meeting) -> list[np.ndarray]:
    own, others = (traits["grain"] for traits in meeting.traits)
    both = own * np.conj(others * meeting.seams["turn"] ** 2)
    return [np.cos(np.angle(both)), np.sqrt(np.abs(both))]


GRAIN = Evidence(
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
