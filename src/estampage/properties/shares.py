"""How common each class is in one collection. A book of one period should not be judged as a mixed one."""

from collections.abc import Mapping, Sequence

import numpy as np

USUAL_PIECES, USUAL_PART = 20, 0.25
"""So many pieces of the usual mixture are always counted in, and then that mixture keeps this part."""
ROUNDS = 30


def collection_shares(
    estimates: Sequence[Mapping[str, float]], usual: Mapping[str, float]
) -> dict[str, float]:
    """Find the classes' shares among some pieces, from estimates that took the `usual` shares for granted.

    It is the expectation maximisation of Saerens, Latinne and Decaestecker (2002).
    """
    prior = np.array(list(usual.values()))
    ratios = np.reshape([[one[name] for name in usual] for one in estimates], (-1, len(usual))) / prior
    shares = prior
    for _ in range(ROUNDS):
        counts = shares * ((1 / (ratios @ shares)) @ ratios) + USUAL_PIECES * prior
        shares = counts / counts.sum()
    kept = (1 - USUAL_PART) * shares + USUAL_PART * prior
    return {name: float(f"{share:.2g}") for name, share in zip(usual, kept, strict=True)}
