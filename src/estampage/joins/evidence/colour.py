"""Whether colour and pattern run on across the seam of two photographs."""

import numpy as np

from estampage.joins.compiled import compiled, inner
from estampage.joins.edges.paint import CLEAR_STEPS
from estampage.joins.edges.traits import COLOUR_DEPTHS_MM
from estampage.joins.evidence.kind import AGAINST, EITHER, FOR, Direction, SeamEvidence, Wording
from estampage.joins.fitting import dot
from estampage.joins.seams.batch import SeamBatch
from estampage.messages import tr_later

SLANTS = np.array([0.0, -0.35, 0.35, -0.8, 0.8, -1.4, 1.4])
"""Tangents of the angles at which a band of paint may cross."""
LIGHTNESS_UNITS, HUE_UNITS, _ = CLEAR_STEPS.tolist()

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
    "lines_continued": FOR,
    "lines_best": FOR,
    "lines_apart": FOR,
    "lines_stopped": AGAINST,
}
_MEASURED = np.dtype([(name, "f4") for name in _MEASURES])


@inner
def _distance(one: np.ndarray, i: int, other: np.ndarray, j: int, depth: int) -> float:
    squared = 0.0
    for channel in range(3):
        squared += (one[i, depth, channel] - other[j, depth, channel]) ** 2
    return np.sqrt(squared)


@compiled
def _scaled(colours: np.ndarray, first: int, count: int, lightness: float) -> np.ndarray:
    """Scale a stretch of a ring's colours to units of a clear difference, and relight it by `lightness`."""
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
    """Compare the outermost colours of facing points: each side's mean, their covariance and their spread."""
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
    measured: np.ndarray,
) -> None:
    """Compare colours along each seam, and fill in its measures of colour, pattern and paint."""
    pad = 14
    a = _scaled(own, -pad, len(own) + 2 * pad, 1.0)
    plain = _scaled(ground.reshape(1, 1, 3), 0, 1, 1.0)
    for n in range(len(seams)):
        seam, found = seams[n], measured[n]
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
        found.hue_step = np.hypot(mean_a[1] - mean_b[1], mean_a[2] - mean_b[2])
        found.lightness_step = 10 * abs(np.log(exposure))
        found.pattern_shared = shared / 4
        found.pattern_correlation = 4 * shared / (spread + 0.15 * len(points))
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
            found.colour_step += 4 * min(step, 4.0) / len(points)
            found.colour_clash_mm += min(max(step - 1.2, 0.0), 1.5)
            found.pattern_step += 4 * min(onward, 4.0) / len(points)
            found.paint_continued_mm += paint * np.exp(-0.5 * onward**2)
            found.paint_mm += paint


@inner
def _one_line(a: np.record, b: np.record, seam: np.record) -> float:
    """Rate from 0 to 1 how well two `PAINT_LINE`s continue each other in direction, place and colours."""
    heading, between = -seam.turn * b.heading, seam.turn * b.at_mm + seam.shift - a.at_mm
    if dot(heading, a.heading) < 0.8 or dot(between, between) > 14**2:
        return 0.0
    kink, aside_mm = dot(heading, 1j * a.heading), dot(between, 0.5j * (heading + a.heading))
    unlike = 0.0
    for side in range(2):
        for channel in range(3):
            unlike += (a.sides[side, channel] - b.sides[1 - side, channel]) ** 2
    unlike /= (1 + (a.strength + b.strength) / 2) ** 2
    return float(np.exp(-0.5 * ((kink / 0.2) ** 2 + (aside_mm / 2) ** 2 + unlike / 0.6**2)))


@compiled
def _follow_lines(
    own: np.ndarray,
    points: int,
    lines: np.ndarray,
    line_starts: np.ndarray,
    starts: np.ndarray,
    seams: np.ndarray,
    measured: np.ndarray,
) -> None:
    """Follow the lines of paint across each seam, and fill in its measures of lines."""
    for n in range(len(seams)):
        seam, found = seams[n], measured[n]
        others, count = (
            lines[line_starts[seam.b] : line_starts[seam.b + 1]],
            starts[seam.b + 1] - starts[seam.b],
        )
        theirs, total, middle, squares = np.zeros(len(others)), 1e-3, 0j, 0.0
        for a in own:
            fit = 0.0
            for k in range(len(others)):
                one = _one_line(a, others[k], seam)
                fit, theirs[k] = max(fit, one), max(theirs[k], one)
            weight = min(a.strength, 4.0)
            found.lines_continued += weight * fit
            found.lines_best = max(found.lines_best, weight * fit)
            total, middle, squares = (
                total + fit,
                middle + fit * a.at_mm,
                squares + fit * dot(a.at_mm, a.at_mm),
            )
            if (a.point - seam.at_a) % points < seam.points_a:
                found.lines_stopped += weight * max(0.0, 1 - 3 * fit)
        for k in range(len(others)):
            if (others[k].point - seam.at_b) % count < seam.points_b:
                found.lines_stopped += min(others[k].strength, 4.0) * max(0.0, 1 - 3 * theirs[k])
        found.lines_apart = np.sqrt(max(0.0, squares - dot(middle, middle) / total))


def _measure_photographs(batch: SeamBatch) -> np.ndarray:
    """Return the `_MEASURED` of each seam between two photographs."""
    own, row, others, both = batch.own, batch.row, batch.others, batch.photographs
    seams, (traits, others_traits) = batch.seams[both], batch.traits
    measured = np.zeros(len(seams), _MEASURED)
    ground, grounds = np.ascontiguousarray(traits["ground"]), others_traits["ground"][both]
    colours = own.colours[own.starts[row] : own.starts[row + 1]]
    _compare(colours, ground, others.colours, others.starts, seams, batch.facing[both], measured)
    _follow_lines(
        own.paint_of(row),
        len(colours),
        others.paint_lines,
        others.paint_starts,
        others.starts,
        seams,
        measured,
    )
    measured["ground_hue_difference"] = np.hypot(*(grounds - ground)[:, 1:].T)
    measured["ground_lightness_difference"] = np.abs(grounds[:, 0] - ground[0]) / LIGHTNESS_UNITS
    palette, palettes = traits["palette"], others_traits["palette"][both]
    shared, sizes = palettes @ palette, np.linalg.norm(palettes, axis=1) * np.linalg.norm(palette)
    measured["palette_shared"] = 10 * np.sqrt(shared)
    measured["palette_likeness"] = 5 * shared / (sizes + 0.02)
    measured["palette_unshared"] = 10 * np.linalg.norm(palettes - palette, axis=1)
    return measured


def _measure(batch: SeamBatch) -> list[np.ndarray]:
    measured = np.zeros(len(batch.seams), _MEASURED)
    if batch.photographs.any():
        measured[batch.photographs] = _measure_photographs(batch)
    return [measured[name] for name in _MEASURES]


COLOUR = SeamEvidence(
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
