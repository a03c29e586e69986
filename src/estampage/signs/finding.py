"""Everything that the picture alone says about a page's signs: where they are, and what they look like."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from estampage.models import fingerprint
from estampage.signs import checking, detection
from estampage.signs.classes import CLASSES, SignClasses, load_classes
from estampage.signs.compounds import join_parts
from estampage.signs.detection import THRESHOLD, Detections, detect_signs, usual_size_px
from estampage.signs.encoder import MODEL as ENCODER
from estampage.signs.encoder import QUICK_MODEL, Encoder
from estampage.signs.matching import unit

VERSION = 5
WORTH_CHECKING, CHECKED_THRESHOLD = 0.3, 0.25
BROKEN = 0.5
"""From this probability on, a sign is marked as broken instead of read."""
CLOSE, WIDE, AROUND_PARTS = 0.0, 0.08, 0.04
"""The margins of a view, as shares of its box's size. A close box may leave out the dots of 雀 and 沚."""
SURE = 0.8
"""A sign on a bone that its close view names with this belief gets no wide one."""
PAPER_PX = 16
"""Kept around the outlines, so that the detector sees where the bone ends."""
ROOM, NARROWEST = 0.04, 0.33
"""Of the usual sign's size: the room that a person's box leaves on each side, and its least width."""


@dataclass(frozen=True)
class SignModels:
    """The files that find signs. They are made together."""

    detector: Path = detection.MODEL
    encoder: Path = ENCODER
    classes: Path = CLASSES
    check: Path = checking.WEIGHTS
    quick_encoder: Path = QUICK_MODEL


@dataclass(frozen=True)
class FoundSigns:
    """One row for each sign, the surest first."""

    boxes_px: np.ndarray
    confidences: np.ndarray
    broken: np.ndarray
    """The probability that too much of the sign is lost to read it. It is 0 where there is no outline."""
    vectors: np.ndarray


@cache
def models_key() -> str:
    """Changes whenever `find_signs` or the shipped classes may answer differently."""
    return " ".join([str(VERSION), *map(fingerprint, vars(SignModels()).values())])


def sign_vectors(grey: np.ndarray, boxes_px: np.ndarray, encoder: Encoder | None = None) -> np.ndarray:
    """Describe each of (n, 4) boxes on a page by the mean vector of a close view and a wide, mirrored one."""
    encoder = encoder or Encoder(QUICK_MODEL)
    return unit(_view(grey, boxes_px, encoder, CLOSE) + _view(grey, boxes_px, encoder, WIDE, mirrored=True))


def _view(
    grey: np.ndarray, boxes_px: np.ndarray, encoder: Encoder, margin: float, *, mirrored: bool = False
) -> np.ndarray:
    """Encode each of (n, 4) boxes on a page, with a margin of this share of its size."""
    reach_px = np.array([-1, -1, 1, 1]) * (boxes_px[:, 2:] - boxes_px[:, :2]).mean(axis=1, keepdims=True)
    corners = np.round(boxes_px + margin * reach_px).astype(int).clip(0).tolist()
    crops = [grey[y1:y2, x1:x2] for x1, y1, x2, y2 in corners]
    return encoder.embed([cv2.flip(crop, 1) for crop in crops] if mirrored else crops, both_ways=False)


def _name_boxes(grey: np.ndarray, boxes_px: np.ndarray, encoder: Encoder, classes: SignClasses) -> np.ndarray:
    """Return `SignClasses.nearest` of some boxes, looking a second time only at those left in doubt."""
    signs = classes.nearest(_view(grey, boxes_px, encoder, CLOSE))
    if (doubtful := signs["belief"] < SURE).any():
        wide = _view(grey, boxes_px[doubtful], encoder, WIDE, mirrored=True)
        signs[doubtful] = classes.nearest(unit(signs["vector"][doubtful] + wide))
    return signs


def find_signs(
    grey: np.ndarray,
    *,
    dpi: float | None = None,
    outlines_px: Sequence[np.ndarray] = (),
    threshold: float | None = None,
    models: SignModels | None = None,
) -> FoundSigns:
    """Box and describe the signs of an upright grey page.

    For an oracle bone give its (n, 2) outlines, and `dpi` if it is at natural size. Captions and notes beside
    it are then passed over, and each box is checked against the known signs and the bone's edge.
    For any other page give neither.
    """
    models = models or SignModels()
    if not len(outlines_px):
        found = detect_signs(grey, dpi=dpi, threshold=threshold or THRESHOLD, model=models.detector)
        vectors = sign_vectors(grey, found.boxes_px, Encoder(models.quick_encoder))
        return FoundSigns(found.boxes_px, found.confidences, np.zeros(len(vectors)), vectors)
    found, vectors, measures = propose_signs(grey, dpi, outlines_px, models)
    whole, broken, _ = checking.state_probabilities(measures, models.check).T
    kept = np.argsort(-whole - broken)[: np.count_nonzero(whole + broken >= (threshold or CHECKED_THRESHOLD))]
    signs = Detections(found.boxes_px[kept], (whole + broken)[kept])
    return FoundSigns(
        _with_room(signs, grey), signs.confidences, broken[kept] / signs.confidences, vectors[kept]
    )


def propose_signs(
    grey: np.ndarray, dpi: float | None, outlines_px: Sequence[np.ndarray], models: SignModels
) -> tuple[Detections, np.ndarray, np.ndarray]:
    """The close boxes within the outlines that are worth checking, their vectors and their measures."""
    points = np.vstack(outlines_px)
    corner, (x2, y2) = (
        (np.array([points.min(axis=0) - PAPER_PX, points.max(axis=0) + PAPER_PX])).clip(0).astype(int)
    )
    part = grey[corner[1] : y2, corner[0] : x2]
    rings = [(ring - corner).astype(np.float32) for ring in outlines_px]
    found = detect_signs(part, dpi=dpi, threshold=WORTH_CHECKING, model=models.detector)
    middles = ((found.boxes_px[:, :2] + found.boxes_px[:, 2:]) / 2).tolist()
    on_bone = [any(cv2.pointPolygonTest(ring, middle, False) >= 0 for ring in rings) for middle in middles]
    found = found[np.array(on_bone, bool)]
    encoder, classes = Encoder(models.quick_encoder), load_classes(models.classes)
    found, signs = join_parts(
        found,
        _name_boxes(part, found.boxes_px, encoder, classes),
        lambda wholes_px: classes.nearest(_view(part, wholes_px, encoder, AROUND_PARTS)),
    )
    measures = checking.measure_boxes(part, rings, found, signs["familiarity"])
    return Detections(found.boxes_px + np.tile(corner, 2), found.confidences), signs["vector"], measures


def _with_room(signs: Detections, grey: np.ndarray) -> np.ndarray:
    usual_px, boxes = usual_size_px(signs) or 0.0, signs.boxes_px
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    halves = np.maximum((boxes[:, 2:] - boxes[:, :2]) / 2 + ROOM * usual_px, NARROWEST * usual_px / 2)
    return np.hstack([middles - halves, middles + halves]).clip(0, np.tile(grey.shape[::-1], 2))
