"""Rubbing each piece on its own, and scanning it."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging.geometry import MM_PER_INCH, Pose
from estampage.imaging.simulate.bone import Slab
from estampage.imaging.simulate.noise import noise_field

SMALLEST_PRINT_MM2 = 90.0
MARGIN_MM = 4.0


@dataclass(frozen=True, eq=False)
class Print:
    """The scan of one piece."""

    grey: np.ndarray
    dpi: float
    to_slab: Pose
    """From the scan's millimetres to the bone's; exact at the piece's centre, whatever the error of scale."""
    label: int = 0
    """The piece's, in the slab."""


def print_pieces(
    slab: Slab,
    rng: np.random.Generator,
    *,
    dpi: float = 150,
    max_turn_degrees: float = 10,
    scale: float = 1.0,
    scale_error: float = 0.0,
    unevenness: float = 1.0,
    smallest_mm2: float = SMALLEST_PRINT_MM2,
) -> list[Print]:
    """Scan every piece that is large enough, each turned, inked and toned in its own way.

    Each is printed at `scale` times natural size, give or take the share `scale_error`.
    """
    prints = []
    areas_mm2 = np.bincount(slab.labels.ravel()) / slab.px_per_mm**2
    for label in np.flatnonzero(areas_mm2[1:] >= smallest_mm2) + 1:
        own = (slab.labels == label).astype(np.uint8)
        x, y, width, height = cv2.boundingRect(own)
        window = np.s_[y : y + height, x : x + width]
        turn = Pose(np.radians(rng.uniform(-max_turn_degrees, max_turn_degrees)))
        zoom = dpi / MM_PER_INCH / slab.px_per_mm * scale * (1 + rng.uniform(-scale_error, scale_error))
        matrix = turn.matrix * zoom
        placed = cv2.findNonZero(own[window][::2, ::2]).reshape(-1, 2) * 2 @ matrix[:, :2].T
        margin_px = MARGIN_MM * dpi / MM_PER_INCH
        matrix[:, 2] = margin_px - placed.min(axis=0)
        size = np.ceil(np.ptp(placed, axis=0) + 2 * margin_px).astype(int)
        ink = cv2.warpAffine(slab.ink[window] * own[window], matrix, size.tolist(), flags=cv2.INTER_CUBIC)

        centre = np.array([width, height]) / 2
        in_scan_mm = (matrix @ [*centre, 1]) * MM_PER_INCH / dpi
        shift = (centre + np.array([x, y])) / slab.px_per_mm - turn.inverse().apply(in_scan_mm)
        grey = _on_paper(ink / np.float32(255), rng, dpi / MM_PER_INCH, unevenness)
        prints.append(Print(grey, dpi, Pose(-turn.angle, *shift), int(label)))
    return prints


def _on_paper(ink: np.ndarray, rng: np.random.Generator, px_per_mm: float, unevenness: float) -> np.ndarray:
    """Dab on ink that is heavier here and drier there, then print it on grey paper."""
    if unevenness:
        ink = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.03, 0.16) * unevenness * px_per_mm)
        ink **= np.float32(rng.lognormal(0, 0.3 * unevenness))
        dry = rng.uniform(0, 0.16) * unevenness * (1 + noise_field(rng, ink.shape, 12 * px_per_mm)).clip(0)
        grit = noise_field(rng, ink.shape, rng.uniform(0.25, 0.6) * px_per_mm)
        ink *= (1 - dry * (1 + grit)).clip(0, 1)
    paper, black = rng.uniform(215, 252), rng.uniform(10, 60)
    grey = paper - (paper - black) * ink + rng.uniform(1, 4) * rng.standard_normal(ink.shape, np.float32)
    return grey.clip(0, 255).astype(np.uint8)
