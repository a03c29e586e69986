"""The traits that the middle lines of strokes show: width, taper, hooks and junctions."""

from typing import NamedTuple

import cv2
import numpy as np

from estampage.hands.edges import AXES_DEG, Traits, along
from estampage.hands.runs import Runs
from estampage.hands.thinning import thinned

TIP_PX, SHAFT_PX = 7, 22
"""How far from a free end its tip reaches, and the shaft with which that is compared."""


class Points(NamedTuple):
    """What is seen at each point of a skeleton, or of several in turn."""

    x: np.ndarray
    y: np.ndarray
    width_px: np.ndarray
    smooth_width_px: np.ndarray
    direction: np.ndarray
    density: np.ndarray
    is_end: np.ndarray
    branch: np.ndarray
    """Numbered from 1 within each skeleton; 0 at a junction."""


def skeleton_traits(inks: np.ndarray, masks: np.ndarray) -> Traits:
    """Measure signs, given as (signs, rows, columns) of their ink from 0 to 1 and of its boolean masks."""
    each, widths, junctions = zip(*map(_follow, inks, masks, thinned(masks)), strict=True)
    points, signs = Points(*map(np.concatenate, zip(*each, strict=True))), Runs([len(one.x) for one in each])
    return {
        "stroke width against size": np.log(widths),
        **_width(points, signs),
        "junctions": np.sqrt(junctions),
        **_ends(points, signs),
        "length of line": np.log(signs.lengths),
    }


def _follow(ink: np.ndarray, mask: np.ndarray, skeleton: np.ndarray) -> tuple[Points, float, int]:
    """Return a sign's points, its ink over the length of its edges, and its number of junctions."""
    at, line = np.flatnonzero(skeleton), skeleton.view(np.uint8)

    def blurred(picture: np.ndarray, sigma_px: float) -> np.ndarray:
        return cv2.GaussianBlur(picture, (0, 0), sigma_px).take(at)

    depth_px = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    on_line = line.astype(np.float32)
    dx, dy = cv2.Sobel(ink, cv2.CV_32F, 1, 0), cv2.Sobel(ink, cv2.CV_32F, 0, 1)
    neighbours = cv2.boxFilter(line, -1, (3, 3), normalize=False) * line
    forks = cv2.dilate((neighbours >= 4).view(np.uint8), np.ones((3, 3), np.uint8))
    y, x = np.divmod(at, skeleton.shape[1])
    points = Points(
        x=x,
        y=y,
        width_px=2 * depth_px.take(at),
        smooth_width_px=2 * blurred(depth_px * on_line, 2) / (blurred(on_line, 2) + 1e-6),
        direction=(np.arctan2(2 * blurred(dx * dy, 3), blurred(dx**2 - dy**2, 3)) + np.pi) / 2,
        density=blurred(ink, 3),
        is_end=neighbours.take(at) == 2,
        branch=cv2.connectedComponents((line > forks).view(np.uint8))[1].take(at),
    )
    return points, float(ink.sum() / cv2.magnitude(dx, dy).sum()), cv2.connectedComponents(forks)[0] - 1


def _width(points: Points, signs: Runs) -> Traits:
    width = np.log(points.smooth_width_px)
    thinnest, usual, thickest = signs.percentiles(width, (5, 50, 95))
    relative = width - signs.repeat(usual)
    traits = {
        "usual stroke width": usual,
        "unevenness of width": np.log(np.sqrt(signs.mean(signs.centred(width) ** 2)) + 0.01),
        "blots": thickest - usual,
        "hairlines": thinnest - usual,
        "thickening downwards": signs.mean(relative * signs.centred(points.y)),
        "thickening to the right": signs.mean(relative * signs.centred(points.x)),
    }
    densities = signs.percentiles(points.density, (10, 50, 95))
    for name, density in zip(("thinnest", "usual", "thickest"), densities, strict=True):
        traits[f"weight of the {name} parts"] = np.log(density)
    for name, axis in AXES_DEG.items():
        traits[f"width of {name} strokes"] = signs.weighted_mean(relative, along(points.direction, axis))
    return traits


def _ends(points: Points, signs: Runs) -> Traits:
    places = points.x + 1j * points.y
    widths = points.width_px / signs.repeat(signs.percentiles(points.width_px, (50,))[0])
    is_free = points.is_end & (points.branch > 0)
    free, ends = np.flatnonzero(is_free), Runs(signs.sum(is_free))
    # A run for each free end, of all the points of its branch.
    branch = points.branch + signs.repeat(signs.starts + np.arange(len(signs.starts)))
    branches = Runs(np.bincount(branch))
    own = Runs(branches.lengths[branch[free]])
    at = np.argsort(branch, kind="stable")[own.repeat(branches.starts[branch[free]]) + own.index()]
    reach_px = np.abs(places[at] - own.repeat(places[free]))
    tip, shaft = reach_px <= TIP_PX, (reach_px > TIP_PX) & (reach_px <= SHAFT_PX)
    (tip_x, tip_y, tip_width), (shaft_x, shaft_y, shaft_width) = (
        own.weighted_mean(np.stack([points.x[at], points.y[at], widths[at]]), part, 1e-9)
        for part in (tip, shaft)
    )
    near, far, has_shaft = tip_x + 1j * tip_y, shaft_x + 1j * shaft_y, own.sum(shaft) >= 3
    hooks = np.angle((places[free] - near) * np.conj(near - far))
    traits = {
        "free ends": np.sqrt(ends.lengths),
        "overshoots at junctions": np.sqrt(ends.sum(own.lengths < 15)),
        "hooks at the ends": ends.weighted_mean(np.abs(hooks), has_shaft, 0.5),
    }
    for name, angle in {"right": 0, "lower": 90, "left": 180, "upper": 270}.items():
        weights = has_shaft * np.maximum(np.cos(np.angle(near - far) - np.radians(angle)), 0) ** 2
        traits[f"swelling of {name} ends"] = ends.weighted_mean(tip_width - shaft_width, weights, 0.5)
        traits[f"clockwise hook of {name} ends"] = ends.weighted_mean(hooks, weights, 0.5)
    return traits
