"""The stages of training that make examples. They need no torch, so they may use the FAISS index."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

import numpy as np

from estampage.joins.models import SHIPPED, JoinModels
from estampage.joins.pieces import Piece
from estampage.parallel import Item, Result, map_blocks, map_on_workers
from estampage.training.joins.datasets import Bones, read_bones
from estampage.training.joins.material import Bone, Seam, seams_of
from estampage.training.joins.plates import plate_speckles, remake_plate, shells_rubbed_twice, single_plates
from estampage.training.joins.rejoining import added_pieces, lifted_pieces, part_for_rejoining
from estampage.training.joins.remaking import Remake, Remaker
from estampage.training.joins.rubbed_twice import (
    as_collection,
    cut_shell,
    cut_strays,
    deal_sheets,
    write_join_set,
)
from estampage.training.joins.sources import SOURCES, Source
from estampage.training.joins.storage import load_bones, save_bones
from estampage.training.joins.stroke_cuts import cut_through_strokes
from estampage.training.joins.trials import Proposals, Trial, for_judges, for_ranker, trial_of
from estampage.training.stages import Run

Part = Literal["training", "aside"]
Version = tuple[Source, int]
PHOTOGRAPH_TRIALS = [Remake("breaks"), *3 * [Remake("breaks", worn=True)]]
"""None is straight: that would teach the ranker to distrust the long seams that real frescoes have."""
STRAYS = 150
MOST_STRIP_PIECES = 1500
"""Of one version of a source, about so many at most are searched for strips."""


@dataclass(frozen=True)
class Config:
    """Batches for each network, and how much of the data is used."""

    encoder_steps: int = 500
    stroke_steps: int = 300
    rim_steps: int = 400
    strip_steps: int = 800
    isn_steps: int = 600
    ranker_steps: int = 2000
    anew: bool = False
    """Whether the networks start from random weights. Else they go on from the shipped ones."""
    batch_size: int = 256
    """Of both encoders."""
    isn_patch_px: int = 64
    """64 for the slim ISN, and 121 for the paper's ResNet-50."""
    remakes: int = 1
    """How many times the usual number of simulated seams are made."""
    cuts: int = 4
    """How often the shells that were rubbed twice are cut into pieces."""
    every: int = 1
    """Learn from one bone in so many."""
    fit_loops: bool = False
    """Whether the weights of rivals and loops are fitted anew. Else the shipped ones stay."""


def bones(run: Run[Config]) -> None:
    """Outline the real material."""
    for material, read in vars(read_bones(run.data, every=run.config.every)).items():
        save_bones(run.out / "real" / material, read)


def rubbed_twice(run: Run[Config]) -> None:
    """Cut the shells that were rubbed twice in several ways, and write each cut as two sets of joins."""
    folder, rng = run.data / "plastrons/train", np.random.default_rng(0)
    plates = single_plates(folder, every=run.config.every)
    twice = [shells_rubbed_twice(folder, later_first=later_first) for later_first in (True, False)]
    for cut in range(run.config.cuts):
        shells, strays = {one.name: cut_shell(one, rng) for one in twice[cut % 2]}, cut_strays(plates, rng)
        dealt = {name: deal_sheets(shell, rng) for name, shell in shells.items()}
        save_bones(run.out / f"twice/shells-{cut}", [[one.placed for one in own] for own in shells.values()])
        save_bones(run.out / f"twice/strays-{cut}", [[one.placed] for one in strays])
        for hand in (0, 1):
            own = {name: hands[hand] for name, hands in dealt.items()}
            save_bones(run.out / f"twice/dealt-{2 * cut + hand}", list(map(as_collection, own.values())))
            write_join_set(run.out / f"joins/twice-{2 * cut + hand}", own, strays)


def rejoined(run: Run[Config]) -> None:
    """Part the shells that were rubbed twice into a plate and a few pieces, and write each parting as a set.

    The pieces of the first set were really joined between the two rubbings. The others are lifted out.
    """
    folder, rng = run.data / "plastrons/train", np.random.default_rng(0)
    strays = cut_strays(single_plates(folder, every=run.config.every), rng)
    twice = [shells_rubbed_twice(folder, later_first=later_first) for later_first in (False, True)]
    for number in range(2 * run.config.cuts):
        parting = lifted_pieces if number else added_pieces
        shells = {one.name: part_for_rejoining(one, parting, rng) for one in twice[number % 2]}
        save_bones(
            run.out / f"twice/plates-{number}", [[one.placed for one in own] for own in shells.values()]
        )
        write_join_set(run.out / f"joins/plates-{number}", shells, strays)


def all_real_bones(out: Path) -> Bones:
    return Bones(*(load_bones(out / "real" / name) for name in ("shells", "rubbings", "photographs")))


def real_bones(out: Path) -> dict[Part, Bones]:
    training, aside = all_real_bones(out).split()
    return {"training": training, "aside": aside}


def remade(out: Path, part: Part, source: Source, version: int) -> list[Bone]:
    return load_bones(out / part / source.name(version))


def versions(count: Callable[[Source], int]) -> list[Version]:
    """List the first so many versions of each source, the sources taking turns."""
    wanted = [(source, number) for source in SOURCES for number in range(count(source))]
    return sorted(wanted, key=lambda version: version[1] / count(version[0]))


