"""The verdict on groups of samples, with the controls that could explain it away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from estampage.hands.design import Design
from estampage.hands.ink import crop_to_ink, dark_on_light
from estampage.hands.separation import SIGNIFICANCE, Separation, separate
from estampage.hands.traits import trait_meaning
from estampage.imaging.levels import grey_percentile
from estampage.progress import Progress, silent

GREY_BINS = 32
# A control rivals the method when it gets this share of the way from chance to the method's accuracy.
RIVAL_SHARE = 0.8

Verdict = Literal["distinct", "confounded", "brightness_only", "not_distinct", "too_few"]


@dataclass(frozen=True)
class Difference:
    """A trait on which the groups differ: the share of its variance that they explain, and their means."""

    trait: str
    explained: float
    means: np.ndarray


@dataclass(frozen=True)
class Comparison:
    design: Design
    separation: Separation
    histogram: Separation
    """What the pictures' grey levels achieve alone."""
    size: Separation
    """What the signs' size in pixels achieves alone."""
    sturdy: bool = False
    """Whether `separation` rests only on traits that scanning does not alter."""

    @property
    def greys_suffice(self) -> bool:
        return self._rivals(self.histogram)

    @property
    def size_suffices(self) -> bool:
        return self._rivals(self.size)

    @property
    def verdict(self) -> Verdict:
        if self.separation.significant:
            rivalled = self.greys_suffice or self.size_suffices
            return "confounded" if rivalled and not self.sturdy else "distinct"
        if self.separation.least_p_value >= SIGNIFICANCE:
            return "too_few"
        return "brightness_only" if self.greys_suffice else "not_distinct"

    @property
    def confusion(self) -> np.ndarray:
        """How many samples of each group (rows) were placed in each (columns)."""
        counts = np.zeros((len(self.design.groups),) * 2, int)
        np.add.at(counts, (self.design.labels, self.separation.predicted), 1)
        return counts

    def _rivals(self, control: Separation) -> bool:
        gain = self.separation.accuracy - self.separation.chance
        return control.beyond_doubt and control.accuracy - control.chance >= RIVAL_SHARE * gain


def compare(
    vectors: np.ndarray,
    pictures: Sequence[np.ndarray],
    design: Design,
    *,
    seed: int = 0,
    progress: Progress = silent,
) -> Comparison:
    """Test `vectors`, then the greys and the sizes of their `pictures`, all on the same splits."""
    counts = np.array([cv2.calcHist([grey], [0], None, [GREY_BINS], [0, 256]).ravel() for grey in pictures])
    greys = counts / counts.sum(axis=1, keepdims=True, dtype=float)
    levels = np.array([[grey_percentile(grey, percent) for percent in (1, 50, 99)] for grey in pictures])
    sizes = np.log([[max(crop_to_ink(grey).shape)] for grey in dark_on_light(pictures)])
    separation, histogram, size = (
        separate(traits, design, seed=seed, progress=progress)
        for traits in (vectors, np.hstack([np.sqrt(greys), levels]), sizes)
    )
    return Comparison(design, separation, histogram, size)


def differences(
    vectors: np.ndarray, traits: Sequence[str], labels: np.ndarray, top: int = 6
) -> tuple[Difference, ...]:
    """The traits that part the groups most, no two alike. They describe a difference, and do not test it."""
    means = np.array([vectors[labels == group].mean(axis=0) for group in range(labels.max() + 1)])
    explained = means[labels].var(axis=0) / (vectors.var(axis=0) + 1e-12)
    strongest = {trait_meaning(traits[at]): at for at in np.argsort(explained)}
    best = sorted(strongest.values(), key=lambda at: -explained[at])[:top]
    return tuple(Difference(traits[at], float(explained[at]), means[:, at]) for at in best)
