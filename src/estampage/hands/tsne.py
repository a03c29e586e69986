"""t-SNE (van der Maaten and Hinton 2008) over every pair of points.

Up to a thousand points, these few matrix products are several times as quick as scikit-learn's tree.
"""

import numpy as np

from estampage.hands.geometry import principal_components, squared_distances

PERPLEXITY = 30
LEARNING_RATE = 200
STAGES = ((100, 12, 0.5), (300, 1, 0.8))
"""The steps of each stage, by how much it exaggerates attraction, and its momentum."""


def tsne(vectors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return an (x, y) for each vector, such that neighbours stay near."""
    affinities = _affinities(vectors)
    start, points = principal_components(vectors, 2), rng.normal(0, 1e-6, (len(vectors), 2))
    points[:, : start.shape[1]] += 1e-4 * start / (start.std() + 1e-12)
    for steps, exaggeration, momentum in STAGES:
        speed, gains, attraction = np.zeros_like(points), np.ones_like(points), exaggeration * affinities
        for _ in range(steps):
            slope = _gradient(points - points.mean(axis=0), attraction)
            gains = np.where(speed * slope < 0, gains + 0.2, np.maximum(gains * 0.8, 0.01))
            speed = momentum * speed - LEARNING_RATE * gains * slope
            points += speed
    return points


def _affinities(vectors: np.ndarray) -> np.ndarray:
    """Return the chance of each pair as neighbours, with each point's reach set to give the perplexity."""
    count = len(vectors)
    apart = ~np.eye(count, dtype=bool)
    squares = squared_distances(vectors, vectors)[apart].reshape(count, -1).astype(np.float32)
    squares -= squares.min(axis=1, keepdims=True)
    squares /= squares.mean(axis=1, keepdims=True) + 1e-12
    wanted, sharpness = np.log(min(PERPLEXITY, (count - 1) / 3)), np.ones((count, 1), np.float32)
    for step in 8 / 2 ** np.arange(14):  # Bisect its logarithm.
        costs = np.minimum(squares * sharpness, 40)
        odds = np.exp(-costs)
        total = odds.sum(axis=1, keepdims=True)
        entropy = np.log(total) + (odds * costs).sum(axis=1, keepdims=True) / total
        sharpness *= np.exp(np.where(entropy > wanted, step, -step))
    chances = np.zeros((count, count), np.float32)
    chances[apart] = (odds / total).ravel()
    return (chances + chances.T) / (2 * count)


def _gradient(points: np.ndarray, attraction: np.ndarray) -> np.ndarray:
    """Return a quarter of the gradient of the divergence, for each point."""
    squares, ones = np.sum(points**2, axis=1), np.ones(len(points))
    counted = np.column_stack([points, ones, squares]).astype(np.float32)
    # One plus the squared distance of each pair, as one product.
    nearness = counted @ np.vstack([-2 * points.T, squares + 1, ones]).astype(np.float32)
    np.reciprocal(nearness, out=nearness)
    np.fill_diagonal(nearness, 0)
    pull, total = (attraction * nearness) @ counted, np.sum(nearness @ counted[:, 2])
    forces = pull - np.square(nearness, out=nearness) @ counted / total
    return np.asarray(forces[:, 2:3] * points - forces[:, :2])
