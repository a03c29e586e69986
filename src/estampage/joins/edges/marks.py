"""What an eye sees along an edge: blank bone, carving, and the clear strokes and grooves that run off it."""

import cv2
import numpy as np

from estampage.joins.compiled import compiled
from estampage.joins.edges.margins import BAND_COLUMNS_PER_POINT, BAND_DEPTHS_MM, SAMPLES_PER_POINT
from estampage.joins.pieces import FULL_INK

# The flags of each half millimetre. With none, the bone is blank for 2 mm to either side.
FAINT, CARVED, LINE, LINE_END = 1, 2, 4, 8
"""Some mark lies near; a bright one does; a line starts within a millimetre; a clear one starts just here."""

_WIDEST_LINE = np.ones((1, 15), np.uint8)
_FAINT, _LINE, _BRIGHT, _CLEAR = (share * FULL_INK for share in (0.15, 0.22, 0.3, 0.35))
_CLEAR_LENGTH_MM = 2.3
_SLOPES = np.linspace(-1.1, 1.1, 13)
_SHIFTS = np.round(np.outer(_SLOPES, BAND_DEPTHS_MM) * BAND_COLUMNS_PER_POINT).astype(int)
"""For each slope and depth, how many columns a line has moved."""
_REACH = int(_SHIFTS.max())
_COPY_RIM_MM = 0.9
"""A hand copy's outline is blotted out, and with it the ends of its strokes."""


def find_marks(band: np.ndarray) -> np.ndarray:
    """Flag each sample of a `margin_band`, as uint8."""
    light = _light_by_depth(band)
    rim = np.sort(band[:, np.searchsorted(BAND_DEPTHS_MM, _COPY_RIM_MM / 2)])
    first_mm = _COPY_RIM_MM if rim[3 * len(rim) // 4] - rim[len(rim) // 4] <= 4 else 0.0
    start_mm = max(first_mm, 0.4)
    short, middling = (_line_contrast(light, start_mm, start_mm + length) for length in (0.9, 1.8))
    long = _line_contrast(light, first_mm, first_mm + _CLEAR_LENGTH_MM)
    # Smoothed, a plateau has one peak, in its middle.
    peaked = long + np.linspace(0, 0.01, len(long)) + (np.roll(long, 1) * 0.1 + np.roll(long, -1) * 0.1)
    return np.asarray(
        FAINT * (_greatest_within(short, 4) >= _FAINT)
        + CARVED * (_greatest_within(short, 3) > _BRIGHT)
        + LINE * (_greatest_within(middling, 2) > _LINE)
        + LINE_END * ((long > _CLEAR) & (peaked == _greatest_within(peaked, 3))),
        np.uint8,
    )


def _light_by_depth(band: np.ndarray) -> np.ndarray:
    """Measure how much lighter than its ground each place is, as (depths, columns), with `_REACH` wrapped."""
    light = cv2.morphologyEx(cv2.blur(cv2.transpose(band), (3, 3)), cv2.MORPH_BLACKHAT, _WIDEST_LINE)
    light = cv2.dilate(light, _WIDEST_LINE[:, :3])  # A line may waver.
    return cv2.copyMakeBorder(light, 0, 0, _REACH, _REACH, cv2.BORDER_WRAP)


@compiled
def _line_contrast(light: np.ndarray, from_mm: float, to_mm: float) -> np.ndarray:
    """Return the light at the faintest point of each sample's best line. Speckle makes no unbroken line."""
    columns, step = light.shape[1] - 2 * _REACH, BAND_COLUMNS_PER_POINT // SAMPLES_PER_POINT
    best, faintest = np.zeros(columns, np.uint8), np.empty(columns, np.uint8)
    for shifts in _SHIFTS:
        faintest[:] = 255
        for depth in range(len(shifts)):
            if from_mm <= BAND_DEPTHS_MM[depth] < to_mm:
                row = light[depth, _REACH + shifts[depth] :]
                for column in range(columns):
                    faintest[column] = min(faintest[column], row[column])
        for column in range(columns):
            best[column] = max(best[column], faintest[column])
    contrast = np.zeros(columns // step, np.uint8)
    for column in range(columns):
        contrast[column // step] = max(contrast[column // step], best[column])
    return contrast


def _greatest_within(values: np.ndarray, samples: int) -> np.ndarray:
    """Give each sample of a ring the greatest value within so many samples of it."""
    around = np.concatenate([values[-samples:], values, values[:samples]])
    return cv2.dilate(around[None], _WIDEST_LINE[:, : 2 * samples + 1]).ravel()[samples:-samples]
