"""Put together again the signs that the detector took apart, such as 正 into 丁 and 止."""

from collections.abc import Callable

import numpy as np

from estampage.signs.classes import SignClasses
from estampage.signs.detection import Detections, overlaps, usual_size_px

DOUBTFUL = 0.3
"""A box of less `familiarity` may be only a part: it is a rare sign, or hardly like any."""
NEAR, LARGEST = 0.25, 1.9
"""Of the usual sign's size: the widest gap between two parts, and the largest whole."""
LEAST_LIKENESS = 0.58
"""How like its class a whole must be. It must also be more familiar than one of its parts."""
WITHIN = 0.6


def join_parts(
    found: Detections, vectors: np.ndarray, describe: Callable[[np.ndarray], np.ndarray], classes: SignClasses
) -> tuple[Detections, np.ndarray]:
    """Replace neighbouring boxes by the box around them, where that reads better and as another sign.

    `describe` gives the vectors of (n, 4) boxes. Returns the boxes and their vectors.
    """
    boxes, (labels, _, familiarity) = found.boxes_px, classes.nearest(vectors)
    usual_px, (a, b) = usual_size_px(found) or 0.0, np.triu_indices(len(boxes), 1)
    wholes = np.hstack([np.minimum(boxes[a, :2], boxes[b, :2]), np.maximum(boxes[a, 2:], boxes[b, 2:])])
    gaps = np.maximum(boxes[a, :2], boxes[b, :2]) - np.minimum(boxes[a, 2:], boxes[b, 2:])
    weaker = np.minimum(familiarity[a], familiarity[b])
    tried = (weaker < DOUBTFUL) & (gaps.max(axis=1) < NEAR * usual_px) & (gaps.min(axis=1) < -NEAR * usual_px)
    tried &= (wholes[:, 2:] - wholes[:, :2]).max(axis=1) < LARGEST * usual_px
    wholes, weaker = wholes[tried], weaker[tried]
    whole_vectors = describe(wholes)
    whole_labels, likeness, whole_familiarity = classes.nearest(whole_vectors)

    is_part, joined, confidences = np.zeros(len(boxes), bool), [], []
    for row in np.argsort(-likeness):
        parts = overlaps(wholes[row], boxes)[1] > WITHIN
        is_better = likeness[row] >= LEAST_LIKENESS and whole_familiarity[row] >= weaker[row]
        # A sign with a speck beside it still reads as that sign.
        if is_better and whole_labels[row] not in labels[parts] and not is_part[parts].any():
            is_part |= parts
            joined.append(row)
            confidences.append(found.confidences[parts].max())
    return (
        Detections(
            np.vstack([boxes[~is_part], wholes[joined]]), np.append(found.confidences[~is_part], confidences)
        ),
        np.vstack([vectors[~is_part], whole_vectors[joined]]),
    )
