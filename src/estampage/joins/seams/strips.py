"""A seam pulled straight, so that a 1-D network can read its two sides against each other."""

import numpy as np

from estampage.joins.compiled import compiled, inner
from estampage.joins.fitting import USUAL_GAP_MM, dot, normal_at, unit
from estampage.joins.pieces import PX_PER_MM

STRIP_SAMPLES = 128
STEP_MM = 0.4
DEPTHS_MM = np.array(
    [-1.2, -0.6, -0.2, 0.1, 0.4, 0.7, 1, 1.3, 1.6, 1.95, 2.3, 2.7, 3.1, 3.5, 4, 4.5, 5, 5.6, 6.3, 7, 8, 10]
)
INK_ROWS = len(DEPTHS_MM)
STRIP_ROWS = INK_ROWS + 4
"""After the ink: how near the outline is, finely and coarsely; how squarely it faces; the seam's bend."""
COURSE_SMOOTHING_MM = 3.0


@compiled
def seam_strip(
    ink_a: np.ndarray,
    corner_a: complex,
    ring_a: np.ndarray,
    ink_b: np.ndarray,
    corner_b: complex,
    ring_b: np.ndarray,
    seam: np.record,
) -> np.ndarray:
    """(2, `STRIP_ROWS`, `STRIP_SAMPLES`) uint8: a's side and b's, each read from the seam's middle inwards.

    Past the ends of a short seam the strip runs straight on, and so shows the corners.
    """
    course, heading = _course(ring_a, seam.at_a, seam.points_a)
    strip = np.empty((2, STRIP_ROWS, STRIP_SAMPLES), np.uint8)
    back = seam.turn.conjugate()
    for k in range(STRIP_SAMPLES):
        inward = 1j * heading[k]
        point = course[k] - inward * USUAL_GAP_MM / 2
        bend = dot(heading[min(k + 3, STRIP_SAMPLES - 1)] - heading[max(k - 3, 0)], inward)
        _read_side(ink_a, corner_a, ring_a, point, inward, bend, strip[0, :, k])
        _read_side(
            ink_b, corner_b, ring_b, (point - seam.shift) * back, -inward * back, -bend, strip[1, :, k]
        )
    return strip


@compiled
def _course(ring: np.ndarray, first: int, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced points along a stretch of the ring, smoothed, and the heading at each."""
    course, heading = np.zeros(STRIP_SAMPLES, np.complex128), np.zeros(STRIP_SAMPLES, np.complex128)
    steps = max(points - 1, 1)
    at = steps / 2 + (np.arange(STRIP_SAMPLES) - STRIP_SAMPLES // 2) * STEP_MM
    offset, count = 0j, 0
    for k in range(STRIP_SAMPLES):
        near = min(max(at[k], 0.0), steps)
        for j in range(max(0, int(near) - 8), min(steps, int(near) + 9)):
            weight = np.exp(-0.5 * ((j + 0.5 - near) / COURSE_SMOOTHING_MM) ** 2)
            heading[k] += weight * (ring[(first + j + 1) % len(ring)] - ring[(first + j) % len(ring)])
        heading[k] = unit(heading[k])
        if k:
            course[k] = course[k - 1] + STEP_MM * (heading[k - 1] + heading[k]) / 2
        if near == at[k]:
            offset, count = offset + ring[(first + round(near)) % len(ring)] - course[k], count + 1
    return course + offset / count, heading


@inner
def _read_side(
    ink: np.ndarray,
    corner: complex,
    ring: np.ndarray,
    point: complex,
    inward: complex,
    bend: float,
    column: np.ndarray,
) -> None:
    for row in range(INK_ROWS):
        column[row] = _ink_at(ink, (point + inward * DEPTHS_MM[row] - corner) * PX_PER_MM)
    nearest = _nearest(ring, point)
    normal = normal_at(ring, nearest)
    gap_mm = dot(point - ring[nearest], normal)
    column[INK_ROWS] = _byte(80 + 50 * gap_mm)
    column[INK_ROWS + 1] = _byte(100 + 10 * np.sign(gap_mm) * abs(point - ring[nearest]))
    column[INK_ROWS + 2] = _byte(100 - 100 * dot(normal, inward))
    column[INK_ROWS + 3] = _byte(100 + 300 * bend)


@inner
def _nearest(ring: np.ndarray, point: complex) -> int:
    nearest, least = 0, np.inf
    for j in range(len(ring)):
        squared = dot(point - ring[j], point - ring[j])
        if squared < least:
            nearest, least = j, squared
    return nearest


@inner
def _ink_at(ink: np.ndarray, at_px: complex) -> int:
    if not (0 <= at_px.real < ink.shape[1] - 1 and 0 <= at_px.imag < ink.shape[0] - 1):
        return 0
    x, y = int(at_px.real), int(at_px.imag)
    right, down = at_px.real - x, at_px.imag - y
    upper = ink[y, x] * (1 - right) + ink[y, x + 1] * right
    return int(upper * (1 - down) + (ink[y + 1, x] * (1 - right) + ink[y + 1, x + 1] * right) * down)


@inner
def _byte(value: float) -> int:
    return int(min(max(value, 0.0), 255.0))
