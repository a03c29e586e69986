"""Catalogues print rubbings roughly upright, so a true partner needs little turning."""

import numpy as np

from estampage.joins.evidence.kind import AGAINST, SeamEvidence, Wording
from estampage.joins.seams.batch import SeamBatch
from estampage.messages import tr_later

USUAL_TURN_DEGREES = 9.0
"""Stands in where pieces may lie at any turn."""


def _measure(batch: SeamBatch) -> list[np.ndarray]:
    turn_degrees = np.abs(np.angle(batch.seams["turn"], deg=True))
    return [np.where(batch.any_rotation, USUAL_TURN_DEGREES, turn_degrees)]


TURN = SeamEvidence(
    tr_later("turn"),
    Wording(
        tr_later("One piece is turned by only {turn_degrees:.0f}°."),
        tr_later("One piece must be turned by as much as {turn_degrees:.0f}°."),
        tr_later("One piece is turned by {turn_degrees:.0f}°."),
    ),
    "quick",
    {"turn_degrees": AGAINST},
    _measure,
    media=("ink",),
    is_reason=lambda verdict, slots: verdict == "opposes",
)
