"""Tell which unknown samples are unlike all the references, such as rubbings among pen drawings."""

from collections.abc import Sequence

import numpy as np

from estampage.hands.classifier import standardised
from estampage.hands.design import Design
from estampage.hands.ink import mottle
from estampage.hands.strokes import TOOL_TRAITS, Strokes

NEIGHBOURS = 3
# Of the references, this share passes each test when it is held out.
USUAL_SHARE = 0.97
MOTTLE_MARGIN = 0.05


def strangers(
    pictures: Sequence[np.ndarray], strokes: Strokes, design: Design, *, seed: int = 0
) -> np.ndarray:
    """For each dark-on-light picture after the references of `design`, whether it is unlike them.

    It is if its strokes, the marks of its tool or its ground lie outside what the references show.
    """
    known = len(design.labels)
    tool = strokes.only(TOOL_TRAITS).vectors
    grounds = np.array([mottle(grey) for grey in pictures])
    smoothest, roughest = np.quantile(grounds[:known], (1 - USUAL_SHARE, USUAL_SHARE))
    other_ground = (grounds[known:] < smoothest - MOTTLE_MARGIN) | (
        grounds[known:] > roughest + MOTTLE_MARGIN
    )
    return other_ground | are_far(strokes.vectors, design, seed) | are_far(tool, design, seed)


def are_far(vectors: np.ndarray, design: Design, seed: int = 0) -> np.ndarray:
    """Say of each row after the references whether it is farther from them than they are from each other."""
    references, unknowns = np.split(vectors, [len(design.labels)])
    usual = [_distances(references[test], references[train]) for train, test in design.folds(seed)]
    return _distances(unknowns, references) > np.quantile(np.concatenate(usual), USUAL_SHARE, method="higher")


def _distances(vectors: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Return each vector's mean distance to its nearest references."""
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(references)))
    search.fit(standardised(references, references))
    return search.kneighbors(standardised(vectors, references))[0].mean(axis=1)
