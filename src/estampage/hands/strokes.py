"""Describe how a sign was made: slant, curvature, stroke width and taper, junctions, proportions.

Every sign is first cut to its ink and brought to one size and contrast, so that neither the scanner's
brightness nor its resolution is measured. Directions are on the page: x to the right, y down.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from estampage.hands.classifier import standardised
from estampage.hands.edges import AXES_DEG, Traits, edge_traits
from estampage.hands.ink import coverage
from estampage.hands.skeletons import skeleton_traits
from estampage.messages import tr
from estampage.parallel import in_blocks
from estampage.progress import Progress, silent

SIDE_PX = 144
MARGIN_PX = 8
SIGNS_AT_ONCE = 16
# Many traits have long tails, which tell of a slip more than of a hand.
TRAIT_DEVIATIONS = 2.5

# These follow the tool and the surface more than the hand or the sign.
TOOL_TRAITS = ("unevenness of width", "blots", "hairlines", "fine curvature, 50th percentile")

# Neither blur nor darker or spreading ink alters these.
STURDY_TRAITS = (
    *(f"clockwise lean of {name} strokes (degrees)" for name in AXES_DEG),
    "height against width",
    "shear of the whole sign",
)


@dataclass(frozen=True)
class Strokes:
    """One row of `vectors` for each picture, one column for each of `traits`."""

    vectors: np.ndarray
    traits: tuple[str, ...]

    def only(self, traits: tuple[str, ...]) -> "Strokes":
        return Strokes(self.vectors[:, [self.traits.index(trait) for trait in traits]], traits)

    def standardised(self, references: int) -> np.ndarray:
        """Return the vectors in deviations of the first so many."""
        return standardised(self.vectors, self.vectors[:references], TRAIT_DEVIATIONS)


def describe(pictures: Sequence[np.ndarray], progress: Progress = silent) -> Strokes:
    """Measure dark-on-light pictures of one sign each. Mirroring a sign changes its traits, as it should."""
    rows = []
    for done, block in enumerate(in_blocks(pictures, SIGNS_AT_ONCE)):
        progress(tr("Measuring strokes"), done * SIGNS_AT_ONCE, len(pictures))
        traits = _measure(block)
        rows.append(np.column_stack(list(traits.values())))
    return Strokes(np.concatenate(rows), tuple(traits))


def _measure(pictures: Sequence[np.ndarray]) -> Traits:
    inks = np.array([cv2.GaussianBlur(coverage(grey, SIDE_PX, MARGIN_PX), (0, 0), 1.0) for grey in pictures])
    masks = inks >= 0.5 * inks.max(axis=(1, 2), keepdims=True)
    contours, trees = zip(
        *(cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE) for mask in masks.view(np.uint8)),
        strict=True,
    )
    parents = [tree[0, :, 3] for tree in trees]
    return {
        **edge_traits(contours),
        **skeleton_traits(inks, masks),
        "separate pieces": np.sqrt([np.count_nonzero(parent < 0) for parent in parents]),
        "closed loops": np.sqrt([np.count_nonzero(parent >= 0) for parent in parents]),
        **_proportions(masks),
    }


def _proportions(masks: np.ndarray) -> Traits:
    moments = [cv2.moments(mask) for mask in masks.view(np.uint8)]
    x, y, xx, xy, yy = (
        np.array([one[name] / one["m00"] for one in moments])
        for name in ("m10", "m01", "mu20", "mu11", "mu02")
    )
    spread = xx + yy + 1
    return {
        "height against width": (yy - xx) / spread,
        "shear of the whole sign": -xy / spread,
        "spread of the ink": np.log(spread),
        "weight to the right": x / SIDE_PX,
        "weight to the foot": y / SIDE_PX,
    }
