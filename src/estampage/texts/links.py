"""What the order network sees of a bone: how each two signs stand, and how well they read together."""

import numpy as np

from estampage.texts.language import EDGE, LATER, NEXT, Language

FEATURES = 32
FIXED = FEATURES - 1
"""The feature that says of two signs that the second is settled as the next."""
IDS = slice(FIXED - 2, FIXED)
"""The features that hold, on the diagonal, a label's `Language.ends`."""


def describe_links(boxes: np.ndarray, ends: np.ndarray, language: Language) -> np.ndarray:
    """(bones, n, n, FEATURES) from (bones, n, 4) boxes in any unit and the labels' (bones, n, 2) `ends`.

    The diagonal, where a sign would follow itself, describes the sign.
    """
    sizes = np.maximum(boxes[..., 2:] - boxes[..., :2], 1e-6)
    unit = np.quantile(np.sqrt(sizes.prod(axis=-1)), 0.6, axis=-1)[:, None, None]
    boxes, sizes = (boxes / unit).astype(np.float32), np.maximum(sizes / unit, 0.02).astype(np.float32)
    first, last = ends[..., 0], ends[..., 1]
    step = last[:, :, None], first[:, None, :]
    affinity = language.affinity[: LATER + 1, *step] / 2
    of_pairs = [
        *_placement(boxes, sizes),
        *affinity,
        np.log1p(language.pairs[NEXT][step]) / 3,
        *affinity[[NEXT, LATER]].swapaxes(2, 3),
    ]
    middles = (boxes[..., :2] + boxes[..., 2:]) / 2
    seen = language.counts[first]
    of_signs = [
        *np.moveaxis(np.log(sizes), -1, 0),
        *np.moveaxis(np.arcsinh(middles - middles.min(axis=1, keepdims=True)) / 2, -1, 0),
        *np.moveaxis(np.arcsinh(middles.max(axis=1, keepdims=True) - middles) / 2, -1, 0),
        *language.affinity[:2, EDGE, first] / 2,
        *language.affinity[:2, last, EDGE] / 2,
        np.log((language.alone[first] + 0.1) / (seen + 5)) / 3 + 1,
        np.log1p(seen) / 4,
        first != last,
    ]
    count = boxes.shape[1]
    features = np.zeros((len(boxes), count, count, FEATURES), np.float32)
    features[..., : len(of_pairs)] = np.stack(of_pairs, axis=-1)
    own = np.zeros((len(boxes), count, FEATURES), np.float32)
    own[..., : len(of_signs)], own[..., IDS] = np.stack(of_signs, axis=-1), ends
    features[:, range(count), range(count)] = own
    return features


def _placement(boxes: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    """Measures of where the second sign of each pair stands, seen from the first."""
    a, b = boxes[:, :, None], boxes[:, None, :]
    left, top, right, bottom = np.moveaxis(b - a, -1, 0)
    dx, dy = (left + right) / 2, (top + bottom) / 2
    gaps = np.maximum(a[..., :2], b[..., :2]) - np.minimum(a[..., 2:], b[..., 2:])
    shared_x, shared_y = np.moveaxis(-gaps / np.minimum(sizes[:, :, None], sizes[:, None, :]), -1, 0)
    apart = np.linalg.norm(gaps.clip(0), axis=-1)
    distance = np.hypot(dx, dy) + 1e-3
    # How plainly the second is the next in the first's column, and whether another is more plainly so.
    drop = np.where(dy > 0.15, 2 * np.abs(dx) + gaps[..., 1].clip(0) + 0.3 * dy, 20)
    below = np.exp(-drop / 2)
    ends_column, starts_column = 1 - below.max(axis=2, keepdims=True), 1 - below.max(axis=1, keepdims=True)
    return [
        *np.arcsinh([dx, dy, np.abs(dx), np.abs(dy), top, bottom, gaps[..., 0], gaps[..., 1]]),
        np.tanh(3 * dx),
        np.tanh(3 * dy),
        np.exp(-4 * dx**2),
        np.exp(-2 * top**2),
        shared_x.clip(-1, 1),
        shared_y.clip(-1, 1),
        np.exp(-2 * apart),
        np.log(distance + 0.3),
        dx / distance,
        dy / distance,
        2 * below,
        np.exp(2 * (drop.min(axis=2, keepdims=True) - drop)) * (drop < 20),
        np.exp(2 * (drop.min(axis=1, keepdims=True) - drop)) * (drop < 20),
        ends_column * starts_column * np.exp(-((np.abs(dx) - 0.9) ** 2)) * 2,
        np.abs(np.log(sizes[:, :, None, 1] / sizes[:, None, :, 1])),
    ]
