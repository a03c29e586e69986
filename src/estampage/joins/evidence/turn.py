"""Catalogues print rubbings roughly upright, so a true partner needs little turning."""

import numpy as np

from estampage.joins.evidence.kind import AGAINST, Evidence, Meeting, Wording
from estampage.messages import tr_later

USUAL_TURN_DEGREES = 9.0
"""Stands in where pieces may lie at any turn."""


def _measure(meeting: Meeting) -> list[np.ndarray]:
    turn_degrees = np.abs(np.angle(meeting.seams["turn"], deg=True))
    return [np.where(meeting.any_rotation, USUAL_TURN_DEGREES, turn_degrees)]


TURN = Evidence(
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
)
