"""How two pieces meet as they lie. The gate, cards, light table, plates and notes all take this measure."""

from dataclasses import dataclass

import numpy as np
import shapely

from estampage.imaging.geometry import Outline, resample

TOUCHING_MM = 3.0
"""Ink stops short of a broken edge, so pieces that touch lie up to this far apart."""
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

    @property
    def touching(self) -> bool:
        return self.gap_mm <= TOUCHING_MM

    @property
    def is_seam(self) -> bool:
        return self.length_mm >= SHORTEST_SEAM_MM


def measure_contact(a: Outline, b: Outline) -> Contact:
    """Measure two outlines in one frame. The edges of their holes count as any other edge."""
    rings_a, rings_b = ([resample(ring, STEP_MM) @ [1, 1j] for ring in one.rings_mm] for one in (a, b))
    apart = np.abs(np.concatenate(rings_a)[:, None] - np.concatenate(rings_b))
    along_a, along_b = _stretches(rings_a, apart), _stretches(rings_b, apart.T)
    shared = overlap_mm2(a, b)
    if not (along_a and along_b):
        return Contact([], 0.0, 0.0 if shared else float(apart.min()), shared)
    on_a, on_b = np.concatenate(along_a), np.concatenate(along_b)
    gaps = np.concatenate([apart[on_a].min(axis=1), apart[:, on_b].min(axis=0)])
    middles = (np.concatenate(rings_a) + np.concatenate(rings_b)[apart.argmin(axis=1)]) / 2
    lines = [np.column_stack([middles[run].real, middles[run].imag]) for run in along_a]
    steps = len(gaps) - len(along_a) - len(along_b)
    return Contact(lines, STEP_MM * steps / 2, float(np.median(gaps)), shared)


def may_touch(a: Outline, b: Outline) -> bool:
    """Tell from their boxes alone whether two outlines are near enough to be worth measuring."""
    boxes = np.array([a.box_mm, b.box_mm])
    return bool((boxes[:, :2].max(axis=0) <= boxes[:, 2:].min(axis=0) + TOUCHING_MM).all())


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


def _stretches(rings: list[np.ndarray], apart: np.ndarray) -> list[np.ndarray]:
    """List the runs of one piece's points that touch the other, as rows of the distances `apart`.

    Past a seam's ends, an edge that turns away is still near the other's corner. So a run begins and ends
    with a point that faces the other piece: the nearest point there has it as its own nearest.
    """
    every = np.arange(len(apart))
    touches = apart.min(axis=1) <= TOUCHING_MM
    faces = apart.argmin(axis=0)[apart.argmin(axis=1)] == every
    stretches = []
    for rows in np.split(every, np.cumsum([len(ring) for ring in rings[:-1]], dtype=int)):
        rows = np.roll(rows, -int(touches[rows].argmin()))  # So that no run wraps round.
        for run in np.split(rows, np.flatnonzero(np.diff(touches[rows])) + 1):
            if len(facing := np.flatnonzero(faces[run] & touches[run])):
                stretches.append(run[facing[0] : facing[-1] + 1])
    return stretches
