"""Strokes and grooves that run into a seam on one side and out of it on the other."""

import numpy as np

from estampage.joins.compiled import compiled, inner
from estampage.joins.fitting import CONTACT_MM, EdgeField, dot, gap_at, unit
from estampage.joins.pieces import PX_PER_MM

STROKE_MEASURES = ("strokes_crossing", "strokes_stopping", "strokes_matched_mm", "strokes_unmatched_mm")
CLEAR_STROKE = 0.3
"""How much lighter than the bone beside it a line must be to be counted."""


@inner
def _line(ink: np.ndarray, start_px: complex, step_px: complex) -> float:
    """How clearly a light line leaves `start_px`: the ink on its two flanks, less the ink on it."""
    flank = 1j * unit(step_px) * 0.9 * PX_PER_MM
    left = middle = right = 0.0
    for k in range(6):
        at = start_px + k * step_px + (0.5 + 0.5j)
        if not (4 < at.real < ink.shape[1] - 4 and 4 < at.imag < ink.shape[0] - 4):
            return 0.0
        middle += ink[int(at.imag), int(at.real)]
        left += ink[int((at + flank).imag), int((at + flank).real)]
        right += ink[int((at - flank).imag), int((at - flank).real)]
    return max(0.0, min(left, right) - middle) / (6 * 200)


@compiled
def measure_strokes(
    field: EdgeField,
    ink_a: np.ndarray,
    corner_a: complex,
    ink_b: np.ndarray,
    corner_b: complex,
    ring_b: np.ndarray,
    seam: np.record,
) -> tuple[float, float, float, float]:
    """`STROKE_MEASURES`: the lines that cross and that stop at the seam, counted and by their strength."""
    crossing = stopping = matched = unmatched = 0.0
    last_crossing = last_stroke = -10
    back = seam.turn.conjugate()
    for k in range(3 * (seam.points_b - 1)):
        j, part = seam.at_b + k // 3, k % 3 / 3
        point = (
            seam.turn * (ring_b[j % len(ring_b)] * (1 - part) + ring_b[(j + 1) % len(ring_b)] * part)
            + seam.shift
        )
        i, gap = gap_at(field, point)
        if abs(gap) > CONTACT_MM:
            continue
        middle = point - field.normals[i] * gap / 2
        both = either = 0.0
        for slant in range(-4, 5):
            heading = unit(field.normals[i] * complex(1, 0.3 * slant))
            lead = heading * (max(gap, 0.0) / 2 + 0.7) / dot(heading, field.normals[i])
            in_a = _line(ink_a, (middle - lead - corner_a) * PX_PER_MM, -heading * PX_PER_MM / 2)
            start_b = (middle + lead - seam.shift) * back - corner_b
            in_b = _line(ink_b, start_b * PX_PER_MM, heading * back * PX_PER_MM / 2)
            both, either = max(both, min(in_a, in_b)), max(either, in_a, in_b)
        matched, unmatched = matched + both / 3, unmatched + (either - both) / 3
        if either > CLEAR_STROKE:
            stopping, last_stroke = stopping + (k - last_stroke > 5), k
        if both > CLEAR_STROKE:
            crossing, last_crossing = crossing + (k - last_crossing > 5), k
    return crossing, max(0.0, stopping - crossing), matched, unmatched
