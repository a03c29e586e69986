"""Smooth randomness."""

import cv2
import numpy as np


def noise_field(
    rng: np.random.Generator, shape: tuple[int, ...], size_px: float, *, stretch: float = 1.0
) -> np.ndarray:
    """A field of about unit spread with blobs `size_px` across, `stretch` times as tall as wide."""
    coarse = (int(shape[0] / (size_px * stretch)) + 3, int(shape[1] / size_px) + 3)
    return cv2.resize(rng.standard_normal(coarse, np.float32), shape[1::-1], interpolation=cv2.INTER_CUBIC)


def wander(rng: np.random.Generator, steps: int, size: float) -> np.ndarray:
    """A sequence of about unit spread that changes over `size` steps."""
    return noise_field(rng, (1, steps), size)[0].astype(float)
