"""Find the signs on a rubbing, a hand copy or a photographed wall, at whatever scale it was scanned."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from estampage.imaging.levels import grey_percentile
from estampage.models import open_network, shipped
from estampage.signs.framing import is_blank

MODEL = shipped("detector.onnx")
SIGN_PX = 38  # the size at which the network sees signs best
WELL_SEEN_PX, SECOND_LOOK_PX = (21, 66), (34, 46)
WORKING_DPI = 170
MOST_ZOOM = 2.5
TILE_PX, HALO_PX = 768, 64
MOST_PIXELS = 6_000_000  # shown to the network in one view
THRESHOLD = 0.46
FAINTEST, LEAST_VOTER = 0.2, 0.3
VOTERS = 30  # from each look, in choosing the scale: a close look at specks finds many more


@dataclass(frozen=True)
class Detections:
    """(n, 4) boxes as x1, y1, x2, y2, and for each a confidence from 0 to 1."""

    boxes_px: np.ndarray
    confidences: np.ndarray

    @property
    def sizes_px(self) -> np.ndarray:
        """The longer side of each box."""
        return (self.boxes_px[:, 2:] - self.boxes_px[:, :2]).max(axis=1)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Detections":
        return Detections(self.boxes_px[chosen], self.confidences[chosen])


def overlaps(box: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the area that `box` shares with each of `boxes`, over their union and over the smaller one."""
    sides = np.maximum(np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2]), 0)
    shared = sides[:, 0] * sides[:, 1]
    area, areas = ((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (box, boxes.T))
    return shared / (area + areas - shared + 1e-9), shared / (np.minimum(area, areas) + 1e-9)


def _cells(page: np.ndarray, model: Path) -> np.ndarray:
    """The network's (5, h / 4, w / 4) answer, a tile at a time so that memory stays small."""
    height, width = page.shape
    page = cv2.copyMakeBorder(page, 0, -height % 16, 0, -width % 16, cv2.BORDER_REPLICATE)
    cells = np.empty((5, page.shape[0] // 4, page.shape[1] // 4), np.float32)
    for y, x in product(range(0, height, TILE_PX), range(0, width, TILE_PX)):
        top, left = max(0, y - HALO_PX), max(0, x - HALO_PX)
        tile = page[None, None, top : y + TILE_PX + HALO_PX, left : x + TILE_PX + HALO_PX]
        answer = open_network(model).run(None, {"input": np.ascontiguousarray(tile)})[0][0]
        core = answer[:, (y - top) // 4 :, (x - left) // 4 :][:, : TILE_PX // 4, : TILE_PX // 4]
        cells[:, y // 4 : (y + TILE_PX) // 4, x // 4 : (x + TILE_PX) // 4] = core
    return cells


def _view(grey: np.ndarray, scale: float, model: Path, *, mirrored: bool = False) -> Detections:
    """One look at the page: a box for each peak of confidence."""
    size = np.maximum(np.round(np.array(grey.shape[::-1]) * scale), 4).astype(int)
    page = cv2.resize(grey, size.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    sample = np.ascontiguousarray(page[::2, ::2])
    dark, light = grey_percentile(sample, 0.2), grey_percentile(sample, 98)
    if light - dark < 8:  # a few marks on a large sheet
        dark, light = int(page.min()), int(page.max())
    tones = ((np.arange(256) - (dark + light) / 2) * 3.5 / max(light - dark, 40)).astype(np.float32)
    cells = _cells(cv2.LUT(cv2.flip(page, 1) if mirrored else page, tones), model)
    heat = 0.5 + 0.5 * np.tanh(cells[0] / 2)
    rows, columns = np.nonzero((heat > FAINTEST / 2) & (heat >= cv2.dilate(heat, np.ones((3, 3)))))
    middles = np.stack([columns, rows], axis=1) * 4 + 2
    boxes = np.hstack([middles - cells[1:3, rows, columns].T, middles + cells[3:, rows, columns].T])
    if mirrored:
        boxes[:, ::2] = size[0] - boxes[:, 2::-2]
    limit = np.tile(size, 2)
    return Detections(boxes.clip(0, limit) / limit * np.tile(grey.shape[::-1], 2), heat[rows, columns])


def _agreed(views: list[Detections]) -> Detections:
    """Average the boxes that the views agree on. A view that misses a sign lowers its confidence."""
    boxes = np.vstack([view.boxes_px for view in views])
    confidences = np.concatenate([view.confidences for view in views])
    seen_in = np.repeat(np.arange(len(views)), [len(view.confidences) for view in views])
    left, fused = np.argsort(-confidences), []
    while len(left) and confidences[left[0]] >= FAINTEST:
        same = overlaps(boxes[left[0]], boxes[left])[0] > 0.5
        same[0] = True
        group, left = left[same], left[~same]
        box = (weights := confidences[group] ** 2) @ boxes[group] / weights.sum()
        best_of_view = {seen_in[row]: confidences[row] for row in group[::-1]}
        fused.append([*box, sum(best_of_view.values()) / len(views)])
    table = np.reshape(sorted(fused, key=lambda row: -row[4]), (-1, 5))
    table = table[(table[:, 4] >= FAINTEST) & (table[:, 2:4] - table[:, :2] >= 4).all(axis=1)]
    kept: list[int] = []
    for index, row in enumerate(table):
        if not (overlaps(row[:4], table[kept, :4])[1] > 0.6).any():
            kept.append(index)
    return Detections(table[kept, :4], table[kept, 4])


def usual_size_px(*looks: Detections) -> float | None:
    """The longer side of the typical sign, going by the surest boxes. None if there is no box."""
    sizes = np.concatenate([look.sizes_px for look in looks])
    # By size too, lest a few whole signs be outvoted by their own parts in a closer look.
    weights = np.concatenate([look.confidences for look in looks]) ** 8 * sizes
    order = np.argsort(sizes)
    summed = weights[order].cumsum()
    return float(sizes[order[summed.searchsorted(summed[-1] / 2)]]) if len(sizes) else None


def _bounded(scale: float, grey: np.ndarray) -> float:
    return min(scale, MOST_ZOOM, (MOST_PIXELS / grey.size) ** 0.5)


def glance(grey: np.ndarray, dpi: float, model: Path = MODEL) -> Detections:
    """Look once at a page, for signs of the size that they usually have at this resolution."""
    return _agreed([_view(grey, _bounded(WORKING_DPI / dpi, grey), model)])


def _at_any_scale(grey: np.ndarray, model: Path) -> Detections:
    """Find the size of the signs by halving the page again and again, then look three times at that size."""
    looks: list[Detections] = []
    scale = closest = min(1.0, 1600 / max(grey.shape))
    while scale * max(grey.shape) >= 96 or not looks:
        found = _agreed([_view(grey, scale, model)])[:VOTERS]
        looks.append(found[found.sizes_px < 0.7 * max(grey.shape)])  # from afar, a bone passes for a sign
        scale /= 2
    size_px = usual_size_px(*looks)
    scale = _bounded(SIGN_PX / size_px if size_px else closest / 2, grey)
    return detect_at_scales(grey, [0.8 * scale, scale, 1.25 * scale], model)


def detect_at_scales(grey: np.ndarray, scales: Sequence[float], model: Path = MODEL) -> Detections:
    """Look at the page at each scale, every second time in a mirror, and return the boxes agreed on."""
    return _agreed([_view(grey, scale, model, mirrored=bool(n % 2)) for n, scale in enumerate(scales)])


def _at_natural_size(grey: np.ndarray, dpi: float, model: Path) -> Detections:
    """One look, and a second only if the signs turn out much smaller or larger than most."""
    scale, found = _bounded(WORKING_DPI / dpi, grey), glance(grey, dpi, model)
    size_px = usual_size_px(found[found.confidences >= LEAST_VOTER][:VOTERS])
    if size_px is None or WELL_SEEN_PX[0] <= size_px * scale <= WELL_SEEN_PX[1]:
        return found
    scale = _bounded(float(np.clip(size_px * scale, *SECOND_LOOK_PX)) / size_px, grey)
    return _agreed([_view(grey, scale, model)])


def detect_signs(
    grey: np.ndarray, *, dpi: float | None = None, threshold: float = THRESHOLD, model: Path = MODEL
) -> Detections:
    """Box the signs of an upright grey page closely, the surest first.

    Give `dpi` for oracle bones at natural size: that is several times as fast as searching for the scale.
    Signs under about 12 pixels are missed.
    """
    if is_blank(grey):
        return Detections(np.empty((0, 4)), np.empty(0))
    found = _at_natural_size(grey, dpi, model) if dpi else _at_any_scale(grey, model)
    return found[found.confidences >= threshold]
