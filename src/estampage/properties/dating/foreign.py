"""Telling when the signs that were found are not oracle-bone script."""

from collections.abc import Sequence

import numpy as np

from estampage.properties.clues import SeenSign
from estampage.signs.classes import load_classes

LEAST_FAMILIARITY, ONE_SIGN_SLACK = 0.1, 0.25
"""Of the signs' mean `familiarity`. A few signs may be damaged or rare, and so get more slack."""
MOST_LOOKED_AT = 40


def are_foreign(pieces: Sequence[Sequence[SeenSign]]) -> list[bool]:
    """Say for the signs of each piece whether, taken together, they are unlike those of the oracle bones."""
    samples = [signs[:: 1 + len(signs) // MOST_LOOKED_AT] for signs in pieces]
    if not (vectors := [one.vector for sample in samples for one in sample]):
        return [False] * len(pieces)
    counts = np.array(list(map(len, samples)))
    owners = np.repeat(np.arange(len(pieces)), counts)
    sums = np.bincount(owners, load_classes().familiarity(np.array(vectors)), len(pieces))
    return list((sums < LEAST_FAMILIARITY * counts - ONE_SIGN_SLACK * np.sqrt(counts)).tolist())
