"""Retrieval: each keypoint asks an index for its like, and the answers vote for scans and poses."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO

import faiss
import numba
import numpy as np

from estampage.duplicates.features import Guess

NEIGHBOURS = 10
PROBES = 12
DIMENSIONS = 64
EXACT_BELOW = 20_000
"""Fewer points than this are too few to train a quantiser on, and quick to search in full."""
POINTS_PER_CELL_SAMPLE = 40
MIRROR_HANDICAP = 0.8
"""Mirrored prints are rare, and a shell's left half is much like its right."""


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The scans that a query's points vote for, most votes first. One may stand twice: plain and mirrored."""

    scans: np.ndarray
    votes: np.ndarray
    poses: np.ndarray
    asked: int
    """The number of the query's points."""

    def guess(self, place: int) -> Guess:
        mirrored, turn, zoom = self.poses[place].tolist()
        return Guess(bool(mirrored), turn, zoom)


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
        distances, found = self.vectors.search(vectors.reshape(-1, vectors.shape[2]), NEIGHBOURS + 2)
        # A match counts as far as it stands out from the crowd, so a common sign or a straight edge
        # counts for little.
        weights = np.sqrt(distances[:, -1:].clip(0, 4)) - np.sqrt(distances.clip(0, 4)) + 0.04
        scans = np.searchsorted(self.ends, found, side="right")
        rows, columns = np.nonzero((found >= 0) & allowed[scans])
        groups = 2 * scans[rows, columns] + rows // len(points)
        # A point votes once for a scan, by its best match there.
        _, once = np.unique(groups * len(found) + rows, return_index=True)
        rows, columns, groups = rows[once], columns[once], groups[once]
        tallies = _tally(
            groups, weights[rows, columns], points[rows % len(points)], self.points[found[rows, columns]]
        )
        tallies = tallies[np.argsort(-tallies[:, 1], kind="stable")]
        tallies = tallies[: 2 * top]
        return Shortlist(
            tallies[:, 0].astype(np.int32),
            tallies[:, 1].copy(),
            tallies[:, 2:].astype(np.float32),
            len(points),
        )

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


@numba.njit(nogil=True, cache=True)
def _tally(groups: np.ndarray, weights: np.ndarray, in_a: np.ndarray, in_b: np.ndarray) -> np.ndarray:
    """For each run of equal groups, the matches that agree best: scan, votes, mirrored, turn and zoom."""
    flips = 1 - 2 * (groups % 2)
    a, b = in_a[:, 0] + 1j * in_a[:, 1], in_b[:, 0] + 1j * flips * in_b[:, 1]
    poses = in_a[:, 2] / in_b[:, 2] * np.exp(1j * (in_a[:, 3] - flips * in_b[:, 3]))
    tallies, count, start = np.zeros((len(groups), 5)), 0, 0
    while start < len(groups):
        end = np.searchsorted(groups, groups[start], side="right")
        most, best = -1.0, 0j
        for seed in start + np.argsort(-weights[start:end])[:24]:
            votes, pose_sum, spread = 0.0, 0j, 0.0
            for other in range(start, end):
                ratio = poses[other] / poses[seed]
                if not (0.55 < abs(ratio) < 1.8 and ratio.real > 0.85 * abs(ratio)):
                    continue
                pose = (poses[seed] + poses[other]) / 2
                step_a, step_b = a[other] - a[seed], b[other] - b[seed]
                scale = min(in_a[seed, 2], in_a[other, 2])
                if abs(step_a - pose * step_b) < 0.3 * abs(step_a) + scale:
                    # Neighbours see the same sign as the seed, and say little more than it does.
                    apart = min(1.0, 0.3 + abs(step_a) / (10 * scale))
                    votes += weights[other] * apart
                    pose_sum += weights[other] * (step_a * np.conj(step_b) + pose * 9 * scale**2)
                    spread += weights[other] * (abs(step_b) ** 2 + 9 * scale**2)
            if votes > most:
                most, best = votes, pose_sum / spread
        mirrored = groups[start] % 2
        handicap = MIRROR_HANDICAP if mirrored else 1.0
        tallies[count] = np.array([groups[start] // 2, most * handicap, mirrored, np.angle(best), abs(best)])
        count, start = count + 1, end
    return tallies[:count]
