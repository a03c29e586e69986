"""A t-SNE map of the samples, and the Bone2Vec paper's distance between its clusters."""

from dataclasses import dataclass

import numpy as np

MAX_POINTS = 1000


@dataclass(frozen=True)
class SignMap:
    shown: np.ndarray
    """The indices of the samples on the map: all of them, or an even draw from each group."""
    points: np.ndarray
    """(shown, 2), in the unit square."""
    distances: np.ndarray
    """For every two groups, the mean distance from each point of one to each of the other."""


def draw_map(vectors: np.ndarray, labels: np.ndarray, *, seed: int = 0) -> SignMap:
    """Lay out the vectors so that neighbours stay near. The labels have no part in where a point lies."""
    from sklearn.manifold import TSNE

    rng = np.random.default_rng(seed)
    turn = np.empty(len(labels))
    for label in np.unique(labels):
        turn[labels == label] = rng.permutation(np.count_nonzero(labels == label))
    shown = np.sort(np.argsort(turn, kind="stable")[:MAX_POINTS])
    perplexity = min(30, (len(shown) - 1) / 3)
    points = TSNE(perplexity=perplexity, max_iter=500, random_state=seed).fit_transform(vectors[shown])
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    points = np.clip((points - middle) / (np.ptp(points, axis=0).max() + 1e-9) + 0.5, 0, 1)
    return SignMap(shown, points, cluster_distances(points, labels[shown]))


def cluster_distances(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist

    clusters = [points[labels == label] for label in range(labels.max() + 1)]
    return np.array([[cdist(one, other).mean() for other in clusters] for one in clusters])
