"""Tuning the join networks on somebody's own joins."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from estampage.joins.ranking.pairs import own_score
from estampage.joins.search import JoinModels, SearchSettings, search_piece
from estampage.parallel import map_blocks
from estampage.progress import Progress
from estampage.training.joins.encoder import EdgeEncoder, seams_of, train_encoder
from estampage.training.joins.isn import SeamNetwork
from estampage.training.joins.judging import train_judge
from estampage.training.joins.material import Bone
from estampage.training.joins.recipe import known_log_odds, trial_of
from estampage.training.joins.remaking import Remake, Remaker
from estampage.training.joins.strip_network import StripNetwork
from estampage.training.joins.trials import for_judges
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
    remade = Remaker([*groups, *strays])
    turns = int(np.clip(min(SEAMS_WANTED, 5 * steps) // sum(map(len, groups)), 1, 30))
    progress("Rubbing the joins anew", 0, 1)
    again = [
        bone for turn in range(turns) for bone in remade(groups, Remake("seams", apart=turn % 3 == 2), turn)
    ]
    broken = remade([*groups, *strays], Remake("breaks", apart=True))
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

    examples = trial_of([groups, broken], target.encoder).proposals(for_judges)
    known = known_log_odds(examples) if 0 < examples.right.sum() < len(examples.right) else None
    for network, picture, before, after in (
        (SeamNetwork(), "patch", start.seam, target.seam),
        (StripNetwork(), "strip", start.strip, target.strip),
    ):
        load_weights(network, before)
        if known is not None:
            pictures, right = examples.views[picture], examples.right
            train_judge(
                network, pictures, right, steps // 2 + 1, known=known, rate=GENTLE_RATE, progress=progress
            )
        network.export(after)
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
