"""Telling when the signs that were found are not oracle-bone script."""

from collections.abc import Sequence

import numpy as np

from estampage.properties.clues import SeenSign
from estampage.signs.classes import load_classes

LEAST_FAMILIARITY, ONE_SIGN_SLACK = 0.1, 0.25
"""Of the signs' mean `familiarity`. A few signs may be damaged or rare, and so get more slack."""
MOST_LOOKED_AT = 40


def is_foreign(signs: Sequence[SeenSign]) -> bool:
    """Say whether some signs, taken together, are unlike those of the oracle bones."""
    if not (sample := signs[:: 1 + len(signs) // MOST_LOOKED_AT]):
        return False
    familiarity = load_classes().familiarity(np.array([one.vector for one in sample]))
    return bool(familiarity.mean() < LEAST_FAMILIARITY - ONE_SIGN_SLACK / np.sqrt(len(sample)))
