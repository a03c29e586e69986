"""Tuning the join networks on somebody's own joins."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from estampage.joins.ranking import own_score
from estampage.joins.search import JoinModels, SearchSettings, search_piece
from estampage.parallel import map_blocks
from estampage.progress import Progress
from estampage.training.joins.datasets import Bones
from estampage.training.joins.encoder import EdgeEncoder, seams_of, train_encoder
from estampage.training.joins.isn import SeamNetwork, train_seam_network
from estampage.training.joins.material import Bone
from estampage.training.joins.recipe import Remaker, trial_of
from estampage.training.joins.trials import untrained_score
from estampage.training.onnx_files import load_weights

GENTLE_RATE = 3e-4
SEAMS_WANTED = 1500
"""A few joins are rubbed anew many times over, or they would only be memorised."""


@dataclass(frozen=True)
class Check:
    """How well the joins that were set aside are found."""

    queries: int
    reciprocal_rank: float
    """The mean of 1 / rank of the true partner; 1 is perfect."""


def tune(
    groups: Sequence[Bone],
    strays: Sequence[Bone],
    start: JoinModels,
    target: JoinModels,
    steps: int,
    progress: Progress,
) -> None:
    """Write to `target` the networks of `start`, tuned on the groups' seams and on new breaks."""
    remade = Remaker(Bones(groups, strays))
    turns = int(np.clip(min(SEAMS_WANTED, 5 * steps) // sum(map(len, groups)), 1, 30))
    progress("Rubbing the joins anew", 0, 1)
    again = [bone for turn in range(turns) for bone in remade(groups, "seams", turn)]
    broken = remade([*groups, *strays], "breaks")
    progress("Rubbing the joins anew", 1, 1)
    sets = [
        (seams, share)
        for bones, share in ((groups, 0.1), (again, 0.4), (broken, 0.5))
        if (seams := [seam for bone in bones for seam in seams_of(bone)])
    ]
    encoder = EdgeEncoder()
    load_weights(encoder, start.encoder)
    train_encoder(encoder, sets, steps, batch_size=96, rate=GENTLE_RATE, progress=progress)
    encoder.export(target.encoder)

    trial = trial_of([groups, broken], target.encoder)
    examples = trial.proposals(range(len(trial.library)), untrained_score, 10)
    network = SeamNetwork()
    load_weights(network, start.seam)
    if examples.right.any() and not examples.right.all():
        train_seam_network(
            network, examples.patches, examples.right, steps // 2 + 1, rate=GENTLE_RATE, progress=progress
        )
    network.export(target.seam)
    # The ranker must be fitted on seams that the networks have not seen, and a collection has too few.
    shutil.copyfile(start.ranker, target.ranker)
    shutil.copyfile(start.context, target.context)


def check(groups: Sequence[Bone], strays: Sequence[Bone], models: JoinModels) -> Check:
    trial = trial_of([groups], models.encoder, strays)
    finder, rows = trial.finder, np.arange(len(trial.library))

    def reciprocal_ranks(row: int) -> float:
        found = search_piece(finder, row, rows != row, SearchSettings(), models)
        right, scores = trial.is_right(found["a"], found), own_score(found)
        return float(np.sum(1 / (1 + np.sum(scores[~right] >= scores[right, None], axis=1))))

    queries = [a for a, _ in trial.seam_lengths_mm]
    return Check(len(queries), sum(map_blocks(reciprocal_ranks, set(queries))) / max(1, len(queries)))
