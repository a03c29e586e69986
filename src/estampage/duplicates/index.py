"""Retrieval: each keypoint asks an index for its like, and the answers vote for scans and poses."""

import cmath
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO

import faiss
import numba
import numpy as np

from estampage.duplicates.features import Guess

NEIGHBOURS = 12
PROBES = 12
SEEDS = 24
DIMENSIONS = 64
EXACT_BELOW = 20_000
"""Fewer points than this are too few to train a quantiser on, and quick to search in full."""
POINTS_PER_CELL_SAMPLE = 40
TURN_HANDICAP = 0.6
"""Books print bones upright, and chance has four times as many ways to match them turned."""
UPRIGHT_RADIANS = math.radians(35)
MIRROR_HANDICAP = 0.6
"""Mirrored prints are rare, and a shell's left half is much like its right."""


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The scans that a query's points vote for, most votes first. One may stand twice: plain and mirrored."""

    scans: np.ndarray
    votes: np.ndarray
    mirrored: np.ndarray
    poses: np.ndarray
    """Complex: the zoom and the turn."""
    sizes: np.ndarray
    """For each, the number of points of the query or of the scan, whichever is less."""

    def guess(self, place: int) -> Guess:
        pose = complex(self.poses[place])
        return Guess(bool(self.mirrored[place]), cmath.phase(pose), abs(pose))


