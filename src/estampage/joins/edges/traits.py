"""What a whole piece looks like: its grain, its surface, its writing and its colour."""

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.geometry import signed_area
from estampage.joins.edges.features import EdgeFeatures, sample_at, tangents
from estampage.joins.pieces import COLOUR_PX_PER_MM, FULL_INK, PX_PER_MM, Piece, smooth_ring

SURFACE_TRAITS = ("roughness", "ink", "pores", "pore_size", "mottle", "streaks")
WRITING_TRAITS = ("carving", "stroke_width", "stroke_depth", "sign_size", "squareness")
PALETTE_HUES = 12
TRAITS = np.dtype(
    [
        ("grain", "<c8"),
        *((name, "<f4") for name in (*SURFACE_TRAITS, *WRITING_TRAITS, "strokes_mm", "log_area", "ring_mm2")),
        ("paint_lines", "<i4"),
        ("ground", "<f4", 3),
        ("palette", "<f4", PALETTE_HUES + 1),
    ]
)
"""`grain` is a doubled angle, as long as the grain is clear. `ground` is a photograph's usual Lab colour,
and `palette` the roots of the shares of it that are painted in each hue, or are only darker.
`ring_mm2` is the area within the ring, negative for a hole."""
COLOUR_DEPTHS_MM = np.array([1.5, 4.0, 7.0])
LARGEST_PORE_MM2 = 0.5
WIDEST_STROKE_MM = 1.4


def measure_traits(piece: Piece, features: EdgeFeatures) -> np.ndarray:
    """One `TRAITS` record, in an array."""
    traits = np.zeros(1, TRAITS)
    grain_x, grain_y, traits["roughness"], traits["carving"], traits["ink"], traits["log_area"] = (
        features.surface
    )
    traits["grain"], traits["streaks"] = complex(grain_x, grain_y), np.hypot(grain_x, grain_y)
    traits["ring_mm2"] = signed_area(piece.ring_mm)
    if piece.colour is None:
        for name, value in _marks(piece).items():
            traits[name] = value
    else:
        lab = piece.colour[::2, ::2].reshape(-1, 3)
        traits["ground"] = np.median(lab[lab[:, 0] >= np.median(lab[:, 0])], axis=0)
        inside = piece.mask()[::8, ::8].ravel() > 0
        traits["palette"] = _palette(lab[inside] - traits["ground"])
    return traits


def _palette(from_ground: np.ndarray) -> np.ndarray:
    """From (n, 3) Lab differences. Neighbouring hues share a colour, so that a slight cast changes little."""
    hue = from_ground[:, 1] + 1j * from_ground[:, 2]
    painted = ((np.abs(hue) - 2.5) / 4).clip(0, 1)
    centres = np.exp(2j * np.pi * np.arange(PALETTE_HUES) / PALETTE_HUES)
    nearness = np.exp(-0.5 * (np.angle(hue[:, None] / centres) / 0.3) ** 2)
    darker = ((-from_ground[:, 0] - 15) / 25).clip(0, 1) * (1 - painted)
    return np.asarray(np.sqrt(np.append(painted @ nearness / 1.4, darker.sum()) / max(1, len(hue))))


def _marks(piece: Piece) -> dict[str, float]:
    """Part the light marks into pores and strokes, and measure each. Few marks give the usual values."""
    inner = cv2.erode(piece.mask(), np.ones((15, 15), np.uint8))
    reach = round(WIDEST_STROKE_MM * PX_PER_MM)
    light = cv2.morphologyEx(piece.ink, cv2.MORPH_BLACKHAT, np.ones((reach, reach), np.uint8)) * inner
    marked = (light > 0.3 * FULL_INK).astype(np.uint8)
    count, labels = cv2.connectedComponents(marked)
    rows, columns = np.divmod(np.flatnonzero(marked.view(bool)), marked.shape[1])
    label = labels[rows, columns]
    areas_px = np.bincount(label, minlength=count)
    areas_mm2 = areas_px / PX_PER_MM**2
    # The mean depth within a long stripe is a quarter of its width.
    widths_mm = 4 * np.bincount(label, masks.depth(marked)[rows, columns] - 0.5, count) / PX_PER_MM**3
    widths_mm = (widths_mm / areas_mm2.clip(1e-3)).clip(1 / PX_PER_MM)
    lengths_mm = areas_mm2 / widths_mm
    sizes_mm = np.maximum(_extents(label, rows, count), _extents(label, columns, count)) / PX_PER_MM
    pores, strokes = areas_mm2 < LARGEST_PORE_MM2, (sizes_mm > 2) & (lengths_mm > 7 * widths_mm)
    pores[0] = strokes[0] = False
    # One long groove must not outweigh the signs.
    weights = np.minimum(lengths_mm, 15) * strokes

    def usual(values: np.ndarray, otherwise: float) -> float:
        return float((weights @ values + 3 * otherwise) / (weights.sum() + 3))

    rows, columns, on_stroke = (part[strokes[label]] for part in (rows, columns, label))
    ink = piece.ink
    across = ink[rows, columns + 1].astype(np.float32) - ink[rows, columns - 1]
    down = ink[rows + 1, columns].astype(np.float32) - ink[rows - 1, columns]
    doubled, energy = (across + 1j * down) ** 2, across**2 + down**2
    square = np.abs(np.sum(doubled * doubled / (energy + 1))) / (energy.sum() + 3e5)
    depths = np.bincount(on_stroke, light[rows, columns], count) / areas_px.clip(1) / FULL_INK
    area_cm2 = (np.count_nonzero(inner) + 1) / PX_PER_MM**2 / 100
    return {
        "pores": np.log(pores.sum() / area_cm2 + 1),
        "pore_size": np.log((areas_mm2[pores].sum() + 0.3) / (pores.sum() + 3)),
        "mottle": np.log(cv2.mean(light, inner & (1 - cv2.dilate(marked, None)))[0] + 2),
        "stroke_width": 3 * usual(np.log(widths_mm), -1.0),
        "stroke_depth": 6 * usual(depths, 0.55),
        "sign_size": 2 * usual(np.log(sizes_mm.clip(1, 12)), 1.5),
        "squareness": 4 * square,
        "strokes_mm": weights.sum(),
    }


def _extents(label: np.ndarray, places: np.ndarray, count: int) -> np.ndarray:
    """For each label, how many pixels its `places` span."""
    first, last = np.full(count, places.max(initial=0)), np.zeros(count, int)
    np.minimum.at(first, label, places)
    np.maximum.at(last, label, places)
    return last - first + 1


def edge_colours(piece: Piece) -> np.ndarray:
    """(points, `COLOUR_DEPTHS_MM`, Lab) uint8 along a photograph's edge; zeros for any other piece."""
    if piece.colour is None:
        return np.zeros((len(piece.ring_mm), len(COLOUR_DEPTHS_MM), 3), np.uint8)
    course = smooth_ring(piece.ring_mm @ [1, 1j], 1.5)
    points = course[:, None] + 1j * tangents(smooth_ring(course, 3))[:, None] * COLOUR_DEPTHS_MM
    return sample_at(piece, cv2.blur(piece.colour, (3, 3)), COLOUR_PX_PER_MM, points)
