"""The default method: a learned descriptor that sees the same strokes in any medium.

A point's descriptor is a wheel of spokes. Turning the scan turns the wheel and mirroring it reverses the
spokes, so one run of the network serves for every way in which another book may have printed the bone.
"""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numba
import numpy as np

from estampage.duplicates.features import Alignment, Features, Guess, quantised, unit
from estampage.duplicates.keypoints import find_keypoints, polar_patches
from estampage.duplicates.tracing import Cutout, trace
from estampage.models import fingerprint, open_network, shipped

SPOKES, CHANNELS = 16, 8
REVERSED = -np.arange(SPOKES)
STRONGEST = 600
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

    def describe(self, cutout: Cutout) -> Features:
        tracing = trace(cutout)
        points = find_keypoints(tracing)
        wheels, logits = open_network(self.network).run(None, {"input": polar_patches(tracing, points)})
        return Features(tracing, np.column_stack([points, _directions(logits)]), quantised(wheels))

    def vectors(self, features: Features) -> np.ndarray:
        wheels = _turning(-features.points[:, 3]) @ features.descriptors.astype(np.float32)
        return unit(np.stack([wheels, wheels[:, REVERSED]]).reshape(2, -1, SPOKES * CHANNELS))

    def align(self, a: Features, b: Features, guess: Guess) -> Alignment | None:
        flip = np.array([1, -1 if guess.mirrored else 1], np.float32)
        turning = _turning(np.array([guess.turn]))[0][:, REVERSED if guess.mirrored else np.s_[:]]
        wheels_a = unit(a.descriptors.reshape(len(a.points), -1))
        wheels_b = unit((turning @ b.descriptors.astype(np.float32)).reshape(len(b.points), -1))
        in_a, in_b = a.points[:, :2], b.points[:, :2] * flip
        scales_a, scales_b = np.log(a.points[:, 2] / np.float32(guess.zoom)), np.log(b.points[:, 2])
        reach = 3 * max(1, guess.zoom) + STRAY * min(a.tracing.size_px, b.tracing.size_px * guess.zoom)

        # Two large bones are placed by their strongest points. A small one needs all of a large one's.
        few_a, few_b = (max(STRONGEST, STRONGEST**2 // len(other.points)) for other in (b, a))
        alike = wheels_a[:few_a] @ wheels_b[:few_b].T
        ones, others = _mutual(alike * (np.abs(scales_a[:few_a, None] - scales_b[:few_b]) < SCALE_SLACK))
        if len(ones) < 3:
            return None
        matrix, _ = cv2.estimateAffinePartial2D(
            in_b[others], in_a[ones], ransacReprojThreshold=reach, maxIters=600
        )
        if matrix is None or not 0.5 < np.hypot(*matrix[:, 0]) / guess.zoom < 2:
            return None
        for slack in (2, 1.4):
            moved = (in_b @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)
            places = np.column_stack([in_a, scales_a]), np.column_stack([moved, scales_b])
            ones, others = _mutual_nearby(wheels_a, wheels_b, *places, slack * reach)
            if len(ones) < 3:
                return None
            matrix = _nearly_rigid(in_b[others], in_a[ones], 1 / a.points[ones, 2], stiffness=reach)
        return Alignment(matrix * [*flip, 1], in_a[ones], b.points[others, :2])


def _directions(logits: np.ndarray) -> np.ndarray:
    """The angle of each wheel's strongest spoke, drawn towards the stronger of its neighbours."""
    spokes = logits.argmax(axis=1)[:, None] + np.array([-1, 0, 1])
    near = np.take_along_axis(logits, spokes % SPOKES, axis=1)
    weights = np.exp((near - near[:, 1:2]) / 2)
    return ((spokes * weights).sum(axis=1) / weights.sum(axis=1) * (2 * np.pi / SPOKES)).astype(np.float32)


def _turning(angles: np.ndarray) -> np.ndarray:
    """For each angle, the matrix that turns a wheel by it, between spokes if need be."""
    shifts = np.fft.irfft(np.exp(-1j * angles[:, None] * np.arange(SPOKES // 2 + 1))).astype(np.float32)
    return shifts[:, np.subtract.outer(np.arange(SPOKES), np.arange(SPOKES))]


def _mutual(alike: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns that are each other's best."""
    best = alike.argmax(axis=1)
    likeness = alike[np.arange(len(alike)), best]
    rows = np.flatnonzero((likeness > LEAST_LIKENESS) & (likeness >= alike.max(axis=0)[best]))
    return rows, best[rows]


def _mutual_nearby(
    wheels_a: np.ndarray, wheels_b: np.ndarray, in_a: np.ndarray, in_b: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """The same among points, each an x, a y and a log scale, that lie within reach of each other."""
    order = np.argsort(in_b[:, 0])
    firsts = np.searchsorted(in_b[order, 0], in_a[:, 0] - reach)
    best_of_a, best_of_b = _best_nearby(wheels_a, wheels_b, in_a, in_b, reach, order, firsts)
    ones = np.flatnonzero((best_of_a >= 0) & (best_of_b[best_of_a] == np.arange(len(in_a))))
    return ones, best_of_a[ones]


@numba.njit(nogil=True, cache=True, fastmath=True)
def _best_nearby(
    wheels_a: np.ndarray,
    wheels_b: np.ndarray,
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
            for place in range(wheels_a.shape[1]):
                likeness += wheels_a[one, place] * wheels_b[other, place]
            if likeness > most_a[one]:
                most_a[one], best_of_a[one] = likeness, other
            if likeness > most_b[other]:
                most_b[other], best_of_b[other] = likeness, one
    return best_of_a, best_of_b


def _nearly_rigid(moving: np.ndarray, fixed: np.ndarray, weights: np.ndarray, stiffness: float) -> np.ndarray:
    """A least-squares affine map that stretches only as far as the points insist.

    Damp paper and a copyist's eye do stretch a bone, but a few points in one corner cannot say how.
    """
    weights = weights / weights.mean()
    source, target = moving @ [1, 1j], fixed @ [1, 1j]
    start, end = np.average(source, weights=weights), np.average(target, weights=weights)
    terms = np.column_stack([source - start, np.conj(source - start)])
    weighted = terms.conj().T * weights
    rigid, stretch = np.linalg.solve(
        weighted @ terms + np.diag([1e-6, (20 * stiffness) ** 2]), weighted @ (target - end)
    )
    columns = np.array(
        [rigid + stretch, 1j * (rigid - stretch), end - rigid * start - stretch * np.conj(start)]
    )
    return np.stack([columns.real, columns.imag])
