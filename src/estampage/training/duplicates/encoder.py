"""The network that describes a polar patch, and its training."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.duplicates.keypoints import RAYS, RINGS
from estampage.duplicates.polar import CHANNELS, SECTORS
from estampage.progress import Progress
from estampage.training.duplicates.patches import PatchPairs
from estampage.training.eight_bits import quantise
from estampage.training.loop import Schedule, TrainingStep, half_precision, seeded, train
from estampage.training.onnx_files import export_network

WIDTH = 96
STEPS = (1, 2, 4)
BATCH = 384
SHARPNESS = 14.0


def _round_circle(x: Tensor, reach: int) -> Tensor:
    return torch.cat([x[..., -reach:], x, x[..., :reach]], 3)


def _mean_of_sectors(x: Tensor) -> Tensor:
    """Average round the circle by a convolution, which in 8 bits takes a fraction of pooling's time."""
    return functional.conv2d(x, x.new_full((WIDTH, 1, 1, SECTORS), 1 / SECTORS), groups=WIDTH)


class PatchEncoder(nn.Module):
    """Polar patches to descriptors. Every layer convolves around the circle, so they turn with the patch."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(2 * RINGS, WIDTH, (1, 5), stride=(1, RAYS // SECTORS))
        self.blocks = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, (1, 3), dilation=(1, step)) for step in STEPS)
        self.hubs = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 1, bias=False) for _ in STEPS)
        self.head = nn.Conv2d(WIDTH, CHANNELS + 1, 1)

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Unit descriptors (n, SECTORS, CHANNELS), and each sector's logit of being the patch's direction."""
        strokes, bone = (patches.float() / 255).unbind(3)
        strokes = strokes - strokes.mean((1, 2), keepdim=True)
        strokes = strokes / ((strokes * strokes).mean((1, 2), keepdim=True) + 0.002).sqrt()
        # The patches are the rows of one picture, so that each layer is one large product.
        rays = torch.cat([strokes, 1.5 * (1 - bone)], 2)[None].permute(0, 3, 1, 2)
        x = self.stem(_round_circle(rays, 2)).relu()
        for block, hub, step in zip(self.blocks, self.hubs, STEPS, strict=True):
            x = x + (block(_round_circle(x, step)) + hub(_mean_of_sectors(x))).relu()
        out = self.head(x).float().permute(0, 2, 3, 1)[0]
        descriptors = out[..., :CHANNELS]
        lengths = (descriptors * descriptors).sum((1, 2), keepdim=True).sqrt()
        return descriptors / lengths, 4 * out[..., CHANNELS]


def _turned(descriptors: Tensor, angles: Tensor) -> Tensor:
    phase = torch.exp(-1j * angles[:, None] * torch.arange(SECTORS // 2 + 1))
    return torch.fft.irfft(torch.fft.rfft(descriptors, dim=1) * phase[..., None], SECTORS, dim=1)


def _flipped(x: Tensor, which: Tensor) -> Tensor:
    x = x.clone()
    x[which] = x[which].flip(1).roll(1, 1)
    return x


def _loss(network: PatchEncoder, patches: Tensor, turns: Tensor, device: torch.device) -> Tensor:
    """Each descriptor must pick its mate out of the batch, and the two must point the same way.

    Mirroring a patch must only reverse its sectors, so that one description serves for a mirrored print too.
    """
    count = len(patches)
    patches, mirrored = patches.transpose(0, 1).flatten(0, 1), torch.rand(2 * count) < 0.5
    with half_precision(device):
        descriptors, logits = network(_flipped(patches, mirrored).to(device))
    descriptors, logits = descriptors.cpu(), logits.cpu()
    both = _flipped(torch.cat([descriptors, logits[..., None]], 2), mirrored)
    both = torch.cat([both[:count], _turned(both[count:], turns)])
    first, second = both[..., CHANNELS].log_softmax(1).split(count)
    near = torch.stack([second, second.roll(1, 1) - 1, second.roll(-1, 1) - 1]).logsumexp(0)
    pointing = -(first + near).logsumexp(1).mean()

    upright = -first.argmax(1) * (2 * math.pi / SECTORS)
    angles = upright.repeat(2) + 0.09 * torch.randn(2 * count)
    a, b = functional.normalize(_turned(both[..., :CHANNELS], angles).flatten(1)).split(count)
    rivals = torch.cat([b, b.view(count, SECTORS, CHANNELS).flip(1).roll(1, 1).flatten(1)])
    alike, mates = SHARPNESS * a @ rivals.T, torch.arange(count)
    picking = functional.cross_entropy(alike, mates) + functional.cross_entropy(alike[:, :count].T, mates)
    return picking / 2 + 0.5 * pointing


def train_encoder(
    pairs: PatchPairs, target: Path, schedule: Schedule, checkpoint: Path | None, progress: Progress
) -> None:
    """Train from nothing and write the ONNX file."""
    with seeded(schedule.seed):
        network = PatchEncoder()

    def batch_loss(step: TrainingStep) -> Tensor:
        chosen = step.rng.integers(len(pairs.turns), size=BATCH)
        patches = torch.from_numpy(pairs.patches[chosen]).roll(int(step.rng.integers(RAYS)), 2)
        return _loss(network, patches, torch.from_numpy(pairs.turns[chosen]).float(), step.device)

    train(network, batch_loss, schedule, checkpoint=checkpoint, progress=progress)
    export_network(
        network, target, torch.from_numpy(pairs.patches[:8, 0]), outputs=("descriptors", "pointing")
    )
    quantise(target, [pairs.patches[:: 1 + len(pairs.turns) // 2000, 0]], exact_layer=-1)
