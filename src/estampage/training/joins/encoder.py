"""The edge encoder's network, and how it learns which edges mate."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from estampage.joins.edges.encoder import CODE_SIZE, CONTEXT_CODES, MATE_SIGNS, SHARPNESS
from estampage.joins.edges.features import (
    CHANNELS,
    EVEN_CHANNELS,
    INK_CHANNELS,
    OUTLINE_CHANNELS,
    TEXTURE_DEPTHS_MM,
    turned,
)
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.training.joins.layers import Residual, along_edge, contrast
from estampage.training.joins.material import Seam, SeamSets
from estampage.training.loop import Schedule, TrainingStep, half_precision, train
from estampage.training.onnx_files import export_network

MIDDLE = 7
"""A training window has this many codes on each side of its middle one."""
RUN_REACH = 4
POINTS_PER_SEAM = 4
_TEXTURE, _SURFACE = (
    INK_CHANNELS + np.arange(3 * len(TEXTURE_DEPTHS_MM)),
    OUTLINE_CHANNELS[-1] + np.arange(1, 6),
)
LEVEL_SPREADS = np.full(CHANNELS - 2, 0.07, np.float32)
"""How far each channel's level is blurred. Texture and grain are more the sheet's than the bone's."""
LEVEL_SPREADS[[*_TEXTURE, *_SURFACE, *(EVEN_CHANNELS + np.arange(len(TEXTURE_DEPTHS_MM)))]] = 0.4


