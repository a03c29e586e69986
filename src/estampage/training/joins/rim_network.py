"""The rim network. Nobody has marked rim for it: it learns from the outer edges of whole shells."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from estampage.joins.edges.encoder import CONTEXT_CODES
from estampage.joins.edges.features import CHANNELS, OUTLINE_CHANNELS, measure_edge
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.training.joins.layers import Residual, along_edge
from estampage.training.joins.material import Bone, facing_points
from estampage.training.loop import Schedule, TrainingStep, train
from estampage.training.onnx_files import export_network

NEAR_HULL_MM = 2.5
WHOLE_SHELL_MM2 = 7000
FULLNESS = 0.72
"""A shell that fills less of its convex hull has lost too much for its outer edge to be rim."""
WINDOW_CODES = 12


class RimNetwork(nn.Module):
    """From (edges, samples, `CHANNELS`) to the log odds of natural rim, for every fourth sample."""

    def __init__(self, width: int = 24) -> None:
        super().__init__()
        self.body = nn.Sequential(
            along_edge(len(OUTLINE_CHANNELS), width, 3, stride=2),
            along_edge(width, width, 4, stride=2),
            *(Residual(width, dilation) for dilation in (1, 2, 5)),
            nn.Conv2d(width, 1, 1),
        )

    def forward(self, along: torch.Tensor) -> torch.Tensor:
        return self.body(along[:, None, :, OUTLINE_CHANNELS].permute(0, 3, 1, 2))[:, 0, 0]

    def export(self, path: Path) -> None:
        export_network(self, path, torch.zeros(2, 201, CHANNELS), free_axes=(0, 1))


def rim_labels(shell: Bone) -> list[np.ndarray]:
    """For each point of each piece: 0 on a seam, 1 on the hull of a nearly whole shell, and else NaN."""
    rings = [one.pose.apply(one.piece.ring_mm).astype(np.float32) for one in shell]
    hull, area_mm2 = cv2.convexHull(np.vstack(rings)), sum(map(cv2.contourArea, rings))
    whole = area_mm2 > max(WHOLE_SHELL_MM2, FULLNESS * cv2.contourArea(hull))
    labels = []
    for one, ring in zip(shell, rings, strict=True):
        outer = [whole and cv2.pointPolygonTest(hull, point, True) < NEAR_HULL_MM for point in ring.tolist()]
        labels.append(np.where(outer, 1.0, np.nan))
        for other in shell:
            if other is not one:
                labels[-1][facing_points(one, other)[:, 0].astype(int)] = 0
    return labels


def train_rim_network(
    network: RimNetwork, shells: Sequence[Bone], schedule: Schedule, *, progress: Progress = silent
) -> list[float]:
    edges = [
        (measure_edge(one.piece).along, labels)
        for shell in shells
        for one, labels in zip(shell, rim_labels(shell), strict=True)
    ]
    samples = np.arange(-4 * CONTEXT_CODES, 4 * (WINDOW_CODES - 1 + CONTEXT_CODES) + 1)

    def window(number: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        along, labels = edges[number]
        first, direction = rng.integers(len(labels)), rng.choice([-1, 1])
        return (
            along.take(2 * first + direction * samples, axis=0, mode="wrap"),
            labels.take(first + direction * 2 * np.arange(WINDOW_CODES), mode="wrap"),
        )

    def batch_loss(step: TrainingStep) -> torch.Tensor:
        drawn = (window(number, step.rng) for number in step.rng.integers(len(edges), size=128))
        along, labels = (
            torch.from_numpy(np.stack(part)).to(step.device) for part in zip(*drawn, strict=True)
        )
        known = ~labels.isnan()
        log_odds = network(along + 0.1 * torch.randn_like(along[:, :1]))
        return functional.binary_cross_entropy_with_logits(log_odds[known], labels[known].float())

    return train(network, batch_loss, schedule, stage=tr("Training the rim network"), progress=progress)
