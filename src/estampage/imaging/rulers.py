"""Reading a photograph's scale from its ruler: a bar of equal blocks or a row of ticks, and its print."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product
from math import dist
from typing import Literal, NamedTuple

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.pages.recognition import recognise
from estampage.imaging.photographs import to_lab

Unit = Literal["mm", "cm", "inch"]

WORKING_SIDE_PX = 2000
FEWEST_TICKS = 18
SHORTEST_SHARE = 0.05
"""Of the picture's longer side."""
MOST_THINGS, MOST_ROWS_READ, MOST_WORDS_READ = 5, 4, 24
UNIT_MM: dict[Unit, float] = {"mm": 1.0, "cm": 10.0, "inch": MM_PER_INCH}
_UNIT_WORDS: dict[Unit, str] = {
    "mm": r"mm|millimet\w+|毫米|公[釐厘]",
    "cm": r"cms?|centimet\w+|[厘釐]米|公分",
    "inch": r"in|ins|inch|inches|英[寸吋]|吋",
}
_WORD = re.compile(r"\W*(\d{1,3}(?:\.\d)?|) ?([^\W\d]*)\W*")  # A frame beside it is read as a bracket.
_BLOCKS = {"mm": (1, 2, 5, 10, 20, 50), "cm": (0.5, 1, 2, 5, 10), "inch": (0.25, 0.5, 1)}
_TICKS = {"mm": (0.5, 1), "cm": (0.05, 0.1), "inch": (1 / 32, 1 / 16, 0.1, 1 / 8)}
"""The lengths that one step may have, in each unit."""


@dataclass(frozen=True)
class Ruler:
    """A stretch of a ruler, from one mark to another, in the picture's pixels."""

    start_px: tuple[float, float]
    end_px: tuple[float, float]
    length_mm: float
    unit: Unit | None
    """As printed on it. If None, `length_mm` is only a guess: that blocks are centimetres, or ticks mm."""

    @property
    def dpi(self) -> float:
        return round(dist(self.start_px, self.end_px) / self.length_mm * MM_PER_INCH, 1)

    def agrees_with(self, dpi: float) -> bool:
        """Tell whether a scale is its own, as nearly as a ruler on the table can tell the bone's."""
        return abs(self.dpi / dpi - 1) < 0.05

    @property
    def printed_length(self) -> str:
        """Its length in its own unit, such as `2 cm`."""
        unit = self.unit or "mm"
        return f"{self.length_mm / UNIT_MM[unit]:.3g} {unit}"


class _View(NamedTuple):
    """A part of the picture, turned level."""

    matrix: np.ndarray
    size_px: tuple[int, int]
    black: float
    white: float

    def of(self, picture: np.ndarray) -> np.ndarray:
        return cv2.warpAffine(picture, self.matrix, self.size_px, borderMode=cv2.BORDER_REPLICATE)


class _Marks(NamedTuple):
    """Evenly spaced marks along a row of the levelled picture."""

    y: float
    left: float
    right: float
    steps: int
    are_ticks: bool
    height_px: int = 1

    @property
    def step_px(self) -> float:
        return (self.right - self.left) / self.steps

    @property
    def plainness(self) -> float:
        """Grows with their number and their area, which is largest where they are seen level."""
        return (self.right - self.left) * self.height_px * min(self.steps - 1, 8)


class _Word(NamedTuple):
    x: float
    off_px: float
    """How far below the marks it stands."""
    height_px: float
    number: float | None
    unit: Unit | None

    def is_in_line_with(self, other: "_Word") -> bool:
        return abs(self.off_px - other.off_px) < 0.6 * max(self.height_px, other.height_px)


def find_ruler(grey: np.ndarray, colour: np.ndarray | None, bones_px: Sequence[np.ndarray]) -> Ruler | None:
    """Find a ruler at any angle outside the bones' (n, 2) outlines, at best one with a legible unit."""
    zoom = min(1.0, WORKING_SIDE_PX / max(grey.shape))
    small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    bone = masks.grow(masks.polygon_mask(small.shape, *(ring * zoom for ring in bones_px)), 8)
    if colour is not None:  # A colour card's patches are as even as a ruler's blocks.
        lab = to_lab(cv2.resize(colour, None, fx=zoom / 4, fy=zoom / 4, interpolation=cv2.INTER_NEAREST))
        patches = (np.abs(lab[..., 1:]).max(axis=2) > 22) & (lab[..., 0] < 55)
        hidden = bone | cv2.resize(patches.view(np.uint8), small.shape[::-1], interpolation=cv2.INTER_NEAREST)
    else:
        hidden = bone
    found = []
    for view in _level_views(small, bone):
        is_dark = cv2.blur(view.of(small), (1, 5)) <= (view.black + view.white) / 2
        rows = _rows_of_marks(is_dark, view.of(hidden) > 0, SHORTEST_SHARE * max(small.shape))
        found += [(marks, view) for marks in rows]
    found.sort(key=lambda one: -one[0].plainness)
    guessed = None
    for marks, view in found[:MOST_ROWS_READ]:
        unit, step_mm = _read_step(marks, view.of(small), view)
        ends = np.array([[marks.left, marks.y, 1], [marks.right, marks.y, 1]])
        start, end = (ends @ cv2.invertAffineTransform(view.matrix).T / zoom).round(1).tolist()
        ruler = Ruler(tuple(start), tuple(end), round(marks.steps * step_mm, 2), unit)
        if unit:
            return ruler
        if marks.steps > 2:  # Two equal stretches may be chance.
            guessed = guessed or ruler
    return guessed


