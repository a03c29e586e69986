"""DHF, deep hierarchical features (Zhang and Luo 2020).

The paper names no detector, so its regions are squares around the keypoints of the default method.
The regions stand upright: DHF bears a turn of about 15 degrees, not more.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np

from estampage.compiling import compiled_loop
from estampage.duplicates.features import Alignment, Features, RoughPose, quantised, unit
from estampage.duplicates.keypoints import find_keypoints
from estampage.duplicates.layers import LayeredNetwork
from estampage.duplicates.tracing import BoneCrop, trace
from estampage.imaging import masks

SPECK_PX = 6
REGION_SCALES = 4.0
"""Half the side of a region, in units of its keypoint's scale."""
SAMPLES, BINS = 9, 8
MAPS_ENLARGED_AT_ONCE = 16
RATIO = 0.85
EDGE_OPERATORS = np.array(
    [
        [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]],
        [[-1, -2, -1], [0, 0, 0], [1, 2, 1]],
        [[0, 1, 2], [-1, 0, 1], [-2, -1, 0]],
        [[-2, -1, 0], [-1, 0, 1], [0, 1, 2]],
    ],
    np.float32,
)

Enhancement = Literal["stretch", "equalise"]
Statistic = Callable[[np.ndarray], np.ndarray]
"""From (regions, pixels, maps) to (regions, maps)."""


@dataclass(frozen=True)
class Dhf:
    """The entropy of low layers and the mean of high ones, matched by cosine and an affine RANSAC."""

    network: LayeredNetwork = field(default_factory=LayeredNetwork.shipped)
    enhancement: Enhancement = "stretch"
    every_pixel: bool = False
    """Count all the pixels of a region, as the paper does, instead of a grid of `SAMPLES` a side."""

    @property
    def key(self) -> str:
        return f"dhf {self.enhancement} {self.network.key}" + " every pixel" * self.every_pixel

    def describe(self, crop: BoneCrop) -> Features:
        tracing = trace(crop)
        points = find_keypoints(tracing)
        grey = enhance(remove_specks(crop.grey), self.enhancement)
        wanted = segment(grey) & crop.bone
        grey = np.where(wanted, 255 - grey if crop.drawn else grey, np.uint8(255))
        mirrored = points * [-1, 1, 1] + [grey.shape[1] - 1, 0, 0]
        both = np.stack([self._regions(grey, points), self._regions(grey[:, ::-1], mirrored)], axis=1)
        downwards = np.full(len(points), np.pi / 2, np.float32)
        return Features.of(tracing, np.column_stack([points, downwards]), quantised(both))

    def vectors(self, features: Features) -> np.ndarray:
        return np.ascontiguousarray(unit(features.descriptors).transpose(1, 0, 2))

    def align(self, a: Features, b: Features, guess: RoughPose) -> Alignment | None:
        ones, others = ratio_matches(unit(a.descriptors[:, 0]), unit(b.descriptors[:, int(guess.mirrored)]))
        if len(ones) < 3:
            return None
        in_a, in_b = a.points[ones, :2], b.points[others, :2]
        matrix, inliers = cv2.estimateAffine2D(in_b, in_a, ransacReprojThreshold=4 + 0.01 * a.size_px)
        if matrix is None or not np.isfinite(matrix).all():
            return None
        return Alignment(matrix, in_a[inliers.ravel() > 0], in_b[inliers.ravel() > 0])

    def _regions(self, grey: np.ndarray, points: np.ndarray) -> np.ndarray:
        low, high = self.network.maps(grey)
        measure = measure_every_pixel if self.every_pixel else measure_samples
        parts = [measure(entropies, maps, points, grey.shape) for maps in low]
        parts += [measure(_means, maps, points, grey.shape) for maps in high]
        # Entropies and activations are all positive: left uncentred, any two regions would look alike.
        return np.hstack([unit(part - part.sum(axis=0) / max(len(part), 1)) for part in parts])


def remove_specks(grey: np.ndarray) -> np.ndarray:
    """Fill each tiny 4-connected region, dark or light, with the grey that surrounds it."""
    _, light = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)
    specks = np.zeros(grey.shape, bool)
    for regions in (light, 1 - light):
        _, labels, stats, _ = cv2.connectedComponentsWithStats(regions, connectivity=4)
        specks |= (stats[:, cv2.CC_STAT_AREA] < SPECK_PX)[labels] & (labels > 0)
    return np.where(specks, cv2.medianBlur(grey, 7), grey)


