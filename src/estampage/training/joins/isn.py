"""The internal similarity network (ISN): a residual network that judges a patch of stitched seam."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from torch import nn
from torch.nn import functional

from estampage.joins.paper.isn import PATCH_PX
from estampage.training.onnx_files import export_network


class GradientMap(nn.Module):
    """CFGM: the larger of the horizontal and vertical differences, padded back to size.

    Order 2 takes differences of differences; order 0 leaves the features alone.
    """

    def __init__(self, order: int = 1) -> None:
        super().__init__()
        self.order = order

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        if not self.order:
            return features
        across, down = features, features
        for _ in range(self.order):
            across, down = across[..., 1:] - across[..., :-1], down[..., 1:, :] - down[..., :-1, :]
        before, after = (self.order + 1) // 2, self.order // 2
        return torch.maximum(
            functional.pad(across, (before, after)), functional.pad(down, (0, 0, before, after))
        )


class SimilarityPool(nn.Module):
    """ISP: `exp(-|d| / σ)` of neighbouring cells of a 4 x 4 map, pooled to 2 x 2 for each direction.

    The paper can be read as keeping each window's largest difference or its largest similarity.
    """

    def __init__(self, largest: Literal["difference", "similarity"], sigma: float = 1.0) -> None:
        super().__init__()
        self.sign, self.sigma = (1 if largest == "difference" else -1), sigma

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        across = (features[..., 1:] - features[..., :-1]).abs()
        down = (features[..., 1:, :] - features[..., :-1, :]).abs()
        pooled = [
            self.sign * functional.max_pool2d(self.sign * difference, 2, stride)
            for difference, stride in ((across, (2, 1)), (down, (1, 2)))
        ]
        return torch.exp(-torch.cat(pooled, dim=1) / self.sigma)


@dataclass(frozen=True)
class IsnShape:
    """A network's size and which of the paper's two changes it has."""

    patch_px: int = PATCH_PX
    stem: tuple[int, int] = (16, 5)
    """Channels and kernel size of the first convolution."""
    stages: tuple[tuple[int, int], ...] = ((32, 1), (64, 1), (96, 1))
    """Channels and blocks."""
    bottleneck: bool = False
    gradient_order: int = 1
    pooling: Literal["difference", "similarity", "average"] = "difference"
    as_published: bool = False
    """Ignore the mask of the bodies, start from Glorot's weights, and learn by Adam."""


SLIM = IsnShape()
RESNET_50 = IsnShape(
    121, (64, 7), ((256, 3), (512, 4), (1024, 6), (2048, 3)), bottleneck=True, as_published=True
)


def _convolve(before: int, after: int, size: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(before, after, size, stride, size // 2, bias=False), nn.BatchNorm2d(after)]


class _Residual(nn.Module):
    def __init__(self, before: int, after: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        inner = after // 4
        narrow = [(before, inner, 1, 1), (inner, inner, 3, stride), (inner, after, 1, 1)]
        plan = narrow if bottleneck else [(before, after, 3, stride), (after, after, 3, 1)]
        layers = [layer for step in plan for layer in (*_convolve(*step), nn.ReLU(inplace=True))]
        self.body = nn.Sequential(*layers[:-1])
        self.shortcut = nn.Sequential(*(_convolve(before, after, 1, stride) if before != after else []))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return functional.relu(self.body(features) + self.shortcut(features))


class SeamNetwork(nn.Module):
    """From (patches, 2, size, size) greys of 0 to 255 to the log odds of a true seam."""

    def __init__(self, shape: IsnShape = SLIM) -> None:
        super().__init__()
        self.shape = shape
        channels, kernel = shape.stem
        self.inputs = 1 if shape.as_published else 2
        layers = [
            *_convolve(self.inputs, channels, kernel, 2),
            nn.ReLU(),
            GradientMap(shape.gradient_order),
            nn.MaxPool2d(3, 2, 1),
        ]
        for stage, (width, blocks) in enumerate(shape.stages):
            for block in range(blocks):
                layers.append(_Residual(channels, width, 2 if stage and not block else 1, shape.bottleneck))
                channels = width
        if shape.pooling == "average":
            layers += [nn.AvgPool2d(2), nn.Flatten(), nn.Linear(4 * channels, 1)]
        else:
            layers += [SimilarityPool(shape.pooling), nn.Flatten(), nn.Linear(8 * channels, 1)]
        self.layers = nn.Sequential(*layers)
        for weight in self.parameters() if shape.as_published else ():
            if weight.ndim > 1:
                nn.init.xavier_uniform_(weight)

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        return self.layers(patches[:, : self.inputs] / 100 - 1)[:, 0].float()

    def varied(self, patches: torch.Tensor) -> torch.Tensor:
        """A batch to learn from: flipped every way, at the network's own size."""
        for axis in (2, 3):
            flipped = torch.rand(len(patches)) < 0.5
            patches[flipped] = patches[flipped].flip(axis)
        patches = functional.interpolate(patches, self.shape.patch_px, mode="bilinear")
        return patches.contiguous(memory_format=torch.channels_last)

    def export(self, path: Path) -> None:
        export_network(self, path, torch.zeros(2, 2, self.shape.patch_px, self.shape.patch_px))
