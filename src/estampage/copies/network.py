"""Ask the tracer network where a copyist would draw a line on a rubbing."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from estampage.imaging.levels import grey_percentile
from estampage.models import open_network, shipped

MODEL = shipped("tracer.onnx")
WORKING_DPI = 180
STRIDE_PX = 32
TILE_PX, HALO_PX = 896, 64


@dataclass(frozen=True, eq=False)
class LineMaps:
    """Probabilities for each pixel of a picture at `WORKING_DPI`."""

    middle: np.ndarray
    """That it is the middle of a line."""
    near: np.ndarray
    """That a line is drawn within 0.7 mm."""
    sign: np.ndarray
    """That a line here belongs to a sign."""


def toned(grey: np.ndarray) -> np.ndarray:
    """Scale a uint8 rubbing so that its firm ink is 0 and its paper 1."""
    _, light = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    ink, paper = grey_percentile(grey, 30, 1 - light), grey_percentile(grey, 60, light)
    return ((grey - np.float32(ink)) / np.float32(max(paper - ink, 30))).clip(-0.3, 1.1)


def line_maps(tones: np.ndarray, model: Path = MODEL) -> LineMaps:
    """Run the network on a `toned` rubbing at `WORKING_DPI`, a tile at a time so that memory stays small."""
    height, width = tones.shape
    padded = np.pad(tones, ((0, -height % STRIDE_PX), (0, -width % STRIDE_PX)), constant_values=1)
    maps = np.empty((3, *padded.shape), np.float32)
    for y, x in product(range(0, height, TILE_PX), range(0, width, TILE_PX)):
        top, left = max(0, y - HALO_PX), max(0, x - HALO_PX)
        tile = padded[None, None, top : y + TILE_PX + HALO_PX, left : x + TILE_PX + HALO_PX]
        logits = open_network(model).run(None, {"input": np.ascontiguousarray(tile)})[0][0]
        core = logits[:, y - top :, x - left :][:, :TILE_PX, :TILE_PX]
        maps[:, y : y + TILE_PX, x : x + TILE_PX] = 0.5 + 0.5 * np.tanh(core / 2)
    return LineMaps(*maps[:, :height, :width])
