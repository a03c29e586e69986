"""The strip network: it reads the two sides of a straightened seam against each other."""

from pathlib import Path

import torch
from torch import nn

from estampage.joins.seams.strips import INK_ROWS, STRIP_ROWS, STRIP_SAMPLES
from estampage.training.joins.encoder import along_edge, residual_blocks
from estampage.training.onnx_files import export_network


class StripNetwork(nn.Module):
    """From strips of 0 to 255 to log odds, whichever side comes first."""

    def __init__(self, width: int = 72) -> None:
        super().__init__()
        self.side = nn.Sequential(
            along_edge(STRIP_ROWS, width, 5, 2), nn.Conv2d(width, width, (1, 3), padding=(0, 1))
        )
        self.both = along_edge(2 * width, width, 3, 2)
        self.blocks = residual_blocks(width, (1, 2, 4))
        self.last = along_edge(width, width, 1)
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, strips: torch.Tensor) -> torch.Tensor:
        a, b = (
            self.side((side[:, :, None] / 100 - 1).contiguous(memory_format=torch.channels_last))
            for side in strips.unbind(1)
        )
        # The product answers at once where both sides show the same thing, which sums alone learn slowly.
        hidden = self.both(torch.cat([a * b, a + b], dim=1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        hidden = self.last(hidden)[:, :, 0]
        return self.head(torch.cat([hidden.mean(dim=2), hidden.amax(dim=2)], dim=1))[:, 0].float()

    def varied(self, strips: torch.Tensor) -> torch.Tensor:
        """A batch to learn from: mirrored at random, each side's ink a little lighter or darker."""
        mirrored = torch.rand(len(strips)) < 0.5
        strips[mirrored] = strips[mirrored].flip(3)
        strips[:, :, :INK_ROWS] *= 0.85 + 0.3 * torch.rand(len(strips), 2, 1, 1, device=strips.device)
        return strips

    def export(self, path: Path) -> None:
        export_network(self, path, torch.zeros(2, 2, STRIP_ROWS, STRIP_SAMPLES))
