"""HOOSC: histograms of line orientation around pivots, counted as visual words (Roman-Rangel et al. 2011)."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist
from skimage.morphology import skeletonize

from estampage.compiling import compiled_loop
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.progress import Progress
from estampage.signs.catalogue import Catalogue
from estampage.signs.framing import frame
from estampage.signs.matching import Index, Matches, describe_catalogue, either_way

SIZE_PX = 96
SECTORS = ORIENTATIONS = 8
PIVOTS = 160
POSITION_WEIGHT = 0.6
PIVOTS_A_WORD = 40
SHARPNESS = 4.0


def thin_lines(image: np.ndarray) -> np.ndarray:
    """The centre lines of a sign's strokes, and the edges of its solid parts."""
    toned = cv2.GaussianBlur(frame(image, SIZE_PX), (0, 0), 1.0)
    grey = cv2.normalize(toned.clip(0), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    ink = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]
    ink &= cv2.distanceTransform(ink, cv2.DIST_L2, 3) < 5
    _, parts, stats, _ = cv2.connectedComponentsWithStats(ink)
    specks = stats[:, cv2.CC_STAT_AREA] < min(20, stats[1:, cv2.CC_STAT_AREA].max(initial=0))
    return skeletonize((ink > 0) & ~specks[parts])


def _orientations(lines: np.ndarray) -> np.ndarray:
    """The direction across the line, from 0 to π, by the structure tensor."""
    soft = cv2.GaussianBlur(lines.astype(np.float32), (0, 0), 1.0)
    dx, dy = cv2.Sobel(soft, -1, 1, 0), cv2.Sobel(soft, -1, 0, 1)
    sine, cosine = (cv2.GaussianBlur(part, (0, 0), 1.5)[lines] for part in (2 * dx * dy, dx * dx - dy * dy))
    return np.arctan2(sine, cosine) / 2 % np.pi


