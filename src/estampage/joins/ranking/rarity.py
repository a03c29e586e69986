"""How rare joins are in a collection, estimated from its own scores."""

import numpy as np

USUAL_PARTNERS = 0.05
"""Before any score is seen: of some 160,000 fragments, about 7,000 joins are known."""
PRIOR_PIECES = 10.0
STRONG_LOG_RATIO = 8.0


def partners_per_piece(log_ratios: np.ndarray, *, searched: int, pool: int, strong_share: float) -> float:
    """The number of findable partners that an average piece has, by expectation-maximisation.

    `log_ratios` are of the likelihoods of all that the `searched` pieces found, each among `pool` others.
    Only the strong ones are counted, as the `strong_share` of all joins: the weak ones are mostly wrong,
    and their number says more about the material than about its joins.
    """
    strong, partners = log_ratios[log_ratios > STRONG_LOG_RATIO], USUAL_PARTNERS
    for _ in range(100):
        expected = float(probability(strong + np.log(partners / pool)).sum()) / strong_share
        partners = (expected + PRIOR_PIECES * USUAL_PARTNERS) / (searched + PRIOR_PIECES)
    return min(partners, pool / 2)


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
