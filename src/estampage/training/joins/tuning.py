"""Tuning the join networks on somebody's own joins. The process that calls it must not use FAISS."""

import shutil
from collections.abc import Callable, Sequence

import numpy as np

from estampage.joins.edges.margins import margin_band
from estampage.joins.models import JoinModels
from estampage.joins.pieces import Piece
from estampage.messages import tr
from estampage.progress import Progress
from estampage.training.joins.encoder import EdgeEncoder, train_encoder
from estampage.training.joins.judging import known_log_odds, train_judge
from estampage.training.joins.material import Bone, SeamSets, features_of, seams_of
from estampage.training.joins.remaking import Remake, Remaker
from estampage.training.joins.strip_network import StripNetwork
from estampage.training.joins.stroke_encoder import StrokeEncoder, train_stroke_encoder
from estampage.training.joins.trials import for_judges, trial_of
from estampage.training.loop import Schedule
from estampage.training.onnx_files import load_weights

GENTLE_RATE = 3e-4
SEAMS_WANTED = 1500
"""A few joins are rubbed anew many times over, or they would only be memorised."""


def tune(
    groups: Sequence[Bone],
    strays: Sequence[Bone],
    start: JoinModels,
    target: JoinModels,
    steps: int,
    progress: Progress,
) -> None:
    """Write to `target` the models of `start`, tuned on the groups' seams and on new breaks."""
    # The ranker must be fitted on seams that the networks have not seen, and a collection has too few.
    target.ranker.parent.mkdir(parents=True, exist_ok=True)
    for source, copy in zip(start.files.values(), target.files.values(), strict=True):
        shutil.copyfile(source, copy)

    remade, stage = Remaker([*groups, *strays]), tr("Rubbing the joins anew")
    versions = int(np.clip(min(SEAMS_WANTED, 5 * steps) // sum(map(len, groups)), 1, 30))
    again = []
    for version in range(versions):
        progress(stage, version, versions + 1)
        again += remade(groups, Remake("seams", worn=version % 3 == 2), version)
    broken = remade([*groups, *strays], Remake("breaks", worn=True))
    progress(stage, versions + 1, versions + 1)

    def seams(measure: Callable[[Piece], np.ndarray]) -> SeamSets:
        shares = ((groups, 0.1), (again, 0.4), (broken, 0.5))
        return SeamSets(
            [([seam for bone in bones for seam in seams_of(bone, measure)], share) for bones, share in shares]
        )

    encoder, strokes, strip = EdgeEncoder(), StrokeEncoder(), StripNetwork()
    for network, path in ((encoder, start.encoder), (strokes, start.strokes), (strip, start.strip)):
        load_weights(network, path)
    train_encoder(encoder, seams(features_of), Schedule(steps, GENTLE_RATE), progress=progress)
    encoder.export(target.encoder)
    shorter = Schedule(steps // 2 + 1, GENTLE_RATE)
    if any(one.piece.colour is None for bone in groups for one in bone):
        train_stroke_encoder(strokes, seams(margin_band), shorter, progress=progress)
        strokes.export(target.strokes)

    examples = trial_of([groups, broken], target, indexed=False).proposals(for_judges)
    if 0 < examples.right.sum() < len(examples.right):
        known = known_log_odds(examples, 2 * steps)
        train_judge(strip, examples.pictures, examples.right, shorter, known=known, progress=progress)
        strip.export(target.strip)
