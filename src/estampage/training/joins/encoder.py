"""The edge encoder's network, and how it learns which edges mate."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from estampage.joins.edges.encoder import CODE_SIZE, MATE_SIGNS, SHARPNESS
from estampage.joins.edges.features import CHANNELS, EVEN_CHANNELS, INK_CHANNELS, measure_edge, turned
from estampage.progress import Progress, silent
from estampage.training.joins.descent import descend, half_precision
from estampage.training.joins.material import Bone, contacts
from estampage.training.onnx_files import export_network

WINDOW_CODES = 37
"""An odd number, so that a window has a middle."""
MIDDLE = WINDOW_CODES // 2
KEY_REACH = 12
RUN_REACH = 5
POINTS_PER_SEAM = 3


def along_edge(before: int, after: int, width: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = (0, dilation * (width // 2))
    convolution = nn.Conv2d(before, after, (1, width), (1, stride), padding, (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def residual_blocks(width: int, dilations: Sequence[int]) -> nn.ModuleList:
    return nn.ModuleList(
        nn.Sequential(along_edge(width, width, 3, dilation=step), nn.Conv2d(width, width, 1, bias=False))
        for step in dilations
    )


class EdgeEncoder(nn.Module):
    """From (edges, samples, `CHANNELS`) to a unit code and a bias for every fourth sample. It sees ±33 mm."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.stem = nn.Sequential(along_edge(CHANNELS, 96, 3, 2), along_edge(96, width, 3, 2))
        self.blocks = residual_blocks(width, (1, 2, 4, 8, 1))
        self.head = nn.Sequential(along_edge(width, 2 * width, 1), nn.Conv2d(2 * width, CODE_SIZE + 1, 1))

    def forward(self, along: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        hidden = self.stem(along[:, None].permute(0, 3, 1, 2))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        output = self.head(hidden).permute(0, 2, 3, 1)[:, 0].float()
        return functional.normalize(output[..., 1:], dim=-1), output[..., 0]

    def export(self, path: Path) -> None:
        export_network(self, path, torch.zeros(2, 200, CHANNELS), free_axes=(0, 1), outputs=("codes", "bias"))


@dataclass(frozen=True, eq=False)
class Seam:
    """The features of two pieces, and where their edges face each other (see `facing_points`)."""

    a: np.ndarray
    b: np.ndarray
    facing: np.ndarray


def seams_of(bone: Bone) -> list[Seam]:
    features = [measure_edge(one.piece).along.astype(np.float16) for one in bone]
    return [Seam(features[a], features[b], facing) for a, b, facing in contacts(bone)]


def _windows(seam: Seam, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Both sides around one point of a seam; and for each of a's codes, which of b's mates, or -1."""
    at_a, at_b = seam.facing[rng.integers(len(seam.facing))]
    at_b = round(2 * at_b + rng.uniform(-1, 1)) / 2
    samples = np.arange(-4 * MIDDLE, 4 * MIDDLE + 1)
    sides = [side[(int(2 * at) + samples) % len(side)] for side, at in ((seam.a, at_a), (seam.b, at_b))]
    points_a, points_b = len(seam.a) // 2, len(seam.b) // 2
    facing = np.full(points_a, np.nan)
    facing[seam.facing[:, 0].astype(int)] = seam.facing[:, 1]
    offsets = 2 * np.arange(-MIDDLE, MIDDLE + 1)
    mate = ((facing[(int(at_a) + offsets) % points_a] - at_b + points_b / 2) % points_b - points_b / 2) / 2
    usable = (
        (np.abs(mate) <= KEY_REACH) & (np.abs(offsets) <= 2 * KEY_REACH) & (np.abs(2 * mate + offsets) < 8)
    )
    usable[MIDDLE] = True
    return np.stack(sides), np.where(usable, np.round(mate) + MIDDLE, -1).astype(int)


def _batch(seams: Sequence[Seam], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(seams, 2, samples, `CHANNELS`) windows, mirrored, turned and re-inked; and the mates."""
    windows, mates = (np.stack(part) for part in zip(*(_windows(seam, rng) for seam in seams), strict=True))
    windows, count = torch.from_numpy(windows).float().numpy(), len(seams)
    mirrored = rng.random(count) < 0.5
    windows[mirrored] = windows[mirrored, :, ::-1]
    windows[mirrored, :, :, EVEN_CHANNELS:-1] *= -1
    mates[mirrored] = np.where(mates[mirrored] < 0, -1, 2 * MIDDLE - mates[mirrored])[:, ::-1]
    together = np.where(
        rng.random(count) < 0.4, rng.uniform(0, 2 * np.pi, count), np.pi * rng.integers(2, size=count)
    )
    windows[..., -2:] = turned(
        windows[..., -2:], together[:, None, None] + rng.normal(0, 0.06, (count, 2, 1))
    )
    # A side's own level in each channel is a cheap way to memorise a bone, so it is blurred.
    windows[..., :-2] += 0.08 * rng.standard_normal((count, 2, 1, CHANNELS - 2), np.float32)
    windows[..., :INK_CHANNELS] *= rng.uniform(0.85, 1.15, (count, 2, 1, 1)).astype(np.float32)
    return windows, mates


class _LogSumExp(torch.autograd.Function):
    """Along rows, keeping the softmax for the gradient: several times faster than `torch.logsumexp`."""

    @staticmethod
    def forward(ctx: Any, logits: torch.Tensor) -> torch.Tensor:
        shares = logits.softmax(dim=1)
        ctx.save_for_backward(shares)
        return logits.amax(dim=1).float() - shares.amax(dim=1).float().log()

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> torch.Tensor:
        (shares,) = ctx.saved_tensors
        return shares * gradients[0][:, None].to(shares.dtype)


def _contrast(right: torch.Tensor, wrong: torch.Tensor, threshold: float) -> torch.Tensor:
    """The mate should outscore its rivals; and, so that scores compare across queries, a fixed threshold."""
    rivals = _LogSumExp.apply(wrong)
    absolute = functional.softplus(threshold - right) + functional.softplus(rivals - threshold)
    return (functional.softplus(rivals - right) + 0.3 * absolute).mean()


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
    reach = slice(MIDDLE - KEY_REACH, MIDDLE + KEY_REACH + 1)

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
        wrong = against_others(queries, keys[:, other, reach], places[other] - reach.start)
        loss = loss + _contrast(right, wrong, 4.0)

        whole = (
            (asks[:, side, run] * (weights.flip(1) if side else weights)[..., None])
            .flip(1)
            .flatten(1)[:, None]
        )
        runs = keys[:, other, reach].unfold(1, 2 * RUN_REACH + 1, 1).transpose(2, 3).flatten(2)
        middle = KEY_REACH - RUN_REACH
        right = (whole[:, 0] * runs[:, middle]).sum(dim=-1)
        loss = loss + _contrast(
            right, against_others(whole, runs, torch.full_like(seam, middle)[:, None]), 8.0
        )
    return loss / 4


def train_encoder(
    network: EdgeEncoder,
    sets: Sequence[tuple[Sequence[Seam], float]],
    steps: int,
    *,
    batch_size: int = 192,
    rate: float = 5e-3,
    seed: int = 0,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> list[float]:
    """Train on sets of seams, each with its share of every batch. Long seams are drawn more often."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    seams = [seam for members, _ in sets for seam in members]
    lengths = [np.array([min(len(seam.facing), 35) for seam in members]) for members, _ in sets]
    odds = np.concatenate(
        [length / length.sum() * share for length, (_, share) in zip(lengths, sets, strict=True)]
    )

    def batch_loss(device: torch.device) -> torch.Tensor:
        drawn = rng.choice(len(seams), min(batch_size, len(seams)), replace=False, p=odds / odds.sum())
        windows, mates = (
            torch.from_numpy(part).to(device) for part in _batch([seams[i] for i in drawn], rng)
        )
        with half_precision(device):
            codes, bias = network(windows.flatten(0, 1))
        return mating_loss(codes.unflatten(0, (-1, 2)), bias.unflatten(0, (-1, 2)), mates)

    stage = "Training the edge encoder"
    return descend(
        network, batch_loss, steps, rate=rate, stage=stage, checkpoint=checkpoint, progress=progress
    )
