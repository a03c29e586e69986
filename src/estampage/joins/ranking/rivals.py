"""A stretch of edge has one partner at most, so candidates for the same stretch count against each other."""

import numpy as np

from estampage.joins.compiled import compiled
from estampage.joins.ranking.pairs import pair_codes
from estampage.joins.ranking.pool import Pool

SHARED_END_POINTS = 3
"""Neighbouring seams share their ends without being rivals."""


@compiled
def _competing_claims(
    order: np.ndarray,
    rows: np.ndarray,
    size: np.ndarray,
    at: np.ndarray,
    points: np.ndarray,
    claims: np.ndarray,
) -> np.ndarray:
    """Return, for each claim on a stretch of a ring, the geometric mean of the other claims along it.

    `order` brings the claims on each row together.
    """
    others, start = np.zeros(len(claims)), 0
    while start < len(order):
        end = start
        while end < len(order) and rows[order[end]] == rows[order[start]]:
            end += 1
        claimed = np.zeros(size[order[start]])
        for summing in (True, False):
            for n in order[start:end]:
                trim = min(SHARED_END_POINTS, (points[n] - 1) // 3)
                for k in range(trim, points[n] - trim):
                    point = (at[n] + k) % len(claimed)
                    if summing:
                        claimed[point] += claims[n]
                    else:
                        others[n] += np.log(max(claimed[point] - claims[n], 0.0) + 1e-6) / (
                            points[n] - 2 * trim
                        )
        start = end
    return np.exp(others)


def _leaders(pairs: np.ndarray, log_odds: np.ndarray, pool: Pool) -> np.ndarray:
    """Return, for each pair, the position of the best real pair of the same two bones."""
    leaders = np.arange(len(pairs))
    if pool.twins is not None:
        real = np.flatnonzero(~pool.is_mirror(pairs["a"]))
        real = real[np.argsort(-log_odds[real], kind="stable")]
        codes = pair_codes(pool.twins[pairs["a"][real]], pool.twins[pairs["b"][real]])
        _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
        leaders[real] = real[firsts[places]]
    return leaders


def rival_odds(pairs: np.ndarray, log_odds: np.ndarray, pool: Pool) -> np.ndarray:
    """Return the (2, pairs) odds that another candidate holds a's side of the seam, and b's.

    A rival that is itself outbid at its other side counts for less: this is belief propagation. A decoy meets
    the rivals that a real candidate would meet on the same two stretches, and is nobody's rival itself.
    The same fit to two pictures of one bone is one claim: the best makes it, and the others share its rivals.
    """
    decoy, leaders = pool.is_mirror(pairs["a"]), _leaders(pairs, log_odds, pool)
    claiming = ~decoy & (leaders == np.arange(len(pairs)))
    at_a = np.where(decoy, -(pairs["at_a"] + pairs["points_a"]) % pool.points[pairs["a"]], pairs["at_a"])
    rows, at = pool.real[np.concatenate([pairs["a"], pairs["b"]])], np.concatenate([at_a, pairs["at_b"]])
    points, order = np.concatenate([pairs["points_a"], pairs["points_b"]]), np.argsort(rows, kind="stable")
    odds, rivals = np.exp(log_odds.clip(None, 16).astype(float)) * claiming, np.zeros((2, len(pairs)))
    for _ in range(3):
        claims = (odds / (1 + rivals[::-1])).ravel()
        rivals = _competing_claims(order, rows, pool.points[rows], at, points, claims).reshape(2, -1)
    return np.asarray(rivals[:, leaders])
