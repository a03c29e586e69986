"""The patches of bone on a page, and which of them belong together."""

from dataclasses import dataclass, replace
from itertools import compress

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.bones import GROOVE_MM, REACHES_MM, Bulk, in_page_edge, solid_parts
from estampage.imaging.furniture import GLYPH_HEIGHT_MM, THICKEST_TYPE_MM

SMALLEST_CAPTIONED_MM2 = 30.0


@dataclass(frozen=True, eq=False)
class Part:
    """One patch of bone, or several that belong together."""

    edge_mm: np.ndarray
    """Points along the edge of each patch."""
    bulk: Bulk
    frame: int
    """Which placed or pasted picture it is in; -1 for none."""
    like_type: bool
    """All its marks are as small and thin as letters."""
    captioned: bool = False

    def __add__(self, other: "Part") -> "Part":
        a, b = self.bulk, other.bulk
        area_mm2 = a.area_mm2 + b.area_mm2
        cover = (a.cover * a.area_mm2 + b.cover * b.area_mm2) / area_mm2
        return Part(
            np.vstack([self.edge_mm, other.edge_mm]),
            Bulk(area_mm2, cover, max(a.breadth_mm, b.breadth_mm), a.flat and b.flat),
            max(self.frame, other.frame),
            self.like_type and other.like_type,
            self.captioned or other.captioned,
        )


def find_parts(marks: np.ndarray, px_per_mm: float, frames_mm: np.ndarray) -> tuple[list[Part], np.ndarray]:
    """The patches among a page's marks, largest first, and the mask of those too broad to be print."""
    margin = round(GROOVE_MM * px_per_mm) + 2
    padded = masks.padded(marks, margin)
    for reach_mm in REACHES_MM:
        solid = solid_parts(padded, reach_mm, px_per_mm)
        if cv2.countNonZero(solid & padded) >= 0.8 * cv2.countNonZero(padded):
            break
    parts, broad, rings = [], [], masks.outer_contours(solid[margin:-margin, margin:-margin])
    for ring in compress(rings, ~in_page_edge(rings, marks.shape, px_per_mm)):
        x, y, width, height = cv2.boundingRect(ring)
        start, end = np.array([x, y]), np.array([x + width, y + height])
        own = masks.filled((height, width), [ring - start])
        inked = marks[y : y + height, x : x + width] & own
        bulk, centre_mm = Bulk.of(own, inked, px_per_mm), (start + end) / 2 / px_per_mm
        within = np.flatnonzero(((frames_mm[:, :2] < centre_mm) & (centre_mm < frames_mm[:, 2:])).all(axis=1))
        frame = int(within[0]) if within.size else -1
        parts.append(Part((ring[::2] + 0.5) / px_per_mm, bulk, frame, _is_like_type(inked, px_per_mm)))
        if bulk.breadth_mm > (4.6 if bulk.cover > 0.75 else 8) and (bulk.cover > 0.7 or not bulk.flat):
            broad.append(ring)
    return parts, masks.filled(marks.shape, broad)


def _is_like_type(inked: np.ndarray, px_per_mm: float) -> bool:
    inked = masks.padded(inked, 1)
    if masks.shrink(inked, THICKEST_TYPE_MM * px_per_mm * 0.75).any():
        return False
    sides_px = [min(cv2.boundingRect(ring)[2:]) for ring in masks.outer_contours(inked)]
    return max(sides_px, default=0) <= GLYPH_HEIGHT_MM[1] * px_per_mm


def gather(parts: list[Part], captioned: set[int]) -> list[Part]:
    """Unite parts, the closest first. `captioned` are the numbers of those that a caption points to."""
    from scipy.spatial import KDTree

    starts, ends = (np.array([end(part.edge_mm, axis=0) for part in parts]) for end in (np.min, np.max))
    boxes_apart_mm = np.maximum(starts[:, None] - ends, starts - ends[:, None]).max(axis=2)
    trees = [KDTree(part.edge_mm) for part in parts]
    gaps = sorted(
        (trees[a].query(parts[b].edge_mm, distance_upper_bound=2 * GROOVE_MM)[0].min(), a, b)
        for a, b in np.argwhere(np.triu(boxes_apart_mm < 2 * GROOVE_MM, 1)).tolist()
    )
    groups = {number: replace(part, captioned=number in captioned) for number, part in enumerate(parts)}
    group_of = np.arange(len(parts))
    for gap_mm, *pair in gaps:
        larger, smaller = sorted(group_of[pair], key=lambda number: -groups[number].bulk.area_mm2)
        if larger != smaller and gap_mm < _widest_gap_mm(groups[larger], groups[smaller]):
            groups[larger] += groups.pop(smaller)
            group_of[group_of == smaller] = larger
    return list(groups.values())


def _widest_gap_mm(larger: Part, smaller: Part) -> float:
    """How far apart two parts of one piece may lie. Faint ink leaves wider gaps than a groove."""
    in_two_pictures = larger.frame != smaller.frame and min(larger.frame, smaller.frame) >= 0
    if in_two_pictures or (larger.captioned and smaller.captioned):
        return 0
    large, small = larger.bulk, smaller.bulk
    faint_part = small.is_faint_part(large.area_mm2) and small.area_mm2 > SMALLEST_CAPTIONED_MM2
    return 2 * GROOVE_MM if faint_part or max(large.cover, small.cover) < 0.6 else GROOVE_MM
