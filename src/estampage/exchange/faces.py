"""Posed pieces, cut out and laid side by side on one grid of pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import cv2
import numpy as np
from PIL import Image

from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH, Outline, Pose
from estampage.imaging.limits import check_pixels
from estampage.joins.contact import overlap_mm2

FRINGE_MM = 0.25
"""Kept outside the outline, so that the cut takes nothing off the ink's edge."""
HATCHING = (230, 60, 40)


@dataclass(frozen=True, eq=False)
class Layer:
    """One piece, in the pixels of its face."""

    name: str
    rings_px: tuple[np.ndarray, ...]
    """Its edge, then its holes."""
    corner_px: tuple[int, int]
    rgba: np.ndarray | None
    """None where there is no scan of this side, and only the outline can be drawn."""

    def moved(self, x: int, y: int) -> "Layer":
        corner = self.corner_px[0] + x, self.corner_px[1] + y
        return Layer(self.name, tuple(ring + np.array([x, y]) for ring in self.rings_px), corner, self.rgba)

    @property
    def ring_px(self) -> np.ndarray:
        return self.rings_px[0]

    def mask(self, shape: tuple[int, ...], corner_px: np.ndarray) -> np.ndarray:
        """Mark its bone in a window of the face, of that shape and with that top left corner."""
        return masks.polygon_mask(shape, *(ring - corner_px for ring in self.rings_px))


@dataclass(frozen=True, eq=False)
class Overlap:
    """Where two layers, by their places, lie on each other."""

    a: int
    b: int
    area_mm2: float
    picture: Layer
    """Both pieces at once there, hatched. It is drawn over them."""


@dataclass(frozen=True, eq=False)
class Face:
    """One side of an assembly. Its layers start at (0, 0)."""

    title: str
    layers: tuple[Layer, ...]
    size_px: tuple[int, int]
    dpi: float
    overlaps: tuple[Overlap, ...] = ()

    @property
    def drawn(self) -> list[Layer]:
        """All that is drawn, the lowest first."""
        return [*self.layers, *(overlap.picture for overlap in self.overlaps)]


def cut_layer(
    name: str,
    pixels: np.ndarray | None,
    mm_per_px: float,
    outline: Outline,
    pose: Pose,
    dpi: float,
) -> Layer:
    """Cut a piece out of its grey or RGB picture along its outline, and pose it at `dpi`."""
    px_per_mm = dpi / MM_PER_INCH
    rings = tuple(pose.apply(ring) * px_per_mm for ring in outline.rings_mm)
    reach = FRINGE_MM * px_per_mm + 2
    corner = np.floor(rings[0].min(axis=0) - reach).astype(int)
    width, height = (np.ceil(rings[0].max(axis=0) + reach).astype(int) - corner).tolist()
    check_pixels(width, height)
    bare = Layer(name, rings, (int(corner[0]), int(corner[1])), None)
    if pixels is None:
        return bare
    matrix = np.reshape(pose.to_pixels(mm_per_px, 1 / px_per_mm), (2, 3))
    matrix[:, 2] -= corner
    if (zoom := mm_per_px * px_per_mm) < 0.7:  # Warping alone would alias.
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.4 / zoom)
    posed = cv2.warpAffine(
        pixels, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    inside = bare.mask((height, width), corner)
    alpha = (np.clip(reach - 1 - masks.depth(1 - inside), 0, 1) * 255).astype(np.uint8)
    rgba = np.dstack([posed] * (3 if posed.ndim == 2 else 1) + [alpha])
    return replace(bare, rgba=rgba)


def lay_out(title: str, layers: Sequence[Layer], dpi: float) -> Face:
    x, y = np.min([layer.corner_px for layer in layers], axis=0).tolist()
    moved = tuple(layer.moved(-x, -y) for layer in layers)
    far = np.vstack([layer.ring_px for layer in moved]).max(axis=0)
    ends = (np.add(one.corner_px, one.rgba.shape[1::-1]) for one in moved if one.rgba is not None)
    far = np.max([far + FRINGE_MM * dpi / MM_PER_INCH + 2, *ends], axis=0)
    width, height = np.ceil(far).astype(int).tolist()
    check_pixels(width, height)
    overlaps = (_overlap(moved, a, b, dpi / MM_PER_INCH) for a, b in combinations(range(len(moved)), 2))
    return Face(title, moved, (width, height), dpi, tuple(filter(None, overlaps)))


def flatten(face: Face, box_px: tuple[int, int, int, int]) -> Image.Image:
    """A part of a face on white paper."""
    return _on_paper(face.drawn, box_px)


def _on_paper(layers: Sequence[Layer], box_px: Sequence[int]) -> Image.Image:
    x1, y1, x2, y2 = box_px
    paper = Image.new("RGB", (x2 - x1, y2 - y1), "white")
    for layer in layers:
        if layer.rgba is not None:
            picture = Image.fromarray(layer.rgba)
            paper.paste(picture, layer.moved(-x1, -y1).corner_px, picture)
    return paper


def _overlap(layers: Sequence[Layer], a: int, b: int, px_per_mm: float) -> Overlap | None:
    pair = layers[a], layers[b]
    outlines = (Outline(one.ring_px, one.rings_px[1:]).mapped(lambda ring: ring / px_per_mm) for one in pair)
    if any(layer.rgba is None for layer in pair) or not (area_mm2 := overlap_mm2(*outlines)):
        return None
    near = np.max([layer.ring_px.min(axis=0) for layer in pair], axis=0).astype(int)
    far = np.min([layer.ring_px.max(axis=0) for layer in pair], axis=0).astype(int) + 1
    first, second = (layer.mask(tuple(far - near)[::-1], near) for layer in pair)
    shared = first & second
    both = np.mean(
        [np.asarray(_on_paper([layer], [*near.tolist(), *far.tolist()])) for layer in pair], axis=0
    )
    rows, columns = np.indices(shared.shape)
    line_px = max(1.0, 0.1 * px_per_mm)
    both[
        ((rows + columns) % px_per_mm < 1.5 * line_px)
        | (masks.depth(masks.padded(shared, 1))[1:-1, 1:-1] <= line_px)
    ] = HATCHING
    rgba = np.dstack([both, 255 * shared]).astype(np.uint8)
    return Overlap(a, b, area_mm2, Layer("", (), (int(near[0]), int(near[1])), rgba))
