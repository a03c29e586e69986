"""Teach the detector to box signs, on simulated pages and on real rubbings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from estampage.progress import Progress, silent
from estampage.training.loop import Schedule, TrainingStep, half_precision, train
from estampage.training.signs import pages
from estampage.training.signs.grounds import Ground
from estampage.training.signs.media import Rng, blur
from estampage.training.signs.networks import SignDetector
from estampage.training.signs.real import Rubbing

Item = TypeVar("Item")

BATCH = 16
_CENTRES = np.arange(2, pages.TILE_PX, 4, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class TileMaker:
    """What the pages are made of."""

    script: pages.Script
    wall_shapes: np.ndarray
    grounds: Sequence[Ground]
    rubbings: Sequence[Rubbing] = ()
    plates: Sequence[Rubbing] = ()

    def tile(self, rng: Rng) -> pages.Tile:
        # Large bones fill a tile, and teach more for the same work.
        ground = max(_some(self.grounds, 3, rng), key=lambda one: one.bone.size)
        kind = rng.random()
        if kind < 0.09:
            return pages.wall(self.wall_shapes, rng)
        if kind < 0.16:
            return pages.hand_copy(self.script, ground, rng)
        if kind < 0.36 and self.rubbings:
            return pages.real(max(_some(self.rubbings, 2, rng), key=lambda one: len(one.boxes_px)), rng)
        if kind < 0.82 and self.plates:
            plate = max(_some(self.plates, 2, rng), key=lambda one: len(one.boxes_px))
            if rng.random() < 0.5:  # Small pieces have the most signs at their edges.
                (ground,) = _some(self.grounds, 1, rng)
            return pages.real(plate.piece(ground, rng), rng)
        return pages.rubbing(self.script, ground, rng)

    def batch(self, count: int, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
        """The detector's input, and what it should answer."""
        tiles = [self.tile(rng) for _ in range(count)]
        images = np.array([_scanned(tile.image, rng) for tile in tiles], np.float32)
        return images[:, None], np.array([*map(_targets, tiles)])


def _some(items: Sequence[Item], count: int, rng: Rng) -> list[Item]:
    return [items[index] for index in rng.integers(len(items), size=count).tolist()]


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


def box_loss(cells: Tensor, targets: Tensor) -> Tensor:
    """Boxes learn by overlap, and a cell's score learns the overlap that its box reaches."""
    found, target = cells.permute(0, 2, 3, 1), targets.permute(0, 2, 3, 1)
    middle, known = target[..., 0] > 0, target[..., 0] >= 0
    reach, true = found[middle][:, 1:], target[middle][:, 1:]

    def area(sides: Tensor) -> Tensor:
        return (sides[:, 0] + sides[:, 2]) * (sides[:, 1] + sides[:, 3])

    shared = area(torch.minimum(reach, true))
    overlap = shared / (area(reach) + area(true) - shared)
    # A large sign has more cells, but is no more important.
    weight = torch.ones_like(found[..., 0])
    weight[middle] = (700 / area(true)).sqrt().clamp(0.5, 2.5)
    quality = torch.zeros_like(weight)
    quality[middle] = overlap.detach()
    logits = found[..., 0]
    scoring = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    scoring = scoring * (logits.sigmoid() - quality).square() * weight
    return (2 * scoring[known].sum() - (overlap.log() * weight[middle]).sum()) / (middle.sum() + 10)


def train_detector(
    detector: SignDetector,
    maker: TileMaker,
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> None:
    """Train `detector` in place."""

    def batch_loss(step: TrainingStep) -> Tensor:
        images, targets = step.batch
        with half_precision(step.device):
            cells = detector(images)
        return box_loss(cells, targets)

    train(
        detector,
        batch_loss,
        schedule,
        make_batch=partial(maker.batch, BATCH),
        relative_steps=True,
        checkpoint=checkpoint,
        progress=progress,
    )
