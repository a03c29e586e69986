"""Poses and closed curves, in millimetres, with x to the right and y down."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

MM_PER_INCH = 25.4


@dataclass(frozen=True)
class Pose:
    """A turn about the origin (radians, clockwise on the page), then a shift."""

    angle: float = 0.0
    x_mm: float = 0.0
    y_mm: float = 0.0

    @property
    def matrix(self) -> np.ndarray:
        """The 2 x 3 affine matrix."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, -sin, self.x_mm], [sin, cos, self.y_mm]])

    def apply(self, points_mm: np.ndarray) -> np.ndarray:
        """Move points of shape (..., 2)."""
        matrix = self.matrix
        return points_mm @ matrix[:, :2].T + matrix[:, 2]

    def inverse(self) -> "Pose":
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return Pose(-self.angle, -cos * self.x_mm - sin * self.y_mm, sin * self.x_mm - cos * self.y_mm)

    def __matmul__(self, first: "Pose") -> "Pose":
        """The pose that applies `first`, then this one."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return Pose(
            math.remainder(self.angle + first.angle, math.tau),
            cos * first.x_mm - sin * first.y_mm + self.x_mm,
            sin * first.x_mm + cos * first.y_mm + self.y_mm,
        )

    def to_pixels(self, from_mm_per_px: float, to_mm_per_px: float) -> list[float]:
        """Six numbers, row by row, that map the moved scan's pixels to the fixed scan's."""
        return (self.matrix * [from_mm_per_px, from_mm_per_px, 1] / to_mm_per_px).ravel().tolist()

    @classmethod
    def from_pixels(cls, matrix: list[float], to_mm_per_px: float) -> "Pose":
        """The turn and shift of a pixel matrix. Its change of scale is dropped."""
        return cls(math.atan2(matrix[3], matrix[0]), matrix[2] * to_mm_per_px, matrix[5] * to_mm_per_px)

    @classmethod
    def fit(cls, moving_mm: np.ndarray, fixed_mm: np.ndarray) -> "Pose":
        """The least-squares pose that takes each moving point to its fixed one."""
        moving, fixed = moving_mm @ [1, 1j], fixed_mm @ [1, 1j]
        angle = float(np.angle(np.vdot(moving - moving.mean(), fixed - fixed.mean())))
        shift = fixed.mean() - moving.mean() * np.exp(1j * angle)
        return cls(angle, float(shift.real), float(shift.imag))


def signed_area(ring: np.ndarray) -> float:
    """Positive when the ring runs clockwise on the page."""
    following = np.roll(ring, -1, axis=0)
    return float(np.sum(ring[:, 0] * following[:, 1] - ring[:, 1] * following[:, 0]) / 2)


def resample(ring: np.ndarray, step: float) -> np.ndarray:
    """Points evenly spaced along a closed curve, as near to `step` apart as its length allows."""
    closed = np.vstack([ring, ring[:1]])
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(closed, axis=0).T))])
    wanted = np.linspace(0, along[-1], max(8, round(along[-1] / step)), endpoint=False)
    return np.column_stack([np.interp(wanted, along, closed[:, 0]), np.interp(wanted, along, closed[:, 1])])


@dataclass(frozen=True, eq=False)
class Outline:
    """The edge of one piece: (n, 2) points, clockwise on the page, from the original's top left pixel."""

    points_mm: np.ndarray
    holes_mm: tuple[np.ndarray, ...] = ()
    """The edges of the holes in it, where other pieces may lie."""
    eroded: bool = False
    """Whether it is traced from a photograph, where true neighbours lie further apart than in rubbings."""

    @classmethod
    def around(cls, ring_mm: np.ndarray) -> "Outline":
        """An outline from a ring that runs either way."""
        return cls(ring_mm if signed_area(ring_mm) >= 0 else ring_mm[::-1])

    def mapped(self, move: Callable[[np.ndarray], np.ndarray]) -> "Outline":
        """Pass the points of the edge and of each hole through a function, such as `Pose.apply`."""
        return Outline(move(self.points_mm), tuple(map(move, self.holes_mm)), self.eroded)

    @property
    def rings_mm(self) -> tuple[np.ndarray, ...]:
        """The edge, then the holes."""
        return self.points_mm, *self.holes_mm

    @property
    def area_mm2(self) -> float:
        return signed_area(self.points_mm)

    @property
    def box_mm(self) -> tuple[float, float, float, float]:
        """x1, y1, x2, y2."""
        (x1, y1), (x2, y2) = self.points_mm.min(axis=0), self.points_mm.max(axis=0)
        return float(x1), float(y1), float(x2), float(y2)
