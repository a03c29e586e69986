"""Posing one edge against another. Points are complex numbers here, so that a turn is a product."""

from typing import NamedTuple

import cv2
import numpy as np

from estampage.joins.compiled import compiled, inner, wrapped
from estampage.joins.contact import PHOTOGRAPH_CONTACT_MM
from estampage.joins.pieces import outward_normals

USUAL_GAP_MM = 1.1
"""Ink stops short of a broken edge, so a true seam has a steady gap, not a zero one."""
PHOTOGRAPH_GAP_MM = 2.4
"""What is photographed has often lost more of its edge."""
CONTACT_MM = 3.0
HELD = 300.0
FAR_MM = 12.0
CELLS_PER_MM = 2.0
OPPOSED = -0.3
GROWING_ROUNDS = 3
LEAST_GROWTH_POINTS = 8
STRIDES = (3, 3, 3, 2, 1)
"""Each step of a fit reads one point in so many. Neighbours say much the same, and the last step decides."""


class EdgeField(NamedTuple):
    """The fixed piece's edge, with a map from any place near it to its nearest point."""

    ring: np.ndarray
    normals: np.ndarray
    nearest: np.ndarray
    corner: complex
    gap_mm: float
    """The gap to expect."""
    contact_mm: float
    """The widest gap at which two edges still touch."""
    is_eroded: bool
    """Then wrong partners too come near in many places, so only one stretch is posed and measured."""


def as_complex(points_mm: np.ndarray) -> np.ndarray:
    """A view of (n, 2) float32 points as n complex numbers."""
    return np.ascontiguousarray(points_mm, np.float32).view(np.complex64)[:, 0]


