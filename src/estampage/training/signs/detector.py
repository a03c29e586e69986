"""Teach the detector to box signs, on simulated pages and then on its own sure findings too."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from joblib import Parallel, delayed
from torch import Tensor
from torch.nn import functional

from estampage.progress import Progress, silent
from estampage.training.signs import pages
from estampage.training.signs.descent import descend
from estampage.training.signs.grounds import Ground
from estampage.training.signs.media import Rng, blur
from estampage.training.signs.networks import SignDetector

BATCH = 24
_CENTRES = np.arange(2, pages.TILE_PX, 4, dtype=np.float32)


@dataclass(frozen=True)
class Boxed:
    """A real rubbing with machine-made boxes, in the ground's pixels."""

    ground: Ground
    boxes: np.ndarray
    doubtful: np.ndarray


def _targets(tile: pages.Tile) -> np.ndarray:
    """For each cell: 1 in a sign's middle, -1 where unknown, else 0; then its reach to the box's sides."""
    x, y = np.meshgrid(_CENTRES, _CENTRES)
    target = np.zeros((5, *x.shape), np.float32)
    target[1:] = 1
    for left, top, right, bottom in tile.doubtful:
        target[0, (x > left) & (x < right) & (y > top) & (y < bottom)] = -1
    for left, top, right, bottom in tile.boxes:
        middle = (np.abs(x - (left + right) / 2) <= max(2, 0.2 * (right - left))) & (
            np.abs(y - (top + bottom) / 2) <= max(2, 0.2 * (bottom - top))
        )
        xs, ys = x[middle], y[middle]
        target[:, middle] = np.maximum([xs * 0 + 1, xs - left, ys - top, right - xs, bottom - ys], 0.5)
    return target


def _scanned(image: np.ndarray, rng: Rng) -> np.ndarray:
    """As some scanner would give it, in the detector's units."""
    image = image.astype(np.float32).clip(-0.1, 1.1)
    if rng.random() < 0.2:
        image = (image - rng.uniform(0.1, 0.3)).clip(0, 0.6) / 0.6
    if rng.random() < 0.3:
        image = blur(image, rng.uniform(0.4, 0.9))
    image = (image - 0.5) * rng.uniform(2.4, 4.2) + rng.normal(0, 0.25)
    return -image if rng.random() < 0.05 else image


def _examples(
    count: int, cut: np.ndarray, sunk: np.ndarray, grounds: list[Ground], boxed: list[Boxed], seed: int
) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    images, targets = [], []
    for _ in range(count):
        ground, kind = grounds[rng.integers(len(grounds))], rng.random()
        if kind < 0.16:
            tile = pages.wall(sunk, rng)
        elif kind < 0.27:
            tile = pages.hand_copy(cut, ground, rng)
        elif kind < 0.6 and boxed:
            found = boxed[rng.integers(len(boxed))]
            tile = pages.real(found.ground, found.boxes, found.doubtful, rng)
        else:
            tile = pages.rubbing(cut, ground, rng)
        images.append(_scanned(tile.image, rng))
        targets.append(_targets(tile))
    return np.array(images, np.float32), np.array(targets)


def _loss(detector: SignDetector, images: np.ndarray, targets: np.ndarray) -> Tensor:
    """Boxes learn by overlap, and a cell's score learns the overlap that its box reaches."""
    found = detector(torch.from_numpy(images)[:, None]).permute(0, 2, 3, 1)
    target = torch.from_numpy(targets).permute(0, 2, 3, 1)
    middle, known = target[..., 0] > 0, target[..., 0] >= 0
    reach, true = found[middle][:, 1:], target[middle][:, 1:]

    def area(sides: Tensor) -> Tensor:
        return (sides[:, 0] + sides[:, 2]) * (sides[:, 1] + sides[:, 3])

    shared = area(torch.minimum(reach, true))
    overlap = shared / (area(reach) + area(true) - shared)
    # A large sign has more cells, but is no more important.
    weight = torch.ones(middle.shape)
    weight[middle] = (700 / area(true)).sqrt().clamp(0.5, 2.5)
    quality = torch.zeros(middle.shape)
    quality[middle] = overlap.detach()
    logits = found[..., 0]
    scoring = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    scoring = scoring * (logits.sigmoid() - quality).square() * weight
    return (2 * scoring[known].sum() - (overlap.log() * weight[middle]).sum()) / (middle.sum() + 10)


def train_detector(
    detector: SignDetector,
    cut: np.ndarray,
    sunk: np.ndarray,
    grounds: list[Ground],
    boxed: Sequence[Boxed] = (),
    *,
    steps: int,
    rate: float,
    seed: int = 0,
    progress: Progress = silent,
) -> None:
    """Train in place, on the shapes of signs `cut` in bone and `sunk` in walls."""
    rng = np.random.default_rng(seed)

    def some(items: Sequence, count: int) -> list:
        return [items[index] for index in rng.integers(len(items), size=count)] if len(items) else []

    def losses() -> Iterator[Callable[[], Tensor]]:
        with Parallel(-1, max_nbytes=None) as parallel:
            while True:
                drawn = parallel(
                    delayed(_examples)(
                        8 * BATCH,
                        cut[rng.integers(len(cut), size=600)],
                        sunk[rng.integers(len(sunk), size=200)],
                        some(grounds, 40),
                        some(boxed, 40),
                        rng.integers(2**32),
                    )
                    for _ in range(4)
                )
                images, targets = (np.concatenate(part) for part in zip(*drawn, strict=True))
                for batch in rng.permutation(len(images)).reshape(-1, BATCH):
                    yield partial(_loss, detector, images[batch], targets[batch])

    detector.train().arrange(torch.channels_last)
    descend(detector, losses(), steps=steps, rate=rate, progress=progress)
