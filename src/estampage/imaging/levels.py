"""Percentiles of pictures. numpy's sort every value, which took a third of the time of outlining."""

import cv2
import numpy as np


def grey_percentile(grey: np.ndarray, percent: float, where: np.ndarray | None = None, least: int = 0) -> int:
    """Return the percentile of a uint8 picture's levels from `least` up, among the pixels of a uint8 mask."""
    counts = cv2.calcHist([grey], [0], where, [256], [0, 256]).ravel()[least:].cumsum(dtype=float)
    return least + int(np.searchsorted(counts, max(counts[-1] * percent / 100, 1)))


def percentile(values: np.ndarray, percent: float, most: int = 6000) -> float:
    """The percentile of some values, from an even sample of about `most` of them."""
    sample = values[:: len(values) // most | 1]
    return float(np.sort(sample)[round((len(sample) - 1) * percent / 100)])


def border(image: np.ndarray) -> np.ndarray:
    """The pixels along a picture's four edges."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