def _level_views(grey: np.ndarray, bone: np.ndarray) -> Iterator[_View]:
    """Yield views of each large thing beside the bone: along its straight edges, and across them."""
    across, down = cv2.spatialGradient(cv2.GaussianBlur(grey, (0, 0), 1.2))
    edges = (np.abs(across) + np.abs(down) > 90) & (bone == 0)
    if np.count_nonzero(edges) < 300:
        return
    # The blocks of a bar may stand a block apart, with no frame around them.
    things = masks.outer_contours(masks.grow(edges.view(np.uint8), 0.015 * max(grey.shape)))
    for rings in [[one] for one in things[:MOST_THINGS]] + [things] * (len(things) > 1):
        own = edges & (masks.filled(grey.shape, rings) > 0)
        slopes, points_px = across[own] + 1j * down[own], np.argwhere(own)[::5, ::-1]
        dark, light = np.percentile(grey[masks.grow(own.view(np.uint8), 3) > 0], (8, 92))
        for turn in _directions(slopes):
            matrix = cv2.getRotationMatrix2D((0, 0), turn, 1)
            turned = points_px @ matrix[:, :2].T
            margin_px = 0.06 * max(grey.shape)  # Its print may stand apart.
            matrix[:, 2] = margin_px - turned.min(axis=0)
            width, height = (np.ptp(turned, axis=0) + 2 * margin_px).astype(int).tolist()
            yield _View(matrix, (width, height), dark, light)


def _directions(slopes: np.ndarray) -> Iterator[float]:
    """Yield the angles in degrees along and across the commonest of some complex gradients.

    There are two pairs where a label lies askew to the ruler.
    """
    angles = np.exp(4j * np.angle(slopes))
    choices = np.exp(4j * np.radians(np.arange(90)))
    counts = np.bincount(np.degrees(np.angle(slopes)).round().astype(int) % 90, minlength=90)
    counts = counts + np.roll(counts, 1) + np.roll(counts, -1)
    least = 0.35 * counts.max()
    for _ in range(2):
        if counts.max() > least:
            peak = choices[counts.argmax()]
            degrees = float(np.degrees(np.angle(angles[np.abs(angles - peak) < 0.15].sum())) / 4)
            yield from (degrees, degrees + 90)
            counts[np.abs(choices - peak) < 0.3] = 0


