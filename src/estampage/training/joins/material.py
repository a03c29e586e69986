"""Pieces whose true places are known: as they were scanned, or broken and rubbed anew."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from estampage.imaging import masks
from estampage.imaging.bones import GROOVE_MM
from estampage.imaging.geometry import MM_PER_INCH, Outline, Pose
from estampage.imaging.outlines import find_outlines
from estampage.imaging.simulate import Print
from estampage.joins.edges.features import measure_edge
from estampage.joins.pieces import Piece, cut_piece, cut_pieces, outward_normals

CONTACT_MM = 4.0
PHOTOGRAPH_CONTACT_MM = 6.5
SMALLEST_PIECE_MM2 = 40
SHORTEST_CONTACT_MM = 8
TONE_SPREAD = 0.4
"""Of the logarithm of the gamma that a printer or scanner puts on each piece."""


@dataclass(frozen=True, eq=False)
class Placed:
    """A piece, and the pose that takes it to its place on the bone."""

    piece: Piece
    pose: Pose
    sheet: int = 0
    """Pieces of a bone with one number above 0 were cut from one rubbing, so they never count as a join."""


Bone = list[Placed]
"""The pieces of one bone."""


def piece_of(grey: np.ndarray, dpi: float, colour: np.ndarray | None = None) -> Piece | None:
    """The largest piece in a rubbing, or in a photograph with `colour`, found as in a user's scan."""
    medium = "rubbing" if colour is None else "photograph"
    outlines = find_outlines(grey, dpi, medium=medium, colour=colour).outlines[:1]
    return next(iter(cut_pieces(grey, dpi, outlines, medium=medium, colour=colour)), None)


def place_prints(prints: Sequence[Print], rng: np.random.Generator) -> Bone:
    """Outline the pieces in simulated prints, each in a tone of its own.

    Their paper is even and holds nothing else, so a threshold outlines them, at a third of the usual cost.
    """
    bone = []
    for one in prints:
        px_per_mm, coarse = one.dpi / MM_PER_INCH, one.grey[::3, ::3]
        paper = np.float32(coarse[0].mean())
        inked = coarse[coarse < 0.85 * paper]
        if not inked.size:
            continue
        amount = (paper - one.grey) / np.float32(paper - np.quantile(inked, 0.2))
        amount = np.maximum(amount, 1) - (1 - amount).clip(0) ** np.float32(rng.lognormal(0, TONE_SPREAD))
        marks = np.pad((amount > rng.uniform(0.2, 0.36)).astype(np.uint8), pad := round(2 * px_per_mm))
        body = masks.enclose(marks, px_per_mm)
        body &= masks.grow(masks.shrink(body, 0.5 * px_per_mm), 0.75 * px_per_mm)
        if len(rings := masks.outer_contours(body)) > 1:
            rings = masks.outer_contours(masks.bridge(body, GROOVE_MM / 2 * px_per_mm))
        if rings and (outline := Outline.around((rings[0] - pad) / px_per_mm)).area_mm2 > SMALLEST_PIECE_MM2:
            bone.append(Placed(cut_piece(amount, px_per_mm, outline), one.to_slab))
    return bone


def facing_points(a: Placed, b: Placed) -> np.ndarray:
    """(n, 2): the points of a's ring that face b across a seam, and how far along b's ring each one falls."""
    to_a = a.pose.inverse() @ b.pose
    ring_a, ring_b = a.piece.ring_mm, to_a.apply(b.piece.ring_mm)
    reach_mm = CONTACT_MM if a.piece.colour is None else PHOTOGRAPH_CONTACT_MM
    distance = np.abs((ring_a @ [1, 1j])[:, None] - ring_b @ [1, 1j])
    nearest = distance.argmin(axis=1)
    normals = outward_normals(ring_b)[nearest]
    opposed = np.sum(outward_normals(ring_a) * normals, axis=1) < -0.4
    slide = np.sum((ring_a - ring_b[nearest]) * normals[:, ::-1] * [-1, 1], axis=1)
    facing = np.flatnonzero(opposed & (distance.min(axis=1) < reach_mm))
    return np.column_stack([facing, (nearest + slide.clip(-1, 1))[facing]])


def contacts(bone: Bone) -> list[tuple[int, int, np.ndarray]]:
    """List the pairs of pieces that share a seam and not a sheet, with their facing points."""
    if not bone:
        return []
    rings, sheets = [one.pose.apply(one.piece.ring_mm) for one in bone], np.array([one.sheet for one in bone])
    low, high = np.array([ring.min(axis=0) for ring in rings]), np.array([ring.max(axis=0) for ring in rings])
    near = (low[:, None] <= high + PHOTOGRAPH_CONTACT_MM).all(axis=2)
    apart = (sheets[:, None] != sheets) | (sheets == 0)
    pairs = np.argwhere(np.tril(near & near.T & apart, -1)).tolist()
    facing = ((a, b, facing_points(bone[a], bone[b])) for a, b in pairs)
    return [(a, b, points) for a, b, points in facing if len(points) >= SHORTEST_CONTACT_MM]


@dataclass(frozen=True, eq=False)
class Seam:
    """Something measured all round two pieces, and where their edges face each other (`facing_points`)."""

    a: np.ndarray
    b: np.ndarray
    facing: np.ndarray


def features_of(piece: Piece) -> np.ndarray:
    """What the edge encoder is trained on, at half the memory."""
    return measure_edge(piece).along.astype(np.float16)


def seams_of(bone: Bone, measure: Callable[[Piece], np.ndarray]) -> list[Seam]:
    measured = [measure(one.piece) for one in bone]
    return [Seam(measured[a], measured[b], facing) for a, b, facing in contacts(bone)]


class SeamSets:
    """Sets of seams, each with its share of every batch. Long seams are drawn more often."""

    def __init__(self, sets: Sequence[tuple[Sequence[Seam], float]]) -> None:
        sets = [(seams, share) for seams, share in sets if seams]
        self._seams = [seam for seams, _ in sets for seam in seams]
        lengths = [np.array([min(len(seam.facing), 35) for seam in seams]) for seams, _ in sets]
        odds = np.concatenate(
            [own / own.sum() * share for own, (_, share) in zip(lengths, sets, strict=True)]
        )
        self._odds = odds / odds.sum()

    def draw(self, count: int, rng: np.random.Generator) -> list[Seam]:
        """Up to `count` different seams, in random order."""
        drawn = rng.choice(len(self._seams), min(count, len(self._seams)), replace=False, p=self._odds)
        return [self._seams[number] for number in rng.permutation(drawn)]
