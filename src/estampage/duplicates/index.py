"""Retrieval: each keypoint asks an index for its like, and the answers vote for scans and poses."""

import cmath
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from estampage.compiling import compiled_loop
from estampage.duplicates.features import RoughPose
from estampage.mapped import load_faiss, packed_index, unpacked_index

NEIGHBOURS = 12
PROBES = 6
SEEDS = 24
DIMENSIONS = 64
EXACT_BELOW = 20_000
"""Fewer points than this are too few to train a quantiser on, and quick to search in full."""
POINTS_PER_CELL_SAMPLE = 40
FEWEST_CELLS = 16
GRAPH_ABOVE_CELLS = 4096
"""Among more cells, a graph finds the nearest ones."""
POINT_BYTES = 8
TURN_STEP_RADIANS = 2 * math.pi / 64
TURN_HANDICAP = 0.6
"""Books print bones upright, and chance has four times as many ways to match them turned."""
UPRIGHT_RADIANS = math.radians(35)
MIRRORED_SHARE = 0.5
"""So many of a query's points also ask mirrored: such prints are rare, and a shell's halves are alike."""

_SHORTLIST_ROW = np.dtype("<i4, <f4, ?, <c8")


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The scans that a query's points vote for, most votes first. One may stand twice: plain and mirrored."""

    scans: np.ndarray
    votes: np.ndarray
    mirrored: np.ndarray
    poses: np.ndarray
    """Complex: the zoom and the turn."""

    def guess(self, place: int) -> RoughPose:
        """The pose of one entry, in steps so coarse that a few more scans in the index seldom change it."""
        pose = complex(self.poses[place])
        turn = round(cmath.phase(pose) / TURN_STEP_RADIANS) * TURN_STEP_RADIANS
        return RoughPose(bool(self.mirrored[place]), turn, 2 ** (round(8 * math.log2(abs(pose))) / 8))

    def to_bytes(self) -> bytes:
        return np.rec.fromarrays(list(vars(self).values()), _SHORTLIST_ROW).tobytes()

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Shortlist":
        rows = np.frombuffer(packed, _SHORTLIST_ROW)
        return cls(*(rows[name] for name in _SHORTLIST_ROW.names or ()))


