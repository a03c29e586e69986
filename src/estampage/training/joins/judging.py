"""Training the networks that judge a posed seam, on candidates that the search really proposes."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.training.joins.isn import SeamNetwork
from estampage.training.joins.ranker import train_ranker
from estampage.training.joins.strip_network import StripNetwork
from estampage.training.joins.trials import Proposals
from estampage.training.loop import Schedule, TrainingStep, half_precision, train

TRUST_IN_MEASURES = 0.7
"""The encoders have seen the examples, so they are surer of them than they will be of new seams."""


def known_log_odds(examples: Proposals, steps: int) -> np.ndarray:
    """What the quick measures say of each example. The strip network is to learn the rest."""
    ranker = train_ranker(examples.measures, examples.right, examples.weights, steps)
    return TRUST_IN_MEASURES * ranker.log_odds(examples.measures)


def train_judge(
    network: SeamNetwork | StripNetwork,
    pictures: np.ndarray,
    right: np.ndarray,
    schedule: Schedule,
    *,
    known: np.ndarray | None = None,
    batch_size: int = 128,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> list[float]:
    """A third of each batch is `right`.

    Given the log odds that are `known` without it, the network learns only what it can add to them.
    """
    kinds = (np.flatnonzero(right), batch_size // 3), (np.flatnonzero(~right), batch_size - batch_size // 3)
    head_start = np.zeros(len(right), np.float32) if known is None else known

    def batch_loss(step: TrainingStep) -> torch.Tensor:
        drawn = np.concatenate([step.rng.choice(rows, count) for rows, count in kinds])
        batch, before, truth = (
            torch.from_numpy(part[drawn]).to(step.device).float() for part in (pictures, head_start, right)
        )
        batch = network.varied(batch)
        with half_precision(step.device):
            log_odds = network(batch)
        return functional.binary_cross_entropy_with_logits(log_odds + before, truth)

    stage = tr("Training a judge of seams")
    by_adam = isinstance(network, SeamNetwork) and network.shape.as_published
    return train(
        network, batch_loss, schedule, stage=stage, by_adam=by_adam, checkpoint=checkpoint, progress=progress
    )