class EdgeEncoder(nn.Module):
    """From (edges, samples, `CHANNELS`) to a unit code and a bias for every fourth sample.

    Nothing is padded, so `CONTEXT_CODES` are lost at each end, and training spends no work on them.
    """

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.body = nn.Sequential(
            along_edge(CHANNELS, 72, 3, stride=2),
            along_edge(72, width, 4, stride=2),
            *(Residual(width, dilation) for dilation in (1, 4, 2, 1)),
            along_edge(width, 192, 1),
            nn.Conv2d(192, CODE_SIZE + 1, 1),
        )

    def forward(self, along: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        output = self.body(along[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0].float()
        return functional.normalize(output[..., 1:], dim=-1), output[..., 0]

    def export(self, path: Path) -> None:
        export_network(self, path, torch.zeros(2, 201, CHANNELS), free_axes=(0, 1), outputs=("codes", "bias"))


def _windows(seam: Seam, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Both sides around one point of a seam; and for each of a's codes, which of b's mates, or -1."""
    at_a, at_b = seam.facing[rng.integers(len(seam.facing))]
    at_b = round(2 * at_b + rng.uniform(-1, 1)) / 2
    samples = np.arange(-4 * (MIDDLE + CONTEXT_CODES), 4 * (MIDDLE + CONTEXT_CODES) + 1)
    sides = [side[(int(2 * at) + samples) % len(side)] for side, at in ((seam.a, at_a), (seam.b, at_b))]
    points_a, points_b = len(seam.a) // 2, len(seam.b) // 2
    facing = np.full(points_a, np.nan)
    facing[seam.facing[:, 0].astype(int)] = seam.facing[:, 1]
    offsets = 2 * np.arange(-MIDDLE, MIDDLE + 1)
    mate = ((facing[(int(at_a) + offsets) % points_a] - at_b + points_b / 2) % points_b - points_b / 2) / 2
    usable = (np.abs(mate) <= MIDDLE) & (np.abs(2 * mate + offsets) < 8)
    usable[MIDDLE] = True
    return np.stack(sides), np.where(usable, np.round(mate) + MIDDLE, -1).astype(int)


def _batch(seams: Sequence[Seam], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(seams, 2, samples, `CHANNELS`) windows, mirrored, turned and re-inked; and the mates."""
    windows, mates = (np.stack(part) for part in zip(*(_windows(seam, rng) for seam in seams), strict=True))
    count, mirrored = len(seams), slice(len(seams) // 2)
    windows[mirrored] = windows[mirrored, :, ::-1]
    windows = torch.from_numpy(windows).float().numpy()
    windows[mirrored, :, :, EVEN_CHANNELS:-1] *= -1
    mates[mirrored] = np.where(mates[mirrored] < 0, -1, 2 * MIDDLE - mates[mirrored])[:, ::-1]
    together = np.where(
        rng.random(count) < 0.4, rng.uniform(0, 2 * np.pi, count), np.pi * rng.integers(2, size=count)
    )
    windows[..., -2:] = turned(
        windows[..., -2:], together[:, None, None] + rng.normal(0, 0.06, (count, 2, 1))
    )
    # A side's own level in each channel is a cheap way to memorise a bone, so it is blurred.
    windows[..., :-2] += LEVEL_SPREADS * rng.standard_normal((count, 2, 1, CHANNELS - 2), np.float32)
    windows[..., :INK_CHANNELS] *= rng.uniform(0.85, 1.15, (count, 2, 1, 1)).astype(np.float32)
    windows[..., :INK_CHANNELS] += 0.1 * rng.standard_normal((count, 2, 1, 1), np.float32)
    return windows, mates


def mating_loss(codes: torch.Tensor, bias: torch.Tensor, mates: torch.Tensor) -> torch.Tensor:
    """InfoNCE for single points, which the index retrieves, and for runs, which the search verifies."""
    count, device = len(mates), codes.device
    ones = torch.ones_like(bias)[..., None]
    # With the biases appended, log odds are one product.
    keys = torch.cat([codes, bias[..., None], ones], dim=-1)
    asks = torch.cat(
        [codes * SHARPNESS * torch.tensor(MATE_SIGNS, device=device), ones, bias[..., None]], dim=-1
    )
    seam = torch.arange(count, device=device)

    def against_others(queries: torch.Tensor, targets: torch.Tensor, own_place: torch.Tensor) -> torch.Tensor:
        """Log odds of (seams, q, d) queries against (seams, k, d) targets, less those next to the mate."""
        with half_precision(device):
            logits = queries.flatten(0, 1) @ targets.flatten(0, 1).T
        near = (torch.arange(targets.shape[1], device=device) - own_place[..., None]).abs() <= 1
        # A constant shift has no gradient of its own, and hiding it saves copying the largest array here.
        logits.detach().view(count, -1, count, targets.shape[1])[seam, :, seam] -= 30 * near
        return logits

    chosen = torch.multinomial((mates >= 0).float(), POINTS_PER_SEAM, replacement=True)
    places = (chosen, mates.gather(1, chosen))
    run = slice(MIDDLE - RUN_REACH, MIDDLE + RUN_REACH + 1)
    on_seam = (mates[:, run] >= 0).float()
    weights = on_seam / on_seam.sum(dim=1, keepdim=True) ** 0.75
    loss = torch.zeros((), device=device)
    for side, other in ((0, 1), (1, 0)):
        queries = asks[seam[:, None], side, places[side]]
        right = (queries * keys[seam[:, None], other, places[other]]).sum(dim=-1).flatten()
        wrong = against_others(queries, keys[:, other], places[other])
        loss = loss + contrast(right, wrong, 4.0)

        whole = (
            (asks[:, side, run] * (weights.flip(1) if side else weights)[..., None])
            .flip(1)
            .flatten(1)[:, None]
        )
        runs = keys[:, other].unfold(1, 2 * RUN_REACH + 1, 1).transpose(2, 3).flatten(2)
        middle = MIDDLE - RUN_REACH
        right = (whole[:, 0] * runs[:, middle]).sum(dim=-1)
        loss = loss + contrast(
            right, against_others(whole, runs, torch.full_like(seam, middle)[:, None]), 8.0
        )
    return loss / 4


def train_encoder(
    network: EdgeEncoder,
    seams: SeamSets,
    schedule: Schedule,
    *,
    batch_size: int = 128,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> list[float]:
    """Train on seams of `features_of`, and return the losses."""

    def batch_loss(step: TrainingStep) -> torch.Tensor:
        windows, mates = step.batch
        with half_precision(step.device):
            codes, bias = network(windows.flatten(0, 1))
        return mating_loss(codes.unflatten(0, (-1, 2)), bias.unflatten(0, (-1, 2)), mates)

    return train(
        network,
        batch_loss,
        schedule,
        make_batch=lambda rng: _batch(seams.draw(batch_size, rng), rng),
        stage=tr("Training the edge encoder"),
        checkpoint=checkpoint,
        progress=progress,
    )
