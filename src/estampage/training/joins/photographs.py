"""More seams from photographed pieces: repainted, broken, eroded, and lit and turned each on its own."""

from collections.abc import Sequence

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import Outline, Pose
from estampage.imaging.simulate import Slab, shatter
from estampage.imaging.simulate.noise import noise_field
from estampage.joins.pieces import COLOUR_PX_PER_MM, colour_corner_mm, cut_piece, with_colour
from estampage.training.joins.material import Bone, Placed

PX_PER_MM = 3.0
SMALLEST_PIECE_MM2 = 200
PAINTS = ((-45, 17, 12), (-25, 10, 7), (-35, -4, 5), (-20, -3, -8), (-15, 5, 18))
"""What a few paints add to the Lab of the ground. Few, so that a colour alone does not tell the partner."""


def break_photograph(
    bone: Bone,
    rng: np.random.Generator,
    curves: Sequence[np.ndarray],
    *,
    anew: bool = True,
    eroded: bool = False,
) -> Bone:
    """New photographs of a bone's pieces: of those it has, or `anew` of pieces broken along `curves`.

    `eroded` pieces have more paint, have lost far more in places, and are lit alike, as one find is.
    """
    lab, labels = _assemble(bone, rng, rng.uniform(0.9, 1.7) if anew else rng.uniform(0.9, 1.1))
    if eroded:
        _paint_bands(lab, rng)
    if anew:
        area_mm2 = np.count_nonzero(labels) / PX_PER_MM**2
        pieces = int(np.clip(round(area_mm2 / rng.uniform(1500, 5000)), 2, 6))
        enlarged = [curve * rng.uniform(1, 1.6) for curve in curves[int(rng.integers(40)) :: 40] or curves]
        labels = shatter(Slab(labels, labels, PX_PER_MM), rng, pieces, curves=enlarged).labels
    # One in five is as fresh as a photographed bone; the rest have lost a millimetre or two on each side.
    erosion_mm = (0.4 if rng.random() < 0.2 else rng.uniform(0.8, 1.7)) if anew else 0.1
    made = (_photograph(lab, labels, label, erosion_mm, eroded, rng) for label in range(1, labels.max() + 1))
    placed = [one for one in made if one]
    return placed if len(placed) > 1 else []


