"""What is kept of each scan, and what a method of describing it must offer."""

import json
import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from estampage.duplicates.tracing import BoneCrop, Tracing


@dataclass(frozen=True, eq=False)
class Features:
    """A scan's tracing and its described keypoints."""

    points: np.ndarray
    """float32 (n, 4), the strongest first: x, y, scale and direction in radians."""
    descriptors: np.ndarray
    """int8, one for each point, shaped as the method likes."""

    size_px: float
    """That of the tracing."""
    _unpack_tracing: Callable[[], Tracing]

    @classmethod
    def of(cls, tracing: Tracing, points: np.ndarray, descriptors: np.ndarray) -> "Features":
        return cls(points, descriptors, tracing.size_px, lambda: tracing)

    @cached_property
    def tracing(self) -> Tracing:
        """Unpacked only when asked for: most pairs are given up on their keypoints alone."""
        return self._unpack_tracing()

    def strongest(self, share: float, fewest: int) -> "Features":
        """Keep a share of the points, but no fewer than so many."""
        kept = np.s_[: max(fewest, round(share * len(self.points)))]
        return replace(self, points=self.points[kept], descriptors=self.descriptors[kept])

    def to_bytes(self) -> bytes:
        tracing, shapes = self.tracing, (self.descriptors.shape, self.tracing.bone.shape)
        facts = json.dumps([tracing.to_original.tolist(), tracing.drawn, self.size_px, *shapes]).encode()
        maps = zlib.compress((tracing.strokes | tracing.bone).tobytes(), 1)
        return b"".join([facts, b"\n", self.points.tobytes(), self.descriptors.tobytes(), maps])

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Features":
        facts, _, arrays = packed.partition(b"\n")
        to_original, drawn, size_px, shape, maps_shape = json.loads(facts)
        points = np.frombuffer(arrays, np.float32, 4 * shape[0]).reshape(-1, 4).copy()
        descriptors = np.frombuffer(arrays, np.int8, math.prod(shape), points.nbytes).reshape(shape)

        def tracing() -> Tracing:
            maps = zlib.decompress(arrays[points.nbytes + descriptors.nbytes :])
            both = np.frombuffer(maps, np.uint8).reshape(maps_shape)
            return Tracing(both & 0xF0, both & 1, np.array(to_original), drawn)

        return cls(points, descriptors, size_px, tracing)


@dataclass(frozen=True)
class RoughPose:
    """Roughly how b lies on a: flipped top to bottom if `mirrored`, then turned and zoomed."""

    mirrored: bool
    turn: float
    zoom: float

    def inverse(self) -> "RoughPose":
        return RoughPose(self.mirrored, self.turn if self.mirrored else -self.turn, 1 / self.zoom)


@dataclass(frozen=True, eq=False)
class Alignment:
    """An affine map from b's working pixels to a's, and the pairs of points that bear it out."""

    b_to_a: np.ndarray
    in_a: np.ndarray
    in_b: np.ndarray


class DuplicateMethod(Protocol):
    """A way to describe keypoints and to pair them."""

    @property
    def key(self) -> str:
        """Names the method, its settings and its network."""

    def describe(self, crop: BoneCrop) -> Features:
        """Trace a bone, and find and describe its keypoints."""

    def vectors(self, features: Features) -> np.ndarray:
        """Unit vectors (2, n, d) for the index: each point as it is, and mirrored about its direction."""

    def align(self, a: Features, b: Features, guess: RoughPose) -> Alignment | None:
        """Lay b on a, starting from a guess. None if too few points pair up."""


def quantised(descriptors: np.ndarray) -> np.ndarray:
    """Descriptors as int8. Their directions survive, and `unit` gives them their length back."""
    largest = np.abs(descriptors).max(axis=tuple(range(1, descriptors.ndim)), keepdims=True)
    return np.round(descriptors * (127 / np.maximum(largest, 1e-9))).astype(np.int8)


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / (np.sqrt(np.einsum("...d,...d", vectors, vectors))[..., None] + np.float32(1e-9))
