"""A second opinion on the detector's boxes on a bone: is each a whole sign, a broken one, or none?"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.models import shipped
from estampage.signs.detection import Detections, usual_size_px

WEIGHTS = shipped("sign_check.json")
STATES = ("whole", "broken", "none")
MEASURES = ("confidence", "likeness", "smaller", "larger", "near_edge", "depth", "cover", "contrast")
EDGE_REACH = 0.17
"""Of the usual sign's size: a sign nearer than this to the outline may have lost a part."""


def bone_mask(shape: tuple[int, ...], outlines_px: Sequence[np.ndarray]) -> np.ndarray:
    """1 within the outlines."""
    return np.bitwise_or.reduce([masks.polygon_mask(shape, ring) for ring in outlines_px])


def measure_boxes(grey: np.ndarray, bone: np.ndarray, found: Detections, likeness: np.ndarray) -> np.ndarray:
    """(boxes, `MEASURES`), given how like some known sign each box looks."""
    usual_px = usual_size_px(found)
    if usual_px is None:
        return np.empty((0, len(MEASURES)))
    depth = masks.depth(bone)
    sample = grey[::3, ::3]
    ground = np.median(sample[bone[::3, ::3] > 0]) if bone[::3, ::3].any() else np.median(sample)
    tonal_range = max(float(np.ptp(np.percentile(sample, (0.5, 98)))), 40)
    reach = round(EDGE_REACH * usual_px / 3)
    rows = []
    for x1, y1, x2, y2 in found.boxes_px.round().astype(int):
        around = depth[max(0, y1 - reach) : y2 + reach, max(0, x1 - reach) : x2 + reach]
        middle = depth[(y1 + y2) // 2, (x1 + x2) // 2] / np.sqrt((x2 - x1) * (y2 - y1))
        mean, spread = (one.item() for one in cv2.meanStdDev(grey[y1:y2, x1:x2]))
        near_edge = np.mean(around < EDGE_REACH * usual_px)
        rows.append(
            [near_edge, np.log(min(middle + 0.1, 1)), abs(mean - ground) / tonal_range, spread / tonal_range]
        )
    size = np.log(found.sizes_px / usual_px)
    log_odds = np.log(found.confidences / (1 - found.confidences))
    return np.column_stack([log_odds, likeness, np.minimum(size, 0), np.maximum(size, 0), rows])


def state_probabilities(measures: np.ndarray, weights: Path = WEIGHTS) -> np.ndarray:
    """(boxes, `STATES`), by logistic regression."""
    table = _read_weights(weights)
    odds = np.exp(measures @ table[:-1] + table[-1])
    return odds / odds.sum(axis=1, keepdims=True)


@cache
def _read_weights(path: Path) -> np.ndarray:
    stored = json.loads(path.read_bytes())
    return np.array([stored[name] for name in (*MEASURES, "intercept")])
