"""Label the signs on plates of whole shells, by reading the hand copies that were published with them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.special import softmax

from estampage.exchange.tables import read_table
from estampage.imaging.opening import open_picture
from estampage.signs.catalogue import Sign
from estampage.signs.classes import load_classes
from estampage.signs.detection import Detections, detect_at_scales, overlaps
from estampage.signs.encoder import Encoder
from estampage.signs.finding import SignModels
from estampage.training.signs.naming import Names
from estampage.training.signs.real import Rubbing

PLATE_DPI, COPY_DPI = 120, 240
SCALES = (0.5, 0.72, 0.38)
SURE_BOX, SURE_NAME = 0.5, 0.8
LEAST_FIT = 0.33
"""The correlation with the copy's strokes from which the rubbing is taken to show a sign."""
SHIFT_PX, AROUND_PX, NEIGHBOURS_PX = 12, 6, 120
"""In the copy's pixels: how far a sign may lie off, the margin compared, and how far signs move together."""
ASIDE_EVERY = 6


@dataclass(frozen=True)
class Plate:
    """A plate with its labelled boxes, and the copy's own pictures of the signs that were read."""

    rubbing: Rubbing
    drawn: list[Sign]


def plate_files(data: Path) -> dict[str, list[Path]]:
    """List the plates with a copy, under `train` and `aside`. A shell rubbed twice is never set aside."""
    folder = data / "plastrons" / "train"
    twice = {
        row[column] for row in read_table(folder / "rubbed-twice.csv") for column in ("earlier", "later")
    }
    files = [path for path in sorted(folder.glob("*.jpg")) if path.with_suffix(".copy.png").exists()]
    aside = [path for path in files if path.name not in twice][::ASIDE_EVERY]
    return {"train": [path for path in files if path not in aside], "aside": aside}


def label_plate(grey: np.ndarray, copy: np.ndarray, models: SignModels, known: Names) -> Plate:
    """Box and name the signs of a copy, and move each box to where the rubbing shows its strokes."""
    found = detect_at_scales(copy, SCALES, models.detector)
    boxes_px = np.vstack([found.boxes_px, _lone_strokes(copy, found)])
    boxed = np.pad(found.confidences >= SURE_BOX, (0, len(boxes_px) - len(found.boxes_px)), constant_values=1)
    shifts_px, fits = _fit_boxes(cv2.resize(grey, copy.shape[::-1]), copy, boxes_px)
    sure = boxed & (fits >= LEAST_FIT)

    corners = (boxes_px[sure] + np.array([-3, -3, 3, 3])).round().astype(int).clip(0)
    crops, classes = [copy[y1:y2, x1:x2].copy() for x1, y1, x2, y2 in corners], load_classes(models.classes)
    scores = classes.log_likelihoods(Encoder(models.encoder).embed(crops)) + classes.log_frequencies
    labels, names = np.array(known.of(classes.corpus_labels)), np.full(len(sure), "", object)
    names[sure] = np.where(
        softmax(scores, axis=1).max(axis=1) >= SURE_NAME, labels[scores.argmax(axis=1)], ""
    )

    moved_px = (boxes_px + np.tile(shifts_px, 2)) * PLATE_DPI / COPY_DPI
    return Plate(
        Rubbing(grey, moved_px, np.where(sure, "whole", "unsure"), names.astype(str), PLATE_DPI),
        [Sign(crop, str(name)) for crop, name in zip(crops, names[sure], strict=True) if name],
    )


def read_plate(path: Path, models: SignModels, known: Names) -> Plate:
    """Open a plate and the copy beside it, and label it."""
    return label_plate(
        open_picture(path).grey, open_picture(path.with_suffix(".copy.png")).grey, models, known
    )


def _lone_strokes(copy: np.ndarray, found: Detections) -> np.ndarray:
    """Box the short level strokes that touch nothing and have no box: each is the crack number 一."""
    x, y, width, height, _ = cv2.connectedComponentsWithStats((copy < 128).view(np.uint8))[2][1:].T
    level = (width >= 14) & (width <= 60) & (height <= np.maximum(9, width / 3))
    boxes = np.column_stack([x - 2, y - 2, x + width + 2, y + height + 2])[level]
    return boxes[[overlaps(box, found.boxes_px)[1].max(initial=0) < 0.2 for box in boxes]]


def _fit_boxes(grey: np.ndarray, copy: np.ndarray, boxes_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each box's shift from the copy to a rubbing of the same size, and the correlation there."""
    margin = SHIFT_PX + AROUND_PX
    ink = np.pad(cv2.GaussianBlur(255 - copy, (0, 0), 1.2), AROUND_PX)
    relief = np.pad(cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, np.ones((15, 15))), margin)
    fits = np.array(
        [
            cv2.matchTemplate(
                relief[y1 : y2 + 2 * margin, x1 : x2 + 2 * margin],
                ink[y1 : y2 + 2 * AROUND_PX, x1 : x2 + 2 * AROUND_PX],
                cv2.TM_CCOEFF_NORMED,
            ).ravel()
            for x1, y1, x2, y2 in boxes_px.round().astype(int).clip(0)
        ]
    )
    # A stroke or two fit in many places, so the neighbours have a say.
    middles = (boxes_px[:, :2] + boxes_px[:, 2:]) / 2
    nearness = softmax(-np.square((middles[:, None] - middles) / NEIGHBOURS_PX).sum(axis=2) / 2, axis=1)
    best = (fits + nearness @ fits).argmax(axis=1)
    return np.column_stack(np.divmod(best, 2 * SHIFT_PX + 1)[::-1]) - SHIFT_PX, fits[range(len(best)), best]
