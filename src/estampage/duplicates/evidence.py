"""Laying one tracing on another, and measuring how far they agree."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from estampage.duplicates.features import Alignment
from estampage.duplicates.tracing import Tracing

CELL_PX = 8
SIGN_CELLS = (3, 5)
"""The least and the most that one sign is taken to reach from its middle."""


@dataclass(frozen=True)
class Agreement:
    """What speaks for and against two scans' being one bone."""

    points: int
    """Keypoints that pair up under one map."""
    strokes: float
    """The correlation of the strokes where both scans show bone."""
    strokes_elsewhere: float
    """The same without the sign that agrees best: one shared sign proves nothing."""
    agreeing: float
    """The share of the sparser picture's lines that the other has too, leaving out the same sign."""
    marked_cells: float
    """How much there was to compare: the number of cells that bear lines."""
    edge: float
    """The share of the smaller bone's edge that runs along the other's."""
    a_shared: float
    """The share of a's bone that b covers."""
    b_shared: float
    stretch: float
    """How much more the map enlarges one way than the other; 0 for none."""
    turn_degrees: float
    mirrored: bool
    drawn: int
    """How many of the two are hand copies."""


def weigh(a: Tracing, b: Tracing, alignment: Alignment) -> Agreement | None:
    """None if the map leaves the two bones next to nothing in common."""
    linear = alignment.b_to_a[:, :2]
    determinant = float(np.linalg.det(linear))
    longer, shorter = np.linalg.svd(linear, compute_uv=False)
    if not (shorter > 0.1 and longer < min(10, 1.6 * shorter)):
        return None
    # Compare in the frame of the coarser picture, which has no detail that the other lacks.
    if abs(determinant) <= 1:
        a, b, laid = (
            b,
            a,
            Alignment(cv2.invertAffineTransform(alignment.b_to_a), alignment.in_b, alignment.in_a),
        )
    else:
        laid = alignment
    # `b` is now the coarser.
    window = _common_window(a, b, laid.b_to_a)
    if window is None:
        return None
    lookup = _bent_lookup(laid, window, min(b.size_px, a.size_px / max(longer, 1 / shorter)))
    enlargement = math.sqrt(max(abs(determinant), 1 / abs(determinant)))
    softened = cv2.GaussianBlur(a.strokes, (0, 0), 0.4 * enlargement) if enlargement > 1.5 else a.strokes
    strokes_a, bone_a = (cv2.remap(layer, lookup, None, cv2.INTER_LINEAR) for layer in (softened, a.bone))
    strokes_b, bone_b = b.strokes[window], b.bone[window]
    common = cv2.countNonZero(bone_a & bone_b)
    if common < (3 * CELL_PX) ** 2:
        return None
    shares = [min(1.0, common * enlargement**2 / a.size_px**2), common / b.size_px**2]
    smaller, larger = (bone_a, bone_b) if shares[0] > shares[1] else (bone_b, bone_a)
    a_shared, b_shared = shares[::-1] if abs(determinant) <= 1 else shares
    return Agreement(
        len(alignment.in_a),
        *_stroke_agreement(strokes_a, strokes_b, bone_a & bone_b),
        _edge_agreement(smaller, larger, 1.2 + 0.005 * math.sqrt(common)),
        a_shared,
        b_shared,
        float(longer / shorter - 1),
        math.degrees(math.atan2(-linear[0, 1], linear[1, 1])),
        determinant < 0,
        a.drawn + b.drawn,
    )


def _common_window(a: Tracing, b: Tracing, b_to_a: np.ndarray) -> tuple[slice, slice] | None:
    """The part of b's picture that a's covers."""
    rows, columns = a.bone.shape
    corners = np.array([[[0, 0], [columns, 0], [0, rows], [columns, rows]]], float)
    corners = cv2.transform(corners, cv2.invertAffineTransform(b_to_a))[0]
    (x1, y1), (x2, y2) = np.clip([corners.min(axis=0), corners.max(axis=0)], 0, b.bone.shape[::-1]).astype(
        int
    )
    return np.s_[y1:y2, x1:x2] if min(x2 - x1, y2 - y1) >= 3 * CELL_PX else None


