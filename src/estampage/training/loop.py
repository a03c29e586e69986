"""The one training loop. It is repeatable, and a run that was stopped resumes exactly from its checkpoint."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from joblib import cpu_count
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.training.muon import Muon, has_bfloat16

CHECKPOINT_S = 30.0
WARM_UP_STEPS = 30
BatchMaker = Callable[[np.random.Generator], Sequence[np.ndarray]]


@dataclass(frozen=True)
class Schedule:
    """How long and how fast a network learns. The rate rises briefly, holds, and then falls to nothing."""

    steps: int
    rate: float
    seed: int = 0
    weight_decay: float = 0.1
    """For the hidden matrices only."""
    decaying_share: float = 0.65
    """Of the steps, at the end."""

    def rate_at(self, step: int) -> float:
        rising = (step + 1) / min(WARM_UP_STEPS, 1 + self.steps // 10)
        return self.rate * min(rising, 1, (1 - step / self.steps) / self.decaying_share)


@dataclass(frozen=True)
class TrainingStep:
    """One step of training. A batch must take its randomness from `rng` or from torch, and keep no state."""

    number: int
    rng: np.random.Generator
    device: torch.device
    batch: Sequence[Tensor]
    """What `make_batch` gave, on the device."""


@dataclass(frozen=True)
class _Batches(Dataset[Sequence[np.ndarray]]):
    make: BatchMaker
    seed: int

    def __getitem__(self, number: int) -> Sequence[np.ndarray]:
        return self.make(np.random.default_rng([self.seed, number, 1]))

    def load(self, numbers: range, device: torch.device) -> DataLoader[Sequence[np.ndarray]]:
        """A GPU outruns one core, so the others make its batches. Forking lets them share the examples."""
        workers = cpu_count() - 1 if device.type == "cuda" and sys.platform == "linux" else 0
        return DataLoader(
            self,
            batch_size=None,
            sampler=numbers,
            num_workers=workers,
            pin_memory=workers > 0,
            worker_init_fn=lambda _: cv2.setNumThreads(0),
            multiprocessing_context="fork" if workers else None,
            generator=torch.Generator(),
        )


@contextmanager
def seeded(seed: int = 0) -> Iterator[None]:
    """Build networks within this block, so that they start from the same weights every time."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def half_precision(device: torch.device) -> torch.autocast:
    """Compute in bfloat16 where the hardware has it. Elsewhere that is slower than full precision."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def train(
    network: nn.Module,
    batch_loss: Callable[[TrainingStep], Tensor],
    schedule: Schedule,
    *,
    make_batch: BatchMaker = lambda _: (),
    stage: str = "",
    keep_statistics: bool = False,
    relative_steps: bool = False,
    by_adam: bool = False,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> list[float]:
    """Train `network` in place, on a GPU if there is one, and return the loss of every step.

    Weights that need no gradient stay as they are, and with `keep_statistics` so do the batch norms' means.
    `relative_steps` moves each matrix in proportion to its own size, which suits pretrained weights.
    `by_adam` moves all weights by plain Adam.
    An existing `checkpoint` is resumed; one from another schedule raises `EstampageError`.
    The network ends on the CPU, ready to use.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device).train(not keep_statistics)
    optimisers = (
        [torch.optim.Adam(network.parameters())]
        if by_adam
        else _optimisers(network, schedule, relative_steps)
    )
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    losses: list[float] = []
    if checkpoint and checkpoint.exists():
        saved_schedule, losses, states = torch.load(checkpoint, map_location=device)
        if saved_schedule != asdict(schedule):
            raise EstampageError(tr("{path} is the checkpoint of another training run.", path=checkpoint))
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    saved_at = time.monotonic()
    numbers = range(len(losses), schedule.steps)
    for number, made in zip(numbers, _Batches(make_batch, schedule.seed).load(numbers, device), strict=True):
        batch = [part.to(device, non_blocking=True) for part in made]
        rng = np.random.default_rng([schedule.seed, number])
        with seeded(int(rng.integers(2**32))):
            loss = batch_loss(TrainingStep(number, rng, device, batch))
        network.zero_grad()
        loss.backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate_at(number)
            optimiser.step()
        losses.append(loss.item())
        if checkpoint and (time.monotonic() - saved_at >= CHECKPOINT_S or len(losses) == schedule.steps):
            with replacing(checkpoint) as draft:
                torch.save((asdict(schedule), losses, [part.state_dict() for part in parts]), draft)
            saved_at = time.monotonic()
        progress(stage, len(losses), schedule.steps)
    network.cpu().eval()
    return losses


def _optimisers(network: nn.Module, schedule: Schedule, relative: bool) -> list[torch.optim.Optimizer]:
    """Muon for hidden matrices. Adam for vectors, narrow outputs, and lookup tables, whose rows are apart."""
    tables = {id(part.weight) for part in network.modules() if isinstance(part, nn.Embedding)}
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for weight in filter(lambda weight: weight.requires_grad, network.parameters()):
        is_hidden = weight.ndim > 1 and len(weight) > 8 and id(weight) not in tables
        (matrices if is_hidden else others).append(weight)
    return [
        Muon([{"params": matrices}], schedule.weight_decay, relative=relative),
        torch.optim.Adam([{"params": others}], betas=(0.9, 0.99)),
    ]
