"""The square of stitched seam that the seam network (ISN) judges."""

from pathlib import Path

import cv2
import numpy as np

from estampage.imaging.geometry import Pose
from estampage.imaging.masks import polygon_mask
from estampage.joins.pieces import Piece, to_canvas
from estampage.joins.seams.query import Query, seam_pose, stretch
from estampage.models import open_network

PATCH_PX = 64
PATCH_MM = 40.0
DRAWN_PX = 256


def seam_patch(a: Piece, b: Piece, b_to_a: Pose, seam_mm: np.ndarray, size_px: int = PATCH_PX) -> np.ndarray:
    """Draw a seam level through the middle of a (2, size, size) patch: the stitched ink, and the bodies.

    `seam_mm` are a's points along the seam. Right and wrong candidates are composed by this same code,
    so that the network cannot learn the paste.
    """
    chord = seam_mm[-1] - seam_mm[0]
    level = Pose(-float(np.arctan2(chord[1], chord[0])))
    to_patch = Pose(0, PATCH_MM / 2, PATCH_MM / 2) @ level @ Pose(0, *-seam_mm.mean(axis=0))
    # Drawn finely and then shrunk, so that thin strokes are not lost between pixels.
    size, px_per_mm = (DRAWN_PX, DRAWN_PX), DRAWN_PX / PATCH_MM
    placed = ((a, to_patch), (b, to_patch @ b_to_a))
    inks = [cv2.warpAffine(piece.ink, to_canvas(piece, pose, px_per_mm), size) for piece, pose in placed]
    bodies = [polygon_mask(size, pose.apply(piece.ring_mm) * px_per_mm) for piece, pose in placed]
    layers = (cv2.max(*inks), (bodies[0] + bodies[1]) * 127)
    return np.stack([cv2.resize(layer, (size_px, size_px), interpolation=cv2.INTER_AREA) for layer in layers])


def seam_patches(query: Query, seams: np.ndarray, size_px: int) -> np.ndarray:
    """Draw the `seam_patch` of each of a piece's measured seams."""
    a, patches = query.piece, np.empty((len(seams), 2, size_px, size_px), np.uint8)
    for patch, seam in zip(patches, seams, strict=True):
        along_mm = stretch(a.ring_mm, seam["at_a"], seam["points_a"])
        patch[:] = seam_patch(a, query.library.piece(seam["b"]), seam_pose(seam), along_mm, size_px)
    return patches


def patch_size_px(model: Path) -> int:
    """Return the side of the patches that an ISN was trained on."""
    return int(open_network(model).get_inputs()[0].shape[-1])