def _bent_lookup(alignment: Alignment, window: tuple[slice, slice], size_px: float) -> np.ndarray:
    """For each pixel of b's window, its place in a: the affine map, bent gently towards the paired points."""
    matrix, (down, across) = alignment.b_to_a, window
    height, width = down.stop - down.start, across.stop - across.start
    reach = 14 + 0.02 * size_px
    ys, xs = (
        np.linspace(part.start, part.stop, math.ceil(length / reach) + 2)
        for part, length in ((down, height), (across, width))
    )
    near_y = np.exp(-0.5 * ((ys[:, None] - alignment.in_b[:, 1]) / reach) ** 2)
    near_x = np.exp(-0.5 * ((xs[:, None] - alignment.in_b[:, 0]) / reach) ** 2)
    misses = alignment.in_a - alignment.in_b @ matrix[:, :2].T - matrix[:, 2]
    bend = np.dstack([(near_y * miss) @ near_x.T for miss in misses.T]) / (near_y @ near_x.T + 1)[..., None]
    coarse = (cv2.transform(np.dstack(np.meshgrid(xs, ys)), matrix) + bend).astype(np.float32)
    wide = (_enlarging(len(xs), width) @ coarse).reshape(len(ys), -1)
    return (_enlarging(len(ys), height) @ wide).reshape(height, width, 2)


def _enlarging(knots: int, length: int) -> np.ndarray:
    """The (length, knots) matrix that interpolates linearly between evenly spaced knots."""
    places = np.arange(length, dtype=np.float32)[:, None] * np.float32((knots - 1) / length)
    return np.maximum(1 - np.abs(places - np.arange(knots, dtype=np.float32)), 0)


def _stroke_agreement(a: np.ndarray, b: np.ndarray, common: np.ndarray) -> tuple[float, float, float, float]:
    inner = cv2.erode(common, np.ones((7, 7), np.uint8), borderValue=0).astype(np.float32)
    fine = [cv2.GaussianBlur(strokes * inner, (7, 7), 1.2) for strokes in (a, b)]
    cover, fine_cover = cv2.blur(inner, (13, 13)) + 1e-3, cv2.GaussianBlur(inner, (7, 7), 1.2)
    # Without its local mean, a map tells where each line runs, not merely where the writing is.
    one, other = ((layer - fine_cover * cv2.blur(layer, (13, 13)) / cover) * inner for layer in fine)
    cells = (a.shape[1] // CELL_PX, a.shape[0] // CELL_PX)
    both, first, second = (
        cv2.resize(product[: cells[1] * CELL_PX, : cells[0] * CELL_PX], cells, interpolation=cv2.INTER_AREA)
        for product in (one * other, one * one, other * other)
    )
    half = int(np.clip(0.25 * math.sqrt(inner.sum()) / CELL_PX + 0.5, *SIGN_CELLS))
    by_sign = cv2.blur(both, (2 * half + 1,) * 2, borderType=cv2.BORDER_CONSTANT)
    row, column = np.unravel_index(by_sign.argmax(), both.shape)
    elsewhere = np.ones(both.shape, bool)
    elsewhere[max(0, row - half) : row + half + 1, max(0, column - half) : column + half + 1] = False

    def correlation(where: np.ndarray | slice) -> float:
        return float(both[where].sum() / math.sqrt((first[where].sum() + 500) * (second[where].sum() + 500)))

    marked = min((np.minimum(energy / 400, 1) for energy in (first, second)), key=np.sum)
    near = [cv2.blur(energy, (3, 3)) for energy in (both, first, second)]
    agreeing = np.clip(2.5 * near[0] / np.sqrt(near[1] * near[2] + 2000) - 0.75, 0, 1) * marked
    share = float(agreeing[elsewhere].sum() / (marked[elsewhere].sum() + 5))
    return correlation(np.s_[:]), correlation(elsewhere), share, float(marked.sum())


def _edge_agreement(smaller: np.ndarray, larger: np.ndarray, tolerance_px: float) -> float:
    edge, other = (
        cv2.morphologyEx(bone, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) for bone in (smaller, larger)
    )
    near = cv2.dilate(other, np.ones((2 * round(tolerance_px) + 1,) * 2, np.uint8))
    return cv2.countNonZero(edge & near) / max(1, cv2.countNonZero(edge))
