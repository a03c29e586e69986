"""Look for groups among unlabelled samples, and say whether they would be found again."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.errors import EstampageError
from estampage.hands.design import codes
from estampage.hands.geometry import principal_components, squared_distances
from estampage.messages import tr
from estampage.progress import Progress, silent

MOST_CLUSTERS = 8
MIN_IN_CLUSTER = 5
AXES = 10
TRIALS = 19
STABLE = 0.8


@dataclass(frozen=True)
class Clustering:
    labels: np.ndarray
    """Each sample's cluster, from 0, the largest first."""
    stability: float
    """Agreement with the clusters found in random halves (adjusted Rand index): 1 always, 0 by chance."""
    tighter_than_a_cloud: bool
    """Even one long cloud is cut in the same place every time, so stability alone proves nothing."""

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def stable(self) -> bool:
        return self.stability >= STABLE and self.tighter_than_a_cloud

    def agreement(self, values: tuple[str, ...]) -> float:
        """How closely the clusters follow a column (adjusted mutual information): 1 wholly, 0 not at all."""
        from sklearn.metrics import adjusted_mutual_info_score

        return float(adjusted_mutual_info_score(self.labels, codes(values)))


def cluster(
    vectors: np.ndarray,
    *,
    count: int | None = None,
    copies: int = 0,
    seed: int = 0,
    progress: Progress = silent,
) -> Clustering:
    """k-means. Without a `count`: the stable clustering least like one cloud, else the most stable.

    The samples may be followed by `copies` rounds of distorted copies, each in the samples' order. These
    shape the clusters, but are no evidence for them: they go into a half only with their original.
    """
    needed, samples = MIN_IN_CLUSTER * (count or 2), len(vectors) // (copies + 1)
    if samples < needed:
        raise EstampageError(
            tr(
                "Too few samples: clustering needs {least}, and there are {count}.",
                least=needed,
                count=samples,
            )
        )
    points = principal_components(vectors, min(AXES, samples // MIN_IN_CLUSTER))
    rng, originals = np.random.default_rng(seed), points[:samples]
    rounds = samples * np.arange(copies + 1)[:, None]
    halves = [(rounds + rng.permutation(samples)[: samples // 2]).ravel() for _ in range(TRIALS)]
    clouds = rng.normal(size=(TRIALS, *originals.shape)) * originals.std(axis=0)

    def fit(rows: np.ndarray, clusters: int) -> np.ndarray:
        cv2.setRNGSeed(seed % 2**31)
        until = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 100, 0.01 * rows.std())
        unset = np.empty(len(rows), np.int32)
        return cv2.kmeans(rows.astype(np.float32), clusters, unset, until, 4, cv2.KMEANS_PP_CENTERS)[2]

    def nearest(centres: np.ndarray) -> np.ndarray:
        return squared_distances(originals, centres).argmin(axis=1)

    def looseness(rows: np.ndarray, centres: np.ndarray) -> float:
        inertia = squared_distances(centres, rows).min(axis=0).sum()
        return float(np.log(inertia / (rows.var(axis=0).sum() + 1e-12) + 1e-12))

    counts = [count] if count else range(2, min(MOST_CLUSTERS, samples // MIN_IN_CLUSTER) + 1)
    found = []
    for done, clusters in enumerate(counts):
        progress(tr("Clustering"), done, len(counts))
        centres = fit(points, clusters)
        labels = nearest(centres)
        agreements = [_adjusted_rand(labels, nearest(fit(points[half], clusters))) for half in halves]
        by_chance = np.array([looseness(cloud, fit(cloud, clusters)) for cloud in clouds])
        own = looseness(originals, centres)
        by_size = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
        clustering = Clustering(by_size[labels], float(np.mean(agreements)), bool(own < by_chance.min()))
        merit = by_chance.mean() - own if clustering.stable else clustering.stability
        found.append(((clustering.stable, merit), clustering))
    return max(found, key=lambda entry: entry[0])[1]


def _adjusted_rand(labels: np.ndarray, others: np.ndarray) -> float:
    """Score how often two clusterings keep the same pairs together: 1 always, 0 by chance."""
    one, other, both = (
        float(sizes @ (sizes - 1)) / (len(labels) * (len(labels) - 1))
        for sizes in map(np.bincount, (labels, others, labels * (others.max() + 1) + others))
    )
    most = (one + other) / 2 - one * other
    return (both - one * other) / most if most else 1.0
