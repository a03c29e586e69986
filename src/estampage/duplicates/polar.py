"""The default method: a learned descriptor that sees the same strokes in any medium.

A point's descriptor has a few numbers for each of 16 sectors around it. Turning the scan shifts the sectors
and mirroring it reverses them, so one run of the network serves for every way of printing the bone.
"""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from estampage.compiling import compiled_loop
from estampage.duplicates.features import Alignment, Features, RoughPose, quantised, unit
from estampage.duplicates.keypoints import find_keypoints, polar_patches
from estampage.duplicates.tracing import BoneCrop, trace
from estampage.models import fingerprint, open_network, shipped

SECTORS, CHANNELS = 16, 8
REVERSED = -np.arange(SECTORS)
PATCHES_PER_RUN = 96
"""So few that the network's layers stay in the processor's cache."""
STRONGEST = 600
FEWEST_PAIRED = 12
"""Chance pairs up about so many points, and a true duplicate at least twice as many."""
CHANCE_SHARE = 0.005
"""Of the smaller scan's points, so many more agree with some first pose by chance."""
LEAST_LIKENESS = 0.55
SCALE_SLACK = 0.6
STRAY = 0.012
"""How far a copyist's points may lie from any rigid map, as a share of the bone's size."""


@dataclass(frozen=True)
class PolarMethod:
    """Descriptors from the shipped encoder, paired at the turn and zoom that the index proposes."""

    network: Path = field(default_factory=lambda: shipped("duplicate_encoder.onnx"))

    @property
    def key(self) -> str:
        return f"learned {fingerprint(self.network)}"

    def describe(self, crop: BoneCrop) -> Features:
        tracing = trace(crop)
        points = find_keypoints(tracing)
        network, patches = open_network(self.network), polar_patches(tracing, points)
        runs = (
            network.run(None, {"input": patches[start : start + PATCHES_PER_RUN]})
            for start in range(0, len(patches), PATCHES_PER_RUN)
        )
        descriptors, logits = map(np.concatenate, zip(*runs, strict=True))
        return Features.of(tracing, np.column_stack([points, _directions(logits)]), quantised(descriptors))

    def vectors(self, features: Features) -> np.ndarray:
        descriptors = _turning(-features.points[:, 3]) @ features.descriptors.astype(np.float32)
        return unit(np.stack([descriptors, descriptors[:, REVERSED]]).reshape(2, -1, SECTORS * CHANNELS))

    def align(self, a: Features, b: Features, guess: RoughPose) -> Alignment | None:
        flip = np.array([1, -1 if guess.mirrored else 1], np.float32)
        turning = _turning(np.array([guess.turn]))[0][:, REVERSED if guess.mirrored else np.s_[:]]
        vectors_a = unit(a.descriptors.reshape(len(a.points), -1))
        vectors_b = unit((turning @ b.descriptors.astype(np.float32)).reshape(len(b.points), -1))
        in_a, in_b = a.points[:, :2], b.points[:, :2] * flip
        scales_a, scales_b = np.log(a.points[:, 2] / np.float32(guess.zoom)), np.log(b.points[:, 2])
        reach = 3 * max(1, guess.zoom) + STRAY * min(a.size_px, b.size_px * guess.zoom)

        # Two large bones are placed by their strongest points. A small one needs all of a large one's.
        few_a, few_b = (max(STRONGEST, STRONGEST**2 // len(other.points)) for other in (b, a))
        ones, others = _mutual(*_best_anywhere(vectors_a[:few_a] @ vectors_b[:few_b].T, scales_a, scales_b))
        fewest = FEWEST_PAIRED + CHANCE_SHARE * min(len(in_a), len(in_b))
        if len(ones) < fewest:
            return None
        matrix, agreeing = cv2.estimateAffinePartial2D(
            in_b[others], in_a[ones], ransacReprojThreshold=reach, maxIters=300
        )
        if matrix is None or agreeing.sum() < fewest or not 0.5 < np.hypot(*matrix[:, 0]) / guess.zoom < 2:
            return None
        for slack in (2, 1.4):
            moved = (in_b @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)
            places = np.column_stack([in_a, scales_a]), np.column_stack([moved, scales_b])
            ones, others = _mutual_nearby(vectors_a, vectors_b, *places, slack * reach)
            if len(ones) < FEWEST_PAIRED:
                return None
            matrix = _nearly_rigid(in_b[others], in_a[ones], 1 / a.points[ones, 2], float(reach))
        return Alignment(matrix * [*flip, 1], in_a[ones], b.points[others, :2])


def _directions(logits: np.ndarray) -> np.ndarray:
    """The angle of each descriptor's strongest sector, drawn towards the stronger of its neighbours."""
    sectors = logits.argmax(axis=1)[:, None] + np.array([-1, 0, 1])
    near = np.take_along_axis(logits, sectors % SECTORS, axis=1)
    weights = np.exp((near - near[:, 1:2]) / 2)
    return ((sectors * weights).sum(axis=1) / weights.sum(axis=1) * (2 * np.pi / SECTORS)).astype(np.float32)


def _turning(angles: np.ndarray) -> np.ndarray:
    """For each angle, the matrix that turns a descriptor by it, between sectors if need be."""
    shifts = np.fft.irfft(np.exp(-1j * angles[:, None] * np.arange(SECTORS // 2 + 1))).astype(np.float32)
    return shifts[:, np.subtract.outer(np.arange(SECTORS), np.arange(SECTORS))]


def _mutual(best_of_a: np.ndarray, best_of_b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points of a and of b that are each other's best. A point with no like has -1."""
    ones = np.flatnonzero((best_of_a >= 0) & (best_of_b[best_of_a] == np.arange(len(best_of_a))))
    return ones, best_of_a[ones]


@compiled_loop()
def _best_anywhere(
    alike: np.ndarray, scales_a: np.ndarray, scales_b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = alike.shape
    best_of_a, best_of_b, most_b = np.full(rows, -1), np.full(columns, -1), np.full(columns, LEAST_LIKENESS)
    for one in range(rows):
        most = LEAST_LIKENESS
        for other in range(columns):
            likeness = alike[one, other]
            if likeness > LEAST_LIKENESS and abs(scales_a[one] - scales_b[other]) < SCALE_SLACK:
                if likeness > most:
                    most, best_of_a[one] = likeness, other
                if likeness > most_b[other]:
                    most_b[other], best_of_b[other] = likeness, one
    return best_of_a, best_of_b


def _mutual_nearby(
    vectors_a: np.ndarray, vectors_b: np.ndarray, in_a: np.ndarray, in_b: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Mutual bests among points, each an x, a y and a log scale, that lie within reach of each other."""
    order = np.argsort(in_b[:, 0])
    firsts = np.searchsorted(in_b[order, 0], in_a[:, 0] - reach)
    return _mutual(*_best_nearby(vectors_a, vectors_b, in_a, in_b, reach, order, firsts))


@compiled_loop(fastmath=True)
def _best_nearby(
    vectors_a: np.ndarray,
    vectors_b: np.ndarray,
    in_a: np.ndarray,
    in_b: np.ndarray,
    reach: float,
    order: np.ndarray,
    firsts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    best_of_a, best_of_b = np.full(len(in_a), -1), np.full(len(in_b), -1)
    most_a, most_b = np.full(len(in_a), LEAST_LIKENESS), np.full(len(in_b), LEAST_LIKENESS)
    for one in range(len(in_a)):
        for other in order[firsts[one] :]:
            across, down = in_b[other, 0] - in_a[one, 0], in_b[other, 1] - in_a[one, 1]
            if across > reach:
                break
            if across**2 + down**2 > reach**2 or abs(in_b[other, 2] - in_a[one, 2]) > SCALE_SLACK:
                continue
            likeness = np.float32(0)
            for place in range(vectors_a.shape[1]):
                likeness += vectors_a[one, place] * vectors_b[other, place]
            if likeness > most_a[one]:
                most_a[one], best_of_a[one] = likeness, other
            if likeness > most_b[other]:
                most_b[other], best_of_b[other] = likeness, one
    return best_of_a, best_of_b


@compiled_loop()
def _nearly_rigid(moving: np.ndarray, fixed: np.ndarray, weights: np.ndarray, stiffness: float) -> np.ndarray:
    """A least-squares affine map that stretches only as far as the points insist.

    Damp paper and a copyist's eye do stretch a bone, but a few points in one corner cannot say how.
    """
    weights = weights.astype(np.float64) / weights.mean()
    source, target = moving[:, 0] + 1j * moving[:, 1], fixed[:, 0] + 1j * fixed[:, 1]
    start, end = (weights * source).mean(), (weights * target).mean()
    source, target = source - start, target - end
    # The normal equations of target = rigid * source + stretch * conj(source), with a penalty on stretch.
    spread, skew = (weights * np.abs(source) ** 2).sum() + 1e-6, (weights * source**2).sum()
    along, across = (weights * np.conj(source) * target).sum(), (weights * source * target).sum()
    stretch = (spread * across - skew * along) / (spread * (spread + (20 * stiffness) ** 2) - abs(skew) ** 2)
    rigid = (along - np.conj(skew) * stretch) / spread
    x, y, shift = rigid + stretch, 1j * (rigid - stretch), end - rigid * start - stretch * np.conj(start)
    return np.array([[x.real, y.real, shift.real], [x.imag, y.imag, shift.imag]])
