"""Real rubbings, with the model-labelled boxes and readings of `real_signs.csv`."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from estampage.exchange.tables import Row, read_table
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.opening import open_picture
from estampage.imaging.outlines import find_outlines
from estampage.signs.catalogue import Sign
from estampage.signs.detection import WORKING_DPI
from estampage.training.signs.grounds import Ground, disc

DPI = 300
WHOLE, BROKEN, TRACE = 0.85, 0.4, 0.05
"""The least shares of its box that a sign keeps when it is whole, broken, and worth a doubt."""


@dataclass(frozen=True, eq=False)
class Rubbing:
    """A scan and its close boxes. What has no box is no sign."""

    grey: np.ndarray
    boxes_px: np.ndarray
    states: np.ndarray
    """`whole`, `broken`, `none` or `unsure`."""
    names: np.ndarray
    """Empty where the sign was not read."""
    dpi: float = DPI

    @cached_property
    def working(self) -> np.ndarray:
        """The picture at the detector's resolution."""
        zoom = WORKING_DPI / self.dpi
        return cv2.resize(
            self.grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        )

    @cached_property
    def tones(self) -> tuple[float, float]:
        """The greys of the ink and of the paper."""
        sample = self.grey[::4, ::4].copy()
        light = cv2.threshold(sample, 0, 1, cv2.THRESH_OTSU)[1] > 0
        return float(np.percentile(sample[~light], 25)), float(np.percentile(sample[light], 75))

    def piece(self, ground: Ground, rng: np.random.Generator) -> "Rubbing":
        """Break out the part around some sign, in the shape of another bone and on that bone's paper."""
        boxes = self.boxes_px * WORKING_DPI / self.dpi
        rows, columns = np.nonzero(ground.bone[::4, ::4])
        spot, sign = rng.integers(len(rows)), rng.choice(boxes, p=self._chances)
        shift = (4 * np.array([columns[spot], rows[spot]]) - (sign[:2] + sign[2:]) / 2).round()
        ink, paper = self.tones
        matrix = np.column_stack([np.eye(2), shift])
        grey = cv2.warpAffine(self.working, matrix, ground.bone.shape[::-1], borderValue=paper)
        inside = cv2.erode(ground.bone.view(np.uint8), disc(5)) > 0
        around = (ink + (paper - ink) * ground.wiped).clip(0, 255).astype(np.uint8)
        grey = np.where(inside, grey, np.where(ground.bone, np.maximum(grey, around), around))

        boxes, shares = (boxes + np.tile(shift, 2)).round().astype(int), np.zeros(len(boxes))
        for row in np.flatnonzero(
            (boxes[:, 2:] > 0).all(axis=1) & (boxes[:, :2] < grey.shape[::-1]).all(axis=1)
        ):
            x1, y1, x2, y2 = boxes[row].clip(0)
            if (kept := ground.bone[y1:y2, x1:x2]).any():
                shares[row] = kept.sum() / (boxes[row, 2:] - boxes[row, :2]).prod()
                x, y, width, height = cv2.boundingRect(kept.astype(np.uint8))
                boxes[row] = x1 + x, y1 + y, x1 + x + width, y1 + y + height
        cut = np.where((shares >= BROKEN) & (self.states == "whole"), "broken", "unsure")
        states = np.where(shares >= WHOLE, self.states, cut)
        names, left = np.where(states == "unsure", "", self.names), shares >= TRACE
        return Rubbing(grey, boxes[left].astype(float), states[left], names[left], WORKING_DPI)

    @cached_property
    def _chances(self) -> np.ndarray:
        """How often to break out each sign: crack numbers would otherwise have most of the pieces."""
        weights = np.where((self.states == "whole") & ~np.isin(self.names, [*"一二三四"]), 1, 0.15)
        return weights / weights.sum()

    def outlines_px(self) -> list[np.ndarray]:
        outlines = find_outlines(self.grey, self.dpi).outlines
        return [one.points_mm * self.dpi / MM_PER_INCH for one in outlines]

    def named_signs(self, room: float, rng: np.random.Generator) -> list[Sign]:
        """Each sign that was read, cut out with up to `room` of its size to spare on every side."""
        signs = []
        for box, name in zip(self.boxes_px[self.names != ""], self.names[self.names != ""], strict=True):
            reach = np.array([-1, -1, 1, 1]) * rng.uniform(0, room, 4) * (box[2:] - box[:2]).mean()
            x1, y1, x2, y2 = (box + reach).round().astype(int).clip(0)
            signs.append(Sign(self.grey[y1:y2, x1:x2].copy(), str(name)))
        return signs


def read_rubbings(data: Path, use: Literal["train", "aside"], every: int = 1) -> list[Rubbing]:
    """The rubbings that the networks learn from, or those set aside. No test was cut from either."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in read_table(Path(__file__).with_name("real_signs.csv"), required=("rubbing", "use")):
        if row["use"] == use:
            rows[row["rubbing"]].append(row)
    return [
        Rubbing(
            open_picture(data / "rubbings" / f"{name}.jpg").grey,
            np.array([[float(row[side]) for side in ("x1", "y1", "x2", "y2")] for row in own]),
            np.array([row["state"] for row in own]),
            np.array([row["label"] for row in own]),
        )
        for name, own in list(rows.items())[::every]
    ]
