"""The tracer network, a U-Net, and what it is taught."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.training.copies.material import SIGN, UNKNOWN
from estampage.training.loop import TrainingStep, half_precision

WIDTHS = (32, 48, 64, 96, 96)
"""Channels at a half of the picture's size, a quarter, and so on."""
MIDDLE_PX, NEAR_PX = 1.1, 5.0


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Tracer(nn.Module):
    """From (n, 1, height, width) tones to the three logits of `LineMaps`. Sides are multiples of 32."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.stem = nn.Sequential(_layer(4, WIDTHS[0]), _layer(WIDTHS[0], WIDTHS[0]))
        self.down = nn.ModuleList(_layer(fine, coarse, stride=2) for fine, coarse in steps)
        self.across = nn.ModuleList(_layer(coarse, coarse) for _, coarse in steps)
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps)
        self.up = nn.ModuleList(_layer(fine, fine) for fine, _ in steps)
        self.head = nn.Conv2d(WIDTHS[0], 3 * 4, 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, tones: Tensor) -> Tensor:
        folded = functional.pixel_unshuffle(3 * tones - 1, 2)
        levels = [
            self.stem(folded.contiguous(memory_format=torch.channels_last) if self.training else folded)
        ]
        for down, across in zip(self.down, self.across, strict=True):
            coarse = down(levels[-1])
            levels.append(coarse + across(coarse))
        features = levels.pop()
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            merged = levels.pop() + functional.interpolate(narrow(features), scale_factor=2)
            features = merged + up(merged)
        return functional.pixel_shuffle(self.head(features).contiguous(), 2)


def tracing_loss(network: Tracer, step: TrainingStep) -> Tensor:
    """Score a batch of `tiles.make_batch`. Whether a line is drawn is judged apart from exactly where."""
    tones, distance_px, weight, kinds = step.batch
    with half_precision(step.device):
        logits = network(tones)
    middle, near, sign = logits.float().split(1, dim=1)
    is_middle = torch.exp(-0.5 * (distance_px / MIDDLE_PX).square())
    is_near = (NEAR_PX + 0.5 - distance_px).clamp(0, 1)
    cross_entropy = functional.binary_cross_entropy_with_logits
    return (
        3 * cross_entropy(middle, is_middle, weight * (0.25 + 0.75 * is_near))
        + cross_entropy(near, is_near, weight)
        + cross_entropy(sign, (kinds == SIGN).float(), (kinds != UNKNOWN).float())
    )