def edge_field(ring_mm: np.ndarray, *, photograph: bool = False) -> EdgeField:
    corner = ring_mm.min(axis=0) - FAR_MM
    columns, rows = np.round((ring_mm - corner) * CELLS_PER_MM).astype(int).T
    margin = int(FAR_MM * CELLS_PER_MM)
    clear = np.ones((rows.max() + margin, columns.max() + margin), np.uint8)
    clear[rows, columns] = 0
    _, labels = cv2.distanceTransformWithLabels(clear, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    point_of = np.zeros(labels.max() + 1, np.int32)
    point_of[labels[rows, columns]] = np.arange(len(ring_mm))
    normals = as_complex(outward_normals(ring_mm))
    gaps_mm = (PHOTOGRAPH_GAP_MM, PHOTOGRAPH_CONTACT_MM) if photograph else (USUAL_GAP_MM, CONTACT_MM)
    return EdgeField(
        as_complex(ring_mm).copy(), normals, point_of[labels], complex(*corner), *gaps_mm, photograph
    )


@inner
def dot(u: complex, v: complex) -> float:
    return u.real * v.real + u.imag * v.imag


@inner
def unit(u: complex) -> complex:
    scale = 1 / np.sqrt(dot(u, u) + 1e-12)
    return complex(u.real * scale, u.imag * scale)


@inner
def normal_at(ring: np.ndarray, j: int) -> complex:
    along = ring[wrapped(j + 1, len(ring))] - ring[wrapped(j - 1, len(ring))]
    return unit(complex(along.imag, -along.real))


@inner
def gap_at(field: EdgeField, point: complex) -> tuple[int, float]:
    """The nearest point of the fixed edge, and the distance to the edge: negative inside the piece."""
    at_mm = point - field.corner
    row, column = int(at_mm.imag * CELLS_PER_MM + 0.5), int(at_mm.real * CELLS_PER_MM + 0.5)
    if not (0 <= row < field.nearest.shape[0] and 0 <= column < field.nearest.shape[1]):
        return 0, FAR_MM
    i = field.nearest[row, column]
    offset = point - field.ring[i]
    across = dot(offset, field.normals[i])
    # Up to half a step of the distance along the edge is only the spacing of its points.
    along_squared = max(0.0, dot(offset, offset) - across * across - 0.4)
    return i, np.copysign(np.sqrt(across * across + along_squared), across)


@compiled
def depths_inside(field: EdgeField, points: np.ndarray) -> np.ndarray:
    """Measure how far each of an array of complex points lies within the fixed piece: negative outside."""
    return np.array([-gap_at(field, point)[1] for point in points.ravel()]).reshape(points.shape)


@inner
def pose_of_run(field: EdgeField, ring: np.ndarray, run: np.record) -> tuple[complex, complex]:
    """Find the turn and shift that lay a `RUN`'s points opposite each other, the usual gap apart."""
    at_a, at_b, points = run.at_a, run.at_b, run.points
    pad = max(0, (15 - points) // 2)
    sum_a = sum_b = cross = 0j
    for k in range(-pad, points + pad):
        i = wrapped(at_a + k + int(np.rint(run.slip * min(max(k / points, 0.0), 1.0))), len(field.ring))
        a, b = field.ring[i] + field.gap_mm * field.normals[i], ring[wrapped(at_b - k, len(ring))]
        sum_a, sum_b, cross = sum_a + a, sum_b + b, cross + a * b.conjugate()
    count = points + 2 * pad
    turn = unit(cross - sum_a * sum_b.conjugate() / count)
    return turn, (sum_a - turn * sum_b) / count


@compiled
def points_around(ring: np.ndarray, middle: int, reach: int) -> np.ndarray:
    """Number the points of a ring that lie within `reach` of `middle`."""
    reach = min(reach, len(ring) // 2)
    points = np.empty(2 * reach + 1, np.int64)
    for k in range(len(points)):
        points[k] = wrapped(middle - reach + k, len(ring))
    return points


@compiled
def points_near(field: EdgeField, ring: np.ndarray, turn: complex, shift: complex) -> np.ndarray:
    """Number the points of a posed ring that face the fixed edge, and touch it or nearly do."""
    near, count, j = np.empty(len(ring), np.int64), 0, 0
    while j < len(ring):
        i, gap = gap_at(field, turn * ring[j] + shift)
        beyond_mm = abs(gap) - field.contact_mm - 1
        if beyond_mm < 0 and dot(turn * normal_at(ring, j), field.normals[i]) < OPPOSED:
            near[count], count = j, count + 1
        j += max(1, int(beyond_mm))  # Points are a millimetre apart, so none between can be near.
    return near[:count]


@compiled
def grow_pose(
    field: EdgeField, ring: np.ndarray, fitted: int, turn: complex, shift: complex
) -> tuple[complex, complex]:
    """Refit a pose that rests on `fitted` points to all that then meet, for as long as those grow in number.

    A degree of error on a short stretch is millimetres at the far end of a long seam.
    """
    for _ in range(GROWING_ROUNDS):
        near = points_near(field, ring, turn, shift)
        if len(near) < fitted + LEAST_GROWTH_POINTS:
            break
        fitted = len(near)
        turn, shift = refine_pose(field, ring, near, turn, shift, 0j)
    return turn, shift


@compiled
def refine_pose(
    field: EdgeField, ring: np.ndarray, chosen: np.ndarray, turn: complex, shift: complex, held: complex
) -> tuple[complex, complex]:
    """Move the ring until its edge, at the `chosen` points, runs parallel to the fixed one.

    Chips count for little and overlap for much. A straight seam leaves the pose free to slide along it,
    so there it stays where it started. Nor does it move in the direction `held`, unless that is 0.
    """
    system = np.empty((4, 5))
    gap, looseness = field.gap_mm, np.sqrt(field.gap_mm / USUAL_GAP_MM)
    normals = np.empty(len(chosen), np.complex128)
    for k in range(len(chosen)):
        normals[k] = normal_at(ring, chosen[k])
    for step in range(len(STRIDES)):
        tolerance, stride = looseness * max(0.55, 1.4 - 0.3 * step), 1 if field.is_eroded else STRIDES[step]
        pivot = turn * ring[chosen[len(chosen) // 2]] + shift
        system[:] = 0
        system[0, 0], system[1, 1], system[2, 2], system[3, 3] = 0.7, 0.7, 80.0, 2.0
        system[0, 0] += HELD * held.real**2
        system[1, 1] += HELD * held.imag**2
        system[0, 1] = HELD * held.real * held.imag
        system[3, 4] = 2.0 * (field.gap_mm - gap)
        for k in range(step % stride, len(chosen), stride):
            point, own_normal = turn * ring[chosen[k]] + shift, turn * normals[k]
            i, distance = gap_at(field, point)
            if abs(distance) > field.contact_mm + 1 or dot(own_normal, field.normals[i]) > OPPOSED:
                continue
            normal, lever, error = unit(field.normals[i] - own_normal), point - pivot, distance - gap
            weight = stride * (tolerance**2 / (tolerance**2 + error**2) + (-2 < distance < 0))
            terms = (
                normal.real,
                normal.imag,
                lever.real * normal.imag - lever.imag * normal.real,
                -1.0,
                -error,
            )
            for row in range(4):
                for column in range(row, 5):
                    system[row, column] += weight * terms[row] * terms[column]
        _solve(system)
        twist = complex(np.cos(system[2, 4]), np.sin(system[2, 4]))
        turn, shift = twist * turn, twist * (shift - pivot) + pivot + complex(system[0, 4], system[1, 4])
        gap = max(0.3, gap + system[3, 4])
    return turn, shift


@inner
def _solve(system: np.ndarray) -> None:
    """Solve a symmetric positive definite system by elimination, leaving the answer in its last column.

    Only the upper triangle need be filled in. Calling LAPACK would take longer than the whole fit.
    """
    for pivot in range(4):
        for row in range(pivot + 1, 4):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(row, 5):
                system[row, column] -= factor * system[pivot, column]
    for row in range(3, -1, -1):
        for column in range(row + 1, 4):
            system[row, 4] -= system[row, column] * system[column, 4]
        system[row, 4] /= system[row, row]
