"""A stretch of edge has one partner at most, so candidates for the same stretch count against each other."""

import numpy as np

from estampage.joins.compiled import compiled
from estampage.joins.edges.library import Library

SHARED_END_POINTS = 3
"""Neighbouring seams share their ends without being rivals."""


@compiled
def _others(
    first: np.ndarray, size: np.ndarray, at: np.ndarray, points: np.ndarray, claims: np.ndarray, total: int
) -> np.ndarray:
    """For each claim on a stretch of a ring, the geometric mean of the other claims along it."""
    claimed, others = np.zeros(total), np.zeros(len(claims))
    for summing in (True, False):
        for n in range(len(claims)):
            trim = min(SHARED_END_POINTS, (points[n] - 1) // 3)
            for k in range(trim, points[n] - trim):
                point = first[n] + (at[n] + k) % size[n]
                if summing:
                    claimed[point] += claims[n]
                else:
                    others[n] += np.log(max(claimed[point] - claims[n], 0.0) + 1e-6) / (points[n] - 2 * trim)
    return np.exp(others)


def rival_odds(pairs: np.ndarray, log_odds: np.ndarray, library: Library) -> np.ndarray:
    """(2, pairs): the odds that another candidate holds a's side of the seam, and b's.

    A rival that is itself outbid at its other side counts for less: this is belief propagation.
    """
    rows, at, points = (
        np.concatenate([pairs[f"{name}a"], pairs[f"{name}b"]]) for name in ("", "at_", "points_")
    )
    first, size = library.starts[rows], library.pieces["points"][rows]
    odds, rivals = np.exp(log_odds.clip(None, 16).astype(float)), np.zeros((2, len(pairs)))
    for _ in range(3):
        claims = (odds / (1 + rivals[::-1])).ravel()
        rivals = _others(first, size, at, points, claims, len(library.rings_mm)).reshape(2, -1)
    return rivals
