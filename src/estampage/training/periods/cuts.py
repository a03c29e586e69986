"""Learning how the group 師 cuts its signs, from real rubbings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from estampage.exchange.tables import read_table
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.opening import open_picture
from estampage.imaging.outlines import find_outlines
from estampage.parallel import map_blocks
from estampage.properties.clues import Excerpt, SeenSign
from estampage.properties.dating.cut import CutModel, cut_signs, piece_manner
from estampage.signs.classes import load_classes
from estampage.signs.finding import BROKEN, find_signs
from estampage.training.periods.regression import fit_softmax
from estampage.training.signs import real

RIDGE = 0.5


def group_of_rubbing(name: str) -> str:
    """Return the group of a file of `rubbings/`, by the part of the book that it is from."""
    return "师" if name.startswith("020") else "黄" if name.lower().startswith(("w017", "w018")) else "宾"


def training_rubbings() -> list[str]:
    """List the rubbings that models may learn from. No test was cut from them."""
    return sorted({row["rubbing"] for row in read_table(Path(real.__file__).with_name("real_signs.csv"))})


def read_rubbed_signs(folder: Path, names: Sequence[str]) -> dict[str, list[SeenSign]]:
    """Find the whole signs of some rubbings, and name them by shape alone."""

    def signs(name: str) -> list[SeenSign]:
        grey, classes = open_picture(folder / f"{name}.jpg").grey, load_classes()
        rings = [one.points_mm * real.DPI / MM_PER_INCH for one in find_outlines(grey, real.DPI).outlines]
        found = find_signs(grey, dpi=real.DPI, outlines_px=rings)
        if not len(vectors := found.vectors[found.broken < BROKEN]):
            return []
        odds = np.exp(classes.log_likelihoods(vectors) + classes.log_frequencies)
        return [
            SeenSign(
                classes.labels[own.argmax()],
                own.max() / own.sum(),
                vector,
                0.0,
                True,
                Excerpt("", (0, 0, 0, 0)),
            )
            for own, vector in zip(odds, vectors, strict=True)
        ]

    return dict(zip(names, map_blocks(signs, names), strict=True))


def fit_cut(rubbings: Mapping[str, Sequence[SeenSign]]) -> CutModel:
    """Fit 師 against the other groups, as if the two were equally common."""
    pieces = {name: own for name, signs in rubbings.items() if (own := cut_signs(signs))}
    is_shi = np.array([group_of_rubbing(name) == "师" for name in pieces])
    targets = np.column_stack([is_shi, ~is_shi])
    vectors = np.array([piece_manner(signs) for signs in pieces.values()])
    weights, base = fit_softmax(vectors, targets / targets.mean(axis=0) / 2, RIDGE)
    return CutModel((np.vstack([weights, base]) @ [1, -1]).astype(np.float32))
