"""Pictures of single signs, and catalogues of labelled ones."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.signs.framing import shrink, trim

Polygon = tuple[tuple[float, float], ...]


@dataclass(frozen=True, eq=False)
class Sign:
    """A grey uint8 picture of one sign. Signs that share a `text` stand in it in order of `position`."""

    image: np.ndarray
    label: str = ""
    source: str = ""
    text: str = ""
    position: float = 0
    polygon_px: Polygon = ()
    """Where the sign is in `source`, if that shows more than the sign."""
    expected: str = ""
    """The label that a query should get, or several parted by `|`. It has no say in the ranking."""


def box_polygon(x1: float, y1: float, x2: float, y2: float) -> Polygon:
    return ((x1, y1), (x2, y1), (x2, y2), (x1, y2))


def cut_out(page: np.ndarray, polygon_px: Polygon) -> np.ndarray:
    """The part of a page within a polygon. The corners around it take the ground's tone."""
    if len(polygon_px) < 3 or any(len(point) != 2 for point in polygon_px):
        raise EstampageError(tr("A sign's polygon needs at least three points, each an x and a y."))
    points, size = np.array(polygon_px, float), np.array(page.shape[::-1])
    if not ((points >= -0.1 * size - 2) & (points <= 1.1 * size + 2)).all():
        raise EstampageError(
            tr(
                "The sign lies off the picture, which is {width} x {height} pixels.",
                width=size[0],
                height=size[1],
            )
        )
    (x1, y1), (x2, y2) = np.round([points.min(axis=0), points.max(axis=0)]).clip(0, size).astype(int)
    if min(x2 - x1, y2 - y1) < 3:
        raise EstampageError(tr("A sign must be at least three pixels wide and high."))
    crop = page[y1:y2, x1:x2].copy()
    inside = cv2.fillPoly(np.zeros_like(crop), [np.round(points - (x1, y1)).astype(np.int32)], 1) > 0
    if not inside.all() and inside.any():
        crop[~inside] = np.median(crop[inside])
    return compact(crop)


def compact(grey: np.ndarray) -> np.ndarray:
    """No more of a picture than any method looks at, so that a catalogue of large scans fits in memory."""
    return grey if shrink(grey) is grey else np.array(shrink(trim(grey)))


def texts_of(signs: Sequence[Sign]) -> list[list[int]]:
    """The indices of each text's signs in reading order. A sign with no text stands alone."""
    texts: dict[str | int, list[int]] = defaultdict(list)
    for index, sign in enumerate(signs):
        texts[sign.text or index].append(index)
    return [sorted(text, key=lambda index: signs[index].position) for text in texts.values()]


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Labelled signs, any number to a label, and the labels of each text that they were cut from."""

    signs: tuple[Sign, ...]
    texts: tuple[tuple[str, ...], ...] = ()

    def __post_init__(self) -> None:
        if not self.signs:
            raise EstampageError(tr("The catalogue is empty: it has no labelled sign."))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(sign.label for sign in self.signs))

    @cached_property
    def classes(self) -> np.ndarray:
        """Each sign's place in `labels`."""
        place = {label: index for index, label in enumerate(self.labels)}
        return np.array([place[sign.label] for sign in self.signs])

    @cached_property
    def digest(self) -> str:
        """Changes with any picture or label."""
        digest = hashlib.sha256(json.dumps([(s.label, s.image.shape) for s in self.signs]).encode())
        for sign in self.signs:
            digest.update(sign.image.tobytes())
        return digest.hexdigest()[:20]

    def nearest_examples(self, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From (queries, signs) distances to each label's least distance and the sign that has it."""
        order = np.argsort(self.classes, kind="stable")
        starts = np.searchsorted(self.classes[order], np.arange(len(self.labels)))
        grouped = distances[:, order]
        least = np.minimum.reduceat(grouped, starts, axis=1)
        holders = np.where(grouped == least[:, self.classes[order]], order, len(order))
        return least, np.minimum.reduceat(holders, starts, axis=1)