def enhance(grey: np.ndarray, how: Enhancement) -> np.ndarray:
    """Spread the greys over the whole range, linearly or by equalising their histogram."""
    if how == "equalise":
        return cv2.equalizeHist(grey)
    low, high = np.percentile(grey, [1, 99])
    return cv2.LUT(grey, np.interp(np.arange(256), [low, max(high, low + 1)], [0, 255]).astype(np.uint8))


def segment(grey: np.ndarray) -> np.ndarray:
    """The mask of all that edges enclose, found by gradients across, down and along both diagonals."""
    # A bone that runs off the picture must still get an edge there.
    framed = np.pad(grey, 8, constant_values=255)
    gradient = np.max([np.abs(cv2.filter2D(framed, cv2.CV_32F, kernel)) for kernel in EDGE_OPERATORS], axis=0)
    return masks.enclose((gradient > 100).astype(np.uint8), 4)[8:-8, 8:-8]


def ratio_matches(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unit vectors of `a` whose nearest in `b` is much nearer than the next, and those of `b`."""
    if len(b) < 2:
        return np.zeros(0, int), np.zeros(0, int)
    distances = 1 - a @ b.T
    nearest, second = np.partition(distances, 1, axis=1)[:, :2].T
    clear = np.flatnonzero(nearest < RATIO * second)
    return clear, distances[clear].argmin(axis=1)


@compiled_loop()
def entropies(samples: np.ndarray) -> np.ndarray:
    """For (regions, pixels, maps), the entropy in bits of each region's values, binned over their range."""
    regions, pixels, maps = samples.shape
    shares = np.arange(1, pixels + 1) / pixels
    terms = -shares * np.log2(shares)
    bits, counts = np.zeros((regions, maps), np.float32), np.zeros(BINS, np.int64)
    for region in range(regions):
        for channel in range(maps):
            values = samples[region, :, channel]
            low = values.min()
            per_unit = BINS / (values.max() - low + 1e-6)
            counts[:] = 0
            for value in values:
                counts[min(int((value - low) * per_unit), BINS - 1)] += 1
            for count in counts:
                if count:
                    bits[region, channel] += terms[count - 1]
    return bits


def _means(samples: np.ndarray) -> np.ndarray:
    return samples.mean(axis=1)


def measure_every_pixel(
    statistic: Statistic, maps: np.ndarray, points: np.ndarray, shape: tuple[int, ...]
) -> np.ndarray:
    """Enlarge the maps bilinearly to `shape`, and return a statistic of each over each point's region."""
    reach, size = REGION_SCALES * points[:, 2:3], np.array(shape[::-1])
    starts = np.round(points[:, :2] - reach).clip(0, size - 1).astype(int)
    ends = np.round(points[:, :2] + reach).clip(0, size - 1).astype(int) + 1
    found = np.empty((len(points), maps.shape[2]), np.float32)
    for first in range(0, maps.shape[2], MAPS_ENLARGED_AT_ONCE):
        some = slice(first, first + MAPS_ENLARGED_AT_ONCE)
        large = np.atleast_3d(cv2.resize(np.ascontiguousarray(maps[..., some]), shape[::-1]))
        for row, (x1, y1), (x2, y2) in zip(found, starts, ends, strict=True):
            row[some] = statistic(large[y1:y2, x1:x2].copy().reshape(1, -1, large.shape[2]))[0]
    return found


def measure_samples(
    statistic: Statistic, maps: np.ndarray, points: np.ndarray, shape: tuple[int, ...]
) -> np.ndarray:
    """Estimate what `measure_every_pixel` gives, from a grid over each region."""
    steps = np.linspace(-REGION_SCALES, REGION_SCALES, SAMPLES)
    x, y = (
        (points[:, axis, None] + points[:, 2, None] * grid.ravel() + 0.5)
        * maps.shape[1 - axis]
        / shape[1 - axis]
        for axis, grid in enumerate(np.meshgrid(steps, steps))
    )
    lookup = (np.dstack([x, y]) - 0.5).astype(np.float32)
    parts = (np.ascontiguousarray(maps[..., first : first + 4]) for first in range(0, maps.shape[2], 4))
    grids = [cv2.remap(part, lookup, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for part in parts]
    return statistic(np.dstack(grids))
