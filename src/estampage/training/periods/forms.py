"""Learning to tell the forms of a sign apart, from hand copies that are redrawn as drawings and rubbings."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.parallel import in_blocks, map_blocks
from estampage.properties.dating.forms import FormModel
from estampage.properties.dating.groups import GROUPS
from estampage.signs.encoder import Encoder
from estampage.spelling import sign_key
from estampage.training.periods.knowledge import FORMS, Form
from estampage.training.periods.regression import fit_softmax
from estampage.training.signs import media

RIDGE = 0.03
"""For each redrawing of a copy."""
RARELY = 0.3
"""Added to every count of usage: no carver is without exceptions."""


@dataclass(frozen=True, eq=False)
class FormExamples:
    """One row for each picture."""

    vectors: np.ndarray
    forms: np.ndarray
    """Places in `FORMS`."""
    copies: np.ndarray
    """The hand copy that it was redrawn from."""


def form_examples(folder: Path, redrawings: int, rng: np.random.Generator) -> FormExamples:
    """Encode each listed hand copy as it is, and redrawn so many times."""
    with np.load(folder / "oracle-hand-copies.npz") as archive:
        images, classes = archive["images"], archive["labels"]
    grounds = np.array(
        [abs(media.noise(rng, 40, (media.CANVAS_PX,) * 2)) * level for level in (0.04, 0.1, 0.16)]
    )
    pictures, forms, copies = [], [], []
    for row, form in enumerate(FORMS):
        number, _, places = form.copies.partition(":")
        for copy in np.flatnonzero(classes == int(number))[_places(places)]:
            shape = media.shape_of(drawn := 255 - np.pad(images[copy], 4))
            kinds = np.resize(["rubbing", "drawing"], redrawings)
            pictures += [drawn, *(media.picture(shape, kind, grounds, rng, 0.7) for kind in kinds)]
            forms += [row] * (redrawings + 1)
            copies += [copy] * (redrawings + 1)
    vectors = np.vstack(list(map_blocks(Encoder().embed, in_blocks(pictures, 32))))
    return FormExamples(vectors, np.array(forms), np.array(copies))


def fit_forms(examples: FormExamples, used: np.ndarray | None = None) -> FormModel:
    """Fit a regression for each sign, on all the examples or on those that a mask marks."""
    signs = np.array([sign_key(form.sign) for form in FORMS])
    weights = np.zeros((len(FORMS), examples.vectors.shape[1] + 1), np.float32)
    pictures_of_a_copy = len(examples.copies) / len(set(examples.copies))
    for sign in set(signs):
        rows = np.flatnonzero(signs == sign)
        own = np.isin(examples.forms, rows) & (True if used is None else used)
        vectors, targets = examples.vectors[own], examples.forms[own, None] == rows
        centre, balanced = vectors.mean(axis=0), targets / targets.mean(axis=0) / len(rows)
        slopes, base = fit_softmax(vectors - centre, balanced, RIDGE * pictures_of_a_copy)
        weights[rows] = np.column_stack([slopes.T, base - centre @ slopes])
    counts = np.array([_usage(form) for form in FORMS]) + RARELY
    usage = counts / ((signs[:, None] == signs) @ counts)
    return FormModel(signs.tolist(), [form.name for form in FORMS], weights, usage.astype(np.float32))


def _places(text: str) -> list[int]:
    """Read `1 4-6` as 1, 4, 5, 6."""
    ranges = re.findall(r"(\d+)(?:-(\d+))?", text)
    return [place for first, last in ranges for place in range(int(first), int(last or first) + 1)]


def _usage(form: Form) -> list[int]:
    counts = dict(re.findall(r"([^\s\d]+)(\d+)", form.usage))
    return [int(counts.get(group, counts["*"])) for group in GROUPS]
