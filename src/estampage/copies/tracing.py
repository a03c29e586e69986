"""Draw a rubbing, or redraw a hand copy, as a copyist would."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from estampage.copies import strokes
from estampage.copies.drawing import HandCopy, Layer
from estampage.copies.network import MODEL, WORKING_DPI, LineMaps, line_maps, toned
from estampage.errors import EstampageError
from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH, resample
from estampage.imaging.outlines import Outlined, zoomed
from estampage.messages import tr

PX_PER_MM = WORKING_DPI / MM_PER_INCH
FINEST_DPI = 450
MARGIN_MM = 3.0
LONGEST_SIDE_MM = 800
"""No bone is half so long."""
TOLERANCE_MM = 0.04
CRUMB_MM, RUNG_PX = 1.1, 1.5
EDGE_MM, EDGE_BAND_MM = 0.9, 2.0
"""A crack so near to the outline is the outline, and so is one that never leaves the band."""


@dataclass(frozen=True)
class Thresholds:
    """How sure the network must be. They were chosen on the plates set aside from training."""

    sign_middle: float = 0.17
    crack_middle: float = 0.1
    crest: float = 0.7
    """Of the highest `middle` close by."""
    crack_blur_px: float = 1.3
    """Where in a broad break the line runs is uncertain. Unblurred, it would be a tangle."""
    near: float = 0.28
    """For each point of a line."""
    sign_branch: float = 0.38
    crack_branch: float = 0.55
    """The mean of `near` along a branch."""
    sign_spur_px: float = 2
    crack_spur_px: float = 9
    shortest_sign_mm: float = 0.7
    shortest_crack_mm: float = 3.0


THRESHOLDS = Thresholds()


def trace(grey: np.ndarray, dpi: float, outlined: Outlined, model: Path = MODEL) -> HandCopy:
    """Draw the pieces of a uint8 picture, in millimetres from its top left pixel.

    Nothing outside the outlines is drawn. Of a photograph, only the outlines are.
    """
    rings_mm = [ring for outline in outlined.outlines for ring in outline.rings_mm]
    lines: list[tuple[Layer, np.ndarray]] = [("outline", _closed(ring)) for ring in rings_mm]
    if rings_mm and outlined.medium != "photograph":
        # A pen's lines lie closer together than carved ones, and need no network to be found.
        working_dpi = (
            float(np.clip(1.5 * dpi, WORKING_DPI, FINEST_DPI)) if outlined.medium == "copy" else WORKING_DPI
        )
        px_per_mm = working_dpi / MM_PER_INCH
        tones, corner_mm = _working_picture(grey, dpi, np.vstack(rings_mm), working_dpi)
        tones = 1 - tones if outlined.dark_ground else tones
        bone = np.zeros(tones.shape, np.uint8)
        for outline in outlined.outlines:
            bone |= masks.polygon_mask(
                tones.shape, *((ring - corner_mm) * px_per_mm for ring in outline.rings_mm)
            )
        if outlined.medium == "copy":
            found = _redraw_lines(tones, bone, px_per_mm, model)
        else:
            found = draw_lines(line_maps(tones, model), bone)
        lines += [(layer, line / px_per_mm + corner_mm) for layer, line in found]
    return HandCopy.of((layer, strokes.simplified(line, TOLERANCE_MM).round(2)) for layer, line in lines)


def _closed(ring_mm: np.ndarray) -> np.ndarray:
    even = resample(ring_mm, 0.15)
    return strokes.smoothed(np.vstack([even, even[:1]]), 1.2)


def _working_picture(
    grey: np.ndarray, dpi: float, points_mm: np.ndarray, working_dpi: float = WORKING_DPI
) -> tuple[np.ndarray, np.ndarray]:
    """Cut out some points' surroundings, toned, at `working_dpi`. Also returns where its first pixel lies."""
    if (size_mm := np.ptp(points_mm, axis=0).max()) > LONGEST_SIDE_MM:
        raise EstampageError(
            tr("At {dpi:g} dpi this piece is {size:,.0f} mm long. Correct its scale.", dpi=dpi, size=size_mm)
        )
    box_mm = np.array([points_mm.min(axis=0) - MARGIN_MM, points_mm.max(axis=0) + MARGIN_MM])
    (x1, y1), (x2, y2) = (box_mm * dpi / MM_PER_INCH).round().astype(int).clip(0)
    zoom = working_dpi / dpi
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    working = cv2.resize(grey[y1:y2, x1:x2], None, fx=zoom, fy=zoom, interpolation=how)
    return toned(working), (np.array([x1, y1]) + 0.5 / zoom - 0.5) * MM_PER_INCH / dpi


