"""ISOMAP: signs placed by their distances along a graph of neighbours, and labelled by vote."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components, dijkstra
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin_min
from sklearn.neighbors import NearestNeighbors

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.progress import Progress
from estampage.signs.catalogue import Catalogue
from estampage.signs.framing import frame
from estampage.signs.matching import Index, Matches, describe_catalogue, either_way

MOST_LINKS = 500  # to one sign in an ε graph, which would otherwise grow with the square of the catalogue
UNFAMILIAR = 0.8  # from the nearest sign, between rows of length 1
SIZES_PX = (8, 256)
TINY = 1e-6  # sparse graphs drop links of length 0


def _connect(graph: sparse.csr_array, points: np.ndarray) -> sparse.csr_array:
    """Bridge a graph that fell apart: each part is tied to its nearest outsider until one is left."""
    while (found := connected_components(graph, directed=False))[0] > 1:
        parts = found[1]
        outside = np.flatnonzero(parts != np.bincount(parts).argmax())
        bridges: dict[int, tuple[float, int, int]] = {}
        for block in np.array_split(outside, len(outside) // 256 + 1):
            apart = euclidean_distances(points[block], points)
            apart[parts[block, None] == parts] = np.inf
            for source, target, length in zip(block, apart.argmin(axis=1), apart.min(axis=1), strict=True):
                bridge = (length + TINY, source, target)
                bridges[parts[source]] = min(bridge, bridges.get(parts[source], bridge))
        lengths, sources, targets = zip(*bridges.values(), strict=True)
        graph = graph + sparse.csr_array((lengths, (sources, targets)), shape=graph.shape)
    return graph


def votes(distances: np.ndarray, classes: np.ndarray, voters: int) -> np.ndarray:
    """For each query, how many of its `voters` nearest signs have each label."""
    counts = np.zeros((len(distances), classes.max() + 1))
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :voters]
    np.add.at(counts, (np.arange(len(distances))[:, None], classes[nearest]), 1)
    return counts


@dataclass(frozen=True)
class Isomap:
    """Signs are linked to their `neighbours` nearest, or, given `epsilon`, to all within that reach.

    `epsilon` runs from 0 to 1 over the range of the catalogue's distances. `low_grey` and `high_grey` are
    the paper's a and b: shares of the way from a sign's ground to its strongest stroke, under and over which
    greys are levelled. `voters` is by default the usual number of examples of a label, up to 7. Geodesics
    are measured from at most `landmarks` signs. With `mirror`, a query's mirror image is tried too.
    Raises `EstampageError` for a setting out of range.
    """

    dimensions: int = 30
    neighbours: int = 10
    epsilon: float | None = None
    voters: int | None = None
    size_px: int = 32
    low_grey: float = 0.2
    high_grey: float = 0.8
    landmarks: int = 500
    mirror: bool = True

    def __post_init__(self) -> None:
        if (
            min(self.dimensions, self.neighbours, self.landmarks, 1 if self.voters is None else self.voters)
            < 1
        ):
            raise EstampageError(tr("ISOMAP needs at least one dimension, neighbour, landmark and voter."))
        if not (self.epsilon is None or 0 <= self.epsilon <= 1):
            raise EstampageError(tr("ISOMAP's epsilon is a share of the range of distances, from 0 to 1."))
        if not 0 <= self.low_grey < self.high_grey <= 1:
            raise EstampageError(
                tr("ISOMAP's greys run from 0 to 1, and the low one must be under the high.")
            )
        if not SIZES_PX[0] <= self.size_px <= SIZES_PX[1]:
            raise EstampageError(
                tr("ISOMAP's size is from {least} to {most} pixels.", least=SIZES_PX[0], most=SIZES_PX[1])
            )

    @property
    def key(self) -> str:
        return repr(self)

    def describe(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """Each picture's greys, levelled and blurred, as a row of length 1."""
        rows = []
        for image in images:
            greys = frame(image, self.size_px)
            low, high = self.low_grey * greys.max(), self.high_grey * greys.max()
            soft = cv2.GaussianBlur(greys.clip(low, high) - low, (0, 0), self.size_px / 24).ravel()
            rows.append(soft / (np.linalg.norm(soft) + TINY))
        return np.array(rows)

    def fit(self, points: np.ndarray) -> Index:
        """Embed rows of any kind, by landmark MDS on their geodesic distances; see "places" in the result."""
        rng = np.random.default_rng(0)
        landmarks = np.sort(rng.permutation(len(points))[: self.landmarks])
        reach = np.inf
        if self.epsilon is not None and len(points) > 1:
            apart = euclidean_distances(points[landmarks])[np.triu_indices(len(landmarks), 1)]
            reach = apart.min() + self.epsilon * np.ptp(apart) + TINY
        lengths, targets = self._links(points, points, reach, itself=1)
        linked = np.isfinite(lengths)
        graph = sparse.csr_array(
            (lengths[linked] + TINY, (np.nonzero(linked)[0], targets[linked])), shape=(len(points),) * 2
        )
        geodesics = dijkstra(_connect(graph, points), directed=False, indices=landmarks).T
        squares = geodesics[landmarks] ** 2
        mean = squares.mean(axis=0)
        values, axes = eigh(-0.5 * (squares - mean - mean[:, None] + mean.mean()))
        kept = np.flatnonzero(values > TINY)[::-1][: self.dimensions]
        projection = -0.5 * axes[:, kept] / np.sqrt(values[kept]) if len(kept) else np.zeros((len(mean), 1))
        return {
            "points": points,
            "geodesics": geodesics.astype(np.float32),
            "mean": mean,
            "projection": projection,
            "reach": np.array(reach),
            "places": (geodesics**2 - mean) @ projection,
        }

    def place(self, index: Index, points: np.ndarray) -> np.ndarray:
        """Where new rows fall, reached through their neighbours, with nothing fitted again."""
        lengths, targets = self._links(points, index["points"], float(index["reach"]), itself=0)
        geodesics = np.array(
            [
                (steps[:, None] + index["geodesics"][via]).min(axis=0)
                for steps, via in zip(lengths, targets, strict=True)
            ]
        )
        return (geodesics**2 - index["mean"]) @ index["projection"]

    def _links(
        self, points: np.ndarray, others: np.ndarray, reach: float, *, itself: int
    ) -> tuple[np.ndarray, np.ndarray]:
        count = min(len(others), itself + (self.neighbours if self.epsilon is None else MOST_LINKS))
        lengths, targets = (
            NearestNeighbors(n_neighbors=count, algorithm="brute").fit(others).kneighbors(points)
        )
        lengths[:, 1:][lengths[:, 1:] > reach] = np.inf
        return lengths, targets

    def index(self, catalogue: Catalogue, progress: Progress) -> Index:
        return self.fit(np.array(describe_catalogue(catalogue, self.describe, progress)))

    def match(self, catalogue: Catalogue, index: Index, images: Sequence[np.ndarray]) -> Matches:
        ways = np.array([self.describe(way) for way in either_way(images, self.mirror)])
        gaps = np.array([pairwise_distances_argmin_min(way, index["points"])[1] for way in ways])
        places = self.place(index, ways[gaps.argmin(axis=0), np.arange(len(images))])
        apart = euclidean_distances(places, index["places"])
        distances, examples = catalogue.nearest_examples(apart)
        voters = self.voters or min(7, int(np.median(np.bincount(catalogue.classes))))
        # Nearness is worth less than one vote, so it only breaks ties and orders the labels with none.
        nearness = (distances.min(axis=1, keepdims=True) + TINY) / (distances + TINY)
        scores = (votes(apart, catalogue.classes, voters) + 0.99 * nearness) * 12 / voters
        return Matches(scores, distances, examples, gaps.min(axis=0) > UNFAMILIAR)
