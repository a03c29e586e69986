"""Describe how a sign was made: slant, curvature, stroke width and taper, junctions, proportions.

Every sign is first cut to its ink and brought to one size and contrast, so that neither the scanner's
brightness nor its resolution is measured. Directions are on the page: x to the right, y down.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from estampage.hands.ink import coverage
from estampage.messages import tr
from estampage.progress import Progress, silent

SIDE_PX = 144
MARGIN_PX = 8
# Lengths of edge over which direction is averaged: tremor, bends, and the sweep of a whole stroke.
SCALES_PX = {"finest": 1.2, "fine": 2.0, "medium": 4.0, "broad": 8.0}
# Radians that an edge turns through over one such length.
TURNS = {"straight": 0.0, "gently bent": 0.03, "bent": 0.1, "sharply bent": 0.2}
AXES_DEG = {"horizontal": 0, "falling": 45, "upright": 90, "rising": 135}
LINE_ANGLES_DEG = range(0, 180, 12)
PERCENTILES = (25, 50, 75)

# These follow the tool and the surface more than the hand or the sign.
TOOL_TRAITS = ("unevenness of width", "blots", "hairlines", "fine curvature, 50th percentile")

# Neither blur nor darker or spreading ink alters these.
STURDY_TRAITS = (
    *(f"clockwise lean of {name} strokes (degrees)" for name in AXES_DEG),
    "height against width",
    "shear of the whole sign",
)

Traits = dict[str, float]


@dataclass(frozen=True)
class Strokes:
    """One row of `vectors` for each picture, one column for each of `traits`."""

    vectors: np.ndarray
    traits: tuple[str, ...]

    def only(self, traits: tuple[str, ...]) -> "Strokes":
        return Strokes(self.vectors[:, [self.traits.index(trait) for trait in traits]], traits)


@dataclass(frozen=True)
class Edges:
    """Points along the edges of the strokes, seen at one scale."""

    direction: np.ndarray
    curvature: np.ndarray


def describe(pictures: Sequence[np.ndarray], progress: Progress = silent) -> Strokes:
    """Measure dark-on-light pictures of one sign each."""
    rows = []
    for done, grey in enumerate(pictures):
        progress(tr("Measuring strokes"), done, len(pictures))
        rows.append(stroke_traits(grey))
    return Strokes(np.array([list(row.values()) for row in rows]), tuple(rows[0]))


def stroke_traits(grey: np.ndarray) -> Traits:
    """Named measurements of one dark-on-light sign. Mirroring it changes them, as it should."""
    ink = cv2.GaussianBlur(coverage(grey, SIDE_PX, MARGIN_PX), (0, 0), 1.0)
    mask = ink >= 0.5 * ink.max()
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    shortest = min(16, max(map(len, contours)))
    loops = [contour[:, 0] @ np.array([1, 1j]) for contour in contours if len(contour) >= shortest]
    edges = {name: _edges(loops, scale) for name, scale in SCALES_PX.items()}
    skeleton = skeletonize(mask)
    width = 2 * cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return (
        _slant(edges["medium"])
        | _directions(edges["finest"])
        | _curvature(edges)
        | _turns(edges)
        | _width(ink, mask, skeleton, width)
        | _junctions(mask, skeleton, width)
        | _proportions(mask, skeleton)
    )


def _edges(loops: list[np.ndarray], scale_px: float) -> Edges:
    """Smooth closed loops of complex points. A convex turn has positive curvature."""
    steps, turns = [], []
    for loop in loops:
        smooth = ndimage.gaussian_filter1d(loop, scale_px, mode="wrap")
        after, before = np.roll(smooth, -1) - smooth, smooth - np.roll(smooth, 1)
        steps.append((after + before) / 2)
        turns.append(np.angle(before * after.conj()))
    step = np.concatenate(steps)
    return Edges(np.angle(step), np.concatenate(turns) / (np.abs(step) + 0.1))


def _along(direction: np.ndarray, axis_deg: float, sharpness: float = 4.0) -> np.ndarray:
    """Weights from 1 for a line along the axis to nearly 0 for one across it."""
    return np.exp(sharpness * (np.cos(2 * (direction - np.radians(axis_deg))) - 1))


def _mean(values: np.ndarray, weights: np.ndarray, prior: float = 5.0) -> float:
    """A weighted mean drawn towards 0, so that a trait which a sign barely shows stays neutral."""
    return float(values @ weights / (weights.sum() + prior))


def _slant(edges: Edges) -> Traits:
    traits = {}
    straight = np.exp(-((edges.curvature / 0.04) ** 2))
    for name, axis in AXES_DEG.items():
        off_deg = (np.degrees(edges.direction) - axis + 90) % 180 - 90
        weights = straight * _along(edges.direction, axis)
        traits[f"clockwise lean of {name} strokes (degrees)"] = _mean(off_deg, weights)
        traits[f"share of {name} strokes"] = float(np.sqrt(weights.mean()))
        if axis % 90 == 0:
            traits[f"exactness of {name} strokes"] = _mean(np.exp(-((off_deg / 2) ** 2)), weights)
            traits[f"scatter of {name} strokes"] = _mean(np.abs(off_deg), weights)
    return traits


def _directions(edges: Edges) -> Traits:
    return {
        f"share of line at {angle}° to the horizontal": float(
            np.sqrt(_along(edges.direction, -angle, 16).mean())
        )
        for angle in LINE_ANGLES_DEG
    }


def _turns(edges: dict[str, Edges]) -> Traits:
    """How much of the line bends how much, for each way that it runs: a hand is surer in some."""
    traits = {}
    for scale in ("finest", "medium"):
        seen = edges[scale]
        kind = np.digitize(np.abs(seen.curvature) * SCALES_PX[scale], list(TURNS.values())) - 1
        for name, axis in AXES_DEG.items():
            amounts = np.bincount(kind, _along(seen.direction, axis, 6), len(TURNS)) + 1
            for turn, share in zip(TURNS, amounts / amounts.sum(), strict=True):
                traits[f"{turn} stretches of {name} strokes, at the {scale} scale"] = float(np.sqrt(share))
    return traits


def _curvature(edges: dict[str, Edges]) -> Traits:
    traits = {}
    for name, seen in edges.items():
        for percent in PERCENTILES:
            bend = np.percentile(np.abs(seen.curvature), percent)
            traits[f"{name} curvature, {percent}th percentile"] = float(np.log(bend + 0.002))
        traits[f"{name} inner corners"] = float(np.sqrt(np.mean(seen.curvature < -0.1)))
    _, fine, medium, broad = edges.values()
    calm = np.exp(-((broad.curvature / 0.03) ** 2))
    for name, axis in AXES_DEG.items():
        weights = calm * _along(broad.direction, axis)
        # Both edges of a stroke bow the same way on the page, though they are traced in opposite senses.
        sense = np.cos(broad.direction - np.radians(axis))
        traits[f"bow of {name} strokes"] = _mean(broad.curvature * sense, weights)
    for name, (detail, sweep) in {"tremor": (fine, medium), "waver": (medium, broad)}.items():
        wobble = np.abs(np.sin(detail.direction - sweep.direction))
        traits[name] = float(np.log(_mean(wobble, calm) + 0.002))
    return traits


def _width(ink: np.ndarray, mask: np.ndarray, skeleton: np.ndarray, width: np.ndarray) -> Traits:
    smooth = cv2.GaussianBlur(width * skeleton, (0, 0), 2) / (
        cv2.GaussianBlur(skeleton.astype(np.float32), (0, 0), 2) + 1e-6
    )
    along = np.log(smooth[skeleton])
    rows, columns = np.nonzero(skeleton)
    dx, dy = cv2.Sobel(ink, cv2.CV_32F, 1, 0), cv2.Sobel(ink, cv2.CV_32F, 0, 1)
    doubled = ndimage.gaussian_filter((dx + 1j * dy) ** 2, 3)[skeleton]
    direction = np.angle(doubled) / 2 + np.pi / 2
    relative = along - np.median(along)
    traits = {
        "stroke width against size": float(np.log(ink.sum() / np.hypot(dx, dy).sum())),
        "usual stroke width": float(np.median(along)),
        "unevenness of width": float(np.log(along.std() + 0.01)),
        "blots": float(np.percentile(relative, 95)),
        "hairlines": float(np.percentile(relative, 5)),
        "thickening downwards": float(np.mean(relative * (rows - rows.mean()))),
        "thickening to the right": float(np.mean(relative * (columns - columns.mean()))),
    }
    density = np.percentile(cv2.GaussianBlur(ink, (0, 0), 3)[skeleton], (10, 50, 95))
    for name, value in zip(("thinnest", "usual", "thickest"), density, strict=True):
        traits[f"weight of the {name} parts"] = float(np.log(value))
    for name, axis in AXES_DEG.items():
        traits[f"width of {name} strokes"] = _mean(relative, _along(direction, axis))
    return traits


def _junctions(mask: np.ndarray, skeleton: np.ndarray, width: np.ndarray) -> Traits:
    neighbours = cv2.boxFilter(skeleton.astype(np.uint8), -1, (3, 3), normalize=False) * skeleton
    forks = cv2.dilate((neighbours >= 4).astype(np.uint8), np.ones((3, 3), np.uint8))
    _, branch_of, stats, _ = cv2.connectedComponentsWithStats((skeleton & (forks == 0)).astype(np.uint8))
    usual = float(np.median(width[skeleton]))
    rows, columns = np.nonzero(skeleton)
    points, widths = columns + 1j * rows, width[skeleton] / usual
    branch = branch_of[skeleton]
    ends = []
    for end in np.flatnonzero((neighbours[skeleton] == 2) & (branch > 0)):
        own = branch == branch[end]
        reach = np.abs(points[own] - points[end])
        tip, shaft = reach <= 7, (reach > 7) & (reach <= 22)
        if shaft.sum() < 3:
            continue
        near, far = points[own][tip].mean(), points[own][shaft].mean()
        hook = np.angle((points[end] - near) * np.conj(near - far))
        ends.append((np.angle(near - far), widths[own][tip].mean() - widths[own][shaft].mean(), hook))
    heading, taper, hooks = np.array(ends).reshape(-1, 3).T
    free = stats[branch_of[(neighbours == 2) & (branch_of > 0)], cv2.CC_STAT_AREA]
    pieces = cv2.connectedComponents(mask.astype(np.uint8))[0] - 1
    holes = cv2.connectedComponents((~mask).astype(np.uint8), connectivity=4)[0] - 2
    traits = {
        "junctions": np.sqrt(cv2.connectedComponents(forks)[0] - 1),
        "free ends": np.sqrt(len(free)),
        "overshoots at junctions": np.sqrt(np.count_nonzero(free < 15)),
        "separate pieces": np.sqrt(pieces),
        "closed loops": np.sqrt(max(holes, 0)),
        "hooks at the ends": _mean(np.abs(hooks), np.ones(len(hooks)), 0.5),
    }
    for name, angle in {"right": 0, "lower": 90, "left": 180, "upper": 270}.items():
        weights = np.maximum(np.cos(heading - np.radians(angle)), 0) ** 2
        traits[f"swelling of {name} ends"] = _mean(taper, weights, 0.5)
        traits[f"clockwise hook of {name} ends"] = _mean(hooks, weights, 0.5)
    return traits


def _proportions(mask: np.ndarray, skeleton: np.ndarray) -> Traits:
    rows, columns = np.nonzero(mask)
    x, y = columns - columns.mean(), rows - rows.mean()
    spread = np.mean(x**2 + y**2) + 1
    return {
        "height against width": float(np.mean(y**2 - x**2) / spread),
        "shear of the whole sign": float(np.mean(-x * y) / spread),
        "length of line": float(np.log(skeleton.sum())),
        "spread of the ink": float(np.log(spread)),
        "weight to the right": float(columns.mean() / SIDE_PX),
        "weight to the foot": float(rows.mean() / SIDE_PX),
    }
