"""From a picture to the outlines of the pieces in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from estampage.imaging import appearance, masks, photographs
from estampage.imaging.bones import SMALLEST_PIECE_MM2 as SMALLEST_PIECE_MM2
from estampage.imaging.bones import bone_marks, cover, find_bone
from estampage.imaging.cuttings import on_one_paper
from estampage.imaging.geometry import MM_PER_INCH, Outline, resample, signed_area
from estampage.imaging.ground import Ink, measure_ink
from estampage.imaging.holes import find_holes
from estampage.imaging.levels import border, percentile
from estampage.messages import tr_later

WORKING_PX_PER_MM = 6.0
WORKING_SIDE_PX = (60, 3600)

RUNS_OFF = tr_later("the piece runs off the picture")
FAINT_EDGE = tr_later("the ink is too faint or broken to show all of the edge")


@dataclass(frozen=True, eq=False)
class Outlined:
    """What a picture shows."""

    outlines: tuple[Outline, ...]
    """The largest first; none on a blank page."""
    medium: str
    """`rubbing`, `copy` or `photograph`: as given, or as it looks."""
    dark_ground: bool = False
    stroke_mm: float | None = None
    """The usual width of a rubbing's carved strokes at the given scale, if it has enough of them."""
    doubt: str = ""
    """Why a person should look at the outline, if there is a reason: a template for `tr`."""
    hollowed: bool = False
    """It is one rubbing, with the hollows that only a reverse has."""
    sharpness: float | None = None
    """Of a large rubbing: see `appearance.sharpness`."""
    pixel_mm: float = 0.0
    """The size of a pixel of the picture that a PDF's page holds. `outline_scan` fills it in."""

    def moved(self, by_mm: np.ndarray) -> "Outlined":
        return replace(self, outlines=tuple(one.mapped(lambda ring: ring + by_mm) for one in self.outlines))


def find_outlines(
    grey: np.ndarray,
    dpi: float,
    *,
    colour: np.ndarray | None = None,
    medium: str = "",
    from_page: bool = False,
) -> Outlined:
    """Outline each piece in a uint8 picture of a rubbing, a hand copy or a photograph on a plain ground.

    Pieces closer than `GROOVE_MM` become one. Only a rubbing's holes are found. Where the ink fades out,
    the outline follows the ink, not the bone, and `doubt` says so. A picture that was cut `from_page` around
    one piece gives that alone.
    """
    zoom, scan_px_per_mm = working_zoom(grey.shape, dpi), dpi / MM_PER_INCH
    if min(grey.shape) * zoom < 4:
        return Outlined((), medium or "rubbing")
    px_per_mm = scan_px_per_mm * zoom
    small_colour = None if colour is None else zoomed(colour, zoom)
    ink = measure_ink(on_one_paper(zoomed(grey, zoom)), px_per_mm, small_colour, pasted=from_page)
    bone = find_bone(bone_marks(ink, px_per_mm), px_per_mm, one_piece=from_page)
    if not (rings := masks.outer_contours(bone)):
        return Outlined((), medium or "rubbing", ink.dark_ground)
    if from_page and len(rings) > 1:
        rings = [max(rings, key=lambda ring: np.ptp(ring, axis=0).prod())]
        bone = masks.filled(bone.shape, rings)

    if len(rings) == 1 and (box := _dark_inset(ink, rings[0], px_per_mm)) is not None:
        x1, y1, x2, y2 = (box / zoom).astype(int)
        inset_colour = None if colour is None else colour[y1:y2, x1:x2]
        inset = find_outlines(grey[y1:y2, x1:x2], dpi, colour=inset_colour, medium=medium or "photograph")
        area_px = sum(one.area_mm2 for one in inset.outlines[:1]) * scan_px_per_mm**2
        if inset.dark_ground and area_px > 0.25 * (x2 - x1) * (y2 - y1):
            return inset.moved(np.array([x1, y1]) / scan_px_per_mm)

    is_guess, medium = not medium, medium or appearance.guess_medium(ink, bone, small_colour, px_per_mm)
    # Rulers and cards can outweigh a small bone, and make its picture look like a rubbing.
    hidden = is_guess and medium != "photograph" and _tinted_share(small_colour, bone) > 0.04
    if (medium == "photograph" or hidden) and not from_page:
        alone = _bone_alone(
            zoomed(grey, zoom) if small_colour is None else small_colour, bone, ink.dark_ground
        )
        if alone is not None and (not hidden or _is_tinted_piece(small_colour, alone)):
            medium, bone, rings = "photograph", alone, masks.outer_contours(alone)

    def in_mm(ring: np.ndarray) -> np.ndarray:
        return np.asarray(_smooth_ring((ring + 0.5) / zoom - 0.5, 1 / zoom) / scan_px_per_mm)

    def holes_in(ring: np.ndarray) -> list[np.ndarray]:
        piece = masks.filled(bone.shape, [ring]) if len(rings) > 1 else bone
        return find_holes(ink, piece, px_per_mm) if medium == "rubbing" else []

    outlines = tuple(Outline(in_mm(ring), tuple(map(in_mm, holes_in(ring)))) for ring in rings)
    doubt = _doubt(ink, bone, medium, px_per_mm)
    if medium != "rubbing":
        return Outlined(outlines, medium, ink.dark_ground, None, doubt)
    stroke_px = appearance.stroke_width_px(grey, bone, ink.dark_ground)
    # Blur widens the strokes of a coarse scan, by about a pixel and a half more than at 300 dpi.
    blur_mm = 1.5 * max(0.0, 1 / scan_px_per_mm - MM_PER_INCH / 300)
    stroke_mm = stroke_px and max(stroke_px / scan_px_per_mm - blur_mm, 0.05)
    hollowed = len(rings) == 1 and appearance.is_hollowed(ink, bone, px_per_mm)
    return Outlined(
        outlines, medium, ink.dark_ground, stroke_mm, doubt, hollowed, appearance.sharpness(ink, bone)
    )


