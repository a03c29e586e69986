"""A second opinion on the detector's boxes on a bone: is each a whole sign, a broken one, or none?"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.levels import grey_percentile
from estampage.models import shipped
from estampage.signs.detection import Detections, usual_size_px

WEIGHTS = shipped("sign_check.json")
STATES = ("whole", "broken", "none")
MEASURES = ("confidence", "likeness", "smaller", "larger", "near_edge", "depth", "cover", "contrast")
EDGE_REACH = 0.17
"""Of the usual sign's size: a sign nearer than this to the outline may have lost a part."""
STEPS_PER_SIGN = 20
"""The outline and the tones are measured on a grid, with about so many steps across the usual sign."""


def measure_boxes(
    grey: np.ndarray, outlines_px: Sequence[np.ndarray], found: Detections, likeness: np.ndarray
) -> np.ndarray:
    """Return the (boxes, `MEASURES`) of boxes within the outlines, given how like a known sign each looks."""
    usual_px = usual_size_px(found)
    if usual_px is None:
        return np.empty((0, len(MEASURES)))
    step_px = max(1, round(usual_px / STEPS_PER_SIGN))
    sample = np.ascontiguousarray(grey[::step_px, ::step_px])
    bone = np.bitwise_or.reduce([masks.polygon_mask(sample.shape, ring / step_px) for ring in outlines_px])
    # A coarser mask reaches further past the outline, and so does its nearest pixel outside.
    depth_px = step_px * masks.depth(bone) - (step_px - 1)
    is_near_edge = (depth_px < EDGE_REACH * usual_px).view(np.uint8)
    ground = grey_percentile(sample, 50, bone)
    tonal_range = max(grey_percentile(sample, 98) - grey_percentile(sample, 0.5), 40)

    boxes, reach_px = found.boxes_px.round().astype(int), round(EDGE_REACH * usual_px / 3)
    around = -(-(boxes + reach_px * np.array([-1, -1, 1, 1])).clip(0) // step_px)
    near_edge = [cv2.mean(is_near_edge[y1:y2, x1:x2])[0] for x1, y1, x2, y2 in around.tolist()]
    x, y = ((boxes[:, :2] + boxes[:, 2:]) // (2 * step_px)).T
    middle = depth_px[y, x].clip(0) / np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))
    tones = [cv2.meanStdDev(grey[y1:y2, x1:x2]) for x1, y1, x2, y2 in boxes.tolist()]
    mean, spread = np.reshape(tones, (-1, 2)).T
    size = np.log(found.sizes_px / usual_px)
    measures = {
        "confidence": np.log(found.confidences / (1 - found.confidences)),
        "likeness": likeness,
        "smaller": np.minimum(size, 0),
        "larger": np.maximum(size, 0),
        "near_edge": near_edge,
        "depth": np.log(np.minimum(middle + 0.1, 1)),
        "cover": np.abs(mean - ground) / tonal_range,
        "contrast": spread / tonal_range,
    }
    return np.column_stack([measures[name] for name in MEASURES])


def state_probabilities(measures: np.ndarray, weights: Path = WEIGHTS) -> np.ndarray:
    """(boxes, `STATES`), by logistic regression."""
    table = _read_weights(weights)
    odds = np.exp(measures @ table[:-1] + table[-1])
    return odds / odds.sum(axis=1, keepdims=True)


@cache
def _read_weights(path: Path) -> np.ndarray:
    stored = json.loads(path.read_bytes())
    return np.array([stored[name] for name in (*MEASURES, "intercept")])
