"""How the shipped join models are made, stage by stage."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from estampage.joins.evidence import COLUMNS
from estampage.joins.patches import judge_patches
from estampage.joins.search import JoinModels
from estampage.parallel import map_blocks
from estampage.training.joins.context import fit_context, shortlisted
from estampage.training.joins.datasets import Bones
from estampage.training.joins.encoder import Seam, seams_of
from estampage.training.joins.material import Bone, edge_curves, remake
from estampage.training.joins.ranker import train_ranker
from estampage.training.joins.trials import Proposals, Trial, untrained_score

# What the encoder learns from: the material, how it is parted, how many times, and its share of each batch.
ENCODER_DIET = (
    ("shells", "as scanned", 1, 0.12),
    ("shells", "seams", 3, 0.23),
    ("shells", "lines", 3, 0.2),
    ("shells", "breaks", 3, 0.23),
    ("rubbings", "lines", 1, 0.02),
    ("rubbings", "breaks", 3, 0.2),
)


class Remaker:
    """Breaks bones along the real edges of a set. The same request gives the same pieces."""

    def __init__(self, bones: Bones) -> None:
        pieces = [one.piece for bone in (*bones.shells, *bones.rubbings) for one in bone]
        self._curves = edge_curves(pieces, np.random.default_rng(0))

    def __call__(self, bones: Sequence[Bone], how: str, turn: int = 0) -> list[Bone]:
        def one(number: int) -> Bone:
            return remake(bones[number], how, np.random.default_rng([turn, number, len(how)]), self._curves)

        return list(bones) if how == "as scanned" else list(map_blocks(one, range(len(bones))))


def encoder_sets(bones: Bones) -> list[tuple[list[Seam], float]]:
    remade, sets = Remaker(bones), []
    for material, how, turns, share in ENCODER_DIET:
        parted = (bone for turn in range(turns) for bone in remade(getattr(bones, material), how, turn))
        sets.append(([seam for bone in parted for seam in seams_of(bone)], share))
    return sets


def trial_of(versions: Sequence[Sequence[Bone]], encoder: Path, strays: Sequence[Bone] = ()) -> Trial:
    """Several versions of the same bones, among strays that join nothing."""
    sources = [number for version in versions for number in range(len(version))]
    sources += range(len(sources), len(sources) + len(strays))
    return Trial([*(bone for version in versions for bone in version), *strays], encoder, sources=sources)


def seam_examples(bones: Bones, encoder: Path) -> Proposals:
    """For the seam network: the right candidates and the best wrong ones that the search proposes."""
    remade, parts = Remaker(bones), []
    for material, how in (
        (bones.shells, "as scanned"),
        (bones.shells, "lines"),
        (bones.shells, "breaks"),
        (bones.rubbings, "breaks"),
    ):
        trial = trial_of([remade(material, how, 100)], encoder)
        parts.append(trial.proposals(range(len(trial.library)), untrained_score, 10))
    return Proposals.joined(parts)


def ranking_trials(aside: Bones, strays: Sequence[Bone], encoder: Path) -> list[Trial]:
    """From bones that the networks have not seen: real shells; shells broken anew; and a museum of strays."""
    remade = Remaker(aside)
    few = aside.rubbings[::2]
    return [
        trial_of([aside.shells, *(remade(aside.shells, "seams", turn) for turn in (0, 1))], encoder),
        trial_of([remade(aside.shells, how) for how in ("lines", "breaks")], encoder),
        trial_of(
            [remade(few, how) for how in ("lines", "breaks")], encoder, [*aside.rubbings[1::2], *strays]
        ),
    ]


def judged_proposals(trial: Trial, seam_network: Path) -> Proposals:
    proposals = trial.proposals(range(len(trial.library)), untrained_score, 44, random=6)
    proposals.measures[:, COLUMNS.index("seam_network")] = judge_patches(proposals.patches, seam_network)
    return replace(proposals, patches=proposals.patches[:0])


def fit_ranking(trials: Sequence[Trial], proposals: Sequence[Proposals], models: JoinModels) -> None:
    """Write the ranker and the context weights."""
    everything = Proposals.joined(proposals)
    train_ranker(everything.measures, everything.right, everything.weights).export(models.ranker)
    fit_context(
        [(trial, shortlisted(own, models.ranker)) for trial, own in zip(trials, proposals, strict=True)],
        models,
    )
