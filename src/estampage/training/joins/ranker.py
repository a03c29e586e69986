"""The ranker: one small network for each kind of evidence, their log odds summed."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from estampage.joins.evidence import COLUMNS, SEAM_KINDS
from estampage.messages import tr
from estampage.training.loop import Schedule, TrainingStep, seeded, train
from estampage.training.onnx_files import export_network

HIDDEN = 12
LIMIT = 5.0
"""Measures are held within this many spreads of the usual, which bounds the score of odd material."""
SHRINKAGE = 2e-4
RIGHT_DRAWN, WRONG_DRAWN = 192, 576


class MediumRanker(nn.Module):
    """From (candidates, `COLUMNS`) to (candidates, `SEAM_KINDS`) log odds, each from its own measures."""

    centre: torch.Tensor
    spread: torch.Tensor
    own: torch.Tensor
    signs: torch.Tensor
    neutral: torch.Tensor

    def __init__(self, medium: str) -> None:
        super().__init__()
        own = [[name in kind.measures and medium in kind.media for name in COLUMNS] for kind in SEAM_KINDS]
        directions = {name: sign for kind in SEAM_KINDS for name, sign in kind.measures.items()}
        self.register_buffer("own", torch.tensor(own).float().repeat_interleave(HIDDEN, dim=0))
        self.register_buffer("signs", torch.tensor([directions.get(name, 0) for name in COLUMNS]).float())
        self.register_buffer("centre", torch.zeros(len(COLUMNS)))
        self.register_buffer("spread", torch.ones(len(COLUMNS)))
        self.register_buffer("neutral", torch.zeros(len(SEAM_KINDS)))
        # Flat, so that the training loop does not orthogonalise their steps: the kinds must stay apart.
        self.first = nn.Parameter(0.12 * torch.randn(self.own.numel()))
        self.bias = nn.Parameter(0.5 * torch.randn(len(SEAM_KINDS) * HIDDEN))
        self.second = nn.Parameter(0.2 * torch.rand(len(SEAM_KINDS) * HIDDEN))
        self.offset = nn.Parameter(torch.full((1,), -2.0))

    def forward(self, measures: torch.Tensor) -> torch.Tensor:
        scaled = ((_log_scaled(measures) - self.centre) / self.spread).clamp(-LIMIT, LIMIT)
        free = self.first.view_as(self.own)
        weight = (free * (1 - self.signs.abs()) + free.abs() * self.signs) * self.own
        # Half the units bend up and half bend down, and all of them rise.
        bend = 1 - 2 * (torch.arange(len(weight), device=weight.device) % 2).float()
        summed = functional.linear(scaled, weight * bend[:, None], self.bias)
        # Shaped like softplus, at a fifth of its cost.
        hidden = (summed + (summed * summed + 2).sqrt()) / 2
        rising = bend * self.second.abs() * self.own.amax(dim=1)
        return (hidden * rising).reshape(-1, len(SEAM_KINDS), HIDDEN).sum(dim=2) - self.neutral


class RankerNetwork(nn.Module):
    """The weights for two photographs, and those for any other pair."""

    def __init__(self) -> None:
        super().__init__()
        with seeded():
            self.ink, self.photographs = MediumRanker("ink"), MediumRanker("photographs")

    def forward(self, measures: torch.Tensor) -> torch.Tensor:
        return torch.where(measures[:, :1] > 0, self.photographs(measures), self.ink(measures))

    def log_odds(self, measures: np.ndarray) -> np.ndarray:
        """That each candidate is right, among candidates like those that it was fitted to."""
        with torch.no_grad():
            inputs = torch.from_numpy(measures)
            offsets = torch.where(inputs[:, 0] > 0, self.photographs.offset, self.ink.offset)
            return np.asarray((self(inputs).sum(dim=1) + offsets).numpy())

    def export(self, path: Path) -> None:
        export_network(self, path, torch.zeros(2, len(COLUMNS)))


def _log_scaled(measures: torch.Tensor) -> torch.Tensor:
    return measures.sign() * torch.log1p(measures.abs() / 4)


def train_ranker(measures: np.ndarray, right: np.ndarray, weights: np.ndarray, steps: int) -> RankerNetwork:
    """Fit log odds of being right. Each candidate stands for `weights` of those that were proposed.

    A medium that lacks right or wrong candidates keeps its first weights.
    """
    ranker = RankerNetwork()
    for network, own in ((ranker.ink, measures[:, 0] == 0), (ranker.photographs, measures[:, 0] > 0)):
        if right[own].any() and not right[own].all():
            _fit(network, measures[own], right[own], weights[own], steps)
    return ranker.eval()


def _fit(
    network: MediumRanker, measures: np.ndarray, right: np.ndarray, weights: np.ndarray, steps: int
) -> None:
    inputs = torch.from_numpy(measures)
    network.centre, network.spread = (
        _log_scaled(inputs[right]).mean(dim=0),
        _log_scaled(inputs).std(dim=0) + 1e-3,
    )
    # Drawn by a flattened weight, so that the many easy candidates do not crowd out the hard ones.
    odds, rng = weights**0.3, np.random.default_rng(0)
    draws, corrections = [], []
    for rows, count in ((np.flatnonzero(right), RIGHT_DRAWN), (np.flatnonzero(~right), WRONG_DRAWN)):
        draws.append(rng.choice(rows, (steps, count), p=odds[rows] / odds[rows].sum()))
        corrections.append((weights / odds)[draws[-1]] * odds[rows].sum() / count / weights[right].sum())
    drawn, correction = np.hstack(draws), torch.from_numpy(np.hstack(corrections)).float()
    signs = torch.tensor([-1.0] * RIGHT_DRAWN + [1.0] * WRONG_DRAWN)

    def batch_loss(step: TrainingStep) -> torch.Tensor:
        log_odds = network(inputs[drawn[step.number]].to(step.device)).sum(dim=1) + network.offset
        errors = functional.softplus(signs.to(step.device) * log_odds) @ correction[step.number].to(
            step.device
        )
        return errors + SHRINKAGE * (network.first.square().sum() + network.second.square().sum())

    train(network, batch_loss, Schedule(steps, 0.02), stage=tr("Fitting the ranker"))
    with torch.no_grad():
        network.neutral = network(inputs[~right & (weights <= 1)]).median(dim=0).values
        network.offset.add_(network.neutral.sum())
