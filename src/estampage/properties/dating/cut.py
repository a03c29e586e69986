"""What the cut of the signs says. It parts only 師, with its soft and rounded strokes, from the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from estampage.properties.clues import SeenSign
from estampage.properties.dating.cues import Cue
from estampage.properties.dating.groups import GROUPS
from estampage.properties.dating.wording import NUMERALS
from estampage.signs.classes import load_classes
from estampage.signs.matching import unit

COUNT_POWER = 0.6
"""The signs of one piece share much, so their sum is divided by their number to this power."""
STRONGEST = 2.5
SHOWN = 3


def manners(vectors: np.ndarray) -> np.ndarray:
    """Take from each sign's vector what it shares with the nearest class, and leave how it was cut."""
    whitened, centres = unit(vectors.astype(np.float32) @ load_classes().whitening), _class_centres()
    cosines = whitened @ centres.T
    return np.asarray(whitened - cosines.max(axis=1, keepdims=True) * centres[cosines.argmax(axis=1)])


def cut_signs(signs: Sequence[SeenSign]) -> list[SeenSign]:
    """Keep the signs that show a cut: those that were read, but for numerals."""
    return [one for one in signs if one.belief and not set(one.label) <= NUMERALS]


def piece_manner(signs: Sequence[SeenSign]) -> np.ndarray:
    """Sum up the manner of one or more `cut_signs` as one vector."""
    weights = np.sqrt([one.belief for one in signs])
    total = weights @ manners(np.array([one.vector for one in signs]))
    return np.asarray(total / (1 + weights.sum()) ** COUNT_POWER)


@dataclass(frozen=True, eq=False)
class CutModel:
    weights: np.ndarray
    """From a `piece_manner` to the log odds for 師, with the intercept last."""

    def cues(self, signs: Sequence[SeenSign]) -> list[Cue]:
        """Give the one cue of the cut, if any sign is on a rubbing. A hand copy shows the copyist's."""
        if not (rubbed := [one for one in cut_signs(signs) if one.rubbed]):
            return []
        log_odds = np.clip(piece_manner(rubbed) @ self.weights[:-1] + self.weights[-1], -STRONGEST, STRONGEST)
        excerpts = tuple(one.excerpt for one in sorted(rubbed, key=lambda one: -one.belief)[:SHOWN])
        return [Cue("cut", log_odds * (np.array(GROUPS) == "师"), "", excerpts)]


@cache
def _class_centres() -> np.ndarray:
    classes = load_classes()
    centres = np.zeros((len(classes.labels), classes.forms.shape[1]), np.float32)
    np.add.at(centres, classes.form_classes, classes.forms * classes.form_shares[:, None])
    return unit(centres)