class PointIndex:
    """The keypoints of many scans, at about 40 bytes each."""

    def __init__(self, vectors: faiss.Index, planned_scans: int) -> None:
        self.vectors = vectors
        self.planned_scans = planned_scans
        self.keys: list[str] = []
        self.points = np.zeros((0, 4), np.float32)
        self.ends = np.zeros(0, np.int64)

    @staticmethod
    def sample_size(points: int) -> int:
        """How many vectors `train` wants for an index of so many points."""
        return POINTS_PER_CELL_SAMPLE * _cells(points)

    @classmethod
    def train(cls, sample: np.ndarray, *, points: int, scans: int) -> "PointIndex":
        """An empty index, shaped for so many points like those of the sample."""
        if points < EXACT_BELOW:
            return cls(faiss.IndexFlatL2(sample.shape[1]), scans)
        cells = min(_cells(points), len(sample) // POINTS_PER_CELL_SAMPLE)
        coarse = f"IVF{cells}" + ("_HNSW32" if cells > 8192 else "")
        width = min(DIMENSIONS, sample.shape[1] // 2 * 2)
        vectors = faiss.index_factory(sample.shape[1], f"PCAR{width},{coarse},PQ{width // 2}x4fs")
        inverted = faiss.extract_index_ivf(vectors)
        inverted.cp.niter, inverted.nprobe = 6, PROBES
        vectors.train(sample)
        return cls(vectors, scans)

    def extend(self, blocks: Iterable[tuple[Sequence[str], Sequence[np.ndarray], np.ndarray]]) -> None:
        """Add blocks of scans, each as their keys, the points of each, and all their vectors."""
        parts = [self.points]
        for keys, points, vectors in blocks:
            self.vectors.add(vectors)
            self.keys += keys
            parts += points
        self.ends = np.concatenate([self.ends, np.cumsum([len(part) for part in parts])[1:]])
        self.points = np.concatenate(parts)

    def search(self, points: np.ndarray, vectors: np.ndarray, allowed: np.ndarray, *, top: int) -> Shortlist:
        """The `top` scans, among those `allowed`, for a query's points and its (2, n, d) vectors."""
        faiss.omp_set_num_threads(1)  # Callers already keep every core busy.
        distances, found = self.vectors.search(vectors.reshape(-1, vectors.shape[2]), NEIGHBOURS)
        # A match counts as far as it stands out from the crowd, so a common sign or a straight edge
        # counts for little.
        weights = np.sqrt(distances[:, -1:].clip(0, 4)) - np.sqrt(distances.clip(0, 4)) + 0.04
        scans = np.searchsorted(self.ends, found, side="right")
        rows, columns = np.nonzero((found >= 0) & allowed[scans])
        groups = 2 * scans[rows, columns] + rows // len(points)
        # A point votes once for a scan, by its best match there.
        _, once = np.unique(groups * len(found) + rows, return_index=True)
        once = once[np.lexsort((-weights[rows[once], columns[once]], groups[once]))]
        rows, columns, groups = rows[once], columns[once], groups[once]
        in_a, in_b = points[rows % len(points)], self.points[found[rows, columns]]
        groups, votes, poses = _tally(groups, weights[rows, columns], in_a, in_b)

        best = np.argsort(-votes, kind="stable")[: 2 * top]
        listed, mirrored = np.divmod(groups[best].astype(np.int32), 2)
        sizes = np.minimum(self.ends[listed] - self.ends[listed - 1] * (listed > 0), len(points))
        return Shortlist(listed, votes[best], mirrored > 0, poses[best], sizes.astype(np.int16))

    def save(self, file: IO[bytes]) -> None:
        vectors = faiss.serialize_index(self.vectors)
        np.savez(
            file,
            vectors=vectors,
            planned=self.planned_scans,
            keys=self.keys,
            points=self.points,
            ends=self.ends,
        )

    @classmethod
    def load(cls, file: IO[bytes]) -> "PointIndex":
        with np.load(file) as saved:
            index = cls(faiss.deserialize_index(saved["vectors"]), int(saved["planned"]))
            index.keys, index.points, index.ends = saved["keys"].tolist(), saved["points"], saved["ends"]
        return index


def _cells(points: int) -> int:
    return 2 * math.isqrt(points)


def _tally(
    groups: np.ndarray, weights: np.ndarray, in_a: np.ndarray, in_b: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each group, its votes and its pose, from matches sorted by group and weight. Odd ones are mirrored."""
    flips = 1 - 2 * (groups % 2)
    a, b = in_a[:, 0] + 1j * in_a[:, 1], in_b[:, 0] + 1j * flips * in_b[:, 1]
    poses = in_a[:, 2] / in_b[:, 2] * np.exp(1j * (in_a[:, 3] - flips * in_b[:, 3]))
    groups, starts = np.unique(groups, return_index=True)
    mirrored = groups % 2 == 1
    votes, agreed = np.zeros(len(groups), np.float32), np.ones(len(groups), np.complex64)
    _count_agreeing(
        np.append(starts, len(a)), weights, a, b, poses, in_a[:, 2].copy(), mirrored, votes, agreed
    )
    votes[mirrored] *= MIRROR_HANDICAP
    return groups, votes, agreed


@numba.njit(nogil=True, cache=True)
def _count_agreeing(
    bounds: np.ndarray,
    weights: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    poses: np.ndarray,
    scales: np.ndarray,
    mirrored: np.ndarray,
    most: np.ndarray,
    agreed: np.ndarray,
) -> None:
    """For each group, write the weight and the pose of the matches that agree with the best of its seeds."""
    for group in range(len(most)):
        start, end = bounds[group], bounds[group + 1]
        for seed in range(start, min(end, start + SEEDS)):
            votes, pose_sum, spread, inverse = 0.0, 0j, 0.0, 1 / poses[seed]
            for other in range(start, end):
                # The two must agree on the zoom within a factor of 1.8, and on the turn within 32 degrees.
                ratio = poses[other] * inverse
                size = _squared(ratio)
                if not (0.3 < size < 3.3 and ratio.real > 0 and ratio.real**2 > 0.72 * size):
                    continue
                pose = (poses[seed] + poses[other]) / 2
                step_a, step_b = a[other] - a[seed], b[other] - b[seed]
                scale, length = min(scales[seed], scales[other]), math.sqrt(_squared(step_a))
                if _squared(step_a - pose * step_b) < (0.3 * length + scale) ** 2:
                    # Neighbours see the same sign as the seed, and say little more than it does.
                    votes += weights[other] * min(1.0, 0.3 + length / (10 * scale))
                    pose_sum += weights[other] * (step_a * step_b.conjugate() + pose * 9 * scale**2)
                    spread += weights[other] * (_squared(step_b) + 9 * scale**2)
            # A mirrored pose flips top to bottom, so it is upright at half a turn.
            if abs(cmath.phase(-pose_sum if mirrored[group] else pose_sum)) > UPRIGHT_RADIANS:
                votes *= TURN_HANDICAP
            if votes > most[group]:
                most[group], agreed[group] = votes, pose_sum / spread


@numba.njit(inline="always")
def _squared(number: complex) -> float:
    return number.real**2 + number.imag**2
