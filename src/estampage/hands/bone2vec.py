"""Bone2Vec (Song et al. 2026): grey levels are words, a picture is a document, Doc2Vec embeds it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from estampage.errors import EstampageError
from estampage.hands.ink import centred
from estampage.messages import tr
from estampage.progress import Progress, silent

DIMENSIONS = (40, 200, 360, 520, 680, 840, 1000)
WINDOWS = (2, 4, 6, 8, 10, 12)


@dataclass(frozen=True)
class Settings:
    """The dimension and window are the paper's. It gives no size of picture and no number of epochs."""

    dimension: int = 680
    window: int = 8
    epochs: int = 5
    side_px: int = 64

    def __post_init__(self) -> None:
        if not (
            self.dimension in range(2, 2001)
            and self.window in range(1, 51)
            and self.side_px in range(16, 257)
            and self.epochs in range(1, 101)
        ):
            raise EstampageError(
                tr(
                    "Bone2Vec takes 2 to 2,000 dimensions, a window of 1 to 50, a size of 16 to 256 "
                    "and 1 to 100 epochs."
                )
            )


@dataclass(frozen=True)
class Choice:
    """The settings that the paper's Algorithm 2 picks, and the loss of each value that it tried."""

    settings: Settings
    dimension_losses: dict[int, float]
    window_losses: dict[int, float]


def document(square: np.ndarray) -> np.ndarray:
    """A picture's greys as words: its rows, then those of its transpose."""
    return np.concatenate([square.ravel(), square.T.ravel()])


def to_squares(pictures: Sequence[np.ndarray], settings: Settings) -> list[np.ndarray]:
    """Dark-on-light signs at one size, with room around them to be turned. Their greys are kept."""
    return [centred(grey, settings.side_px, settings.side_px // 16) for grey in pictures]


def embed(
    squares: Sequence[np.ndarray], settings: Settings, *, seed: int = 0, progress: Progress = silent
) -> np.ndarray:
    """A unit vector for each picture, by PV-DM. Vectors of different calls cannot be compared."""
    from estampage.hands.paragraph_vectors import document_vectors

    vectors = document_vectors(
        [document(square) for square in squares],
        dimension=settings.dimension,
        window=settings.window,
        epochs=settings.epochs,
        seed=seed,
        progress=partial(progress, tr("Training Bone2Vec")),
    ).astype(float)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def augment(square: np.ndarray, rng: np.random.Generator, *, flips: bool = False) -> np.ndarray:
    """A copy that is turned a little, resized and stretched vertically; mirrored only if `flips` is set."""
    size = rng.uniform(0.85, 1.05)
    scale = np.array([size, size * rng.uniform(0.85, 1.05)])
    if flips:
        scale *= rng.choice([-1, 1], 2)
    linear = cv2.getRotationMatrix2D((0, 0), rng.uniform(-5, 5), 1)[:, :2] * scale
    middle = (np.array(square.shape[::-1]) - 1) / 2
    warp = np.column_stack([linear, middle - linear @ middle])
    # Blending would coin grey levels, words which no test picture has.
    return cv2.warpAffine(
        square, warp, square.shape[::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )


def gram_losses(embeddings: Sequence[np.ndarray]) -> list[float]:
    """For each embedding of the same pictures, the summed distance of its Gram matrix to the others'."""
    grams = [vectors @ vectors.T for vectors in embeddings]
    return [float(sum(np.linalg.norm(gram - other) for other in grams)) for gram in grams]


def choose_settings(
    squares: Sequence[np.ndarray],
    start: Settings,
    *,
    dimensions: Sequence[int] = DIMENSIONS,
    windows: Sequence[int] = WINDOWS,
    seed: int = 0,
    progress: Progress = silent,
) -> Choice:
    """Pick the dimension with the least loss, then the window. No label is used."""

    def losses(trials: dict[int, Settings]) -> dict[int, float]:
        embeddings = [embed(squares, trial, seed=seed, progress=progress) for trial in trials.values()]
        return dict(zip(trials, gram_losses(embeddings), strict=True))

    by_dimension = losses({value: replace(start, dimension=value) for value in dimensions})
    best = replace(start, dimension=min(by_dimension, key=by_dimension.__getitem__))
    by_window = losses({value: replace(best, window=value) for value in windows})
    return Choice(replace(best, window=min(by_window, key=by_window.__getitem__)), by_dimension, by_window)
