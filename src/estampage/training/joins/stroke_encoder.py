"""The stroke encoder's network, and how it learns which margins continue each other."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from estampage.joins.edges.margins import (
    BAND_COLUMNS_PER_POINT,
    BAND_DEPTHS_MM,
    CONTEXT_SAMPLES,
    SAMPLES_PER_POINT,
    STROKE_CODE_SIZE,
    STROKE_SHARPNESS,
    STROKE_SIGNS,
)
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.training.joins.layers import Residual, along_edge, contrast, convolution
from estampage.training.joins.material import Seam, SeamSets
from estampage.training.loop import Schedule, TrainingStep, half_precision, train
from estampage.training.onnx_files import export_network

COLUMNS_PER_SAMPLE = BAND_COLUMNS_PER_POINT // SAMPLES_PER_POINT
MIDDLE = 15
"""A training window has this many samples on each side of its middle one."""
RUNS = ((9, (2, 11, 20)), (21, (5,)))
"""The lengths in samples of the stretches that must find their mates, and where in a window they start."""
DEPTH_JITTER = 2


class StrokeEncoder(nn.Module):
    """From (bands, columns, depths) of ink to a code and a bias of -1 to 1 for every half millimetre."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            convolution(1, 16, (6, 7), (3, 2)),
            convolution(16, width // 2, (3, 4), (2, 2)),
            convolution(width // 2, width, (5, 2)),
        )
        self.body = nn.Sequential(
            *(Residual(width, dilation) for dilation in (1, 3, 1)),
            along_edge(width, width, 1),
            nn.Conv2d(width, STROKE_CODE_SIZE + 1, 1),
        )

    def forward(self, bands: torch.Tensor) -> torch.Tensor:
        hidden = self.stem((bands / 100 - 1.3).transpose(1, 2).contiguous()[..., None].permute(0, 3, 1, 2))
        return torch.tanh(0.4 * self.body(hidden).float()).permute(0, 2, 3, 1)[:, 0]

    def export(self, path: Path) -> None:
        export_network(self, path, torch.zeros(2, 201, len(BAND_DEPTHS_MM)), free_axes=(0, 1))


def _windows(seam: Seam, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Both sides around one point of a seam; and for each of a's samples, which of b's it faces, or -1."""
    at_a, at_b = seam.facing[rng.integers(len(seam.facing), size=2).sum() // 2]
    points_a, points_b = (len(side) // BAND_COLUMNS_PER_POINT for side in (seam.a, seam.b))
    offsets_a = (seam.facing[:, 0] - at_a + points_a / 2) % points_a - points_a / 2
    at_a, at_b = at_a + (jitter := rng.uniform(-0.5, 0.5)), at_b - jitter + rng.uniform(-0.3, 0.3)
    offsets_b = (seam.facing[:, 1] - at_b + points_b / 2) % points_b - points_b / 2
    order, wanted = np.argsort(offsets_a), np.arange(-MIDDLE, MIDDLE + 1) / SAMPLES_PER_POINT + jitter
    mates = np.round(SAMPLES_PER_POINT * np.interp(wanted, offsets_a[order], offsets_b[order]))
    usable = (np.abs(wanted[:, None] - offsets_a).min(axis=1) < 0.8) & (np.abs(mates) <= MIDDLE)

    reach = COLUMNS_PER_SAMPLE * (MIDDLE + CONTEXT_SAMPLES)
    sides = []
    for band, at in ((seam.a, at_a), (seam.b, at_b)):
        window = band.take(
            round(BAND_COLUMNS_PER_POINT * at) + np.arange(-reach, reach + 1), axis=0, mode="wrap"
        )
        depths = np.arange(len(BAND_DEPTHS_MM)) + round(rng.triangular(-DEPTH_JITTER, 0, DEPTH_JITTER))
        sides.append(window.take(depths, axis=1, mode="clip"))
    return np.stack(sides), np.where(usable, mates + MIDDLE, -1).astype(int)


def _batch(seams: Sequence[Seam], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(seams, 2, columns, depths) windows, half of them mirrored, each side re-inked; and the mates."""
    windows, mates = (np.stack(part) for part in zip(*(_windows(seam, rng) for seam in seams), strict=True))
    mirrored = slice(len(seams) // 2)
    windows[mirrored] = windows[mirrored, :, ::-1]
    mates[mirrored] = np.where(mates[mirrored] < 0, -1, 2 * MIDDLE - mates[mirrored])[:, ::-1]
    return windows * rng.uniform(0.92, 1.08, (len(seams), 2, 1, 1)).astype(np.float32), mates


def continuation_loss(margins: torch.Tensor, mates: torch.Tensor) -> torch.Tensor:
    """Each stretch of a's side must pick its mate from every stretch of every b in the batch."""
    count, device = len(mates), margins.device
    (codes_a, bias_a), (codes_b, bias_b) = (
        side.split([STROKE_CODE_SIZE, 1], -1) for side in margins.unbind(1)
    )
    ones, seam = torch.ones_like(bias_a), torch.arange(count, device=device)
    asks = torch.cat([codes_a * torch.tensor(STROKE_SIGNS, device=device), bias_a, ones], dim=-1)
    asks = STROKE_SHARPNESS * asks * (mates >= 0)[..., None]
    keys = torch.cat([codes_b, ones, bias_b], dim=-1)
    facing = (asks * keys[seam[:, None], mates]).sum(dim=-1)
    loss = torch.zeros((), device=device)
    for length, starts in RUNS:
        places = torch.tensor(starts, device=device)[:, None] + torch.arange(length, device=device)
        stretches = keys.unfold(1, length, 1).transpose(2, 3).flatten(2)
        with half_precision(device):
            wrong = asks[:, places.flip(1)].flatten(2).flatten(0, 1) @ stretches.flatten(0, 1).T
        own_place = mates[:, places[:, length // 2]] - length // 2
        near = (torch.arange(stretches.shape[1], device=device) - own_place[..., None]).abs() <= 2
        wrong.detach().view(count, len(starts), count, -1)[seam, :, seam] -= 30 * near
        loss = loss + contrast(facing[:, places].sum(dim=2).flatten(), wrong, math.log(wrong.shape[1]))
    return loss / len(RUNS)


def train_stroke_encoder(
    network: StrokeEncoder,
    seams: SeamSets,
    schedule: Schedule,
    *,
    batch_size: int = 96,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> list[float]:
    """Train on seams of `margin_band`, and return the losses."""

    def batch_loss(step: TrainingStep) -> torch.Tensor:
        windows, mates = step.batch
        with half_precision(step.device):
            margins = network(windows.flatten(0, 1))
        return continuation_loss(margins.unflatten(0, (-1, 2)), mates)

    return train(
        network,
        batch_loss,
        schedule,
        make_batch=lambda rng: _batch(seams.draw(batch_size, rng), rng),
        stage=tr("Training the stroke encoder"),
        checkpoint=checkpoint,
        progress=progress,
    )
