"""Pictures of signs for print: cut from the bones where they were read, or taken from the sign catalogue."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

from estampage.collection import Collection, Scan, kinds
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.exchange.sign_archive import read_archive
from estampage.parallel import map_blocks
from estampage.signs.framing import is_blank, is_drawing, stroke_polarity, trim
from estampage.spelling import is_lost, label_key, word_key
from estampage.workflows.signs.reading import Readings
from estampage.workflows.signs.results import ScanSign, inscriptions_of
from estampage.workflows.signs.settings import Choices, kept_file

PICTURES_OF_A_SIGN = 3
SURE_READING = 0.9
"""From this probability, the machine's own reading may supply a picture."""
CONFIRMED, RECOGNISED, BY_PLACE, DRAFTED = 8, 6, 4, 2
"""The merit of a picture by how its label is known. Its clearness adds up to 1."""
GLYPH_PX, BROADEST_STROKE_PX = 128, 27
MARGIN_SHARE, SPECK_SHARE = 0.06, 0.04


class Occurrence(NamedTuple):
    """A sign on a bone."""

    merit: float
    scan: Scan
    box_px: tuple[float, float, float, float]


class SignPictures:
    """Finds the best pictures of signs. The `scans` are read when a picture is first wanted."""

    def __init__(self, collection: Collection, scans: Sequence[Scan] = ()) -> None:
        self._collection, self._unread = collection, list(scans)
        self._best: dict[str, list[Occurrence]] = defaultdict(list)

    def add(self, scan: Scan, signs: Sequence[ScanSign]) -> None:
        """Consider the signs of a scan that has been read."""
        for inscription in inscriptions_of(signs):
            is_anchored = any(sign.corrected or _recognition(sign) for sign in inscription.signs)
            for sign in inscription.signs:
                if merit := _merit(sign, is_anchored=is_anchored):
                    best = self._best[label_key(sign.label)]
                    best.append(Occurrence(merit, scan, sign.box_px))
                    best[:] = sorted(best, key=lambda one: -one.merit)[:PICTURES_OF_A_SIGN]

    def on_bones(self, labels: Iterable[str]) -> dict[str, list[tuple[Scan, Image.Image]]]:
        """Cut the best few pictures of each label from the scans that were added, as they are there."""
        wanted = {label: self._best.get(label_key(label), []) for label in labels}
        by_scan: dict[str, list[Occurrence]] = defaultdict(list)
        for one in (one for own in wanted.values() for one in own):
            by_scan[one.scan.key].append(one)
        cut = {place: crop for own in map_blocks(self._cut, by_scan.values()) for place, crop in own.items()}
        return {
            label: [(one.scan, crop) for one in own if (crop := cut.get((one.scan.key, one.box_px)))]
            for label, own in wanted.items()
        }

    def drawing(self, label: str) -> Image.Image | None:
        """Give a sign's picture in the sign catalogues that the collection is read with, dark on white."""
        grey = self._drawings.get(label_key(label))
        return None if grey is None else _as_glyph(trim(grey), is_rubbed=not is_drawing(grey))

    def glyph(self, label: str) -> Image.Image | None:
        """Give a picture that can stand for a sign in a line of text.

        One that a person labelled comes first, on whichever bone. A catalogue's is surer than any other.
        """
        key, unread, self._unread = label_key(label), self._unread, []
        labelled = self._labelled.pop(key, [])[:PICTURES_OF_A_SIGN]
        scans = {one.key: one for one in unread} | self._collection.scans_by_key(labelled)
        for scan in scans.values():
            with suppress(EstampageError):  # A missing original costs only a picture.
                self.add(scan, Readings(self._collection, [scan], detect=True).of(scan))
        is_confirmed = any(one.merit >= CONFIRMED for one in self._best.get(key, ()))
        if not is_confirmed and (drawing := self.drawing(label)):
            return drawing
        return next(
            (_as_glyph(np.asarray(crop), is_rubbed=True) for _, crop in self.on_bones([label])[label]), None
        )

    @cached_property
    def _labelled(self) -> dict[str, list[str]]:
        """List by label the keys of the scans on which a person gave it."""
        scans = defaultdict(list)
        for one in self._collection.decisions(kinds.SIGN):
            if one.value and one.value["label"]:
                scans[label_key(one.value["label"])].append(one.key)
        return scans

    @cached_property
    def _drawings(self) -> dict[str, np.ndarray]:
        """Gather the first picture of each label in the collection's sign catalogues."""
        drawings: dict[str, np.ndarray] = {}
        for settings in Choices(self._collection).by_subject.values():
            with suppress(EstampageError):
                path = kept_file(self._collection.folder, settings.archive, settings)
                for sign in read_archive(path)[0].signs:
                    drawings.setdefault(label_key(sign.label), sign.image)
        return drawings

    def _cut(self, occurrences: Sequence[Occurrence]) -> dict[tuple[str, tuple[float, ...]], Image.Image]:
        """Cut some signs out of one scan, with a narrow margin. Each comes under its scan's key and box."""
        scan, crops = occurrences[0].scan, {}
        with suppress(EstampageError):
            grey = scan_picture(self._collection, scan).grey
            for one in occurrences:
                box = np.reshape(one.box_px, (2, 2))
                margin = MARGIN_SHARE * np.ptp(box, axis=0).max()
                (x1, y1), (x2, y2) = np.rint(box + np.array([[-margin], [margin]])).clip(0).astype(int)
                if not is_blank(crop := grey[y1:y2, x1:x2]):
                    picture = crops[scan.key, tuple(one.box_px)] = Image.fromarray(crop.copy())
                    picture.thumbnail((2 * GLYPH_PX, 2 * GLYPH_PX))
        return crops


