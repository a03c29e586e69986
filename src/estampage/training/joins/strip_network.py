"""The strip network: it reads the two sides of a straightened seam against each other."""

from pathlib import Path

import torch
from torch import nn

from estampage.joins.evidence.seam_strips import SLANT_ROW, STRIP_ROWS, STRIP_SAMPLES
from estampage.training.joins.layers import Residual, along_edge
from estampage.training.onnx_files import export_network


class StripNetwork(nn.Module):
    """From strips to log odds, whichever side comes first."""

    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.side = nn.Sequential(along_edge(STRIP_ROWS, width, 4, stride=2), nn.Conv2d(width, width, 1))
        self.both = nn.Sequential(
            along_edge(2 * width, width, 3, stride=2),
            *(Residual(width, dilation) for dilation in (1, 2)),
            along_edge(width, width, 1),
        )
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, strips: torch.Tensor) -> torch.Tensor:
        a, b = (
            self.side((side[:, :, None] / 50).contiguous(memory_format=torch.channels_last))
            for side in strips.unbind(1)
        )
        # The product answers at once where both sides show the same thing, which sums alone learn slowly.
        hidden = self.both(torch.cat([a * b, a + b], dim=1))[:, :, 0]
        return self.head(torch.cat([hidden.mean(dim=2), hidden.amax(dim=2)], dim=1))[:, 0].float()

    def varied(self, strips: torch.Tensor) -> torch.Tensor:
        """A batch to learn from, mirrored at random."""
        mirrored = torch.rand(len(strips)) < 0.5
        strips[mirrored] = strips[mirrored].flip(3)
        strips[mirrored, :, SLANT_ROW] *= -1
        return strips

    def export(self, path: Path) -> None:
        export_network(self, path, torch.zeros(2, 2, STRIP_ROWS, STRIP_SAMPLES))