def _rows_of_marks(dark: np.ndarray, hidden: np.ndarray, shortest_px: float) -> list[_Marks]:
    """Find the even rows of blocks or ticks that stay the same over several lines of pixels."""
    y, x = np.nonzero(dark[:, 1:] != dark[:, :-1])
    # Across lines, and over what is hidden, marks lie so far apart that no row runs on.
    along = x + 1e5 * (y + np.cumsum(hidden, axis=1, dtype=np.int32)[y, x])
    starts = np.flatnonzero(dark[y, x + 1][:-1])
    middles = (x[starts] + x[starts + 1]) / 2
    found: list[list[_Marks]] = []
    for are_ticks, places, lines, gaps in (
        (False, x, y, np.abs(np.diff(along))),
        (True, middles, y[starts], np.abs(np.diff((along[starts] + along[starts + 1]) / 2))),
    ):
        least_px, fewest, slack = (3.5, FEWEST_TICKS, 0.15) if are_ticks else (16, 2, 0.1)
        even = (np.abs(np.diff(gaps)) <= slack * gaps[1:] + 1.5) & (gaps[1:] > least_px) & (gaps[1:] < 1e4)
        for first, last in np.flatnonzero(np.diff(even, prepend=False, append=False)).reshape(-1, 2).tolist():
            if not are_ticks and last - first > 2:  # A frame or a margin at either end is nearly a block.
                first += abs(gaps[first] / gaps[first + 2] - 1) > 0.04
                last -= abs(gaps[last] / gaps[last - 2] - 1) > 0.04
            ends = places[first] + 0.5, places[last + 1] + 0.5
            marks = _Marks(lines[first], *ends, int(last + 1 - first), are_ticks)
            if marks.steps >= fewest and marks.right - marks.left > shortest_px:
                same = next((own for own in found[-30:] if _continues(own[-1], marks)), None)
                found.append([marks]) if same is None else same.append(marks)
    thick = (own for own in found if len(own) >= max(4, (0.4 if own[0].are_ticks else 0.05) * own[0].step_px))
    return [own[len(own) // 2]._replace(height_px=len(own)) for own in thick]


def _continues(above: _Marks, below: _Marks) -> bool:
    same_ends = max(abs(above.left - below.left), abs(above.right - below.right)) < 3
    return same_ends and above.steps == below.steps and 0 < below.y - above.y < 4


def _read_step(marks: _Marks, level: np.ndarray, view: _View) -> tuple[Unit | None, float]:
    """Return the printed unit and the length of one step in mm; or None and a guess, if in doubt."""
    reach = (
        14 * marks.step_px if marks.are_ticks else max(1.6 * marks.step_px, 0.3 * (marks.right - marks.left))
    )
    top, left = max(0, round(marks.y - reach)), max(0, round(marks.left - 1.5 * reach))
    around = level[top : round(marks.y + reach), left : round(marks.right + 1.5 * reach)]
    around = ((around - view.black) * 255 / max(view.white - view.black, 1)).clip(0, 255).astype(np.uint8)
    # Thin print breaks up at one threshold, and bold print runs together at another.
    for page, limit in product((around, 255 - around), (128, 180)):
        for turned, y in ((page, marks.y - top), (page[::-1, ::-1], len(page) - 1 - marks.y + top)):
            words = list(_words(np.ascontiguousarray(turned), limit, y, marks))
            if (unit := _nearest_unit(words)) and (step_mm := _step_mm(marks, words, unit)):
                return unit, step_mm
    return None, 1.0 if marks.are_ticks else 10.0


def _words(page: np.ndarray, threshold: float, marks_y: float, marks: _Marks) -> Iterator[_Word]:
    """Read the numbers and units that stand dark and level on a page, those nearest to the marks first."""
    _, _, stats, _ = cv2.connectedComponentsWithStats((page <= threshold).view(np.uint8))
    _, y, width, height, area = stats[1:].T
    glyphs = (height >= 7) & (height < 0.3 * len(page)) & (width < 3 * height)
    glyphs &= (area < 0.85 * width * height) | (width < 0.4 * height)
    if marks.are_ticks:
        glyphs &= (y > marks_y) | (y + height < marks_y)
    lines = np.zeros(page.shape, np.uint8)
    for left, top, across, down in stats[1:][glyphs, :4].tolist():
        lines[top : top + down, max(0, left - down // 3) : left + across + down // 3] = 1
    boxes = sorted(map(cv2.boundingRect, masks.outer_contours(lines)), key=lambda box: abs(box[1] - marks_y))
    for left, top, across, down in islice(boxes, MOST_WORDS_READ):
        line = page[max(0, top - 1) : top + down + 1, left : left + across]
        seen = recognise(np.pad(line, down // 4, constant_values=int(np.percentile(line, 90))))
        parts = _WORD.fullmatch(re.sub(r"^o\b", "0", seen.text.lower()))
        if parts and min(seen.sureness[parts.start(1) : parts.end(2)], default=0) > 0.6:
            unit = next((one for one, words in _UNIT_WORDS.items() if re.fullmatch(words, parts[2])), None)
            middle = left + (down * (0.33 + 0.35 * len(parts[1])) if unit else across / 2)
            if unit or (parts[1] and not parts[2]):
                number = float(parts[1]) if parts[1] else None
                yield _Word(middle, top + down / 2 - marks_y, down, number, unit)


def _nearest_unit(words: list[_Word]) -> Unit | None:
    """Return the unit that stands by the marks, unless inches and a metric one stand about as near."""
    named = sorted((one for one in words if one.unit), key=lambda one: abs(one.off_px))
    rivals = (one for one in named if (one.unit == "inch") != (named[0].unit == "inch"))
    if not named or any(abs(one.off_px) < 1.5 * abs(named[0].off_px) for one in rivals):
        return None
    return named[0].unit


def _step_mm(marks: _Marks, words: list[_Word], unit: Unit) -> float | None:
    """Work out one step's length from the numbers in line with the unit. None if it is unclear."""
    numbered = [one for one in words if one.number is not None]
    anchors = (
        sorted((one for one in words if one.unit == unit), key=lambda one: abs(one.off_px))[:1] + numbered
    )
    lines = [[(one.x, one.number or 0) for one in numbered if one.is_in_line_with(at)] for at in anchors]
    line = lines[0] or max(lines, key=len)
    steps = [
        abs((a - b) / (xa - xb)) * marks.step_px for (xa, a), (xb, b) in combinations(line, 2) if xa != xb
    ]
    if steps:
        # A rule of millimetres is often marked mm and numbered in centimetres, or the other way round.
        units: list[Unit] = ["mm", "cm"] if marks.are_ticks and unit != "inch" else [unit]
        lengths, slack = (_TICKS, 0.08) if marks.are_ticks else (_BLOCKS, 0.25)
        choices = ((one, step) for one in units for step in lengths[one])
        agreed = (
            choice for choice in choices if np.mean(np.abs(np.divide(steps, choice[1]) - 1) < slack) > 0.5
        )
        return next((step * UNIT_MM[one] for one, step in agreed), None)
    if marks.are_ticks:
        return None
    if not (total := line[0][1] if line else 0):
        return None if unit == "mm" else UNIT_MM[unit]
    # One number is the whole bar's length, unless it is 1. A block at either end may merge with the ground.
    whole = (total / count for count in range(marks.steps, marks.steps + 3) if total > 1)
    return next((step * UNIT_MM[unit] for step in whole if step in _BLOCKS[unit]), None)
