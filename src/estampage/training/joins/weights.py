"""Fitting one weight to each kind of seam evidence. It takes few joins, and no torch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

DOUBT = 0.4
"""How far the log of a weight is expected to lie from that of the others, before any join is seen."""


class Contest(NamedTuple):
    """One piece's true partner and its wrong ones, as log odds by kind of evidence."""

    right: np.ndarray
    """(kinds,)"""
    wrong: np.ndarray
    """(candidates, kinds)"""


def fit_weights(contests: Sequence[Contest]) -> tuple[float, ...]:
    """Find positive weights that put the true partners first. Without any contest there are none.

    Wrong candidates keep the spread of their scores, which the calibration of small collections expects.
    """
    from scipy.optimize import minimize
    from scipy.special import logsumexp

    if not (contests := [one for one in contests if len(one.wrong)]):
        return ()
    lists = [np.vstack([one.right, one.wrong]).astype(float) for one in contests]

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        weights, off = np.exp(logs), logs - logs.mean()
        total, slope = float(off @ off) / (2 * DOUBT**2), off / DOUBT**2
        for evidence in lists:
            log_shares = (scores := evidence @ weights) - logsumexp(scores)
            total -= log_shares[0]
            slope = slope + (np.exp(log_shares) @ evidence - evidence[0]) * weights
        return total, slope

    kinds = len(contests[0].right)
    weights = np.exp(minimize(loss, np.zeros(kinds), jac=True, bounds=[(-3, 3)] * kinds).x)
    wrong = np.vstack([evidence[1:] for evidence in lists])
    before, after = wrong.sum(axis=1).std(), (wrong @ weights).std()
    return tuple((weights * (before / after if before and after else 1)).round(3).tolist())
