"""`python -m estampage.training.copies DATA OUT` writes `tracer.onnx`, and the bent copies in `aligned`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from estampage.copies.network import MODEL
from estampage.imaging.opening import open_picture
from estampage.training.copies.aligning import align_copy
from estampage.training.copies.material import copied_plates, label_copy, prepare_fragment, read_plate
from estampage.training.copies.network import Tracer, tracing_loss
from estampage.training.copies.tiles import make_batch
from estampage.training.loop import Schedule, seeded, train
from estampage.training.onnx_files import export_network
from estampage.training.signs.real import read_rubbings
from estampage.training.stages import Run, recipe_command


@dataclass(frozen=True)
class Config:
    steps: int = 6600
    every: int = 1
    """One plate and one fragment in so many are used."""


def _plates(run: Run[Config]) -> list[Path]:
    return copied_plates(run.data, aside=False)[:: run.config.every]


def aligned(run: Run[Config]) -> None:
    (run.out / "aligned").mkdir(exist_ok=True)
    for path in _plates(run):
        copy = align_copy(open_picture(path).grey, open_picture(path.with_suffix(".copy.png")).grey)
        Image.fromarray(copy).save(run.out / "aligned" / f"{path.stem}.copy.png", compress_level=1)
        np.savez(run.out / "aligned" / path.stem, allow_pickle=False, **label_copy(copy))


def network(run: Run[Config]) -> None:
    plates = [read_plate(path, run.out / "aligned" / f"{path.stem}.npz") for path in _plates(run)]
    rng = np.random.default_rng(0)
    prepared = (prepare_fragment(one, rng) for one in read_rubbings(run.data, "train", run.config.every))
    fragments = [one for one in prepared if one]
    with seeded():
        tracer = Tracer()
    train(
        tracer,
        partial(tracing_loss, tracer),
        Schedule(run.config.steps, 0.004, weight_decay=0.05, decaying_share=0.41),
        make_batch=partial(make_batch, plates, fragments),
        checkpoint=run.checkpoint,
        progress=run.progress,
    )
    export_network(tracer, run.out / MODEL.name, torch.zeros(1, 1, 96, 128), free_axes=(2, 3), half=True)


if __name__ == "__main__":
    recipe_command([aligned, network], {"full": Config(), "smoke": Config(3, 40)})()
