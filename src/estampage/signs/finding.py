"""Everything that the picture alone says about a page's signs: where they are, and what they look like."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from estampage.models import fingerprint
from estampage.signs import checking, detection
from estampage.signs.classes import CLASSES, load_classes
from estampage.signs.compounds import join_parts
from estampage.signs.detection import THRESHOLD, Detections, detect_signs, usual_size_px
from estampage.signs.encoder import EMBEDDING, QUICK_MODEL, Encoder
from estampage.signs.encoder import MODEL as ENCODER
from estampage.signs.matching import unit

VERSION = 4
WORTH_CHECKING, CHECKED_THRESHOLD = 0.25, 0.25
BROKEN = 0.5
"""From this probability on, a sign is marked as broken instead of read."""
VIEWS = (0.0, 0.08)
"""A close box may leave out a compound's dots, as of 雀 and 沚, so the second view is wider."""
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


def sign_vectors(
    grey: np.ndarray, boxes_px: np.ndarray, encoder: Encoder | None = None, *, rooms: Sequence[float] = VIEWS
) -> np.ndarray:
    """Describe each of (n, 4) boxes on a page by the mean of the encoder's vectors for some views of it.

    `rooms` has each view's margin, as a share of the box's size. Every second view is mirrored.
    """
    reach_px = np.array([-1, -1, 1, 1]) * (boxes_px[:, 2:] - boxes_px[:, :2]).mean(axis=1, keepdims=True)
    crops = [
        np.ascontiguousarray(grey[y1:y2, x1:x2][:, :: (-1) ** view])
        for view, room in enumerate(rooms)
        for x1, y1, x2, y2 in np.round(boxes_px + room * reach_px).astype(int).clip(0)
    ]
    vectors = (encoder or Encoder(QUICK_MODEL)).embed(crops, both_ways=False)
    return unit(vectors.reshape(len(rooms), len(boxes_px), EMBEDDING).sum(axis=0))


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
    bone = checking.bone_mask(part.shape, [ring - corner for ring in outlines_px])
    found = detect_signs(part, dpi=dpi, threshold=WORTH_CHECKING, model=models.detector)
    x, y = ((found.boxes_px[:, :2] + found.boxes_px[:, 2:]) // 2).astype(int).T
    found = found[bone[y, x] > 0]
    describe = partial(sign_vectors, part, encoder=Encoder(models.quick_encoder))
    classes = load_classes(models.classes)
    found, vectors = join_parts(found, describe(found.boxes_px), partial(describe, rooms=[0.04]), classes)
    measures = checking.measure_boxes(part, bone, found, classes.familiarity(vectors))
    return Detections(found.boxes_px + np.tile(corner, 2), found.confidences), vectors, measures


def _with_room(signs: Detections, grey: np.ndarray) -> np.ndarray:
    usual_px, boxes = usual_size_px(signs) or 0.0, signs.boxes_px
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    halves = np.maximum((boxes[:, 2:] - boxes[:, :2]) / 2 + ROOM * usual_px, NARROWEST * usual_px / 2)
    return np.hstack([middles - halves, middles + halves]).clip(0, np.tile(grey.shape[::-1], 2))