@compiled_loop()
def _spread(points: np.ndarray, count: int) -> np.ndarray:
    """Evenly spread points, each the farthest from those before it."""
    chosen, gaps = np.zeros(count, np.int64), np.full(len(points), np.inf)
    for step in range(1, count):
        x, y = points[chosen[step - 1]]
        for i in range(len(points)):
            gaps[i] = min(gaps[i], (points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2)
        chosen[step] = gaps.argmax()
    return chosen


@compiled_loop()
def _histograms(
    pivots: np.ndarray, points: np.ndarray, angles: np.ndarray, radius: float, rings: int
) -> np.ndarray:
    counts = np.zeros((len(pivots), rings, SECTORS, ORIENTATIONS), np.float32)
    for p in range(len(pivots)):
        for i in range(len(points)):
            dx, dy = points[i, 0] - pivots[p, 0], points[i, 1] - pivots[p, 1]
            reach = (dx * dx + dy * dy) / radius**2
            if 0 < reach <= 1:
                ring = rings - 1 if reach > 0.25 else 0
                # Sectors are centred on the axes, along which most strokes run.
                sector = int(np.arctan2(dy, dx) / (2 * np.pi) * SECTORS + SECTORS + 0.5) % SECTORS
                turn = angles[i] / np.pi * ORIENTATIONS
                lower = int(turn)
                counts[p, ring, sector, lower % ORIENTATIONS] += 1 + lower - turn
                counts[p, ring, sector, (lower + 1) % ORIENTATIONS] += turn - lower
    return counts


@compiled_loop()
def _l1(
    query: np.ndarray, starts: np.ndarray, signs: np.ndarray, shares: np.ndarray, count: int
) -> np.ndarray:
    """L1 distances to histograms that sum to 1, which are listed word by word."""
    distances = np.full(count, 2.0)
    for word in np.flatnonzero(query):
        for entry in range(starts[word], starts[word + 1]):
            distances[signs[entry]] -= 2 * min(query[word], shares[entry])
    return distances


@dataclass(frozen=True)
class Hoosc:
    """Compares signs by the L1 distance between their histograms of at most so many visual `words`.

    `radius` is a share of the mean distance between pivots, and `position` appends where a pivot lies.
    With `mirror`, a query's mirror image is tried too.
    Raises `EstampageError` for a setting out of range.
    """

    radius: float = 1.0
    rings: int = 2
    position: bool = True
    words: int = 5000
    mirror: bool = True

    def __post_init__(self) -> None:
        if not (0 < self.radius <= 2 and self.rings in (1, 2) and self.words > 0):
            raise EstampageError(
                tr("HOOSC takes a radius above 0 and up to 2, 1 or 2 rings, and at least one word.")
            )

    @property
    def key(self) -> str:
        return repr(self)

    def describe(self, image: np.ndarray) -> np.ndarray:
        """A row for each pivot: rings (each normalised) x 8 sectors x 8 orientations, and its position."""
        lines = thin_lines(image)
        lines[SIZE_PX // 2, SIZE_PX // 2 - 1 : SIZE_PX // 2 + 1] |= lines.sum() < 2  # a dot thins to nothing
        points = np.argwhere(lines)[:, ::-1].astype(float)
        pivots = points[_spread(points, min(PIVOTS, len(points)))]
        radius = max(1.5, self.radius * pdist(pivots).mean())
        counts = _histograms(pivots, points, _orientations(lines), radius, self.rings)
        shares = counts / (counts.sum(axis=(2, 3), keepdims=True) + 1e-6)
        parts = [np.sqrt(shares / self.rings).reshape(len(pivots), -1)]
        if self.position:
            parts.append(POSITION_WEIGHT * (2 * pivots / SIZE_PX - 1))
        return np.hstack(parts).astype(np.float16)

    def index(self, catalogue: Catalogue, progress: Progress) -> Index:
        import faiss

        described = describe_catalogue(catalogue, lambda block: list(map(self.describe, block)), progress)
        total = sum(map(len, described))
        words = max(1, min(self.words, total // PIVOTS_A_WORD))
        rng = np.random.default_rng(0)
        sample = np.vstack([d[rng.random(len(d)) < 16 * words / total] for d in described]).astype(np.float32)
        means = faiss.Kmeans(sample.shape[1], min(words, len(sample)), niter=6, min_points_per_centroid=1)
        means.train(sample)
        rows = []
        for descriptors in described:
            rows.append(sparse.csr_array(_bag(descriptors, means.centroids)[None]))
            progress(tr("Counting visual words"), len(rows), len(described))
        bags = sparse.vstack(rows).tocsc()
        listed = (bags.indptr, bags.indices, bags.data, len(rows))
        # A query is unfamiliar if it lies farther from every sign than nearly all of them do from the next.
        loneliness = [
            np.sort(_l1(row.toarray()[0], *listed))[:2].max() for row in rows[:: len(rows) // 200 + 1]
        ]
        farthest = np.quantile(loneliness, 0.97) if len(rows) > 1 else 2
        return {
            "words": means.centroids,
            "starts": bags.indptr,
            "signs": bags.indices,
            "shares": bags.data,
            "farthest": np.array(farthest),
        }

    def match(self, catalogue: Catalogue, index: Index, images: Sequence[np.ndarray]) -> Matches:
        def apart(image: np.ndarray) -> np.ndarray:
            bag = _bag(self.describe(image), index["words"])
            return _l1(bag, index["starts"], index["signs"], index["shares"], len(catalogue.signs))

        least = np.min([list(map(apart, way)) for way in either_way(images, self.mirror)], axis=0)
        distances, examples = catalogue.nearest_examples(least.clip(0))
        shared = 1 - distances / 2
        return Matches(
            SHARPNESS * np.log((shared + 0.02) / (1.02 - shared)),
            distances,
            examples,
            distances.min(axis=1) > index["farthest"],
        )


def _bag(descriptors: np.ndarray, words: np.ndarray) -> np.ndarray:
    closeness = descriptors.astype(np.float32) @ words.T - 0.5 * np.einsum("ij,ij->i", words, words)
    return np.bincount(closeness.argmax(axis=1), minlength=len(words)) / len(descriptors)
