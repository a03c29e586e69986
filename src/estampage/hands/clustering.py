"""Look for groups among unlabelled samples, and say whether they would be found again."""

from dataclasses import dataclass

import numpy as np

from estampage.errors import EstampageError
from estampage.hands.design import codes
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
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA
    from sklearn.metrics import adjusted_rand_score

    needed, samples = MIN_IN_CLUSTER * (count or 2), len(vectors) // (copies + 1)
    if samples < needed:
        raise EstampageError(
            tr(
                "Too few samples: clustering needs {least}, and there are {count}.",
                least=needed,
                count=samples,
            )
        )
    points = PCA(min(AXES, samples // MIN_IN_CLUSTER, vectors.shape[1]), random_state=seed).fit_transform(
        vectors
    )
    rng, originals = np.random.default_rng(seed), points[:samples]
    rounds = samples * np.arange(copies + 1)[:, None]
    halves = [(rounds + rng.permutation(samples)[: samples // 2]).ravel() for _ in range(TRIALS)]
    clouds = rng.normal(size=(TRIALS, *originals.shape)) * originals.std(axis=0)

    def fit(rows: np.ndarray, clusters: int) -> KMeans:
        return KMeans(clusters, n_init=4, random_state=seed).fit(rows)

    def looseness(rows: np.ndarray, model: KMeans) -> float:
        return float(np.log(-model.score(rows) / (rows.var(axis=0).sum() + 1e-12) + 1e-12))

    counts = [count] if count else range(2, min(MOST_CLUSTERS, samples // MIN_IN_CLUSTER) + 1)
    found = []
    for done, clusters in enumerate(counts):
        progress(tr("Clustering"), done, len(counts))
        model = fit(points, clusters)
        labels = model.labels_[:samples]
        agreements = [
            adjusted_rand_score(labels, fit(points[half], clusters).predict(originals)) for half in halves
        ]
        by_chance = np.array([looseness(cloud, fit(cloud, clusters)) for cloud in clouds])
        own = looseness(originals, model)
        by_size = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
        clustering = Clustering(by_size[labels], float(np.mean(agreements)), bool(own < by_chance.min()))
        merit = by_chance.mean() - own if clustering.stable else clustering.stability
        found.append(((clustering.stable, merit), clustering))
    return max(found, key=lambda entry: entry[0])[1]
