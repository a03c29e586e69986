"""Whether the strokes, grooves and half signs that reach the seam on one side run on from it on the other."""

import numpy as np

from estampage.joins.compiled import compiled, inner
from estampage.joins.edges.margins import (
    BIAS,
    MARGIN_SIZE,
    SAMPLES_PER_POINT,
    SLANT,
    STROKE,
    STROKE_CODE_SIZE,
    STROKE_SHARPNESS,
    STROKE_SIGNS,
    UNITS,
)
from estampage.joins.evidence.kind import AGAINST, EITHER, FOR, Direction, SeamEvidence, Wording
from estampage.joins.seams.batch import SeamBatch
from estampage.joins.seams.query import Query
from estampage.messages import tr_later

SLIDE_SAMPLES = 6
"""The shape of a straight seam does not say where along it the pieces lie, so the strokes may slide 3 mm."""
SLIDE_COST = 0.04
"""Log odds for each squared sample of slide."""
SHORTEST_SLIDE_MM = 1.0
SMOOTHING = 0.75
CLEAR_STROKE = 0.36 * UNITS
FAINT_STROKE = 0.2 * UNITS
SAME_SLANT = 0.6 * UNITS
_WIDTH = BIAS + 2
_MEASURES: dict[str, Direction] = {
    "strokes_best": FOR,
    "strokes_as_posed": FOR,
    "strokes_contrast": EITHER,
    "strokes_per_cm": FOR,
    "strokes_agreeing": FOR,
    "strokes_clashing": AGAINST,
    "strokes_crossing": FOR,
    "strokes_stopping": AGAINST,
}
_FOLLOWED = np.dtype([(name, "f4") for name in (*_MEASURES, "slide_samples")])


def stroke_mates(margin: np.ndarray) -> np.ndarray:
    """Change a margin so that its product with another is their log odds but for its own bias."""
    mates = np.zeros_like(margin)
    mates[:, :STROKE_CODE_SIZE], mates[:, BIAS] = margin[:, :STROKE_CODE_SIZE] * STROKE_SIGNS, 127
    return mates


@inner
def stroke_log_odds(own: np.ndarray, mates: np.ndarray, i: int, other: np.ndarray, j: int) -> float:
    """Return what sample i of one margin and sample j of another add to the log odds that the two mate."""
    total = np.int32(127) * np.int32(own[i, BIAS])
    for k in range(MARGIN_SIZE):
        total = np.int32(total + np.int32(mates[i, k]) * np.int32(other[j, k]))
    return total * (STROKE_SHARPNESS / 127**2)


@inner
def _round_ring(sample: int, count: int) -> int:
    return sample + count if sample < 0 else sample - count if sample >= count else sample


@inner
def _strongest(margin: np.ndarray, middle: int) -> int:
    """Find the first sample with the clearest stroke, within a millimetre and a half."""
    best = _round_ring(middle - 3, len(margin))
    for k in range(-2, 4):
        if margin[_round_ring(middle + k, len(margin)), STROKE] > margin[best, STROKE]:
            best = _round_ring(middle + k, len(margin))
    return best


@inner
def _count_stroke(margin: np.ndarray, i: int, other: np.ndarray, j: int) -> tuple[float, float]:
    """Count a clear stroke that ends at sample i, as (it runs on, it stops). Each side counts for half."""
    if margin[i, STROKE] < CLEAR_STROKE or _strongest(margin, i) != i:
        return 0.0, 0.0
    j = _strongest(other, j)
    if other[j, STROKE] < FAINT_STROKE or abs(int(margin[i, SLANT]) - int(other[j, SLANT])) > SAME_SLANT:
        return 0.0, 1.0
    return (0.5 if other[j, STROKE] >= CLEAR_STROKE else 1.0), 0.0


def _sliding_mates(margin: np.ndarray, mates: np.ndarray) -> np.ndarray:
    """Lay out a margin's mates and bias twice round the ring, from the first sample that a slide needs."""
    mates = np.column_stack([mates[:, : BIAS + 1], margin[:, BIAS]])
    around = np.arange(-SLIDE_SAMPLES, 2 * len(margin) + SLIDE_SAMPLES)
    return np.asarray(mates.take(around, axis=0, mode="wrap").ravel() * np.float32(STROKE_SHARPNESS / 127**2))


