"""How rare joins are in a collection, estimated from its own scores."""

import numpy as np
from scipy.special import expit

USUAL_PARTNERS = 0.05
"""Before any score is seen: of some 160,000 fragments, about 7,000 joins are known."""
PRIOR_PIECES = 10.0


def partners_per_piece(log_ratios: np.ndarray, *, searched: int, pool: int) -> float:
    """The number of findable partners that an average piece has, by expectation-maximisation.

    `log_ratios` are the log likelihood ratios of all that the `searched` pieces found, each among `pool` others.
    """
    partners = USUAL_PARTNERS
    for _ in range(60):
        expected = float(expit(log_ratios + np.log(partners / pool)).sum())
        partners = (expected + PRIOR_PIECES * USUAL_PARTNERS) / (searched + PRIOR_PIECES)
    return partners
