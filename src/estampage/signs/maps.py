"""Lay a catalogue out on a plane, like signs near each other."""

from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from estampage.signs.isomap import Isomap

Layout = Literal["tsne", "isomap"]
ROOM = 1.7  # cells to a sign: the spare ones part the clusters


def map_cells(vectors: np.ndarray, layout: Layout) -> np.ndarray:
    """A (column, row) of a square grid for each vector, so that no thumbnail hides another."""
    from sklearn.manifold import TSNE

    places = np.zeros((len(vectors), 2))
    if layout == "tsne" and len(vectors) > 4:
        places = TSNE(perplexity=min(20, len(vectors) / 3), random_state=0).fit_transform(vectors)
    else:
        flat = Isomap(dimensions=2).fit(vectors)["places"]
        places[:, : flat.shape[1]] = flat
    side = int(np.ceil(np.sqrt(ROOM * len(vectors))))
    places = (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9) * (side - 1)
    cells = np.argwhere(np.ones((side, side)))
    return cells[linear_sum_assignment(cdist(places, cells, "sqeuclidean"))[1]]
