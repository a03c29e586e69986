"""Make the models for duplicates: `python -m estampage.training.duplicates DATA OUT`."""

from dataclasses import dataclass

import numpy as np

from estampage.duplicates.polar import PolarMethod
from estampage.imaging.opening import open_picture
from estampage.training.duplicates.encoder import train_encoder
from estampage.training.duplicates.judge import examined_pairs, fit_judge
from estampage.training.duplicates.patches import PatchPairs, make_patch_pairs
from estampage.training.duplicates.sources import (
    large_shell_pieces,
    learnable_rubbings,
    load_signs,
    whole_shells,
)
from estampage.training.joins.datasets import read_bones
from estampage.training.loop import Schedule
from estampage.training.stages import Run, recipe_command


@dataclass(frozen=True)
class Config:
    schedule: Schedule
    every: int = 1
    """Learn from one picture in so many."""


CONFIGS = {"shipped": Config(Schedule(1800, 0.003)), "trial": Config(Schedule(100, 0.003), every=20)}


def pairs(run: Run[Config]) -> None:
    """Cut pairs of patches from simulated prints of real bones."""
    paths = 2 * learnable_rubbings(run.data) + large_shell_pieces(run.data)
    np.savez(
        run.out / "pairs.npz", **vars(make_patch_pairs(paths[:: run.config.every], load_signs(run.data)))
    )


def encoder(run: Run[Config]) -> None:
    """Train the descriptor of keypoints."""
    with np.load(run.out / "pairs.npz") as stored:
        made = PatchPairs(**stored)
    train_encoder(made, run.out / "duplicate_encoder.onnx", run.config.schedule, run.checkpoint, run.progress)


def judge(run: Run[Config]) -> None:
    """Fit the weights of the evidence, with the descriptor in OUT."""
    rubbings = [open_picture(path).grey for path in learnable_rubbings(run.data)[:: 2 * run.config.every]]
    shells = whole_shells(read_bones(run.data).shells, 36 // run.config.every)
    method = PolarMethod(run.out / "duplicate_encoder.onnx")
    fit_judge(
        examined_pairs(method, rubbings + shells, load_signs(run.data)), run.out / "duplicate_judge.json"
    )


if __name__ == "__main__":
    recipe_command([pairs, encoder, judge], CONFIGS)()
