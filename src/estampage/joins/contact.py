"""How two pieces meet as they lie. The gate, cards, light table, plates and notes all take this measure."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from estampage.imaging.geometry import Outline, resample

TOUCHING_MM, PHOTOGRAPH_CONTACT_MM = 3.0, 5.6
"""How far apart touching pieces may lie. Ink stops short of an edge, and a photographed one is eroded."""
SHORTEST_SEAM_MM = 5.0
"""Pieces that touch along less than this only meet at a corner."""
SMALLEST_OVERLAP_MM2 = 1.0
STEP_MM = 1.0


@dataclass(frozen=True, eq=False)
class Contact:
    """Its numbers depend neither on the frame, nor on which piece comes first."""

    lines_mm: list[np.ndarray]
    """Every stretch along which they touch, as (n, 2) points half way between the edges."""
    length_mm: float
    """The length of all the stretches together."""
    gap_mm: float
    """The median distance along the stretches. Without any, the least distance."""
    overlap_mm2: float
    touching: bool

    @property
    def is_seam(self) -> bool:
        return self.length_mm >= SHORTEST_SEAM_MM


class SampledEdge(NamedTuple):
    """An outline's edge and those of its holes, as complex points that lie `STEP_MM` apart."""

    points_mm: np.ndarray
    ring_ends: np.ndarray
    eroded: bool

    @classmethod
    def of(cls, outline: Outline) -> "SampledEdge":
        rings = [resample(ring, STEP_MM) @ [1, 1j] for ring in outline.rings_mm]
        return cls(
            np.concatenate(rings), np.cumsum([len(ring) for ring in rings], dtype=np.int64), outline.eroded
        )


def measure_contact(a: Outline, b: Outline) -> Contact:
    """Measure two outlines in one frame. The edges of their holes count as any other edge."""
    from estampage.joins.stretches import find_stretches

    edge_a, edge_b, shared = SampledEdge.of(a), SampledEdge.of(b), overlap_mm2(a, b)
    on_a, facing, cuts, steps, gap_mm = find_stretches(*edge_a[:2], *edge_b[:2], reach_mm := _reach_mm(a, b))
    if not len(on_a):
        apart_mm = 0.0 if shared else np.abs(edge_a.points_mm[:, None] - edge_b.points_mm).min()
        return Contact([], 0.0, float(apart_mm), shared, bool(apart_mm <= reach_mm))
    middles = (edge_a.points_mm[on_a] + edge_b.points_mm[facing]) / 2
    lines = np.split(np.column_stack([middles.real, middles.imag]), cuts[:-1])
    return Contact(lines, STEP_MM * steps, gap_mm, shared, True)


def lengths_and_gaps_mm(pairs: Iterable[tuple[SampledEdge, SampledEdge, complex, complex]]) -> np.ndarray:
    """Measure many contacts, each given as a, b, and the turn and shift that take b to a.

    Returns a row of `Contact.length_mm` and `gap_mm` for each; zeros where the two do not touch.
    """
    from estampage.joins.stretches import find_stretches

    found = [
        find_stretches(*a[:2], b.points_mm * turn + shift, b.ring_ends, _reach_mm(a, b))[3:]
        for a, b, turn, shift in pairs
    ]
    return np.reshape(found, (-1, 2)) * [STEP_MM, 1]


def may_touch(a: Outline, b: Outline) -> bool:
    """Tell from their boxes alone whether two outlines are near enough to be worth measuring."""
    boxes = np.array([a.box_mm, b.box_mm])
    return bool((boxes[:, :2].max(axis=0) <= boxes[:, 2:].min(axis=0) + _reach_mm(a, b)).all())


def _reach_mm(a: Outline | SampledEdge, b: Outline | SampledEdge) -> float:
    """Give the distance within which two pieces touch."""
    return PHOTOGRAPH_CONTACT_MM if a.eroded and b.eroded else TOUCHING_MM


def overlap_mm2(a: Outline, b: Outline, *, deeper_than_mm: float = 0.0) -> float:
    """Measure the bone that two outlines both cover, or only that well inside both. A hole is no bone."""
    if not may_touch(a, b):
        return 0.0
    shared = _bone(a).intersection(_bone(b))
    area = float((shared.buffer(-deeper_than_mm) if deeper_than_mm else shared).area)
    return area if area >= SMALLEST_OVERLAP_MM2 else 0.0


def _bone(outline: Outline) -> shapely.Geometry:
    """Make a valid polygon of an outline, which may cross itself if it was drawn by hand."""
    return shapely.make_valid(shapely.Polygon(outline.points_mm, outline.holes_mm))