def _assemble(bone: Bone, rng: np.random.Generator, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The pieces in place as float Lab, mirrored, stretched and repainted at random; and their labels."""
    warp = np.diag([rng.choice([-1, 1]), 1]) @ (np.eye(2) + rng.normal(0, 0.08, (2, 2))) * scale * PX_PER_MM
    rings = [one.pose.apply(one.piece.ring_mm) @ warp.T for one in bone]
    corner = np.vstack(rings).min(axis=0) - 4 * PX_PER_MM
    size = np.ceil(np.vstack(rings).max(axis=0) + 4 * PX_PER_MM - corner).astype(int).tolist()
    lab, labels = np.full((*size[::-1], 3), 128, np.uint8), np.zeros(size[::-1], np.uint8)
    for label, (one, ring) in enumerate(zip(bone[:255], rings, strict=False), 1):
        placed = (one.pose @ Pose(0, *colour_corner_mm(one.piece))).matrix
        matrix = warp @ (placed * [1 / COLOUR_PX_PER_MM, 1 / COLOUR_PX_PER_MM, 1])
        matrix[:, 2] -= corner
        own = masks.polygon_mask(labels.shape, ring - corner)
        cv2.copyTo(cv2.warpAffine(one.piece.colour, matrix, size, borderMode=cv2.BORDER_REPLICATE), own, lab)
        labels[own > 0] = label

    ground = np.median(lab[::4, ::4][labels[::4, ::4] > 0], axis=0).astype(np.float32)
    paint = np.eye(3, dtype=np.float32) * rng.uniform(0.8, 1.4)
    paint[1:, 1:] = paint[1:, 1:] @ Pose(rng.normal(0, 0.5)).matrix[:, :2]
    return cv2.transform(lab - ground, paint) + ground, labels


def _paint_bands(lab: np.ndarray, rng: np.random.Generator) -> None:
    """Add up to three bands, straight or gently curved, since most photographed pieces are nearly blank."""
    along_mm = np.linspace(-200, 200, 60)
    for _ in range(rng.integers(4)):
        course = along_mm + 1j * along_mm**2 * rng.normal(0, 0.005) * (rng.random() < 0.4)
        course = course * np.exp(1j * rng.uniform(0, 2 * np.pi)) * PX_PER_MM
        line = np.column_stack([course.real, course.imag]) + rng.uniform(0.25, 0.75, 2) * lab.shape[1::-1]
        band = np.zeros(lab.shape[:2], np.uint8)
        cv2.polylines(band, [line.astype(np.int32)], False, 1, 1 + int(rng.lognormal(1.6, 0.6) * PX_PER_MM))
        paint = rng.choice(PAINTS).astype(np.float32) * rng.uniform(0.6, 1.3)
        cover = (1 + 0.2 * noise_field(rng, band.shape, 12 * PX_PER_MM)) * cv2.blur(
            band.astype(np.float32), (3, 3)
        )
        lab += cover[..., None] * paint


def _photograph(
    lab: np.ndarray, labels: np.ndarray, label: int, erosion_mm: float, eroded: bool, rng: np.random.Generator
) -> Placed | None:
    own = (labels == label).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(own)
    if width * height < SMALLEST_PIECE_MM2 * PX_PER_MM**2:
        return None
    window = np.s_[max(0, y - 3) : y + height + 3, max(0, x - 3) : x + width + 3]
    own, origin_mm = own[window], np.array([window[1].start, window[0].start]) / PX_PER_MM

    def noise(size_mm: float) -> np.ndarray:
        return noise_field(rng, own.shape, size_mm * PX_PER_MM)

    lost_mm = np.exp(0.4 * noise(rng.uniform(8, 20))) + 1.5 * (noise(rng.uniform(5, 12)) - 1.2).clip(0)
    lost_mm = erosion_mm * (lost_mm + 0.2 * noise(4)) + rng.uniform(0.05, 0.25) * noise(1.7)
    if eroded:
        lost_mm += rng.uniform(1, 3) * noise(rng.uniform(8, 25)).clip(0) + 0.6 * noise(5) - 0.6
    # All round, so that the new edges cannot be told from the old ones.
    rings = masks.outer_contours((masks.depth(own) / PX_PER_MM > lost_mm.clip(0.01)).astype(np.uint8))
    if not rings or (whole := Outline.around(rings[0] / PX_PER_MM)).area_mm2 < SMALLEST_PIECE_MM2:
        return None

    exposure = np.exp(
        rng.normal(0, 0.12 if rng.random() < (0.08 if eroded else 0.3) else 0.03) + 0.012 * noise(40)
    )
    picture = lab[window] + np.array([0, *rng.normal(0, 0.6, 2)], np.float32)
    picture[..., 0] = picture[..., 0] * exposure + rng.uniform(0.5, 3) * noise(0.8)
    # Paint fades and stains on each piece in its own way.
    faded = (1 - rng.uniform(0, 0.35) * (noise(15) + 0.5).clip(0, 2))[..., None]
    ground = np.median(picture[::4, ::4][own[::4, ::4] > 0], axis=0)
    rgb = cv2.cvtColor(cv2.convertScaleAbs((picture - ground) * faded + ground), cv2.COLOR_LAB2RGB)

    turn = Pose(rng.uniform(-np.pi, np.pi))
    turn = Pose(0, *(4 - turn.apply(whole.points_mm).min(axis=0))) @ turn
    outline = Outline(turn.apply(whole.points_mm))
    size = np.ceil((outline.points_mm.max(axis=0) + 4) * PX_PER_MM).astype(int).tolist()
    rgb = cv2.warpAffine(rgb, turn.matrix * [1, 1, PX_PER_MM], size, borderMode=cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    # The stored colour is coarse, so the surface's own grit is made up.
    grit, patches = (noise_field(rng, grey.shape, size_mm * PX_PER_MM) for size_mm in (0.4, 7))
    grey += rng.lognormal(1.1, 0.7) * grit * (1 + patches).clip(0)
    piece = with_colour(cut_piece(grey, PX_PER_MM, outline, medium="photograph"), rgb, PX_PER_MM)
    return Placed(piece, Pose(0, *origin_mm) @ turn.inverse())
