"""What is kept of each scan, and what a method of describing it must offer."""

import io
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from estampage.duplicates.tracing import Cutout, Tracing


@dataclass(frozen=True, eq=False)
class Features:
    """A scan's tracing and its described keypoints."""

    tracing: Tracing
    points: np.ndarray
    """(n, 4): x, y, scale and direction in radians."""
    descriptors: np.ndarray
    """int8, one for each point, shaped as the method likes."""

    def to_bytes(self) -> bytes:
        tracing, stream = self.tracing, io.BytesIO()
        _, maps = cv2.imencode(".png", tracing.strokes | tracing.bone)
        for array in (maps, tracing.to_original, tracing.drawn, self.points, self.descriptors):
            np.save(stream, array)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Features":
        stream = io.BytesIO(packed)
        maps, to_original, drawn, points, descriptors = (np.load(stream) for _ in range(5))
        both = cv2.imdecode(maps, cv2.IMREAD_GRAYSCALE)
        return cls(Tracing(both & 0xF0, both & 1, to_original, bool(drawn)), points, descriptors)


@dataclass(frozen=True)
class Guess:
    """Roughly how b lies on a: flipped top to bottom if `mirrored`, then turned and zoomed."""

    mirrored: bool
    turn: float
    zoom: float

    def inverse(self) -> "Guess":
        return Guess(self.mirrored, self.turn if self.mirrored else -self.turn, 1 / self.zoom)


@dataclass(frozen=True, eq=False)
class Alignment:
    """An affine map from b's working pixels to a's, and the pairs of points that bear it out."""

    b_to_a: np.ndarray
    in_a: np.ndarray
    in_b: np.ndarray


class Method(Protocol):
    """A way to describe keypoints and to pair them."""

    @property
    def key(self) -> str:
        """Names the method, its settings and its network."""

    def describe(self, cutout: Cutout) -> Features: ...

    def vectors(self, features: Features) -> np.ndarray:
        """Unit vectors (2, n, d) for the index: each point as it is, and mirrored about its direction."""

    def align(self, a: Features, b: Features, guess: Guess) -> Alignment | None: ...


def quantised(descriptors: np.ndarray) -> np.ndarray:
    """Descriptors as int8. Their directions survive, and `unit` gives them their length back."""
    largest = np.abs(descriptors).max(axis=tuple(range(1, descriptors.ndim)), keepdims=True)
    return np.round(descriptors * (127 / np.maximum(largest, 1e-9))).astype(np.int8)


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / (np.sqrt(np.einsum("...d,...d", vectors, vectors))[..., None] + np.float32(1e-9))
