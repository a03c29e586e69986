"""Placing a piece's reverse: it has the obverse's outline, mirrored."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from estampage.imaging.geometry import Pose, resample


@dataclass(frozen=True)
class RingFit:
    pose: Pose
    gap_mm: float
    """The mean distance between the two rings once posed."""


def fit_ring(moving_mm: np.ndarray, fixed_mm: np.ndarray, expected_angle: float) -> RingFit:
    """Lay one ring on another of nearly its shape. Of turns that fit alike, the expected one wins."""
    moving, fixed = resample(moving_mm, 1.0), resample(fixed_mm, 0.2)
    moving, tree = moving[:: 1 + len(moving) // 150], KDTree(fixed)

    def fit_from(angle: float) -> RingFit:
        pose = Pose(angle, *(fixed.mean(axis=0) - Pose(angle).apply(moving).mean(axis=0)))
        for _ in range(25):
            gaps, nearest = tree.query(pose.apply(moving))
            near = gaps <= np.quantile(gaps, 0.9)  # The ink of a reverse often misses part of the edge.
            pose = Pose.fit(moving[near], fixed[nearest[near]])
        posed = pose.apply(moving_mm)
        return RingFit(pose, float(tree.query(posed)[0].mean() + KDTree(posed).query(fixed)[0].mean()) / 2)

    fits = [fit_from(expected_angle + math.radians(turn)) for turn in range(0, 360, 20)]
    return min(fits, key=lambda fit: fit.gap_mm * (1.5 - 0.5 * math.cos(fit.pose.angle - expected_angle)))
