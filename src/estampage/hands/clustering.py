"""Look for groups among unlabelled samples, and say whether they would be found again."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from estampage.errors import EstampageError
from estampage.hands.design import codes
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
        return float(adjusted_mutual_info_score(self.labels, codes(values)))


def cluster(
    vectors: np.ndarray, *, count: int | None = None, seed: int = 0, progress: Progress = silent
) -> Clustering:
    """k-means. Without a `count`: the stable clustering least like one cloud, else the most stable."""
    needed = MIN_IN_CLUSTER * (count or 2)
    if len(vectors) < needed:
        raise EstampageError(f"Too few samples: clustering needs {needed}, and there are {len(vectors)}.")
    points = PCA(min(AXES, len(vectors) // MIN_IN_CLUSTER), random_state=seed).fit_transform(vectors)
    rng = np.random.default_rng(seed)
    halves = [rng.permutation(len(points))[: len(points) // 2] for _ in range(TRIALS)]
    clouds = rng.normal(size=(TRIALS, *points.shape)) * points.std(axis=0)

    def fit(rows: np.ndarray, clusters: int) -> KMeans:
        return KMeans(clusters, n_init=4, random_state=seed).fit(rows)

    def looseness(rows: np.ndarray, model: KMeans) -> float:
        return float(np.log(model.inertia_ / (rows.var(axis=0).sum() + 1e-12) + 1e-12))

    counts = [count] if count else range(2, min(MOST_CLUSTERS, len(points) // MIN_IN_CLUSTER) + 1)
    found = []
    for done, clusters in enumerate(counts):
        progress("Clustering", done, len(counts))
        model = fit(points, clusters)
        agreements = [
            adjusted_rand_score(model.labels_, fit(points[half], clusters).predict(points)) for half in halves
        ]
        by_chance = np.array([looseness(cloud, fit(cloud, clusters)) for cloud in clouds])
        own = looseness(points, model)
        by_size = np.argsort(np.argsort(-np.bincount(model.labels_), kind="stable"))
        clustering = Clustering(
            by_size[model.labels_], float(np.mean(agreements)), bool(own < by_chance.min())
        )
        merit = by_chance.mean() - own if clustering.stable else clustering.stability
        found.append(((clustering.stable, merit), clustering))
    return max(found, key=lambda entry: entry[0])[1]
