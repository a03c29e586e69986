"""What the size of the writing says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from estampage.properties.clues import SeenSign
from estampage.properties.dating.cues import Cue
from estampage.properties.dating.wording import NUMERALS
from estampage.spelling import sign_key

SIGN_SPREAD = 0.2
"""The standard deviation of the log heights on one bone, beyond what the signs' own shapes explain."""
TAILS = 5.0
"""The degrees of freedom of the Student distribution of a group's sizes."""
WRONG_SCALE, WRONG_SCALE_SPREAD = 0.15, 0.5
"""How often a scale that nobody gave is wrong, and by how much in the logarithm."""
SHOWN = 3


class Size(NamedTuple):
    """The size of a piece's writing."""

    log_mm: Any
    """The log height that a sign of usual proportions has on it. A column of them is several trials."""
    signs: float
    """How many signs that rests on, each counted by the belief in it."""


@dataclass(frozen=True, eq=False)
class SizeModel:
    tallness: Mapping[str, float]
    """By `sign_key`, the log of how much taller than its neighbours a sign is written."""
    means: np.ndarray
    spreads: np.ndarray
    """Of `Size.log_mm` among the bones of each group."""

    def measure(self, signs: Sequence[SeenSign]) -> Size | None:
        """Measure the writing, without numerals and notes on cracks. None if no whole sign has a scale."""
        if not (measured := _measurable(signs)):
            return None
        logs = [np.log(one.height_mm) - self.tallness.get(sign_key(one.label), 0.0) for one in measured]
        beliefs = [one.belief for one in measured]
        return Size(float(np.average(logs, weights=beliefs)), sum(beliefs))

    def densities(self, size: Size, further_spread: float = 0.0) -> np.ndarray:
        """Return the density of a size under each group."""
        spreads = np.sqrt(self.spreads**2 + SIGN_SPREAD**2 / size.signs + further_spread**2)
        distances = (size.log_mm - self.means) / spreads
        return np.asarray((1 + distances**2 / TAILS) ** (-(TAILS + 1) / 2) / spreads)

    def cues(self, signs: Sequence[SeenSign], sure_scale: bool) -> list[Cue]:
        """Give the one cue of the size, if there is any."""
        if not (size := self.measure(signs)):
            return []
        doubt = 0.0 if sure_scale else WRONG_SCALE
        densities = (1 - doubt) * self.densities(size) + doubt * self.densities(size, WRONG_SCALE_SPREAD)
        surest = sorted(_measurable(signs), key=lambda one: -one.belief)[:SHOWN]
        excerpts = tuple(one.excerpt for one in surest)
        return [Cue("size", np.log(densities / densities.mean()), f"{np.exp(size.log_mm):.1f}", excerpts)]


def _measurable(signs: Sequence[SeenSign]) -> list[SeenSign]:
    """Keep the whole signs of the inscriptions proper. 告 mostly belongs to a crack, and is small."""
    return [
        one for one in signs if one.height_mm and one.belief and not set(one.label) <= NUMERALS | {"告", "小"}
    ]
