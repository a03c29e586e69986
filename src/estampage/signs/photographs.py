"""Finding the signs on a photographed bone, by redrawing it as the rubbing that the detector knows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.signs.detection import detect_signs
from estampage.signs.finding import FoundSigns, find_signs

RUBBING_DPI = 340.0
"""Carved lines are about four pixels wide at this scale, which the filters are made for."""
LENGTHS_MM = (25, 38, 57, 85, 128, 192)
"""Tried in turn for a bone of unknown size."""
STROKE_PX = 11
LEAST_TILT_DEGREES = 12
FAINTEST_CARVING = 0.09
"""As a share of the bone's brightness. The grain of a blank bone is not raised to look like writing."""
THRESHOLD = 0.5


class Redrawn(NamedTuple):
    rubbing: np.ndarray
    rings_px: list[np.ndarray]
    to_rubbing: np.ndarray
    """The (2, 3) matrix from the photograph's pixels."""


def find_photographed_signs(
    grey: np.ndarray, dpi: float | None, outlines_px: Sequence[np.ndarray], threshold: float | None = None
) -> FoundSigns:
    """Box and describe the dark, carved signs within the (n, 2) outlines of a photograph.

    The bone may lie up to 45° from upright. Without `dpi`, it is tried at several sizes.
    """
    length_px = np.ptp(np.vstack(outlines_px), axis=0).max()
    zooms = [RUBBING_DPI / dpi] if dpi else [mm / 25.4 * RUBBING_DPI / length_px for mm in LENGTHS_MM]
    zooms = [zoom for zoom in zooms if zoom < 1.5] or zooms[:1]
    best = max((_redraw(grey, outlines_px, zoom) for zoom in zooms), key=_legibility)
    if abs(degrees := _tilt_degrees(best)) > LEAST_TILT_DEGREES:
        best = max(best, _redraw(grey, outlines_px, best.to_rubbing[0, 0], degrees), key=_legibility)
    found = find_signs(
        best.rubbing, dpi=RUBBING_DPI, outlines_px=best.rings_px, threshold=threshold or THRESHOLD
    )
    back, (starts, ends) = cv2.invertAffineTransform(best.to_rubbing), np.hsplit(found.boxes_px, 2)
    middles = (starts + ends) / 2 @ back[:, :2].T + back[:, 2]
    halves = np.sqrt(
        ((ends - starts) / 2) ** 2 @ back[:, :2].T ** 2
    )  # A sign fills an oval, not its corners.
    boxes_px = np.hstack([middles - halves, middles + halves]).clip(0, np.tile(grey.shape[::-1], 2))
    return replace(found, boxes_px=boxes_px)


def _redraw(grey: np.ndarray, outlines_px: Sequence[np.ndarray], zoom: float, degrees: float = 0) -> Redrawn:
    """Scale and turn a photograph, and draw its dark lines light on a black bone."""
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, zoom)
    points = np.vstack(outlines_px) @ matrix[:, :2].T
    matrix[:, 2] = 20 - points.min(axis=0)
    small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    size = (np.ptp(points, axis=0) + 40).astype(int).tolist()
    page = cv2.warpAffine(small, matrix / [zoom, zoom, 1], size)
    rings_px = [ring @ matrix[:, :2].T + matrix[:, 2] for ring in outlines_px]
    bone = masks.polygon_mask(page.shape, *rings_px)
    inner = masks.shrink(bone, 3) > 0
    page[~inner] = np.median(page[bone > 0])
    around = cv2.medianBlur(page, 21) + np.float32(1)
    darkness = 1 - cv2.GaussianBlur(page.astype(np.float32), (0, 0), 1.2) / around
    # A stroke stays dark along some direction, and a speck does not.
    lines = np.max([cv2.morphologyEx(darkness, cv2.MORPH_OPEN, line) for line in _line_brushes()], axis=0)
    plain, full = np.percentile(lines[bone > 0], (75, 98.5))
    ink = ((lines - plain) / max(full - plain, FAINTEST_CARVING)).clip(0, 1)
    return Redrawn(np.where(bone, 15 + 220 * ink, 245).astype(np.uint8), rings_px, matrix)


def _line_brushes() -> list[np.ndarray]:
    """Return straight lines of `STROKE_PX`, every 15°."""
    half, angles = STROKE_PX // 2, np.radians(np.arange(0, 180, 15))
    ends = np.round(half * np.column_stack([np.cos(angles), np.sin(angles)])).astype(int)
    blank = np.zeros((STROKE_PX, STROKE_PX), np.uint8)
    return [cv2.line(blank.copy(), (half + end).tolist(), (half - end).tolist(), 1) for end in ends]


def _legibility(redrawn: Redrawn) -> float:
    """Count the signs that the detector is sure of."""
    confidences = detect_signs(redrawn.rubbing, dpi=RUBBING_DPI).confidences
    return float(np.sum(confidences**4))


def _tilt_degrees(redrawn: Redrawn) -> float:
    """Return the turn that makes most strokes upright or level."""
    page = cv2.GaussianBlur(redrawn.rubbing.astype(np.float32), (0, 0), 2)
    inner = masks.shrink(masks.polygon_mask(page.shape, *redrawn.rings_px), 10) > 0
    slopes = (cv2.Sobel(page, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(page, cv2.CV_32F, 0, 1))[inner]
    return float(np.degrees(np.angle(np.sum(slopes**4))) / 4)
