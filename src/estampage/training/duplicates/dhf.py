"""DHF's shipped network: the first two stages of a ResNet-18 that was trained on ImageNet.

Make it with `python -m estampage.training.duplicates.dhf resnet18.npz dhf.onnx`.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.duplicates.layers import SHIPPED_HIGH, SHIPPED_LOW
from estampage.training.onnx_files import export_network
from estampage.training.signs.networks import Block


class EarlyResNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        stem = functional.max_pool2d(self.bn1(self.conv1(image)).relu(), 3, 2, 1)
        first = self.layer1(stem)
        second = self.layer2[0](first)
        return stem, first, second, self.layer2[1](second)


def export_dhf(weights: dict[str, np.ndarray], target: Path) -> None:
    """Cut the network out of a whole ResNet-18's weights, under their usual names."""
    network = EarlyResNet()
    network.load_state_dict({name: torch.tensor(weights[name]) for name in network.state_dict()})
    export_network(
        network, target, torch.zeros(1, 3, 96, 128), free_axes=(2, 3), outputs=SHIPPED_LOW + SHIPPED_HIGH
    )


if __name__ == "__main__":
    export_dhf(dict(np.load(sys.argv[1])), Path(sys.argv[2]))
