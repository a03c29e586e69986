"""Whole plates of mended shells, and the pieces cut from them. A few shells were rubbed twice."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from estampage.exchange.tables import read_table
from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH, Pose
from estampage.imaging.ground import measure_ink
from estampage.imaging.opening import open_picture
from estampage.imaging.simulate import Print, print_pieces, rub_again
from estampage.imaging.simulate.bone import Slab
from estampage.imaging.simulate.inking import FULL_SLAB_INK
from estampage.imaging.simulate.lines import Sheet, find_cores, part_sheet, pixel_places
from estampage.training.joins.material import Bone, place_prints
from estampage.training.joins.remaking import bends, other_shape

PLATES_DPI = 120
PLATE_PX_PER_MM = PLATES_DPI / MM_PER_INCH
SMALLEST_PIECE_MM2 = 170
LEAST_FIRM_SHARE = 0.555
"""A plate with less firm ink within its outline is taken for a reverse, whose hollows are no seams."""
STRETCH_SMOOTHING_MM = 4.0
SPECKLE_PX = 160


@dataclass(frozen=True, eq=False)
class RubbedTwice:
    """Two rubbings of one shell, at one scale."""

    name: str
    first: Sheet
    """It stands for the bone itself."""
    second: Sheet


def read_plate(path: Path) -> np.ndarray:
    """Read a plate as uint8 ink, without its caption."""
    amount = measure_ink(open_picture(path).grey, PLATE_PX_PER_MM).amount
    ink = cv2.convertScaleAbs(amount.clip(0), alpha=FULL_SLAB_INK)
    firm = masks.shrink((ink > 120).view(np.uint8), 1.2 * PLATE_PX_PER_MM)
    return np.asarray(ink * masks.grow(firm, 8 * PLATE_PX_PER_MM))


def firm_share(ink: np.ndarray) -> float:
    """Measure how much of a plate's bone is firmly inked."""
    body = masks.shrink(masks.grow((ink > 110).view(np.uint8), 7 * PLATE_PX_PER_MM), 7 * PLATE_PX_PER_MM)
    return float(np.mean(ink[body > 0] > 170))


def single_plates(folder: Path, *, every: int = 1) -> list[np.ndarray]:
    """Read the ink of `every` so many plates of obverses, leaving out the shells that were rubbed twice."""
    twice = {row[name] for row in read_table(folder / "rubbed-twice.csv") for name in ("earlier", "later")}
    paths = [path for path in sorted(folder.glob("*.jpg")) if path.name not in twice]
    return [ink for path in paths[::every] if firm_share(ink := read_plate(path)) >= LEAST_FIRM_SHARE]


def shells_rubbed_twice(folder: Path, *, later_first: bool) -> list[RubbedTwice]:
    """Read and align the plates that `rubbed-twice.csv` pairs."""
    shells = []
    for row in read_table(folder / "rubbed-twice.csv", required=("earlier", "later", "later_to_earlier")):
        earlier, later = read_plate(folder / row["earlier"]), read_plate(folder / row["later"])
        matrix = np.reshape(json.loads(row["later_to_earlier"]), (2, 3))
        first, second = (later, earlier) if later_first else (earlier, later)
        aligned = align(first, second, cv2.invertAffineTransform(matrix) if later_first else matrix)
        shells.append(RubbedTwice(Path(row["earlier"]).stem, Sheet.unstretched(first), aligned))
    return shells


