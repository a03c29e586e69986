"""A seam pulled straight, so that a 1-D network can read its two sides against each other."""

import numpy as np

from estampage.joins.compiled import compiled, inner, wrapped
from estampage.joins.edges.margins import BIAS, MARGIN_SIZE, SLANT, UNITS
from estampage.joins.evidence.strokes import stroke_log_odds, stroke_mates
from estampage.joins.fitting import as_complex, dot, normal_at, unit
from estampage.joins.seams.batch import SeamBatch

STRIP_SAMPLES = 112
STEP_MM = 0.5
# The rows of one side, as int8: the columns of its margin from `BIAS` on, and then these.
NEAR, FAR, FACING, BEND, STROKE_ODDS = range(MARGIN_SIZE - BIAS, MARGIN_SIZE - BIAS + 5)
STRIP_ROWS = STROKE_ODDS + 1
SLANT_ROW = SLANT - BIAS
"""The one row that a mirror negates."""
COURSE_SMOOTHING_MM = 3.0
_COURSE_WEIGHTS = np.exp(-0.5 * (np.arange(0, 10, 0.25) / COURSE_SMOOTHING_MM) ** 2)
MARGIN_REACH_MM = 3.5


def seam_strips(batch: SeamBatch) -> np.ndarray:
    """Pull seams straight, as (seams, 2, `STRIP_ROWS`, `STRIP_SAMPLES`) int8: a's side and b's.

    Past the ends of a short seam the strip runs straight on, and so shows the corners.
    """
    own, others = batch.own.margin(batch.row), batch.others
    rings = as_complex(others.rings_mm)
    return _strips(batch.edge.ring, own, stroke_mates(own), rings, others.margins, others.starts, batch.seams)


@compiled
def _strips(
    ring_a: np.ndarray,
    margin_a: np.ndarray,
    mates: np.ndarray,
    rings: np.ndarray,
    margins: np.ndarray,
    starts: np.ndarray,
    seams: np.ndarray,
) -> np.ndarray:
    strips = np.zeros((len(seams), 2, STRIP_ROWS, STRIP_SAMPLES), np.int8)
    for n in range(len(seams)):
        seam, strip = seams[n], strips[n]
        ring_b = rings[starts[seam.b] : starts[seam.b + 1]]
        margin_b = margins[2 * starts[seam.b] : 2 * starts[seam.b + 1]]
        course, heading = _course(ring_a, seam.at_a, seam.points_a)
        back = seam.turn.conjugate()
        # From the middle outwards, each nearest point is close to the one before.
        for direction in (-1, 1):
            i, j = seam.at_a + seam.points_a // 2, seam.at_b + seam.points_b // 2
            for step in range(STRIP_SAMPLES // 2):
                k = STRIP_SAMPLES // 2 + (step if direction > 0 else -1 - step)
                inward = 1j * heading[k]
                point = course[k] - inward * (seam.gap_mm / 2)
                in_b = (point - seam.shift) * back
                i, j = _nearest(ring_a, point, i), _nearest(ring_b, in_b, j)
                at_a = _read_side(ring_a, margin_a, i, point, inward, strip[0], k)
                at_b = _read_side(ring_b, margin_b, j, in_b, -inward * back, strip[1], k)
                bend = dot(heading[min(k + 3, STRIP_SAMPLES - 1)] - heading[max(k - 3, 0)], inward)
                strip[0, BEND, k], strip[1, BEND, k] = _byte(2.5 * bend), _byte(-2.5 * bend)
                if at_a >= 0 and at_b >= 0:
                    odds = _byte(stroke_log_odds(margin_a, mates, at_a, margin_b, at_b))
                    strip[0, STROKE_ODDS, k] = strip[1, STROKE_ODDS, k] = odds
    return strips


@compiled
def _course(ring: np.ndarray, first: int, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Return evenly spaced points along a stretch of the ring, smoothed, and the heading at each."""
    course, heading = np.zeros(STRIP_SAMPLES, np.complex128), np.zeros(STRIP_SAMPLES, np.complex128)
    steps = max(points - 1, 1)
    moves = np.array(
        [ring[(first + j + 1) % len(ring)] - ring[(first + j) % len(ring)] for j in range(steps)]
    )
    offset, count = 0j, 0
    for k in range(STRIP_SAMPLES):
        at = steps / 2 + (k - (STRIP_SAMPLES - 1) / 2) * STEP_MM
        near = min(max(at, 0.0), steps)
        for j in range(max(0, int(near) - 8), min(steps, int(near) + 9)):
            heading[k] += _COURSE_WEIGHTS[int(4 * abs(j + 0.5 - near) + 0.5)] * moves[j]
        heading[k] = unit(heading[k])
        if k:
            course[k] = course[k - 1] + STEP_MM * (heading[k - 1] + heading[k]) * 0.5
        if near == at:
            offset, count = offset + ring[(first + round(near)) % len(ring)] - course[k], count + 1
    return course + offset / count, heading


@inner
def _nearest(ring: np.ndarray, point: complex, start: int) -> int:
    """Find the ring's nearest point, within a few of `start`."""
    nearest, least, j = 0, np.inf, wrapped(start - 4, len(ring))
    for _ in range(9):
        squared = dot(point - ring[j], point - ring[j])
        if squared < least:
            nearest, least = j, squared
        j = j + 1 if j + 1 < len(ring) else 0
    return nearest


@inner
def _read_side(
    ring: np.ndarray,
    margin: np.ndarray,
    nearest: int,
    point: complex,
    inward: complex,
    side: np.ndarray,
    k: int,
) -> int:
    """Fill column k of a side. Returns the sample of the margin that it shows, or -1 if the edge is far."""
    normal, offset = normal_at(ring, nearest), point - ring[nearest]
    gap_mm, distance_mm = dot(offset, normal), np.sqrt(dot(offset, offset))
    side[NEAR, k], side[FAR, k] = _byte(0.6 * (gap_mm - 0.6)), _byte(0.1 * np.sign(gap_mm) * distance_mm)
    side[FACING, k] = _byte(dot(normal, inward) + 0.8)
    if distance_mm > MARGIN_REACH_MM:
        return -1
    sample = wrapped(int(np.rint(2 * (nearest + min(max(dot(offset, 1j * normal), -0.5), 0.5)))), len(margin))
    for row in range(NEAR):
        side[row, k] = margin[sample, BIAS + row]
    return sample


@inner
def _byte(share: float) -> int:
    return int(np.rint(min(max(UNITS * share, -127.0), 127.0)))
