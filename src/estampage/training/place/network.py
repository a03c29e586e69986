"""The network that places a piece on a plastron, and its training."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.progress import Progress, silent
from estampage.properties.shell_place import CELLS, LENGTHS_MM, WINDOW_PX, cell_centres
from estampage.training.loop import Schedule, TrainingStep, half_precision, train
from estampage.training.onnx_files import export_network
from estampage.training.place.cutting import Cut, shown_again

LABEL_SPREAD = 0.025
"""How far, in lengths of the shell, the fitted drawing may be off."""


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = _layer(width, width)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layer(features)


class PlaceNetwork(nn.Module):
    """From windows to the logits of the cells, of the shell's length, and of being plastron at all."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *(_layer(3, 16, 5, 2), _layer(16, 32, 3, 2), _Residual(32), _layer(32, 64, 3, 2), _Residual(64)),
            *(_layer(64, 96, 3, 2), _Residual(96), _Residual(96), _layer(96, 128, 3, 2), nn.Flatten()),
            *(nn.Dropout(0.2), nn.Linear(128 * 9, 256), nn.ReLU()),
        )
        self.cells = nn.Linear(256, CELLS[0] * CELLS[1])
        self.lengths, self.plastron = nn.Linear(256, len(LENGTHS_MM)), nn.Linear(256, 1)

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.body(windows)
        return self.cells(features).unflatten(1, CELLS), self.lengths(features), self.plastron(features)[:, 0]

    def export(self, path: Path) -> None:
        example = torch.zeros(2, 3, WINDOW_PX, WINDOW_PX)
        export_network(self, path, example, outputs=("cells", "lengths", "plastron"), half=True)


def train_place_network(
    network: PlaceNetwork,
    sources: Sequence[tuple[Sequence[Cut], int]],
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> list[float]:
    """Train on batches that draw so many pieces from each source, and return the losses."""
    cells = torch.from_numpy(cell_centres().reshape(-1, 2)).float()
    log_lengths = torch.from_numpy(np.log(LENGTHS_MM)).float()

    def make_batch(rng: np.random.Generator) -> list[np.ndarray]:
        cuts = [
            pieces[number] for pieces, count in sources for number in rng.integers(len(pieces), size=count)
        ]
        shown = zip(*((*shown_again(cut, rng), cut.whole.is_plastron) for cut in cuts), strict=True)
        return [np.array(part, np.float32) for part in shown]

    def batch_loss(step: TrainingStep) -> Tensor:
        windows, centres, lengths_mm, is_plastron = step.batch
        with half_precision(step.device):
            answers = network(windows.contiguous(memory_format=torch.channels_last))
        cell_logits, length_logits, odds = (answer.float() for answer in answers)
        placed = ~lengths_mm.isnan()
        near = -torch.cdist(centres[placed], cells.to(step.device)).square() / (2 * LABEL_SPREAD**2)
        alike = -(lengths_mm[placed, None].log() - log_lengths.to(step.device)).square() / (2 * 0.1**2)
        # The plates outnumber the rest, and would teach that whatever is unclear is a plastron.
        weights = torch.where(placed, (~placed).sum() / placed.sum() / 4, 1)
        return (
            functional.cross_entropy(cell_logits[placed].flatten(1), near.softmax(1))
            + 0.5 * functional.cross_entropy(length_logits[placed], alike.softmax(1))
            + functional.binary_cross_entropy_with_logits(odds, 0.04 + 0.92 * is_plastron, weights)
        )

    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return train(
        network, batch_loss, schedule, make_batch=make_batch, checkpoint=checkpoint, progress=progress
    )