def align(first: np.ndarray, second: np.ndarray, second_to_first: np.ndarray) -> Sheet:
    """Bring a second rubbing to the scale of the first, and find where each of its pixels lies in that.

    The affine matrix, which `estampage duplicates` finds, is refined by optical flow. The ink is only zoomed,
    so it keeps all the stretch of its paper.
    """
    zoom = float(np.sqrt(np.linalg.det(second_to_first[:, :2])))
    size = [round(zoom * side) for side in second.shape[::-1]]
    ink = cv2.warpAffine(second, zoom * np.eye(2, 3), size, flags=cv2.INTER_CUBIC)
    matrix = second_to_first / [zoom, zoom, 1]
    laid_over = cv2.warpAffine(first, matrix, size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    tracker.setPatchSize(20)
    tracker.setPatchStride(6)
    flow_px = tracker.calc(ink, laid_over, None)
    # Where only one rubbing shows bone, the flow is far-fetched, and its surroundings stand in.
    trusted = (np.minimum(ink, laid_over) > 110) & (np.linalg.norm(flow_px, axis=2) < 2.5 * PLATE_PX_PER_MM)
    sums = np.dstack([flow_px * trusted[..., None], trusted.astype(np.float32)])
    sums = cv2.GaussianBlur(sums, (0, 0), STRETCH_SMOOTHING_MM * PLATE_PX_PER_MM)
    moved_px = pixel_places(ink.shape) + sums[..., :2] / (sums[..., 2:] + 0.01)
    return Sheet(ink, cv2.transform(moved_px, matrix))


def cut_sheets(
    guide: np.ndarray, sheets: Sequence[Sheet], rng: np.random.Generator, *, unevenness: float = 0.3
) -> list[list[Print]]:
    """Cut the same pieces from each sheet, and scan them one by one. Their poses lead to the bone.

    The pieces are those that the white lines of the ink `guide` part. Each follows its own sheet's lines.
    """
    cores, prints = find_cores(guide, PLATE_PX_PER_MM, rng), []
    for sheet in sheets:
        slab = part_sheet(sheet, cores, PLATE_PX_PER_MM)
        own = print_pieces(slab, rng, dpi=PLATES_DPI, unevenness=unevenness, smallest_mm2=SMALLEST_PIECE_MM2)
        prints.append(posed_on_bone(own, slab, sheet))
    return prints


def posed_on_bone(prints: Sequence[Print], slab: Slab, sheet: Sheet) -> list[Print]:
    """Give the prints of a sheet's pieces the poses that lead to the bone, undoing its stretch."""
    labels, on_bone_mm = slab.labels[::8, ::8], sheet.on_bone_px[::8, ::8] / PLATE_PX_PER_MM
    on_sheet_mm = 8 * pixel_places(labels.shape) / PLATE_PX_PER_MM
    poses = (Pose.fit(on_sheet_mm[labels == one.label], on_bone_mm[labels == one.label]) for one in prints)
    return [replace(one, to_slab=pose @ one.to_slab) for one, pose in zip(prints, poses, strict=True)]


def plate_speckles(plates: Sequence[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Cut squares of real texture from plates, without their lines, as the share of ink that they take."""
    speckles = []
    for ink in plates:
        level = cv2.medianBlur(ink, 15)
        light = (cv2.GaussianBlur(ink, (0, 0), 0.7) < 0.75 * level) | (level < 140)
        _, marks, stats, _ = cv2.connectedComponentsWithStats(light.view(np.uint8))
        large = (stats[:, cv2.CC_STAT_AREA] > 0.7 * PLATE_PX_PER_MM**2)[marks] & light
        lines = masks.grow(large.view(np.uint8), 0.5 * PLATE_PX_PER_MM) > 0
        for corner in rng.uniform(0.1, 0.9, (12, 2)) * np.subtract(ink.shape, SPECKLE_PX).clip(0):
            window = tuple(slice(int(start), int(start) + SPECKLE_PX) for start in corner)
            square, missing = ink[window].astype(np.float32), lines[window].copy()
            if missing.mean() > 0.4 or level[window][~missing].std() > 13:
                continue
            square = 1 - square / np.quantile(square[~missing], 0.75)
            while missing.any():
                shift = tuple(rng.integers(SPECKLE_PX, size=2))
                square[missing] = np.roll(square, shift, (0, 1))[missing]
                missing &= np.roll(missing, shift, (0, 1))
            speckles.append(square)
    return speckles


def remake_plate(ink: np.ndarray, speckles: Sequence[np.ndarray], rng: np.random.Generator) -> Bone:
    """Bend a plate into another shell, rub that twice, and cut the same pieces from each sheet."""
    warp = other_shape(rng)
    size = np.abs(warp) @ ink.shape[::-1]
    to_plate = cv2.invertAffineTransform(np.column_stack([warp, (size - warp @ ink.shape[::-1]) / 2]))
    places_px = cv2.transform(bends(tuple(size[::-1].astype(int)), PLATE_PX_PER_MM, rng), to_plate)
    shell = cv2.remap(ink, *cv2.split(places_px), cv2.INTER_CUBIC)
    shell = shell[masks.window(shell)]
    # This makes up for the blur of so much resampling, which would dim the strokes.
    shell = cv2.addWeighted(shell, 1.6, cv2.GaussianBlur(shell, (0, 0), 0.9), -0.6, 0)
    sheets = [rub_again(shell, PLATE_PX_PER_MM, rng, speckles) for _ in range(2)]
    return [
        replace(one, sheet=sheet)
        for sheet, prints in enumerate(cut_sheets(shell, sheets, rng, unevenness=rng.uniform(0, 0.7)), 1)
        for one in place_prints(prints, rng)
    ]
