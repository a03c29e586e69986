"""What the tracer learns from: plates with aligned copies, and fragments whose signs are boxed."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from skimage.morphology import skeletonize

from estampage.copies.network import WORKING_DPI, toned
from estampage.exchange.tables import read_table
from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.opening import open_picture
from estampage.imaging.outlines import zoomed
from estampage.signs.detection import detect_signs
from estampage.training.copies.aligning import COPY_DPI
from estampage.training.signs.grounds import wipe
from estampage.training.signs.real import DPI, Rubbing

SHELLS_ASIDE = 9
"""One shell in so many is kept for choosing settings."""
STEPS_PER_PX = 16
"""Distances are stored as bytes, in sixteenths of a pixel."""
CRACK, UNKNOWN, SIGN = 0, 1, 2
LONGEST_SIGN_MM, LONGEST_UNBOXED_SIGN_MM = 22, 7


@dataclass(frozen=True, eq=False)
class Plate:
    """A rubbing, and its copy at twice the resolution."""

    tones: np.ndarray
    distance: np.ndarray
    """From each pixel of the copy to the middle of the nearest line."""
    kinds: np.ndarray
    """`CRACK`, `SIGN` or `UNKNOWN`, in the rubbing's pixels."""
    lines_px: np.ndarray
    """(n, 2) points on the copy's lines."""
    signs_px: np.ndarray


@dataclass(frozen=True, eq=False)
class Fragment:
    """A real rubbing at `WORKING_DPI`. Nobody has copied it, but where it has no line is mostly known."""

    tones: np.ndarray
    wiped: np.ndarray
    """The same without its long marks."""
    bone: np.ndarray
    kinds: np.ndarray
    """`SIGN` in the boxes of signs, `UNKNOWN` on what may be a crack or the edge, and else `CRACK`."""
    bone_px: np.ndarray


def copied_plates(data: Path, *, aside: bool) -> list[Path]:
    """List the rubbings that have a copy: those to learn from, or those set aside. No shell is in both."""
    folder = data / "plastrons/train"
    shell = {row["file"]: row["id"] for row in read_table(folder / "catalogue.csv", required=("file", "id"))}
    twice = read_table(folder / "rubbed-twice.csv", required=("earlier", "later"))
    rubbed_once = set(shell.values()) - {shell[row[when]] for row in twice for when in ("earlier", "later")}
    set_aside = sorted(rubbed_once)[4::SHELLS_ASIDE]
    chosen = [folder / name for name in shell if (shell[name] in set_aside) == aside]
    return [path for path in chosen if path.with_suffix(".copy.png").exists()]


def kinds_of_lines(copy: np.ndarray) -> np.ndarray:
    """Label a copy's surroundings as `SIGN`, `CRACK` or `UNKNOWN`, by the detector's boxes and by length."""
    boxed = np.zeros(copy.shape, bool)
    for x1, y1, x2, y2 in detect_signs(copy, dpi=COPY_DPI, threshold=0.35).boxes_px.astype(int):
        boxed[y1:y2, x1:x2] = True
    lines = (copy < 128).view(np.uint8)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(lines)
    on_line = lines > 0
    length_mm = stats[:, 2:4].max(axis=1)[parts[on_line]] * MM_PER_INCH / COPY_DPI
    in_box = boxed[on_line]
    is_sign = np.where(in_box, length_mm < LONGEST_SIGN_MM, length_mm < LONGEST_UNBOXED_SIGN_MM)
    signs, cracks = np.zeros_like(lines), np.zeros_like(lines)
    signs[on_line], cracks[on_line] = is_sign, ~in_box & (length_mm > 2 * LONGEST_UNBOXED_SIGN_MM)
    return UNKNOWN + masks.grow(signs, 3) - masks.grow(cracks, 3)


def label_copy(copy: np.ndarray) -> dict[str, np.ndarray]:
    """Turn an aligned copy into the arrays that `read_plate` reads."""
    middles = skeletonize(copy < 140)
    distance = cv2.distanceTransform((~middles).view(np.uint8), cv2.DIST_L2, 5)
    kinds = kinds_of_lines(copy)
    points = np.argwhere(middles)[::7]
    return {
        "distance": cv2.convertScaleAbs(distance, alpha=STEPS_PER_PX),
        "kinds": kinds[::2, ::2],
        "lines_px": points[:, ::-1],
        "signs_px": points[kinds[*points.T] == SIGN, ::-1],
    }


def read_plate(rubbing: Path, labels: Path) -> Plate:
    with np.load(labels) as arrays:
        return Plate(toned(open_picture(rubbing).grey), **arrays)


def prepare_fragment(rubbing: Rubbing, rng: np.random.Generator) -> Fragment | None:
    """Sort a rubbing's light marks into signs, possible cracks and noise. Gives None if it is too faint."""
    zoom, px_per_mm = WORKING_DPI / DPI, WORKING_DPI / MM_PER_INCH
    grey = zoomed(rubbing.grey, zoom)
    if (ground := wipe(grey, rng)) is None:
        return None
    tones = toned(grey)
    bone = masks.enclose(masks.padded((tones < 0.5).view(np.uint8), 12), 8)[12:-12, 12:-12]
    kinds = np.full(grey.shape, CRACK, np.uint8)
    for box, state in zip(rubbing.boxes_px * zoom + [-2, -2, 3, 3], rubbing.states, strict=True):
        x1, y1, x2, y2 = box.astype(int).clip(0)
        kinds[y1:y2, x1:x2] = {"none": CRACK, "unsure": UNKNOWN}.get(state, SIGN)
    light = (
        (cv2.GaussianBlur(tones, (0, 0), 0.8) > 0.35).view(np.uint8)
        & masks.shrink(bone, 4)
        & (kinds == CRACK)
    )
    _, parts, stats, _ = cv2.connectedComponentsWithStats(light)
    length_mm = np.hypot(stats[:, 2], stats[:, 3]) / px_per_mm
    width_mm = stats[:, cv2.CC_STAT_AREA] / px_per_mm**2 / length_mm.clip(0.1)
    may_be_crack = (length_mm > 4.5) & (width_mm < np.minimum(length_mm / 7, 3))
    may_be_crack[0] = False
    doubtful = masks.grow(may_be_crack[parts].view(np.uint8), 6) | masks.grow(bone, 7) - masks.shrink(bone, 6)
    kinds[(doubtful > 0) & (kinds == CRACK)] = UNKNOWN
    return Fragment(tones, ground.wiped, bone, kinds, np.argwhere(ground.bone)[::50, ::-1])
