"""Tune the encoder on a user's catalogue."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from estampage.progress import Progress, silent
from estampage.signs.catalogue import Sign
from estampage.signs.framing import is_drawing
from estampage.training.loop import Schedule
from estampage.training.onnx_files import load_weights
from estampage.training.signs import media
from estampage.training.signs.encoder import Source, train_encoder
from estampage.training.signs.networks import SignEncoder

RATE = 0.0006
BATCH = 128


def _grain(rng: np.random.Generator) -> np.ndarray:
    """Speckled ink, to stand in for patches of real rubbings."""
    canvas = (media.CANVAS_PX, media.CANVAS_PX)
    return (media.noise(rng, int(rng.integers(15, 60)), canvas) * rng.uniform(0.03, 0.3) - 0.1).clip(-0.1, 1)


def tune_encoder(
    signs: Sequence[Sign], start: Path, out: Path, *, steps: int, progress: Progress = silent
) -> None:
    """Every picture is varied as it is; drawings are also redrawn as rubbings and carvings."""
    encoder = SignEncoder()
    load_weights(encoder, start)
    drawings = [sign for sign in signs if is_drawing(sign.image)]
    redrawn = round(0.6 * BATCH * len(drawings) / len(signs))
    sources = [Source("", [s.image for s in signs], [s.label for s in signs], BATCH - redrawn, {"own": 1})]
    if redrawn:
        shapes, mix = (
            [media.shape_of(s.image) for s in drawings],
            {"rubbing": 0.4, "photograph": 0.3, "drawing": 0.3},
        )
        sources.append(Source("", shapes, [s.label for s in drawings], redrawn, mix))
    rng = np.random.default_rng(0)
    patches = np.array([_grain(rng) for _ in range(300)], np.float16)
    schedule = Schedule(steps, RATE, weight_decay=0)
    train_encoder(encoder, sources, patches, schedule, keep_statistics=True, progress=progress)
    encoder.export(out)
