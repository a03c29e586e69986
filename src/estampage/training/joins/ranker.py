"""The ranker: one small network for each kind of evidence, their log odds summed."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from estampage.joins.seams.evidence import COLUMNS, EVIDENCE
from estampage.training.onnx_files import export_network

HIDDEN = 16
LIMIT = 6.0
"""Measures are held within this many spreads of the usual, which bounds the score of odd material."""


# More of these can only speak for a join, or only against it. Left free, a network finds odd candidates
# that it was never shown irresistible.
FOR = (
    "code_sum code_mean code_peak code_worse_half snug_mm bends_shared grain_agreement seam_network "
    "strip_network strokes_crossing strokes_matched_mm"
)
AGAINST = (
    "gap_spread_mm bends_unshared overlap_mm2 overlap_depth_mm turn_degrees roughness_difference "
    "carving_difference ink_difference strokes_stopping strokes_unmatched_mm"
)


class Ranker(nn.Module):
    """From (candidates, `COLUMNS`) to (candidates, kinds) log odds. Each kind sees only its own measures."""

    centre: torch.Tensor
    spread: torch.Tensor
    own: torch.Tensor
    signs: torch.Tensor
    neutral: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        own = torch.tensor([[name in measures for name in COLUMNS] for measures in EVIDENCE.values()])
        signs = [(name in FOR.split()) - (name in AGAINST.split()) for name in COLUMNS]
        self.register_buffer("own", own.float().repeat_interleave(HIDDEN, dim=0))
        self.register_buffer("signs", torch.tensor(signs).float())
        self.register_buffer("centre", torch.zeros(len(COLUMNS)))
        self.register_buffer("spread", torch.ones(len(COLUMNS)))
        self.register_buffer("neutral", torch.zeros(len(EVIDENCE)))
        self.first = nn.Linear(len(COLUMNS), len(EVIDENCE) * HIDDEN)
        self.second = nn.Parameter(0.2 * torch.rand(len(EVIDENCE), HIDDEN))
        self.offset = nn.Parameter(torch.full((1,), -2.0))

    def forward(self, measures: torch.Tensor) -> torch.Tensor:
        scaled = ((_log_scaled(measures) - self.centre) / self.spread).clamp(-LIMIT, LIMIT)
        weight = self.first.weight * (1 - self.signs.abs()) + self.first.weight.abs() * self.signs
        hidden = functional.linear(scaled, weight * self.own, self.first.bias).reshape(
            -1, len(EVIDENCE), HIDDEN
        )
        # Half the units bend up and half bend down, and all of them rise.
        up, down = hidden.chunk(2, dim=2)
        hidden = torch.cat([functional.softplus(up), -functional.softplus(-down)], dim=2)
        kinds = (hidden * self.second.abs()).sum(dim=2)
        return kinds - self.neutral + functional.pad(self.offset, (0, len(EVIDENCE) - 1))

    def export(self, path: Path) -> None:
        export_network(self, path, torch.zeros(2, len(COLUMNS)))


def _log_scaled(measures: torch.Tensor) -> torch.Tensor:
    return measures.sign() * torch.log1p(measures.abs() / 4)


def train_ranker(
    measures: np.ndarray, right: np.ndarray, weights: np.ndarray, *, steps: int = 3000, seed: int = 0
) -> Ranker:
    """Fit log odds of being right. Each candidate stands for `weights` of those that were proposed.

    Then every kind but the first is shifted to say 0 where it cannot tell.
    """
    torch.manual_seed(seed)
    inputs, truth = torch.from_numpy(measures), torch.from_numpy(right)
    ranker = Ranker()
    ranker.centre, ranker.spread = (
        _log_scaled(inputs[truth]).mean(dim=0),
        _log_scaled(inputs).std(dim=0) + 1e-3,
    )
    optimiser = torch.optim.AdamW([{"params": [ranker.first.weight, ranker.second]}], 0.02, weight_decay=0.03)
    optimiser.add_param_group({"params": [ranker.first.bias, ranker.offset], "weight_decay": 0})
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=steps)
    # Drawn by a flattened weight, so that the many easy candidates do not crowd out the hard ones.
    odds = torch.from_numpy(weights**0.3).float()
    correction = torch.from_numpy(weights).float() / odds
    kinds = [torch.nonzero(chosen)[:, 0] for chosen in (truth, ~truth)]
    draws = [
        rows[torch.multinomial(odds[rows], count * steps, True)].view(steps, -1)
        for rows, count in zip(kinds, (256, 1024), strict=True)
    ]
    shares = [odds[rows].sum() / len(kinds[0]) for rows in kinds]
    for step in range(steps):
        loss = torch.zeros(())
        for drawn, sign, share in zip(draws, (-1, 1), shares, strict=True):
            errors = functional.softplus(sign * ranker(inputs[drawn[step]]).sum(dim=1))
            loss = loss + share * (errors * correction[drawn[step]]).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        wrong = ranker(inputs[~truth])
        # Over wrong candidates, a likelihood ratio averages 1.
        ranker.neutral = wrong.logsumexp(dim=0) - np.log(len(wrong))
        ranker.neutral[0] = -ranker.neutral[1:].sum()
    return ranker.eval()
