"""More seams from the same bones: bent, broken along real edge curves, worn, and rubbed anew."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH, resample
from estampage.imaging.simulate import Slab, print_pieces, rub_apart, shatter, wear_apart
from estampage.imaging.simulate.inking import MARGIN_DEPTHS_MM, MARGIN_STEP_MM
from estampage.imaging.simulate.lines import pixel_places
from estampage.imaging.simulate.noise import noise_field, wander
from estampage.joins.pieces import PX_PER_MM, Piece, outward_normals, smooth_ring, to_canvas
from estampage.parallel import map_blocks
from estampage.training.joins.material import Bone, place_prints
from estampage.training.joins.photographs import break_photograph
from estampage.training.joins.wearing import lose_ends, speckle_of


@dataclass(frozen=True)
class Remake:
    """A way to make new scans of a bone."""

    parted: Literal["seams", "breaks", "straight"]
    """At its own seams; by breaks that wind as real edges do; or by nearly straight ones, after which each
    piece of a rubbing loses an end."""
    worn: bool = False
    """Whether the edges have lost more since, as those of two collections have."""


class Remaker:
    """Remakes bones with the real edges and speckle of a set. The same request gives the same pieces."""

    def __init__(self, bones: Sequence[Bone]) -> None:
        pieces, rng = [one.piece for bone in bones for one in bone], np.random.default_rng(0)
        self._curves, self._straight = edge_curves(pieces, rng), straight_curves(rng)
        self._margins = np.concatenate([margin_of(piece) for piece in pieces])
        self._speckles = [speckle for piece in pieces if (speckle := speckle_of(piece)) is not None]

    def __call__(self, bones: Sequence[Bone], how: Remake, version: int = 0) -> list[Bone]:
        """One `version` of each bone, empty where it could not be parted."""

        def numbered(number: int) -> Bone:
            seed = [version, number, how.worn, *how.parted.encode()]
            return self.one(bones[number], how, np.random.default_rng(seed))

        return list(map_blocks(numbered, range(len(bones))))

    def one(self, bone: Bone, how: Remake, rng: np.random.Generator) -> Bone:
        if not bone:
            return []
        if all(one.piece.colour is not None for one in bone):
            return break_photograph(bone, rng, self._curves, anew=how.parted != "seams", eroded=how.worn)
        slab = assemble(bone, rng)
        area_mm2 = np.count_nonzero(slab.labels) / PX_PER_MM**2
        pieces = int(np.clip(round(area_mm2 / rng.uniform(450, 1100)), 2, 60))
        if how.parted == "seams":
            slab = _bent(slab, rng)
        elif how.parted == "breaks":
            slab = shatter(slab, rng, pieces, curves=self._curves)
        else:
            broken = shatter(slab, rng, max(2, pieces // 2), curves=self._straight, slant=0.9)
            slab = lose_ends(broken, rng)
        if len(np.unique(slab.labels[::4, ::4])) < 3:
            return []
        slab = rub_apart(wear_apart(slab, rng, self._margins) if how.worn else slab, rng, self._speckles)
        dpi, unevenness = PX_PER_MM * MM_PER_INCH, rng.uniform(0, 0.7)
        prints = print_pieces(
            slab, rng, dpi=dpi, max_turn_degrees=11, scale_error=0.015, unevenness=unevenness
        )
        return place_prints(prints, rng) if len(prints) > 1 else []


def other_shape(rng: np.random.Generator) -> np.ndarray:
    """Draw a 2 x 2 matrix that mirrors, stretches and shears one bone into another."""
    mirror = np.diag([rng.choice([-1, 1]), 1])
    return np.asarray(mirror @ (np.eye(2) + rng.normal(0, 0.07, (2, 2))) * rng.uniform(0.85, 1.2))


def assemble(bone: Bone, rng: np.random.Generator, px_per_mm: float = PX_PER_MM) -> Slab:
    """The pieces in place, the whole mirrored, stretched and sheared at random into another bone."""
    warp = other_shape(rng)
    points = np.vstack([one.pose.apply(one.piece.ring_mm) for one in bone]) @ warp.T * px_per_mm
    corner = points.min(axis=0) - 4 * px_per_mm
    size = np.ceil(points.max(axis=0) + 4 * px_per_mm - corner).astype(int).tolist()
    ink, labels = np.zeros(size[::-1], np.uint8), np.zeros(size[::-1], np.uint8)
    for label, one in enumerate(bone[:255], 1):
        matrix = warp @ to_canvas(one.piece, one.pose, px_per_mm)
        ring = one.pose.apply(one.piece.ring_mm) @ warp.T * px_per_mm - corner
        start, end = (ring.min(axis=0) - 6).astype(int), (ring.max(axis=0) + 6).astype(int)
        window, box = np.s_[start[1] : end[1], start[0] : end[0]], (end - start).tolist()
        matrix[:, 2] -= corner + start
        own = masks.grow(masks.polygon_mask(box[::-1], ring - start), px_per_mm / 2)
        labels[window][(own > 0) & (ink[window] < 40)] = label
        ink[window] = np.maximum(
            ink[window], cv2.warpAffine(one.piece.ink, matrix, box, flags=cv2.INTER_CUBIC)
        )
    return Slab(cv2.convertScaleAbs(ink, alpha=1.15), labels, px_per_mm)


def bends(shape: tuple[int, ...], px_per_mm: float, rng: np.random.Generator) -> np.ndarray:
    """Draw a map for `cv2.remap` that gives real seams, which are few, new courses with the same nicks."""
    places_px = pixel_places(shape)
    for size_mm, most_mm in ((30, 1.6), (11, 0.35)):
        shifts = cv2.merge([noise_field(rng, shape, size_mm * px_per_mm) for _ in "xy"])
        places_px += np.float32(rng.uniform(0, most_mm) * px_per_mm) * shifts
    return places_px


def _bent(slab: Slab, rng: np.random.Generator) -> Slab:
    x, y = cv2.split(bends(slab.ink.shape, slab.px_per_mm, rng))
    ink, labels = cv2.remap(slab.ink, x, y, cv2.INTER_CUBIC), cv2.remap(slab.labels, x, y, cv2.INTER_NEAREST)
    return Slab(ink, labels, slab.px_per_mm)


def edge_curves(pieces: Sequence[Piece], rng: np.random.Generator) -> list[np.ndarray]:
    """Stretches of real edges that turn no corner, to break other bones along.

    They are smoothed, or both sides of a new break would share the nicks of one old side.
    """
    curves = []
    for piece in pieces:
        for _ in range(8):
            ring = smooth_ring(piece.ring_mm @ [1, 1j], rng.uniform(0, 3))
            stretch = np.roll(ring, rng.integers(len(ring)))[: rng.integers(16, 70)]
            if abs(stretch[-1] - stretch[0]) > 0.85 * np.abs(np.diff(stretch)).sum():
                curves.append(np.column_stack([stretch.real, stretch.imag]))
    return curves


def straight_curves(rng: np.random.Generator, count: int = 500) -> list[np.ndarray]:
    """Long, gentle cracks, such as run with the grain of a scapula."""
    curves = []
    for _ in range(count):
        # Most are so straight that their course tells nothing, and the strokes must.
        heading = (0.01 + 0.15 * rng.random() ** 3) * wander(rng, 400, rng.uniform(30, 80))
        heading += 0.16 * rng.random() ** 3 * wander(rng, 400, rng.uniform(5, 14))
        curve = np.cumsum(0.5 * np.exp(1j * heading))
        curves.append(np.column_stack([curve.real, curve.imag]))
    return curves


def margin_of(piece: Piece) -> np.ndarray:
    """How a real piece's ink ends, all round it: a strip for `wear_apart`."""
    course = smooth_ring(piece.ring_mm @ [1, 1j], 1.5)
    ring = resample(np.column_stack([course.real, course.imag]), MARGIN_STEP_MM)
    at = ring[:, None] - outward_normals(ring)[:, None] * MARGIN_DEPTHS_MM[:, None] - piece.corner_mm
    ink = cv2.remap(piece.ink, *(at * PX_PER_MM).astype(np.float32).transpose(2, 0, 1), cv2.INTER_LINEAR)
    kept = (ink / max(50, np.quantile(ink[:, -1], 0.6))).clip(0, 1)
    # Further in, the strip would bring its own strokes along.
    return np.asarray(
        1 - (1 - kept) * ((MARGIN_DEPTHS_MM[-1] - MARGIN_DEPTHS_MM) / 1.5).clip(0, 1), np.float32
    )