def nested_outlines(rings_mm: Sequence[np.ndarray]) -> tuple[Outline, ...]:
    """Make outlines of closed curves, in their order. One that lies within an outline is a hole in it."""
    rings = [Outline.around(ring).points_mm for ring in rings_mm]
    holes: dict[int, list[np.ndarray]] = {}
    for number in sorted(range(len(rings)), key=lambda number: -signed_area(rings[number])):
        ring = rings[number]
        around = (
            own
            for other, own in holes.items()
            if lies_within(ring, rings[other]) and not any(lies_within(ring, hole) for hole in own)
        )
        if (own_holes := next(around, None)) is None:
            holes[number] = []
        else:
            own_holes.append(ring)
    return tuple(Outline(rings[number], tuple(holes[number])) for number in sorted(holes))


def lies_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Tell whether one closed curve lies wholly inside another, going by about a hundred of its points."""
    contour, points = outer.astype(np.float32), inner[:: len(inner) // 100 + 1].tolist()
    return all(cv2.pointPolygonTest(contour, point, False) > 0 for point in points)


def working_zoom(shape: tuple[int, ...], dpi: float) -> float:
    """From a picture's pixels to those in which it is outlined."""
    longest = max(shape[:2])
    return float(np.clip(WORKING_PX_PER_MM / (dpi / MM_PER_INCH) * longest, *WORKING_SIDE_PX)) / longest


def zoomed(image: np.ndarray, zoom: float) -> np.ndarray:
    """Resize a picture by a factor. A smaller one's pixels are the means of those that they cover."""
    if abs(zoom - 0.5) < 0.01 and min(image.shape[:2]) > 1:
        # The usual case, from 300 dpi. Sampling the means of 2 x 2 pixels is as good, and far quicker.
        means = cv2.addWeighted(image[1:], 0.5, image[:-1], 0.5, 0)
        means = cv2.addWeighted(means[:, 1:], 0.5, means[:, :-1], 0.5, 0)
        to_means = np.array([[1, 0, 0.5 - zoom], [0, 1, 0.5 - zoom]]) / zoom
        size = round(image.shape[1] * zoom), round(image.shape[0] * zoom)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(means, to_means, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=how)