@inner
def _slide(
    sliding: np.ndarray,
    other: np.ndarray,
    first: int,
    facing: np.ndarray,
    laid: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Sum `stroke_log_odds` along a seam, for each slide.

    The other's samples are `laid` beside those that they face, so that each sum is one long product.
    """
    count, start, low, high = len(laid) // _WIDTH, -1, len(laid), 0
    for k in range(len(facing)):
        if facing[k] >= 0:
            start = (facing[k] + count // 2) % count if start < 0 else start
            at, j = _WIDTH * _round_ring(facing[k] - start, count), _round_ring(first + k, len(other))
            into, sample = laid[at : at + _WIDTH], other[j]
            for column in range(BIAS + 1):
                into[column] += sample[column]
            into[BIAS + 1] += 127
            low, high = min(low, at), max(high, at + _WIDTH)
    stretch = laid[low:high]
    for step in range(len(totals)):
        mates, total = sliding[low + _WIDTH * (start + step) :], np.float32(0)
        for k in range(len(stretch)):
            total += mates[k] * stretch[k]
        totals[step] = total
    stretch[:] = 0


@compiled
def _follow(
    own: np.ndarray,
    mates: np.ndarray,
    sliding: np.ndarray,
    margins: np.ndarray,
    starts: np.ndarray,
    seams: np.ndarray,
    facing: np.ndarray,
    followed: np.ndarray,
) -> None:
    """Find each seam's best slide, follow the strokes across it there, and fill in its `_FOLLOWED`."""
    totals, laid = np.empty(2 * SLIDE_SAMPLES + 1), np.zeros(_WIDTH * len(own), np.float32)
    for n in range(len(seams)):
        other = margins[2 * starts[seams[n].b] : 2 * starts[seams[n].b + 1]]
        first, samples = 2 * seams[n].at_b, 2 * seams[n].points_b
        _slide(sliding, other, first, facing[n, :samples], laid, totals)
        slide, best = 0, -np.inf
        for step in range(len(totals)):
            score = totals[step] - SLIDE_COST * (step - SLIDE_SAMPLES) ** 2
            if score > best:
                slide, best = step - SLIDE_SAMPLES, score

        recent = agreeing = clashing = crossing = stopping = 0.0
        for k in range(samples):
            if facing[n, k] >= 0:
                i, j = _round_ring(facing[n, k] + slide, len(own)), _round_ring(first + k, len(other))
                recent = SMOOTHING * recent + (1 - SMOOTHING) * stroke_log_odds(own, mates, i, other, j)
                agreeing, clashing = agreeing + max(recent, 0.0), clashing + max(-recent, 0.0)
                runs_on, stops = _count_stroke(other, j, own, i)
                crossing, stopping = crossing + runs_on, stopping + stops
                if k == 0 or facing[n, k] != facing[n, k - 1]:
                    runs_on, stops = _count_stroke(own, i, other, j)
                    crossing, stopping = crossing + runs_on, stopping + stops
        found = followed[n]
        found.strokes_best, found.strokes_as_posed = best, totals[SLIDE_SAMPLES]
        found.strokes_contrast, found.strokes_per_cm = best - totals.mean(), 20 * best / max(samples, 1)
        found.strokes_agreeing, found.strokes_clashing = agreeing, clashing
        found.strokes_crossing, found.strokes_stopping = np.floor(crossing + 0.5), stopping
        found.slide_samples = slide


def follow_strokes(batch: SeamBatch) -> np.ndarray:
    """Return the `_FOLLOWED` of each seam."""
    own, others = batch.own.margin(batch.row), batch.others
    mates = stroke_mates(own)
    sliding = _sliding_mates(own, mates)
    followed = np.zeros(len(batch.seams), _FOLLOWED)
    _follow(own, mates, sliding, others.margins, others.starts, batch.seams, batch.facing, followed)
    return followed


def _measure(batch: SeamBatch) -> list[np.ndarray]:
    followed = follow_strokes(batch)
    return [followed[name] for name in _MEASURES]


def slide_to_strokes(query: Query, seams: np.ndarray) -> np.ndarray:
    """Return new poses, not yet measured, for the measured seams whose strokes meet better further along."""
    slides_mm = follow_strokes(query.batch(seams))["slide_samples"] / SAMPLES_PER_POINT
    worthwhile = np.abs(slides_mm) >= SHORTEST_SLIDE_MM
    return query.slide(seams[worthwhile], slides_mm[worthwhile])


STROKES = SeamEvidence(
    tr_later("strokes"),
    Wording(
        tr_later(
            "Marks run on across the seam. "
            "Clear strokes: {strokes_crossing:.0f} cross, {strokes_stopping:.0f} stop."
        ),
        tr_later(
            "Marks do not run on across the seam. "
            "Clear strokes: {strokes_crossing:.0f} cross, {strokes_stopping:.0f} stop."
        ),
        tr_later(
            "The marks at the seam say little. "
            "Clear strokes: {strokes_crossing:.0f} cross, {strokes_stopping:.0f} stop."
        ),
    ),
    "quick",
    _MEASURES,
    _measure,
    media=("ink",),
)