class Quantiser:
    """Turns a scan's keypoints into short codes. A scan's codes do not depend on any other scan's."""

    def __init__(self, packed: bytes | memoryview) -> None:
        self.packed = packed
        self._coder = self.empty_index()
        self.row_bytes = POINT_BYTES + self._coder.sa_code_size()

    @staticmethod
    def sample_size(points: int) -> int:
        """How many vectors `train` wants for an index of so many points."""
        return POINTS_PER_CELL_SAMPLE * math.isqrt(points)

    @classmethod
    def train(cls, sample: np.ndarray, *, points: int) -> "Quantiser":
        """For an index of about so many points like those of the sample."""
        cells = min(math.isqrt(points), len(sample) // POINTS_PER_CELL_SAMPLE)
        faiss = load_faiss()  # On several threads, the result would depend on their timing.
        if points < EXACT_BELOW or cells < FEWEST_CELLS:
            return cls(packed_index(faiss.IndexFlatL2(sample.shape[1])).tobytes())
        coarse = f"IVF{cells}" + ("_HNSW32" if cells > GRAPH_ABOVE_CELLS else "")
        width = min(DIMENSIONS, sample.shape[1] // 2 * 2)
        coder = faiss.index_factory(sample.shape[1], f"PCAR{width},{coarse},PQ{width // 2}x4np")
        inverted = faiss.extract_index_ivf(coder)
        inverted.cp.niter, inverted.by_residual = 6, False
        coder.train(sample)
        return cls(packed_index(coder).tobytes())

    def empty_index(self) -> Any:
        return unpacked_index(self.packed)

    def encode(self, points: np.ndarray, vectors: np.ndarray) -> bytes:
        """A row of `row_bytes` for each of a scan's (n, 4) points and (n, d) vectors."""
        load_faiss()
        return np.hstack([points.astype(np.float16).view(np.uint8), self._coder.sa_encode(vectors)]).tobytes()


@dataclass(frozen=True, eq=False)
class PointIndex:
    """The keypoints of many scans, at about 32 bytes each. A scan is known by its place among them."""

    vectors: Any
    """A FAISS index."""
    points: np.ndarray
    ends: np.ndarray
    """For each scan, the number of points up to its last."""

    @classmethod
    def from_files(cls, files: Mapping[str, Any]) -> "PointIndex":
        """From buffers that hold what `index_files` made."""
        return cls(
            unpacked_index(files["vectors"]),
            np.frombuffer(files["points"], np.float16).reshape(-1, 4),
            np.frombuffer(files["ends"], np.int64),
        )

    def search(self, points: np.ndarray, vectors: np.ndarray, allowed: np.ndarray, *, top: int) -> Shortlist:
        """List the `top` scans, among those `allowed`, for a query's points and its (2, n, d) vectors."""
        load_faiss()
        plain = np.arange(len(points))
        asking = np.concatenate([plain, plain[: math.ceil(MIRRORED_SHARE * len(plain))]])
        flipped = (np.arange(len(asking)) >= len(plain)).astype(int)
        distances, found = self.vectors.search(vectors[flipped, asking], NEIGHBOURS)
        # A match counts as far as it stands out from the crowd, so a common sign or a straight edge
        # counts for little.
        weights = np.sqrt(distances[:, -1:].clip(0, 4)) - np.sqrt(distances.clip(0, 4)) + 0.04
        rows, matches, scans, weights = _ballots(found, weights, self.ends, allowed)
        groups = 2 * scans + flipped[rows]
        # Weights are positive, so they sort as their bits do. One key is far quicker to sort than two.
        order = np.argsort((groups << 32) - weights.view(np.int32))
        in_a, in_b = points.take(asking[rows[order]], axis=0), self.points.take(matches[order], axis=0)
        groups, votes, poses = _tally(groups[order], weights[order], in_a, in_b.astype(np.float32))

        best = np.argsort(-votes, kind="stable")[: 2 * top]
        listed, mirrored = np.divmod(groups[best].astype(np.int32), 2)
        return Shortlist(listed, votes[best], mirrored > 0, poses[best])


def index_files(quantiser: Quantiser, scans: Iterable[bytes]) -> dict[str, np.ndarray]:
    """Put encoded scans together as the arrays of a `PointIndex`. A blank scan is empty bytes."""
    faiss, index, points, counts = load_faiss(), quantiser.empty_index(), bytearray(), []
    exact = isinstance(index, faiss.IndexFlat)
    plain = index if exact else faiss.downcast_index(index.index)
    for encoded in scans:
        rows = np.frombuffer(encoded, np.uint8).reshape(-1, quantiser.row_bytes)
        plain.add_sa_codes(rows[:, POINT_BYTES:].copy(), np.arange(len(rows)) + len(points) // POINT_BYTES)
        points += rows[:, :POINT_BYTES].tobytes()
        counts.append(len(rows))
    if not exact:
        # The same codes, laid out for the processor's vector instructions.
        quick = faiss.IndexIVFPQFastScan(plain)
        quick.nprobe = PROBES
        # Unlike `reset`, this hands back the memory of the first layout.
        plain.replace_invlists(None)
        vectors = faiss.IndexPreTransform(index.chain.at(0), quick)
    return {
        "vectors": packed_index(index if exact else vectors),
        "points": np.frombuffer(points, np.uint8),
        "ends": np.cumsum(counts, dtype=np.int64),
    }


@compiled_loop()
def _ballots(
    found: np.ndarray, weights: np.ndarray, ends: np.ndarray, allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The row, the point, the scan and the weight of each match that votes: a row's best in each scan."""
    kept, last_voter, count = np.empty((3, found.size), np.int64), np.full(len(ends), -1, np.int32), 0
    kept_weights = np.empty(found.size, np.float32)
    for row in range(len(found)):
        for column in range(found.shape[1]):
            scan = np.searchsorted(ends, found[row, column], side="right")
            if found[row, column] >= 0 and allowed[scan] and last_voter[scan] != row:
                last_voter[scan], kept_weights[count] = row, weights[row, column]
                kept[0, count], kept[1, count], kept[2, count] = row, found[row, column], scan
                count += 1
    return kept[0, :count], kept[1, :count], kept[2, :count], kept_weights[:count]


def _tally(
    groups: np.ndarray, weights: np.ndarray, in_a: np.ndarray, in_b: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each group, its votes and its pose, from matches sorted by group and weight. Odd ones are mirrored."""
    flips = (1 - 2 * (groups & 1)).astype(np.float32)
    a, b = in_a[:, 0] + 1j * in_a[:, 1], in_b[:, 0] + 1j * flips * in_b[:, 1]
    turns = in_a[:, 3] - flips * in_b[:, 3]
    poses = in_a[:, 2] / in_b[:, 2] * (np.cos(turns) + 1j * np.sin(turns))
    groups = groups[starts := np.flatnonzero(np.diff(groups, prepend=-1))]
    mirrored = groups % 2 == 1
    votes, agreed = np.zeros(len(groups), np.float32), np.ones(len(groups), np.complex64)
    _count_agreeing(
        np.append(starts, len(a)), weights, a, b, poses, in_a[:, 2].copy(), mirrored, votes, agreed
    )
    return groups, votes, agreed


@compiled_loop(fastmath=True, error_model="numpy")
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
            votes, pose_sum, spread = 0.0, 0j, 0.0
            inverse = poses[seed].conjugate() * (1 / _squared(poses[seed]))
            for other in range(start, end):
                # The two must agree on the zoom within a factor of 1.8, and on the turn within 32 degrees.
                ratio = poses[other] * inverse
                size = _squared(ratio)
                if not (0.3 < size < 3.3 and ratio.real > 0 and ratio.real**2 > 0.72 * size):
                    continue
                pose = (poses[seed] + poses[other]) * 0.5
                step_a, step_b = a[other] - a[seed], b[other] - b[seed]
                scale, length = min(scales[seed], scales[other]), math.sqrt(_squared(step_a))
                if _squared(step_a - pose * step_b) < (0.3 * length + scale) ** 2:
                    # Neighbours see the same sign as the seed, and say little more than it does.
                    votes += weights[other] * min(1.0, 0.3 + length / (10 * scale))
                    pose_sum += weights[other] * (step_a * step_b.conjugate() + pose * 9 * scale**2)
                    spread += weights[other] * (_squared(step_b) + 9 * scale**2)
            # A mirrored pose flips top to bottom, so it is upright at half a turn.
            upright = -pose_sum.real if mirrored[group] else pose_sum.real
            if upright < math.cos(UPRIGHT_RADIANS) * math.sqrt(_squared(pose_sum)):
                votes *= TURN_HANDICAP
            if votes > most[group]:
                most[group], agreed[group] = votes, pose_sum / spread


@numba.njit(inline="always")
def _squared(number: complex) -> float:
    return number.real**2 + number.imag**2
