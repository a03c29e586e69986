"""Everything that the picture alone says about a page's signs: where they are, and what they look like."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from estampage.signs.detection import THRESHOLD, detect_signs
from estampage.signs.encoder import Encoder


@dataclass(frozen=True)
class FoundSigns:
    """One row for each sign, the surest first."""

    boxes_px: np.ndarray
    confidences: np.ndarray
    broken: np.ndarray
    """The probability that too much of the sign is lost to read it."""
    vectors: np.ndarray


def sign_vectors(grey: np.ndarray, boxes_px: np.ndarray, encoder: Encoder | None = None) -> np.ndarray:
    """The encoder's vector for each of (n, 4) boxes on a page."""
    crops = [grey[y1:y2, x1:x2] for x1, y1, x2, y2 in np.round(boxes_px).astype(int).clip(0)]
    return (encoder or Encoder()).embed(crops) if crops else np.empty((0, 256), np.float32)


def find_signs(
    grey: np.ndarray,
    *,
    dpi: float | None = None,
    outlines_px: Sequence[np.ndarray] = (),
    threshold: float = THRESHOLD,
) -> FoundSigns:
    """Box and describe the signs within the outlines, or on the whole page."""
    corner = np.zeros(2, int)
    part = grey
    if len(outlines_px):
        points = np.vstack(outlines_px)
        corner, (x2, y2) = (points.min(axis=0) - 8).clip(0).astype(int), (points.max(axis=0) + 8).astype(int)
        part = grey[corner[1] : y2, corner[0] : x2]
    found = detect_signs(part, threshold=threshold)
    boxes = found.boxes_px + np.tile(corner, 2)
    return FoundSigns(boxes, found.confidences, np.zeros(len(boxes)), sign_vectors(grey, boxes))
