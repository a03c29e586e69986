"""Whether the strokes, grooves and half signs that reach the seam on one side run on from it on the other."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from estampage.joins.compiled import compiled, inner, wrapped
from estampage.joins.edges.margins import (
    BIAS,
    MARGIN_SIZE,
    SAMPLES_PER_POINT,
    STROKE_CODE_SIZE,
    STROKE_SHARPNESS,
    STROKE_SIGNS,
)
from estampage.joins.edges.marks import LINE, LINE_END
from estampage.joins.evidence.kind import AGAINST, EITHER, FOR, Direction, SeamEvidence, Verdict
from estampage.joins.seams.batch import SeamBatch
from estampage.joins.seams.query import Query
from estampage.messages import sentences, tr, tr_count, tr_later

SLIDE_SAMPLES = 6
"""The shape of a straight seam does not say where along it the pieces lie, so the strokes may slide 3 mm."""
SLIDE_COST = 0.04
"""Log odds for each squared sample of slide."""
SHORTEST_SLIDE_MM = 1.0
SMOOTHING = 0.75
STOP_LOG_ODDS = -0.3
"""The most that the strokes may say, for each clear one that stops beyond those that run on."""
_WIDTH = BIAS + 2
_MATCHED: dict[str, Direction] = {
    "strokes_best": FOR,
    "strokes_as_posed": FOR,
    "strokes_contrast": EITHER,
    "strokes_per_cm": FOR,
    "strokes_agreeing": FOR,
    "strokes_clashing": AGAINST,
}
_FOLLOWED = np.dtype([(name, "f4") for name in (*_MATCHED, "slide_samples")])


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
            along = facing[k] - start
            at, j = _WIDTH * (along + count * (along < 0)), wrapped(first + k, len(other))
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

        recent = agreeing = clashing = 0.0
        for k in range(samples):
            if facing[n, k] >= 0:
                i, j = wrapped(facing[n, k] + slide, len(own)), wrapped(first + k, len(other))
                recent = SMOOTHING * recent + (1 - SMOOTHING) * stroke_log_odds(own, mates, i, other, j)
                agreeing, clashing = agreeing + max(recent, 0.0), clashing + max(-recent, 0.0)
        found = followed[n]
        found.strokes_best, found.strokes_as_posed = best, totals[SLIDE_SAMPLES]
        found.strokes_contrast, found.strokes_per_cm = best - totals.mean(), 20 * best / max(samples, 1)
        found.strokes_agreeing, found.strokes_clashing = agreeing, clashing
        found.slide_samples = slide


def follow_strokes(batch: SeamBatch) -> np.ndarray:
    """Return the `_FOLLOWED` of each seam."""
    own, others = batch.own.margin(batch.row), batch.others
    mates = stroke_mates(own)
    sliding = _sliding_mates(own, mates)
    followed = np.zeros(len(batch.seams), _FOLLOWED)
    _follow(own, mates, sliding, others.margins, others.starts, batch.seams, batch.facing, followed)
    return followed


@compiled
def _count_clear_strokes(
    own: np.ndarray, marks: np.ndarray, starts: np.ndarray, seams: np.ndarray, facing: np.ndarray
) -> np.ndarray:
    """Count as (2, seams) the clear strokes that run on, and those that meet blank bone, as posed."""
    counts = np.zeros((2, len(seams)), np.float32)
    for n in range(len(seams)):
        other = marks[2 * starts[seams[n].b] : 2 * starts[seams[n].b + 1]]
        from_own = from_other = 0
        for k in range(2 * seams[n].points_b):
            i = facing[n, k]
            if i >= 0:
                ours, theirs = own[i], other[wrapped(2 * seams[n].at_b + k, len(other))]
                # The two sides are not in step, so a sample of b may face none of a's anew, or several.
                passed = wrapped(facing[n, k - 1] - i, len(own)) if k and facing[n, k - 1] >= 0 else 1
                for step in range(passed if passed <= 3 else 0):
                    if own[wrapped(i + step, len(own))] & LINE_END:
                        from_own += theirs & LINE > 0
                        counts[1, n] += theirs == 0
                if theirs & LINE_END:
                    from_other += ours & LINE > 0
                    counts[1, n] += ours == 0
        counts[0, n] = max(from_own, from_other)
    return counts


def _measure(batch: SeamBatch) -> list[np.ndarray]:
    followed, own, others = follow_strokes(batch), batch.own.marks_of(batch.row), batch.others
    counts = _count_clear_strokes(own, others.marks, others.starts, batch.seams, batch.facing)
    return [*(followed[name] for name in _MATCHED), *counts]


def _ceiling(measures: Mapping[str, np.ndarray]) -> np.ndarray:
    """Hold the strokes' log odds below 0 wherever more clear ones stop than run on."""
    excess = measures["strokes_stopping"] - measures["strokes_crossing"]
    return np.where(excess > 0, STOP_LOG_ODDS * excess, np.inf)


def slide_to_strokes(query: Query, seams: np.ndarray) -> np.ndarray:
    """Return new poses, not yet measured, for the measured seams whose strokes meet better further along."""
    slides_mm = follow_strokes(query.batch(seams))["slide_samples"] / SAMPLES_PER_POINT
    worthwhile = np.abs(slides_mm) >= SHORTEST_SLIDE_MM
    return query.slide(seams[worthwhile], slides_mm[worthwhile])


def _wording(verdict: Verdict, slots: Mapping[str, Any]) -> str:
    """Say what becomes of the clear strokes, or else how the fainter marks agree."""
    crossing, stopping = int(slots["strokes_crossing"]), int(slots["strokes_stopping"])
    run_on = tr_count(
        "{count} clear stroke or groove runs on across the seam.",
        "{count} clear strokes or grooves run on across the seam.",
        crossing,
    )
    stop = tr_count(
        "{count} clear stroke or groove meets blank bone.",
        "{count} clear strokes or grooves meet blank bone.",
        stopping,
    )
    if verdict == "opposes":
        return stop if stopping else tr("The marks on the two sides of the seam do not match.")
    if crossing or stopping:
        return sentences([run_on] * bool(crossing) + [stop] * bool(stopping))
    if verdict == "supports":
        return tr("Faint marks match across the seam, though no clear stroke crosses it.")
    return tr("No clear stroke crosses the seam.")


STROKES = SeamEvidence(
    tr_later("strokes"),
    _wording,
    "quick",
    _MATCHED | {"strokes_crossing": FOR, "strokes_stopping": AGAINST},
    _measure,
    media=("ink",),
    ceiling=_ceiling,
    is_reason=lambda verdict, slots: bool(
        slots["strokes_stopping" if verdict == "opposes" else "strokes_crossing"]
    ),
)
