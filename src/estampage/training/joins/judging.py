"""Training the networks that judge a posed seam, on candidates that the search really proposes."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from estampage.progress import Progress, silent
from estampage.training.joins.descent import descend, half_precision
from estampage.training.joins.isn import SeamNetwork
from estampage.training.joins.strip_network import StripNetwork


def train_judge(
    network: SeamNetwork | StripNetwork,
    pictures: np.ndarray,
    right: np.ndarray,
    steps: int,
    *,
    known: np.ndarray | None = None,
    batch_size: int = 128,
    rate: float = 4e-3,
    seed: int = 0,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> list[float]:
    """A third of each batch is `right`.

    Given the log odds that are `known` without it, the network learns only what it can add to them.
    """
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    kinds = (np.flatnonzero(right), batch_size // 3), (np.flatnonzero(~right), batch_size - batch_size // 3)
    head_start = np.zeros(len(right), np.float32) if known is None else known

    def batch_loss(device: torch.device) -> torch.Tensor:
        drawn = np.concatenate([rng.choice(rows, count) for rows, count in kinds])
        batch, before, truth = (
            torch.from_numpy(part[drawn]).to(device).float() for part in (pictures, head_start, right)
        )
        batch = network.varied(batch)
        with half_precision(device):
            log_odds = network(batch)
        return functional.binary_cross_entropy_with_logits(log_odds + before, truth)

    stage = "Training a judge of seams"
    return descend(
        network, batch_loss, steps, rate=rate, stage=stage, checkpoint=checkpoint, progress=progress
    )
