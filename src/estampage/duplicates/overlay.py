"""Pictures for a person to judge a pair by."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.duplicates.tracing import BoneCrop, trace

ONLY_A, ONLY_B = np.array([10, 150, 225], np.float32), np.array([235, 125, 20], np.float32)
"""What a's and b's lines take from white paper: orange, blue and, where both run, black."""


@dataclass(frozen=True, eq=False)
class Overlay:
    """Three pictures of one shape, in a's orientation."""

    a: np.ndarray
    b: np.ndarray
    both: np.ndarray
    """RGB: a's lines orange, b's blue, and black where they coincide."""


def overlay(
    greys: tuple[np.ndarray, np.ndarray],
    crops: tuple[BoneCrop, BoneCrop],
    b_to_a: np.ndarray,
    *,
    longest_px: int,
) -> Overlay:
    """Lay b on a by a 3 x 3 matrix between the originals' pixels, framing both bones."""
    placings = (np.eye(3), b_to_a)
    corners = np.concatenate(
        [
            cv2.transform(
                cv2.findNonZero(crop.bone).reshape(-1, 1, 2).astype(float),
                (placing @ crop.to_original)[:2],
            )
            for crop, placing in zip(crops, placings, strict=True)
        ]
    ).reshape(-1, 2)
    margin = 0.04 * np.ptp(corners, axis=0).max()
    corner, extent = corners.min(axis=0) - margin, np.ptp(corners, axis=0) + 2 * margin
    zoom = longest_px / extent.max()
    framing = np.array([[zoom, 0, -zoom * corner[0]], [0, zoom, -zoom * corner[1]], [0, 0, 1]])
    width, height = np.maximum(np.round(extent * zoom), 1).astype(int).tolist()

    pictures, both = [], np.full((height, width, 3), 255, np.float32)
    for grey, crop, placing, colour in zip(greys, crops, placings, (ONLY_A, ONLY_B), strict=True):
        pictures.append(_warped(grey, framing @ placing, (width, height), ground=255))
        edge = cv2.morphologyEx(crop.bone, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        lines = np.maximum(trace(crop).strokes, 25 * crop.bone + 200 * edge)
        both -= (
            _warped(lines, framing @ placing @ crop.to_original, (width, height), ground=0)[..., None]
            / 230
            * colour
        )
    return Overlay(pictures[0], pictures[1], both.clip(0, 255).astype(np.uint8))


def _warped(image: np.ndarray, matrix: np.ndarray, size: tuple[int, int], *, ground: int) -> np.ndarray:
    shrink = min(1.0, float(np.sqrt(abs(np.linalg.det(matrix)))))
    image = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return cv2.warpAffine(image, matrix[:2] / [shrink, shrink, 1], size, borderValue=ground)
