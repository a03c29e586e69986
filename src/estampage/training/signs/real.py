"""Real rubbings, with the model-labelled boxes and readings of `real_signs.csv`."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from estampage.exchange.tables import Row, read_table
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.opening import open_picture
from estampage.imaging.outlines import find_outlines
from estampage.signs.catalogue import Sign

DPI = 300


@dataclass(frozen=True, eq=False)
class Rubbing:
    """A scan and its close boxes. What has no box is no sign."""

    grey: np.ndarray
    boxes_px: np.ndarray
    states: np.ndarray
    """`whole`, `broken`, `none` or `unsure`."""
    names: np.ndarray
    """Empty where the sign was not read."""

    def outlines_px(self) -> list[np.ndarray]:
        return [one.points_mm * DPI / MM_PER_INCH for one in find_outlines(self.grey, DPI).outlines]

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