def _bone_alone(pixels: np.ndarray, found: np.ndarray, dark_ground: bool) -> np.ndarray | None:
    """Return a photograph's bone without shadows, rulers and labels, or None to keep what was `found`."""
    rings, has_colour = masks.outer_contours(found), pixels.ndim == 3
    # A dark ground shows no shadow, so a single piece on it is right as it is.
    is_single = dark_ground and len(rings) == 1
    if is_single and not photographs.has_ruled_corner(rings[0]):
        return None
    if (mask := photographs.find_photographed_bone(pixels)) is None:
        return None
    if not has_colour:
        mask = photographs.without_shadow(pixels, dark_ground, found, mask)
    alone = (cv2.resize(mask * 255, found.shape[::-1]) > 127).view(np.uint8)
    if has_colour and photographs.tinted_share(pixels, alone) < 0.5:
        # Grain alone tells which things are bone, but not where a pale bone ends.
        return masks.parts_holding(found, found & alone) if (found & alone).any() else None
    return None if is_single and cv2.countNonZero(alone) > 0.9 * cv2.countNonZero(found) else alone


def _is_tinted_piece(colour: np.ndarray | None, mask: np.ndarray) -> bool:
    """Tell bone from a sheet of yellowed paper with a rubbing or a copy on it."""
    return _tinted_share(colour, mask) > 0.7 and not photographs.is_square(masks.outer_contours(mask)[0])


def _tinted_share(colour: np.ndarray | None, mask: np.ndarray) -> float:
    return 0.0 if colour is None else photographs.tinted_share(colour, mask)


def _dark_inset(ink: Ink, ring: np.ndarray, px_per_mm: float) -> np.ndarray | None:
    """The box inside a dark rectangle with something light in its middle: a photograph printed on a page."""
    rectangle = cv2.minAreaRect(ring)
    if ink.dark_ground or cv2.contourArea(ring) < 0.97 * np.prod(rectangle[1]):
        return None
    inset_px = 0.5 * px_per_mm + 0.012 * min(rectangle[1])  # A scanned page is seldom flat.
    corners = np.sort(cv2.boxPoints(rectangle), axis=0)
    box = np.concatenate([corners[1] + inset_px, corners[2] - inset_px]).clip(0)
    x1, y1, x2, y2 = box.astype(int)
    if min(x2 - x1, y2 - y1) < 8:
        return None
    inside = ink.amount[y1:y2, x1:x2]
    return box if percentile(border(inside), 10) > 0.7 and np.mean(inside < 0.6) > 0.25 else None


def _smooth_ring(ring_px: np.ndarray, step_px: float) -> np.ndarray:
    """Take the pixel staircase out of a contour, and move it from pixel centres to the true edge."""
    ring = Outline.around(ring_px).points_mm.take(np.arange(-4, len(ring_px) + 4), axis=0, mode="wrap")
    for _ in range(3):
        ring = (ring[:-2] + 2 * ring[1:-1] + ring[2:]) / 4
    ring, along = ring[1:-1], ring[2:] - ring[:-2]
    outward = along[:, ::-1] * [1, -1] / np.hypot(*along.T).clip(1e-9)[:, None]
    return resample(ring + outward * 0.4 * step_px, 1.5 * step_px)


def _doubt(ink: Ink, bone: np.ndarray, medium: str, px_per_mm: float) -> str:
    cut = border(bone)
    if np.count_nonzero(cut) > min(0.08 * len(cut), 10 * px_per_mm):
        return RUNS_OFF
    if (
        medium == "rubbing"
        and cover(bone - masks.shrink(bone, 5.9), (ink.amount > 0.25).view(np.uint8)) < 0.6
    ):
        return FAINT_EDGE
    return ""
