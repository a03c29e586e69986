"""Find where an inscription runs off the edge of the bone."""

from collections.abc import Sequence

import cv2
import numpy as np

from estampage.texts.language import EDGE, NEXT, Language
from estampage.texts.order import column_turns, direction_of
from estampage.texts.transcription import is_crack_note

REACH = 0.6
"""Of the usual sign's size: how far past a box the middle of the next sign would be."""
CUT_COLUMN, CUT_BESIDE = 1.0, -0.5
"""The affinity from which two signs, or a sign and the end, read on although the edge leaves no room."""


def find_gaps(
    boxes: np.ndarray, labels: Sequence[str], outlines: Sequence[np.ndarray], language: Language
) -> np.ndarray:
    """Tell whether text is lost before each sign of an inscription, and last whether it is lost after all.

    The (n, 4) boxes are in reading order, and in the unit of the (m, 2) outlines. Text is lost where the
    next sign would lie off the bone, unless the wording is whole without it, as it is beside a natural rim.
    """
    if not len(outlines) or is_crack_note(labels):
        return np.zeros(len(boxes) + 1, bool)
    rings = [ring.astype(np.float32) for ring in outlines]
    reach = REACH * np.median((boxes[:, 2:] - boxes[:, :2]).max(axis=1))

    def runs_off(sign: int, dx: int, dy: int) -> bool:
        corners = boxes[sign].reshape(2, 2)
        point = corners.mean(axis=0) + np.array([dx, dy]) * (np.ptp(corners, axis=0) / 2 + reach)
        return all(cv2.pointPolygonTest(ring, point.tolist(), False) < 0 for ring in rings)

    first, last = language.ends(labels).T
    affinity = language.affinity[NEXT, [EDGE, *last], [*first, EDGE]]
    # A sign that cannot be read says nothing of what is beside it.
    affinity[np.append(EDGE, last) < EDGE] = affinity[np.append(first, EDGE) < EDGE] = 0
    count, gaps = len(boxes), np.zeros(len(boxes) + 1, bool)
    tops = [0, *(np.flatnonzero(column_turns(boxes)) + 1)]
    for place in (*tops, count):
        is_cut = (place > 0 and runs_off(place - 1, 0, 1)) or (place < count and runs_off(place, 0, -1))
        gaps[place] = is_cut and affinity[place] < CUT_COLUMN
    onward = {"leftward": [-1], "rightward": [1], "downward": [-1, 1]}[direction_of(boxes)]
    gaps[0] |= affinity[0] < CUT_BESIDE and any(runs_off(0, -dx, 0) for dx in onward)
    gaps[count] |= affinity[count] < CUT_BESIDE and any(runs_off(tops[-1], dx, 0) for dx in onward)
    return gaps
