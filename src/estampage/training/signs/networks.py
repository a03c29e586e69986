"""The two networks. Both begin with the first three stages of a ResNet-18, under its usual names."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.signs.encoder import EMBEDDING
from estampage.signs.framing import FRAME_PX
from estampage.training.onnx_files import export_network


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample: nn.Module = nn.Identity()
        if stride == 2:
            shortcut = nn.Conv2d(inputs, outputs, 1, 2, bias=False)
            self.downsample = nn.Sequential(shortcut, nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        return (y + self.downsample(x)).relu_()


class Trunk(nn.Module):
    """Features of a grey image, with 64, 128 and 256 channels at strides 4, 8 and 16."""

    def __init__(self, depths: tuple[int, int, int]) -> None:
        super().__init__()
        # One stride of 4 in place of ResNet's stride and pooling, which cost a third of the time.
        self.conv1 = nn.Conv2d(1, 64, 7, 4, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(Block(max(64, width // 2), width), *(Block(width, width) for _ in range(depth - 1)))
            for width, depth in zip((64, 128, 256), depths, strict=True)
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]  # Faster on a CPU.

    def stages(self, x: Tensor) -> tuple[Tensor, Tensor]:
        middle = self.layer2(self.layer1(self.bn1(self.conv1(x)).relu_()))
        return middle, self.layer3(middle)

    def start_from(self, weights: dict[str, Tensor]) -> None:
        """Take every weight that fits, from a colour ResNet-18 or from another trunk."""
        weights = weights | {"conv1.weight": weights["conv1.weight"].sum(1, keepdim=True)}
        self.load_state_dict(weights, strict=False)


class SignEncoder(Trunk):
    """Frames (n, 1, 48, 48) to unit vectors."""

    def __init__(self) -> None:
        super().__init__((2, 2, 2))
        self.embed = nn.Sequential(
            nn.Flatten(), nn.Linear(256 * 9, EMBEDDING, bias=False), nn.BatchNorm1d(EMBEDDING)
        )

    def forward(self, x: Tensor) -> Tensor:
        return functional.normalize(self.embed(self.stages(x)[1]).float())

    def export(self, path: Path) -> None:
        export_network(self, path, torch.zeros(2, 1, FRAME_PX, FRAME_PX), half=True)


class SignDetector(Trunk):
    """A page (n, 1, h, w), in multiples of 16, to (n, 5, h / 4, w / 4).

    For each cell: the logit that it lies in the middle of a sign, and how many pixels the sign
    reaches to the left, up, to the right and down.
    """

    def __init__(self) -> None:
        super().__init__((1, 2, 1))
        self.lateral = nn.Sequential(nn.Conv2d(256, 128, 1, bias=False), nn.BatchNorm2d(128))
        self.merge = nn.Sequential(nn.Conv2d(128, 128, 3, 1, 1, bias=False), nn.BatchNorm2d(128), nn.ReLU())
        self.head = nn.Conv2d(128, 5 * 4, 1)

    def forward(self, x: Tensor) -> Tensor:
        middle, deep = self.stages(x)
        merged = self.merge(middle + functional.interpolate(self.lateral(deep), scale_factor=2.0))
        cells = functional.pixel_shuffle(self.head(merged).float(), 2)
        return torch.cat([cells[:, :1] - 4, 14 * cells[:, 1:].clamp(max=4).exp()], dim=1)

    def export(self, path: Path) -> None:
        export_network(self, path, torch.zeros(1, 1, 96, 96), free_axes=(2, 3), half=True)