def on_every_core(run: Run[Config], work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """In processes, unless so few bones are used that starting them would take longer."""
    return list(map_on_workers(work, items, worth_processes=run.config.every == 1))


@cache
def _remakers(out: Path, part: Part) -> tuple[Bones, Remaker, Remaker]:
    """The real bones, and their remakers for ink and for photographs: once in each process."""
    real = real_bones(out)[part]
    return real, Remaker(real.rubbings), Remaker(real.photographs)


@cache
def _plates(data: Path, every: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Read the plates and their textures, once in each process."""
    plates = single_plates(data / "plastrons/train", every=every)
    return plates, plate_speckles(plates, np.random.default_rng(0))


def _remake(run: Run[Config], part: Part, version: Version) -> None:
    """Save one version of a source's bones, unless an earlier run has."""
    source, number = version
    if (path := run.out / part / source.name(number)).with_suffix(".npz").exists():
        return
    if source.material == "plates":
        plates, speckles = _plates(run.data, run.config.every)
        if part == "aside":
            twice = shells_rubbed_twice(run.data / "plastrons/train", later_first=number % 2 == 0)
            plates = [shell.first.ink for shell in twice]
        rngs = np.random.default_rng(number).spawn(len(plates))
        made = list(map_blocks(lambda at: remake_plate(plates[at], speckles, rngs[at]), range(len(plates))))
    else:
        real, inked, photographed = _remakers(run.out, part)
        remaker = photographed if source.material == "photographs" else inked
        made = remaker(getattr(real, source.material), source.how, number)
    save_bones(path, made)


def remake_training(run: Run[Config]) -> None:
    """Part the bones that the networks learn from, in many ways."""
    wanted = versions(lambda source: run.config.remakes * source.versions)
    on_every_core(run, partial(_remake, run, "training"), wanted)


def remake_aside(run: Run[Config]) -> None:
    """Part the bones that are kept for the ranker."""
    on_every_core(run, partial(_remake, run, "aside"), versions(lambda source: source.aside_versions))


def shipped_models(run: Run[Config]) -> None:
    """Start from the shipped files, where OUT has none of its own."""
    for shipped, own in zip(SHIPPED.files.values(), JoinModels.within(run.out).files.values(), strict=True):
        if not own.exists():
            shutil.copyfile(shipped, own)


def _search_strips(out: Path, version: Version) -> None:
    source, number = version
    made = remade(out, "training", source, number)
    step = -(-sum(map(len, made)) // MOST_STRIP_PIECES) or 1
    trial = Trial(made[::step], JoinModels.within(out))
    if trial.seam_lengths_mm:
        trial.proposals(for_judges).save(out / "strips" / source.name(number))


def strips(run: Run[Config]) -> None:
    """Search the training bones, for right and wrong strips with the search's own errors of pose."""
    wanted = versions(lambda source: run.config.remakes * source.searched_versions)
    on_every_core(run, partial(_search_strips, run.out), wanted)


def patches(run: Run[Config]) -> None:
    """Search the real training shells, and stitch right and wrong seams for ISN."""
    trial = Trial(real_bones(run.out)["training"].shells, JoinModels.within(run.out))
    trial.proposals(for_judges, patch_px=run.config.isn_patch_px).save(run.out / "patches")


def ranking_trials(out: Path, cuts: int) -> dict[str, tuple[list[list[Bone]], list[Bone]]]:
    """Under a name: versions of bones with seams that no network has seen, and strays to hide them among."""
    real = real_bones(out)
    trials: dict[str, tuple[list[list[Bone]], list[Bone]]] = {}
    for cut in range(cuts):
        shells, strays = (load_bones(out / f"twice/{name}-{cut}") for name in ("shells", "strays"))
        trials[f"twice-{cut}"] = [shells], strays
        trials[f"plates-{cut}"] = (
            [load_bones(out / f"twice/plates-{2 * cut + side}") for side in (0, 1)],
            strays,
        )
    for source in SOURCES:
        if source.aside_versions:
            own = [remade(out, "aside", source, version) for version in range(source.aside_versions)]
            trials[source.name(0)] = own, list(real["training"].rubbings[:STRAYS])
    # Photographs are few, so all of them are broken afresh.
    photographs = [*real["training"].photographs, *real["aside"].photographs]
    for version, how in enumerate(PHOTOGRAPH_TRIALS):
        trials[f"photographs-{version}"] = [Remaker(photographs)(photographs, how, 100 + version)], []
    return trials


def _search_trial(out: Path, named: tuple[str, tuple[list[list[Bone]], list[Bone]]]) -> None:
    name, (bones, strays) = named
    trial = trial_of(bones, JoinModels.within(out), strays)
    if trial.seam_lengths_mm:
        trial.proposals(for_ranker, close=True).save(out / "trials" / name)


def trials(run: Run[Config]) -> None:
    """Search the bones that were set aside, for the candidates that the ranker is fitted to."""
    on_every_core(
        run, partial(_search_trial, run.out), list(ranking_trials(run.out, run.config.cuts).items())
    )


def measured_seams(out: Path, measure: Callable[[Piece], np.ndarray], version: Version) -> list[Seam]:
    return [seam for bone in remade(out, "training", *version) for seam in seams_of(bone, measure)]


def stroke_cuts(out: Path, count: int, seed: int) -> list[Seam]:
    rubbings = [bone[0].piece for bone in real_bones(out)["training"].rubbings]
    return cut_through_strokes(rubbings, count, np.random.default_rng(seed))


def saved_proposals(folder: Path) -> Proposals:
    return Proposals.joined([Proposals.load(path) for path in sorted(folder.glob("*.npz"))])