def _redraw_lines(
    tones: np.ndarray, bone: np.ndarray, px_per_mm: float, model: Path
) -> Iterator[tuple[Layer, np.ndarray]]:
    """Yield every line of a printed copy but its edge. The network sees its negative, only to sort them."""
    negative = zoomed((1 - tones).clip(0, 1), PX_PER_MM / px_per_mm)
    sign = cv2.resize(line_maps(negative, model).sign, tones.shape[::-1])
    depth_mm = masks.depth(masks.padded(bone, 1))[1:-1, 1:-1] / px_per_mm
    layers: dict[Layer, list[np.ndarray]] = {"cracks": [], "signs": []}
    for branch in strokes.branches((tones < 0.55) & (bone > 0), np.broadcast_to(2, bone.shape)):
        if np.median(_under(depth_mm, branch)) > EDGE_MM / 2:
            layers["signs" if _under(sign, branch).mean() > 0.5 else "cracks"].append(branch)
    for layer, own in layers.items():
        yield from ((layer, strokes.smoothed(line, 1.3)) for line in strokes.joined_straight_on(own))


def draw_lines(
    maps: LineMaps, bone: np.ndarray, limits: Thresholds = THRESHOLDS
) -> Iterator[tuple[Layer, np.ndarray]]:
    """Yield the smooth strokes of signs and cracks within a uint8 mask of the bone, in its pixels."""
    depth_mm = masks.depth(masks.padded(bone, 1))[1:-1, 1:-1] / PX_PER_MM
    is_sign = cv2.blur(maps.sign, (5, 5)) > 0.5
    blurred = cv2.GaussianBlur(maps.middle, (0, 0), limits.crack_blur_px)
    on_signs = _crests(maps.middle, limits.sign_middle, limits.crest, 3) & (bone > 0)
    crests = _crests(blurred, limits.crack_middle, limits.crest, 7).view(np.uint8)
    # Crests that run side by side in one break become one, and not a ladder.
    on_cracks = (masks.shrink(masks.grow(crests, RUNG_PX), RUNG_PX) > 0) & (depth_mm > EDGE_MM)
    mask = np.where(is_sign, on_signs, on_cracks) & (maps.near > limits.near)
    spurs_px = np.where(is_sign, np.float32(limits.sign_spur_px), np.float32(limits.crack_spur_px))

    layers: dict[Layer, list[np.ndarray]] = {"cracks": [], "signs": []}
    for branch in strokes.branches(mask, spurs_px):
        if _under(depth_mm, branch).max() > EDGE_MM / 2:
            layers["signs" if _under(maps.sign, branch).mean() > 0.5 else "cracks"].append(branch)
    for layer, own in layers.items():
        shortest_px = (limits.shortest_sign_mm if layer == "signs" else limits.shortest_crack_mm) * PX_PER_MM
        least = limits.sign_branch if layer == "signs" else limits.crack_branch
        sure = [branch for branch in own if _under(maps.near, branch).mean() > least]
        _, parts, stats, _ = cv2.connectedComponentsWithStats(_drawn(bone.shape, sure))
        # A ragged edge leaves crumbs, which never reach as far in as a broken sign does.
        is_kept = np.bincount(parts[(parts > 0) & (depth_mm > CRUMB_MM)], minlength=len(stats)) > 0
        is_kept &= stats[:, cv2.CC_STAT_AREA] >= shortest_px
        for line in strokes.joined_straight_on(sure):
            if not is_kept[_under(parts, line).max()]:
                continue
            if layer == "signs":
                yield layer, strokes.smoothed(_on_crest(maps.middle, line), 1.3)
            elif _under(depth_mm, line).max() > EDGE_BAND_MM:
                yield layer, _to_the_edge(strokes.smoothed(_on_crest(maps.middle, line), 1.6), depth_mm)


def _crests(middle: np.ndarray, least: float, share: float, side_px: int) -> np.ndarray:
    """Mark where a map is above `least`, and above a share of the highest value in the square around."""
    return middle > np.maximum(least, share * cv2.dilate(middle, np.ones((side_px, side_px), np.uint8)))


def _under(image: np.ndarray, line_px: np.ndarray) -> np.ndarray:
    """Read an image's values at the points of a line."""
    x, y = line_px.round().astype(int).T
    return image[y.clip(0, image.shape[0] - 1), x.clip(0, image.shape[1] - 1)]


def _drawn(shape: tuple[int, ...], lines_px: list[np.ndarray]) -> np.ndarray:
    return cv2.polylines(np.zeros(shape, np.uint8), [line.astype(np.int32) for line in lines_px], False, 1)


_AROUND = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])


def _on_crest(middle: np.ndarray, line_px: np.ndarray) -> np.ndarray:
    """Move each point to the centre of gravity of the pixels around it, which takes out the staircase."""
    weights = _under(middle, (line_px[:, None] + _AROUND).reshape(-1, 2)).reshape(-1, 9) ** 2 + 1e-6
    return line_px + weights @ _AROUND / weights.sum(axis=1, keepdims=True)


def _to_the_edge(line_px: np.ndarray, depth_mm: np.ndarray) -> np.ndarray:
    """Carry a crack on to the outline at each end where it was cut off at `EDGE_MM`."""
    for _ in range(2):
        around_mm = _under(depth_mm, line_px[-1] + _AROUND)
        outward = (around_mm.mean() - around_mm) @ _AROUND
        if around_mm[4] < EDGE_MM + 0.35 and (slope := np.hypot(*outward)):
            line_px = np.vstack([line_px, line_px[-1] + outward / slope * (around_mm[4] * PX_PER_MM - 0.5)])
        line_px = line_px[::-1]
    return line_px
