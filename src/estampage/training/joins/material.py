"""Pieces whose true places are known: as they were scanned, or broken and rubbed anew."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from estampage.imaging.geometry import Pose
from estampage.imaging.outlines import find_outlines
from estampage.imaging.simulate import Print
from estampage.joins.pieces import Piece, cut_pieces, outward_normals

CONTACT_MM = 4.0
SHORTEST_CONTACT_MM = 8


@dataclass(frozen=True, eq=False)
class Placed:
    """A piece, and the pose that takes it to its place on the bone."""

    piece: Piece
    pose: Pose


Bone = list[Placed]


def piece_of(grey: np.ndarray, dpi: float) -> Piece | None:
    """The largest piece in a rubbing, found as in a user's scan."""
    outlines = find_outlines(grey, dpi, medium="rubbing").outlines[:1]
    return next(iter(cut_pieces(grey, dpi, outlines)), None)


def place_prints(prints: Sequence[Print]) -> Bone:
    return [Placed(piece, one.to_slab) for one in prints if (piece := piece_of(one.grey, one.dpi))]


def facing_points(a: Placed, b: Placed) -> np.ndarray:
    """(n, 2): the points of a's ring that face b across a seam, and how far along b's ring each one falls."""
    to_a = a.pose.inverse() @ b.pose
    ring_a, ring_b = a.piece.ring_mm, to_a.apply(b.piece.ring_mm)
    if (ring_a.min(0) > ring_b.max(0) + CONTACT_MM).any() or (
        ring_b.min(0) > ring_a.max(0) + CONTACT_MM
    ).any():
        return np.empty((0, 2))
    distance = np.abs((ring_a @ [1, 1j])[:, None] - ring_b @ [1, 1j])
    nearest = distance.argmin(axis=1)
    normals = outward_normals(ring_b)[nearest]
    opposed = np.sum(outward_normals(ring_a) * normals, axis=1) < -0.4
    slide = np.sum((ring_a - ring_b[nearest]) * normals[:, ::-1] * [-1, 1], axis=1)
    facing = np.flatnonzero(opposed & (distance.min(axis=1) < CONTACT_MM))
    return np.column_stack([facing, (nearest + slide.clip(-1, 1))[facing]])


def contacts(bone: Bone) -> list[tuple[int, int, np.ndarray]]:
    """The pairs of pieces that share a seam, with their facing points."""
    pairs = ((a, b) for a in range(len(bone)) for b in range(a))
    facing = ((a, b, facing_points(bone[a], bone[b])) for a, b in pairs)
    return [(a, b, points) for a, b, points in facing if len(points) >= SHORTEST_CONTACT_MM]
