"""Tune the sign encoder on a catalogue, and measure whether that helped."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.signs.catalogue import Catalogue, Sign
from estampage.signs.encoder import Encoder
from estampage.signs.identification import Identifier

HELD_OUT = 6  # one in so many of a label's examples, from its third on


@dataclass(frozen=True)
class Tuned:
    """`before` and `after` are the shares of the held-out signs ranked first, or None if there were none."""

    held_out: int
    before: float | None
    after: float | None


def train_signs(
    catalogue: Catalogue,
    out: Path | str,
    *,
    steps: int = 600,
    start: Path | str | None = None,
    progress: Progress = silent,
) -> Tuned:
    """Write a tuned copy of `start`, by default the shipped encoder, to `out`."""
    out = Path(out)
    if not all(map(find_spec, ("torch", "onnx", "onnxscript"))):
        raise EstampageError(
            tr('Training needs the train extra: in the source folder, pip install ".[train]".')
        )
    if len(catalogue.labels) < 2:
        raise EstampageError(tr("Training needs a catalogue with two labels or more."))
    if out.suffix.lower() != ".onnx":
        raise EstampageError(tr("{path}: the model's name must end in .onnx", path=out))
    from estampage.training.signs.tuning import tune_encoder

    out.parent.mkdir(parents=True, exist_ok=True)
    encoder = Encoder(Path(start)) if start else Encoder()
    held = {
        i
        for label in range(len(catalogue.labels))
        for i in np.flatnonzero(catalogue.classes == label)[2::HELD_OUT]
    }
    taught = Catalogue(tuple(sign for index, sign in enumerate(catalogue.signs) if index not in held))
    asked = [catalogue.signs[index] for index in sorted(held)]
    before = _accuracy(encoder, taught, asked, progress)
    tune_encoder(taught.signs, encoder.model, out, steps=steps, progress=progress)
    return Tuned(len(asked), before, _accuracy(Encoder(out), taught, asked, progress))


def _accuracy(encoder: Encoder, taught: Catalogue, asked: list[Sign], progress: Progress) -> float | None:
    if not asked:
        return None
    readings = Identifier(taught, encoder, encoder.index(taught, progress)).identify(
        asked, top=1, progress=progress
    )
    return float(
        np.mean([r.candidates[0].label == sign.label for r, sign in zip(readings, asked, strict=True)])
    )
