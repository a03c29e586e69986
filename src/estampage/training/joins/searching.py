"""The stages of training that make examples. They need no torch, so they may use the FAISS index."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from estampage.joins.models import SHIPPED, JoinModels
from estampage.training.joins.datasets import Bones, read_bones
from estampage.training.joins.material import Bone
from estampage.training.joins.remaking import Remake, Remaker
from estampage.training.joins.sources import SOURCES, Source
from estampage.training.joins.storage import load_bones, save_bones
from estampage.training.joins.trials import Proposals, Trial, for_judges, for_ranker, trial_of
from estampage.training.stages import Run

Part = Literal["training", "aside"]
PHOTOGRAPH_TRIALS = 4
STRAYS = 300


@dataclass(frozen=True)
class Config:
    """Batches for each network, and how much of the data is used."""

    encoder_steps: int = 9000
    stroke_steps: int = 11000
    rim_steps: int = 400
    strip_steps: int = 6000
    isn_steps: int = 600
    ranker_steps: int = 2000
    isn_patch_px: int = 64
    """64 for the slim ISN, and 121 for the paper's ResNet-50."""
    every: int = 1
    """Learn from one bone in so many."""
    fit_loops: bool = False
    """Whether the weights of rivals and loops are fitted anew. Else the shipped ones stay."""


def bones(run: Run[Config]) -> None:
    """Outline the real material."""
    for material, read in vars(read_bones(run.data, every=run.config.every)).items():
        save_bones(run.out / "real" / material, read)


def all_real_bones(out: Path) -> Bones:
    return Bones(*(load_bones(out / "real" / name) for name in ("shells", "rubbings", "photographs")))


def real_bones(out: Path) -> dict[Part, Bones]:
    training, aside = all_real_bones(out).split()
    return {"training": training, "aside": aside}


def remade(out: Path, part: Part, source: Source, version: int) -> list[Bone]:
    return load_bones(out / part / source.name(version))


def _remake(out: Path, part: Part) -> None:
    real = real_bones(out)[part]
    inked, photographed = Remaker([*real.shells, *real.rubbings]), Remaker(real.photographs)
    for source in SOURCES:
        remaker, own = (
            photographed if source.material == "photographs" else inked,
            getattr(real, source.material),
        )
        for version in range(source.versions if part == "training" else source.aside_versions):
            save_bones(
                out / part / source.name(version), remaker(own, source.how, version) if source.how else own
            )


def remake_training(run: Run[Config]) -> None:
    """Part the bones that the networks learn from, in many ways."""
    _remake(run.out, "training")


def remake_aside(run: Run[Config]) -> None:
    """Part the bones that are kept for the ranker."""
    _remake(run.out, "aside")


def shipped_models(run: Run[Config]) -> None:
    """Start from the shipped files, where OUT has none of its own."""
    for shipped, own in zip(vars(SHIPPED).values(), vars(JoinModels.within(run.out)).values(), strict=True):
        if not own.exists():
            shutil.copyfile(shipped, own)


def strips(run: Run[Config]) -> None:
    """Search the training bones, for right and wrong strips with the search's own errors of pose."""
    for source in SOURCES:
        for version in range(source.searched_versions):
            trial = Trial(remade(run.out, "training", source, version), JoinModels.within(run.out))
            if trial.seam_lengths_mm:
                trial.proposals(for_judges).save(run.out / "strips" / source.name(version))


def patches(run: Run[Config]) -> None:
    """Search the real training shells, and stitch right and wrong seams for ISN."""
    trial = Trial(real_bones(run.out)["training"].shells, JoinModels.within(run.out))
    trial.proposals(for_judges, patch_px=run.config.isn_patch_px).save(run.out / "patches")


def ranking_trials(out: Path) -> dict[str, tuple[list[list[Bone]], list[Bone]]]:
    """Under a name: versions of bones with seams that no network has seen, and strays to hide them among."""
    real = real_bones(out)
    trials: dict[str, tuple[list[list[Bone]], list[Bone]]] = {}
    for source in SOURCES:
        if source.material != "photographs" and source.aside_versions:
            versions = [remade(out, "aside", source, version) for version in range(source.aside_versions)]
            strays = list(real["training"].rubbings[:STRAYS]) if source.material == "rubbings" else []
            trials[source.name(0)] = versions, strays
    # Photographs are few, so all of them are broken afresh.
    photographs = [*real["training"].photographs, *real["aside"].photographs]
    for version in range(PHOTOGRAPH_TRIALS):
        trials[f"photographs-{version}"] = (
            [Remaker(photographs)(photographs, Remake("breaks", apart=version > 0), 100 + version)],
            [],
        )
    return trials


def trials(run: Run[Config]) -> None:
    """Search the bones that were set aside, for the candidates that the ranker is fitted to."""
    for name, (versions, strays) in ranking_trials(run.out).items():
        trial = trial_of(versions, JoinModels.within(run.out), strays)
        if trial.seam_lengths_mm:
            trial.proposals(for_ranker).save(run.out / "trials" / name)


def saved_proposals(folder: Path) -> Proposals:
    return Proposals.joined([Proposals.load(path) for path in sorted(folder.glob("*.npz"))])
