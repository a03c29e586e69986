"""Put together again the signs that the detector took apart, such as 正 into 丁 and 止."""

from collections.abc import Callable

import numpy as np

from estampage.signs.detection import Detections, overlaps, usual_size_px

DOUBTFUL = 0.3
"""A box of less `familiarity` may be only a part: it is a rare sign, or hardly like any."""
NEAR, LARGEST = 0.25, 1.9
"""Of the usual sign's size: the widest gap between two parts, and the largest whole."""
LEAST_LIKENESS = 0.58
"""How like its class a whole must be. It must also be more familiar than one of its parts."""
WITHIN = 0.6


def join_parts(
    found: Detections, signs: np.ndarray, describe: Callable[[np.ndarray], np.ndarray]
) -> tuple[Detections, np.ndarray]:
    """Replace neighbouring boxes by the box around them, where that reads better and as another sign.

    `signs` has each box's record from `SignClasses.nearest`, and `describe` gives those of (n, 4) boxes.
    Returns the boxes and their records.
    """
    boxes, familiarity = found.boxes_px, signs["familiarity"]
    usual_px, (a, b) = usual_size_px(found) or 0.0, np.triu_indices(len(boxes), 1)
    wholes = np.hstack([np.minimum(boxes[a, :2], boxes[b, :2]), np.maximum(boxes[a, 2:], boxes[b, 2:])])
    gaps = np.maximum(boxes[a, :2], boxes[b, :2]) - np.minimum(boxes[a, 2:], boxes[b, 2:])
    weaker = np.minimum(familiarity[a], familiarity[b])
    tried = (weaker < DOUBTFUL) & (gaps.max(axis=1) < NEAR * usual_px) & (gaps.min(axis=1) < -NEAR * usual_px)
    tried &= (wholes[:, 2:] - wholes[:, :2]).max(axis=1) < LARGEST * usual_px
    if not tried.any():
        return found, signs
    wholes, weaker = wholes[tried], weaker[tried]
    whole_signs = describe(wholes)
    likeness = whole_signs["likeness"]
    better = np.flatnonzero((likeness >= LEAST_LIKENESS) & (whole_signs["familiarity"] >= weaker))

    is_part, joined, confidences = np.zeros(len(boxes), bool), [], []
    for row in better[np.argsort(-likeness[better])]:
        parts = overlaps(wholes[row], boxes)[1] > WITHIN
        # A sign with a speck beside it still reads as that sign.
        if whole_signs["label"][row] not in signs["label"][parts] and not is_part[parts].any():
            is_part |= parts
            joined.append(row)
            confidences.append(found.confidences[parts].max())
    return (
        Detections(
            np.vstack([boxes[~is_part], wholes[joined]]), np.append(found.confidences[~is_part], confidences)
        ),
        np.concatenate([signs[~is_part], whole_signs[joined]]),
    )
