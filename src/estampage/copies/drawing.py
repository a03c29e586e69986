"""A hand copy: named layers of lines, and the smooth curves that they are drawn as."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from estampage.messages import tr, tr_later

Layer = Literal["outline", "signs", "cracks"]
LAYER_NAMES: dict[Layer, str] = {
    "outline": tr_later("Outline"),
    "cracks": tr_later("Cracks and sutures"),
    "signs": tr_later("Carved signs"),
}
"""In the order of drawing."""
PEN_MM: dict[Layer, float] = {"outline": 0.3, "cracks": 0.18, "signs": 0.25}
"""The width of each layer's lines. Their ends and joints are round."""
CORNER_DEGREES = 55


@dataclass(frozen=True, eq=False)
class HandCopy:
    """A drawing of a piece or a group. A line is (n, 2) points, and is closed if it ends where it starts."""

    lines_mm: Mapping[Layer, Sequence[np.ndarray]]
    """Every layer, in the order of drawing."""
    confirmed: bool = False
    """Whether a person has confirmed exactly these lines. Otherwise it must be marked as the machine's."""

    @classmethod
    def of(cls, lines_mm: Iterable[tuple[Layer, np.ndarray]], *, confirmed: bool = False) -> "HandCopy":
        """Sort lines into their layers."""
        layers: dict[Layer, list[np.ndarray]] = {layer: [] for layer in LAYER_NAMES}
        for layer, line in lines_mm:
            layers[layer].append(line)
        return cls(layers, confirmed)

    @classmethod
    def together(cls, copies: Sequence["HandCopy"]) -> "HandCopy":
        """Make one copy of several that share a frame. It is confirmed only if all of them are."""
        lines = (line for copy in copies for line in copy.lines())
        return cls.of(lines, confirmed=all(copy.confirmed for copy in copies))

    def lines(self) -> list[tuple[Layer, np.ndarray]]:
        """List every line with its layer."""
        return [(layer, line) for layer, lines in self.lines_mm.items() for line in lines]

    def mapped(self, move: Callable[[np.ndarray], np.ndarray]) -> "HandCopy":
        """Pass the points of every line through a function, such as `Pose.apply`."""
        return replace(self, lines_mm={layer: [*map(move, own)] for layer, own in self.lines_mm.items()})

    @property
    def box_mm(self) -> tuple[float, float, float, float]:
        """x1, y1, x2, y2 of the lines' points; zeros if there are none."""
        points = np.vstack([line for _, line in self.lines()] or [np.zeros((1, 2))])
        (x1, y1), (x2, y2) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
        return x1, y1, x2, y2

    @property
    def mark(self) -> str:
        """The words that must stand beside a copy that nobody has confirmed; else empty."""
        return "" if self.confirmed else tr("Machine tracing, not confirmed")


def curves(line: np.ndarray) -> np.ndarray:
    """Turn a line into cubic Béziers through its points, (n - 1, 4, 2). Sharp corners stay sharp."""
    steps = np.diff(line, axis=0)
    lengths = np.hypot(*steps.T)[:, None].clip(1e-9)
    headings = steps / lengths

    def handles(shift: int) -> np.ndarray:
        """Aim each step's handle between its heading and that of the step before (1) or after (-1)."""
        other, other_lengths = np.roll(headings, shift, axis=0), np.roll(lengths, shift, axis=0)
        smooth = (headings * other).sum(axis=1) > np.cos(np.radians(CORNER_DEGREES))
        smooth[0 if shift == 1 else -1] &= np.array_equal(line[0], line[-1])
        tangents = np.where(smooth[:, None], headings + other, headings)
        # A long, straight step beside a short one must not bulge.
        reach = np.minimum(lengths, np.minimum(2 * other_lengths, 1.2)) / 3
        return tangents / np.hypot(*tangents.T)[:, None].clip(1e-9) * reach

    return np.stack([line[:-1], line[:-1] + handles(1), line[1:] - handles(-1), line[1:]], axis=1)


def path_data(line: np.ndarray) -> str:
    """Write a line's `curves` as the `d` of an SVG path."""
    points = " ".join(f"{x:.2f},{y:.2f}" for x, y in curves(line)[:, 1:].reshape(-1, 2).tolist())
    closing = "Z" if len(line) > 2 and np.array_equal(line[0], line[-1]) else ""
    return f"M{line[0, 0]:.2f},{line[0, 1]:.2f}C{points}{closing}"
