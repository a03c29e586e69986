"""Whether colour and pattern run on across the seam of two photographs."""

import numpy as np

from estampage.joins.compiled import compiled, inner
from estampage.joins.edges.traits import COLOUR_DEPTHS_MM
from estampage.joins.seams.kinds.base import AGAINST, EITHER, FOR, Direction, Evidence, Meeting, Wording
from estampage.messages import tr_later

SLANTS = np.array([0.0, -0.35, 0.35, -0.8, 0.8, -1.4, 1.4])
"""Tangents of the angles at which a band of paint may cross."""
LIGHTNESS_UNITS = 12.0
HUE_UNITS = 3.0
"""Steps of 8-bit Lab that are just a clear difference."""

_MEASURES: dict[str, Direction] = {
    "colour_step": AGAINST,
    "colour_clash_mm": AGAINST,
    "hue_step": AGAINST,
    "lightness_step": AGAINST,
    "pattern_step": AGAINST,
    "pattern_shared": FOR,
    "pattern_correlation": FOR,
    "paint_continued_mm": FOR,
    "paint_mm": EITHER,
    "ground_hue_difference": AGAINST,
    "ground_lightness_difference": AGAINST,
    "palette_shared": FOR,
    "palette_likeness": FOR,
    "palette_unshared": AGAINST,
}


@inner
def _distance(one: np.ndarray, i: int, other: np.ndarray, j: int, depth: int) -> float:
    squared = 0.0
    for channel in range(3):
        squared += (one[i, depth, channel] - other[j, depth, channel]) ** 2
    return np.sqrt(squared)


@compiled
def _scaled(colours: np.ndarray, first: int, count: int, lightness: float) -> np.ndarray:
    """A stretch of a ring's colours in units of a clear difference, its lightness times `lightness`."""
    scaled = np.empty((count, *colours.shape[1:]), np.float32)
    for k in range(count):
        for depth in range(colours.shape[1]):
            lab = colours[(first + k) % len(colours), depth]
            scaled[k, depth, 0] = lab[0] * lightness / LIGHTNESS_UNITS
            scaled[k, depth, 1], scaled[k, depth, 2] = (
                (lab[1] - 128.0) / HUE_UNITS,
                (lab[2] - 128.0) / HUE_UNITS,
            )
    return scaled


@compiled
def _covariance(
    a: np.ndarray, at_a: np.ndarray, b: np.ndarray, at_b: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Of the outermost colours of facing points: each side's mean, how they vary together, and how much."""
    mean_a, mean_b = np.zeros(3), np.zeros(3)
    shared = own_a = own_b = 0.0
    for channel in range(3):
        for k in range(len(at_a)):
            mean_a[channel] += a[at_a[k], 0, channel] / len(at_a)
            mean_b[channel] += b[at_b[k], 0, channel] / len(at_a)
        for k in range(len(at_a)):
            one, other = a[at_a[k], 0, channel] - mean_a[channel], b[at_b[k], 0, channel] - mean_b[channel]
            shared, own_a, own_b = shared + one * other, own_a + one * one, own_b + other * other
    return mean_a, mean_b, shared, np.sqrt(own_a * own_b)


@compiled
def _compare(
    own: np.ndarray,
    ground: np.ndarray,
    colours: np.ndarray,
    starts: np.ndarray,
    seams: np.ndarray,
    facing: np.ndarray,
) -> np.ndarray:
    """(9, seams): the measures along the seam."""
    found, pad = np.zeros((9, len(seams)), np.float32), 14
    a = _scaled(own, -pad, len(own) + 2 * pad, 1.0)
    plain = _scaled(ground.reshape(1, 1, 3), 0, 1, 1.0)
    for n in range(len(seams)):
        seam = seams[n]
        other = colours[starts[seam.b] : starts[seam.b + 1]]
        points = np.flatnonzero(facing[n, : 2 * seam.points_b : 2] >= 0)
        if not len(points):
            continue
        at_a, at_b = facing[n, 2 * points] // 2 + pad, points + pad
        b = _scaled(other, seam.at_b - pad, seam.points_b + 2 * pad, 1.0)
        # Two photographs differ in exposure, so b is lit as a is before the rest is compared.
        exposure = np.median(
            np.array([(a[at_a[k], 0, 0] + 1) / (b[at_b[k], 0, 0] + 1) for k in range(len(at_a))])
        )
        b[:, :, 0] *= min(max(exposure, 0.75), 1.33)
        mean_a, mean_b, shared, spread = _covariance(a, at_a, b, at_b)
        found[2, n] = np.hypot(mean_a[1] - mean_b[1], mean_a[2] - mean_b[2])
        found[3, n] = 10 * abs(np.log(exposure))
        found[5, n], found[6, n] = shared / 4, 4 * shared / (spread + 0.15 * len(points))
        for k in range(len(points)):
            i, j, step, onward = at_a[k], at_b[k], np.inf, np.inf
            for slant in SLANTS:
                total = 0.0
                for depth in range(len(COLOUR_DEPTHS_MM)):
                    aside = round(slant * min(COLOUR_DEPTHS_MM[depth] + seam.gap_mm / 2, 10.0))
                    distance = _distance(a, i + aside, b, j + aside, depth) + 0.15 * abs(slant)
                    total += distance
                    step = min(step, distance) if depth == 0 else step
                onward = min(onward, total / len(COLOUR_DEPTHS_MM))
            paint = min(max(_distance(a, i, plain, 0, 0), _distance(b, j, plain, 0, 0)) / 3, 1.0) ** 2
            found[0, n] += 4 * min(step, 4.0) / len(points)
            found[1, n] += min(max(step - 1.2, 0.0), 1.5)
            found[4, n] += 4 * min(onward, 4.0) / len(points)
            found[7, n] += paint * np.exp(-0.5 * onward**2)
            found[8, n] += paint
    return found


def _measure(meeting: Meeting) -> list[np.ndarray]:
    found, both = np.zeros((len(_MEASURES), len(meeting.seams)), np.float32), meeting.photographs
    if both.any():
        own, row, others = meeting.own, meeting.row, meeting.others
        ground, grounds = (np.ascontiguousarray(traits["ground"]) for traits in meeting.traits)
        colours = own.colours[own.starts[row] : own.starts[row + 1]]
        found[:9, both] = _compare(
            colours, ground, others.colours, others.starts, meeting.seams[both], meeting.facing[both]
        )
        found[9, both] = np.hypot(*(grounds[both] - ground)[:, 1:].T)
        found[10, both] = np.abs(grounds[both, 0] - ground[0]) / LIGHTNESS_UNITS
        palette, palettes = meeting.traits[0]["palette"], meeting.traits[1]["palette"][both]
        shared, apart = palettes @ palette, np.linalg.norm(palettes - palette, axis=1)
        sizes = np.linalg.norm(palettes, axis=1) * np.linalg.norm(palette)
        found[11:, both] = 10 * np.sqrt(shared), 5 * shared / (sizes + 0.02), 10 * apart
    return list(found)


COLOUR = Evidence(
    tr_later("colour"),
    Wording(
        tr_later("Colour and pattern run on across the seam."),
        tr_later("Colour or pattern stops at the seam."),
        tr_later("The colours say little."),
    ),
    "quick",
    _MEASURES,
    _measure,
    media=("photographs",),
)
