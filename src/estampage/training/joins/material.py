"""Pieces whose true places are known: as they were scanned, or broken and rubbed anew."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import Pose
from estampage.imaging.outlines import find_outlines
from estampage.imaging.simulate import Print, Slab, crack_along_lines, print_pieces, shatter
from estampage.joins.pieces import PX_PER_MM, Piece, cut_pieces, outward_normals, to_canvas

SLAB_PX_PER_MM = 5.0
CONTACT_MM = 3.5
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


def assemble(bone: Bone, rng: np.random.Generator) -> Slab:
    """The pieces in place, the whole mirrored, stretched and sheared at random into another bone."""
    warp = (
        np.diag([rng.choice([-1, 1]), 1]) @ (np.eye(2) + rng.normal(0, 0.09, (2, 2))) * rng.uniform(0.85, 1.2)
    )
    points = np.vstack([one.pose.apply(one.piece.ring_mm) for one in bone]) @ warp.T * SLAB_PX_PER_MM
    corner = points.min(axis=0) - 4 * SLAB_PX_PER_MM
    size = np.ceil(points.max(axis=0) + 4 * SLAB_PX_PER_MM - corner).astype(int).tolist()
    ink, labels = np.zeros(size[::-1], np.uint8), np.zeros(size[::-1], np.uint8)
    for label, one in enumerate(bone[:255], 1):
        matrix = warp @ to_canvas(one.piece, one.pose, SLAB_PX_PER_MM)
        ring = one.pose.apply(one.piece.ring_mm) @ warp.T * SLAB_PX_PER_MM - corner
        start, end = (ring.min(axis=0) - 6).astype(int), (ring.max(axis=0) + 6).astype(int)
        window, box = np.s_[start[1] : end[1], start[0] : end[0]], (end - start).tolist()
        matrix[:, 2] -= corner + start
        own = cv2.warpAffine(masks.grow(one.piece.mask, PX_PER_MM / 2), matrix, box, flags=cv2.INTER_NEAREST)
        labels[window][(own > 0) & (ink[window] < 40)] = label
        ink[window] = np.maximum(
            ink[window], cv2.warpAffine(one.piece.ink, matrix, box, flags=cv2.INTER_CUBIC)
        )
    return Slab(cv2.convertScaleAbs(ink, alpha=1.15), labels, SLAB_PX_PER_MM)


def remake(bone: Bone, how: str, rng: np.random.Generator, curves: Sequence[np.ndarray]) -> Bone:
    """New scans of a bone: parted at its own `seams`, along its white `lines`, or by new `breaks`."""
    slab = assemble(bone, rng)
    area_mm2 = np.count_nonzero(slab.labels) / SLAB_PX_PER_MM**2
    pieces = int(np.clip(round(area_mm2 / rng.uniform(450, 1100)), 2, 60))
    if how == "lines":
        slab = crack_along_lines(slab, rng, round(1.6 * pieces))
    elif how == "breaks":
        slab = shatter(slab, rng, pieces, curves=curves)
    prints = print_pieces(
        slab, rng, dpi=127, max_turn_degrees=11, scale_error=0.012, unevenness=rng.uniform(0, 1)
    )
    return place_prints(prints) if len(prints) > 1 else []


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


def edge_curves(pieces: Sequence[Piece], rng: np.random.Generator) -> list[np.ndarray]:
    """Stretches of real edges that turn no corner, to break other bones along."""
    curves = []
    for piece in pieces:
        for _ in range(8):
            stretch = np.roll(piece.ring_mm, rng.integers(len(piece.ring_mm)), axis=0)[: rng.integers(16, 50)]
            if np.linalg.norm(stretch[-1] - stretch[0]) > 0.8 * len(stretch):
                curves.append(stretch.astype(float))
    return curves