def _recognition(sign: ScanSign) -> float:
    """Say how likely the machine finds a sign's label from its shape."""
    word = word_key(sign.label)
    return next((math.exp(one.score) for one in sign.candidates[:3] if word_key(one.label) == word), 0.0)


def _merit(sign: ScanSign, *, is_anchored: bool) -> float:
    """Rate a sign as the picture of its label; 0 if it must not be used.

    A typed sign that the machine does not know is taken by its place only if its inscription `is_anchored`:
    some sign of it was recognised, or drawn by a person.
    """
    if is_lost(sign.label) or (sign.broken and not sign.confirmed):
        return 0.0
    recognition = _recognition(sign)
    if sign.confirmed:
        return CONFIRMED + recognition
    if sign.typed:
        return RECOGNISED + recognition if recognition else BY_PLACE * is_anchored
    return DRAFTED + sign.belief if sign.belief >= SURE_READING else 0.0


def _as_glyph(grey: np.ndarray, *, is_rubbed: bool) -> Image.Image:
    """Redraw a sign's picture as black strokes in a white square, without the rubbing's specks."""
    zoom = GLYPH_PX / max(grey.shape)
    size = [max(2, round(side * zoom)) for side in grey.shape[::-1]]
    large = cv2.GaussianBlur(cv2.resize(grey, size, interpolation=cv2.INTER_CUBIC), (0, 0), 1.0)
    is_light = stroke_polarity(grey.astype(np.float32)) > 0
    light = large if is_light else 255 - large
    if is_rubbed:  # What is too broad for a stroke is flaking, or the paper beyond the bone.
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (BROADEST_STROKE_PX, BROADEST_STROKE_PX))
        light = cv2.morphologyEx(light, cv2.MORPH_TOPHAT, disc, borderType=cv2.BORDER_REPLICATE)
    strokes = cv2.threshold(light, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]
    _, marks, measures, middles = cv2.connectedComponentsWithStats(strokes)
    areas = measures[:, cv2.CC_STAT_AREA]
    is_stroke = areas >= SPECK_SHARE * areas[1:].max(initial=0)
    if is_rubbed:  # A mark in the margin is a neighbour's.
        is_stroke &= (np.abs(middles / size - 0.5) < 0.5 - 1.5 * MARGIN_SHARE).all(axis=1)
    is_stroke[0] = False
    picture = Image.fromarray(np.where(is_stroke[marks], 0, 255).astype(np.uint8))
    return ImageOps.pad(picture, (GLYPH_PX, GLYPH_PX), color=255)
