"""How the shipped join models are made, stage by stage."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from estampage.joins.search import SHIPPED, JoinModels, judge_views
from estampage.training.joins.datasets import Bones
from estampage.training.joins.encoder import Seam, seams_of
from estampage.training.joins.material import Bone
from estampage.training.joins.ranker import train_ranker
from estampage.training.joins.remaking import Remake, Remaker
from estampage.training.joins.trials import Proposals, Trial, for_judges, for_ranker

TRUST_IN_MEASURES = 0.7
"""The encoder has seen the judges' examples, so it is surer of them than it will be of new seams."""


class ExampleSource(NamedTuple):
    """One kind of training seam."""

    material: str
    how: Remake | None
    turns: int
    searched_turns: int
    """How many of the turns also give examples to the judges."""
    share: float
    """Of each of the encoder's batches."""


EXAMPLE_SOURCES = (
    ExampleSource("shells", None, 1, 1, 0.07),
    ExampleSource("shells", Remake("seams"), 5, 3, 0.17),
    ExampleSource("shells", Remake("seams", apart=True), 2, 2, 0.06),
    ExampleSource("shells", Remake("lines"), 4, 3, 0.14),
    ExampleSource("shells", Remake("lines", apart=True), 1, 1, 0.03),
    ExampleSource("shells", Remake("breaks"), 4, 2, 0.14),
    ExampleSource("shells", Remake("breaks", apart=True), 2, 1, 0.06),
    ExampleSource("rubbings", Remake("lines"), 2, 2, 0.03),
    ExampleSource("rubbings", Remake("lines", apart=True), 1, 1, 0.01),
    ExampleSource("rubbings", Remake("breaks"), 5, 3, 0.14),
    ExampleSource("rubbings", Remake("breaks", apart=True), 6, 3, 0.15),
)
Versions = dict[ExampleSource, list[Sequence[Bone]]]


def remade_versions(bones: Bones) -> Versions:
    """For each portion of the diet, all its bones at each turn."""
    remade, versions = Remaker([*bones.shells, *bones.rubbings]), Versions()
    for portion in EXAMPLE_SOURCES:
        real, how = getattr(bones, portion.material), portion.how
        versions[portion] = [remade(real, how, turn) if how else real for turn in range(portion.turns)]
    return versions


def encoder_sets(versions: Versions) -> list[tuple[list[Seam], float]]:
    sets = (
        ([seam for version in own for bone in version for seam in seams_of(bone)], portion.share)
        for portion, own in versions.items()
    )
    return [(seams, share) for seams, share in sets if seams]


def trial_of(versions: Sequence[Sequence[Bone]], encoder: Path, strays: Sequence[Bone] = ()) -> Trial:
    """Several versions of the same bones, among strays that join nothing."""
    sources = [number for version in versions for number in range(len(version))]
    sources += range(len(sources), len(sources) + len(strays))
    return Trial([*(bone for version in versions for bone in version), *strays], encoder, sources=sources)


def judge_examples(versions: Versions, encoder: Path) -> Proposals:
    """Right and wrong candidates, as the search proposes them."""
    searched = (version for portion, own in versions.items() for version in own[: portion.searched_turns])
    return Proposals.joined([Trial(one, encoder).proposals(for_judges) for one in searched if any(one)])


def known_log_odds(examples: Proposals) -> np.ndarray:
    """What the measures alone say of each example. The judges are to learn the rest."""
    ranker = train_ranker(examples.measures, examples.right, examples.weights, steps=700)
    with torch.no_grad():
        return np.asarray(TRUST_IN_MEASURES * ranker(torch.from_numpy(examples.measures)).sum(dim=1).numpy())


def ranking_trials(aside: Bones, strays: Sequence[Bone], encoder: Path) -> list[Trial]:
    """From bones that the networks have not seen: real shells; shells broken anew; and a museum of strays."""
    remade, few = Remaker([*aside.shells, *aside.rubbings]), aside.rubbings[::2]
    again = [remade(aside.shells, Remake("seams", apart)) for apart in (False, True)]
    anew = [remade(aside.shells, how) for how in (Remake("lines"), Remake("breaks", apart=True))]
    museum = [remade(few, Remake(parted, apart)) for parted in ("lines", "breaks") for apart in (False, True)]
    return [
        trial_of([aside.shells, *again], encoder),
        trial_of(anew, encoder),
        trial_of(museum, encoder, [*aside.rubbings[1::2], *strays]),
    ]


def judged_proposals(trial: Trial, models: JoinModels) -> Proposals:
    proposals = trial.proposals(for_ranker)
    judge_views(proposals.views, proposals.measures, models)
    return replace(proposals, views=proposals.views[:0].copy())


def fit_ranking(trials: Sequence[Trial], proposals: Sequence[Proposals], models: JoinModels) -> None:
    """Write the ranker. The context weights hold for any networks."""
    everything = Proposals.joined(proposals)
    train_ranker(everything.measures, everything.right, everything.weights).export(models.ranker)
    models.context.write_bytes(SHIPPED.context.read_bytes())
