"""Lay a catalogue out, like signs near each other."""

from collections.abc import Mapping
from typing import Any, Literal, cast

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from estampage.signs.isomap import Isomap
from estampage.signs.published import published_method

Layout = Literal["tsne", "isomap"]
ROOM = 1.7  # cells to a sign: the spare ones part the clusters
ELEVATION = np.radians(25)


def map_isomap(options: Mapping[str, Any]) -> Isomap:
    """Make an `Isomap` of three dimensions. Raises `EstampageError` for a wrong option."""
    return cast(Isomap, published_method("isomap", {**options, "dimensions": 3}))


def isomap_places(points: np.ndarray, isomap: Isomap) -> np.ndarray:
    """Embed rows, and return (rows, dimensions), the axis of widest spread first."""
    places = isomap.fit(points)["places"]
    return np.pad(places, ((0, 0), (0, isomap.dimensions - places.shape[1])))


def tsne_places(vectors: np.ndarray) -> np.ndarray:
    """Return an (x, y) for each vector. Those too few for t-SNE are placed by their distances."""
    from sklearn.manifold import TSNE

    if len(vectors) <= 4:
        return isomap_places(vectors, Isomap(dimensions=2))
    return TSNE(perplexity=min(20, len(vectors) / 3), random_state=0).fit_transform(vectors)


def seen_from(points: np.ndarray, azimuth: float) -> np.ndarray:
    """Turn (..., 3) points about the third axis, and return x, y (down) and nearness to an eye above."""
    right = np.array([np.cos(azimuth), np.sin(azimuth), 0])
    towards, up = np.array([np.sin(azimuth), -np.cos(azimuth), 0]), np.array([0, 0, 1])
    down = np.sin(ELEVATION) * towards - np.cos(ELEVATION) * up
    return points @ np.column_stack([right, down, np.cos(ELEVATION) * towards + np.sin(ELEVATION) * up])


def map_cells(places: np.ndarray) -> np.ndarray:
    """Give each (x, y) a (column, row) of a square grid, so that no thumbnail hides another."""
    side = int(np.ceil(np.sqrt(ROOM * len(places))))
    places = (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9) * (side - 1)
    cells = np.argwhere(np.ones((side, side)))
    return cells[linear_sum_assignment(cdist(places, cells, "sqeuclidean"))[1]]
