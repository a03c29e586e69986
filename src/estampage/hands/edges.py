"""The traits that the edges of strokes show: slant, directions, curvature and tremor."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from estampage.hands.runs import Runs

# Lengths of edge over which direction is averaged: tremor, bends, and the sweep of a whole stroke.
SCALES_PX = {"finest": 1.2, "fine": 2.0, "medium": 4.0, "broad": 8.0}
# Radians that an edge turns through over one such length.
TURNS = {"straight": 0.0, "gently bent": 0.03, "bent": 0.1, "sharply bent": 0.2}
AXES_DEG = {"horizontal": 0, "falling": 45, "upright": 90, "rising": 135}
LINE_ANGLES_DEG = range(0, 180, 12)
PERCENTILES = (25, 50, 75)
SHORTEST_LOOP_PX = 16

Traits = dict[str, np.ndarray]
"""For each trait, one value for each sign."""


@dataclass(frozen=True)
class Edges:
    """Points along the edges of the strokes, seen at one scale. A convex turn has positive curvature."""

    direction: np.ndarray
    curvature: np.ndarray


def edge_traits(contours: Sequence[Sequence[np.ndarray]]) -> Traits:
    """Measure signs, each given as its closed contours from OpenCV."""
    loops, lengths = [], []
    for own in contours:
        shortest = min(SHORTEST_LOOP_PX, max(map(len, own)))
        kept = [contour[:, 0] for contour in own if len(contour) >= shortest]
        loops += kept
        lengths.append(sum(map(len, kept)))
    edges, signs = _smoothed(loops), Runs(lengths)
    return (
        _slant(edges["medium"], signs)
        | _directions(edges["finest"], signs)
        | _curvature(edges, signs)
        | _turns(edges, signs)
    )


def along(direction: np.ndarray, axis_deg: float, sharpness: float = 4.0) -> np.ndarray:
    """Weigh directions from 1 for a line along the axis to nearly 0 for one across it."""
    return np.exp(-2 * sharpness * np.sin(direction - axis_deg * np.pi / 180) ** 2)


def _smoothed(loops: list[np.ndarray]) -> dict[str, Edges]:
    """Smooth closed loops of (x, y) at each scale."""
    runs, overlap = Runs([len(loop) for loop in loops]), round(4 * max(SCALES_PX.values())) + 1
    # Each loop runs on round itself at both ends, so that one filter can smooth them all.
    wrapped = Runs(runs.lengths + 2 * overlap)
    order = wrapped.repeat(runs.starts) + (wrapped.index() - overlap) % wrapped.repeat(runs.lengths)
    steps = np.diff(np.concatenate(loops).T.take(order, axis=1)).astype(np.float32)
    own = runs.repeat(wrapped.starts + overlap) + runs.index()
    edges = {}
    for name, scale_px in SCALES_PX.items():
        smooth = cv2.GaussianBlur(steps, (2 * round(4 * scale_px) + 1, 1), scale_px)
        (x0, y0), (x1, y1) = smooth.take(own - 1, axis=1), smooth.take(own, axis=1)
        x, y, turn = (x0 + x1) / 2, (y0 + y1) / 2, np.arctan2(y0 * x1 - x0 * y1, x0 * x1 + y0 * y1)
        edges[name] = Edges(np.arctan2(y, x), turn / (np.sqrt(x**2 + y**2) + 0.1))
    return edges


def _bell(values: np.ndarray, width: float) -> np.ndarray:
    """Weigh values from 1 at zero to nearly 0. The floor keeps clear of subnormal numbers, which are slow."""
    return np.exp(-np.minimum((values / width) ** 2, 30))


def _slant(edges: Edges, signs: Runs) -> Traits:
    traits = {}
    straight = _bell(edges.curvature, 0.04)
    for name, axis in AXES_DEG.items():
        off_deg = edges.direction * (180 / np.pi) - axis
        off_deg -= 180 * np.rint(off_deg / 180)
        weights = straight * along(edges.direction, axis)
        traits[f"clockwise lean of {name} strokes (degrees)"] = signs.weighted_mean(off_deg, weights)
        traits[f"share of {name} strokes"] = np.sqrt(signs.mean(weights))
        if axis % 90 == 0:
            traits[f"exactness of {name} strokes"] = signs.weighted_mean(_bell(off_deg, 2), weights)
            traits[f"scatter of {name} strokes"] = signs.weighted_mean(np.abs(off_deg), weights)
    return traits


def _directions(edges: Edges, signs: Runs) -> Traits:
    return {
        f"share of line at {angle}° to the horizontal": np.sqrt(
            signs.mean(along(edges.direction, -angle, 16))
        )
        for angle in LINE_ANGLES_DEG
    }


def _turns(edges: dict[str, Edges], signs: Runs) -> Traits:
    """Measure how much of the line bends how much, for each way that it runs: a hand is surer in some."""
    traits, limits = {}, np.array([*TURNS.values(), np.inf], np.float32)[:, None]
    for scale in ("finest", "medium"):
        seen = edges[scale]
        reached = np.abs(seen.curvature) * SCALES_PX[scale] >= limits
        kinds = (reached[:-1] & ~reached[1:]).astype(np.float32)
        for name, axis in AXES_DEG.items():
            amounts = signs.sum(kinds * along(seen.direction, axis, 6)) + 1
            for turn, share in zip(TURNS, amounts / amounts.sum(axis=0), strict=True):
                traits[f"{turn} stretches of {name} strokes, at the {scale} scale"] = np.sqrt(share)
    return traits


def _curvature(edges: dict[str, Edges], signs: Runs) -> Traits:
    traits = {}
    for name, seen in edges.items():
        bends = signs.percentiles(np.abs(seen.curvature), PERCENTILES)
        for percent, bend in zip(PERCENTILES, bends, strict=True):
            traits[f"{name} curvature, {percent}th percentile"] = np.log(bend + 0.002)
        traits[f"{name} inner corners"] = np.sqrt(signs.mean(seen.curvature < -0.1))
    _, fine, medium, broad = edges.values()
    calm = _bell(broad.curvature, 0.03)
    for name, axis in AXES_DEG.items():
        weights = calm * along(broad.direction, axis)
        # Both edges of a stroke bow the same way on the page, though they are traced in opposite senses.
        sense = np.cos(broad.direction - axis * np.pi / 180)
        traits[f"bow of {name} strokes"] = signs.weighted_mean(broad.curvature * sense, weights)
    for name, (detail, sweep) in {"tremor": (fine, medium), "waver": (medium, broad)}.items():
        wobble = np.abs(np.sin(detail.direction - sweep.direction))
        traits[name] = np.log(signs.weighted_mean(wobble, calm) + 0.002)
    return traits
