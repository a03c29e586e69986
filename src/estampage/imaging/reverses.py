"""Placing a piece's reverse: it has the obverse's outline, mirrored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from estampage.imaging.geometry import Pose, resample

ALL_ROUND_DEGREES = range(0, 360, 20)


@dataclass(frozen=True)
class RingFit:
    pose: Pose
    gap_mm: float
    """The mean distance between the two rings once posed."""


def fit_ring(
    moving_mm: np.ndarray,
    fixed_mm: np.ndarray,
    expected_angle: float,
    *,
    starts_degrees: Sequence[float] = ALL_ROUND_DEGREES,
    rounds: int = 25,
    most_points: int = 150,
) -> RingFit:
    """Lay one ring on another of nearly its shape. Of turns that fit alike, the expected one wins.

    The fits from all the `starts_degrees`, which are counted from that turn, are refined side by side.
    """
    # Points that are spaced alike on both rings would lock on to each other, short of the best fit.
    trees = [scipy.spatial.KDTree(resample(*spaced)) for spaced in ((moving_mm, 0.37), (fixed_mm, 0.15))]
    moving, fixed = (tree.data @ [1, 1j] for tree in trees)
    few, few_fixed = (ring[:: 1 + len(ring) // most_points] for ring in (moving, fixed))
    turn = np.exp(1j * (expected_angle + np.radians(starts_degrees)))[:, None]
    shift = fixed.mean() - turn * moving.mean()
    for _ in range(rounds):
        gaps, nearest = trees[1].query(_as_xy(few * turn + shift))
        # The ink of a reverse often misses part of the edge.
        near = gaps <= np.sort(gaps, axis=1)[:, [int(0.9 * len(few))]]
        weights, targets = near / near.sum(axis=1, keepdims=True), fixed[nearest]
        start, end = ((weights * points).sum(axis=1, keepdims=True) for points in (few, targets))
        turn = np.exp(1j * np.angle((weights * (targets - end) * (few - start).conj()).sum(axis=1)))[:, None]
        shift = end - turn * start
    forth, back = few * turn + shift, (few_fixed - shift) / turn
    gaps_mm = (
        trees[1].query(_as_xy(forth))[0].mean(axis=1) + trees[0].query(_as_xy(back))[0].mean(axis=1)
    ) / 2
    angles = np.angle(turn[:, 0])
    best = np.argmin(gaps_mm * (1.5 - 0.5 * np.cos(angles - expected_angle)))
    return RingFit(Pose(float(angles[best]), *_as_xy(shift[best, 0]).tolist()), float(gaps_mm[best]))


def _as_xy(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)
