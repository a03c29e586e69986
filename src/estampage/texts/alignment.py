"""Give each sign of a typed transcription the box in which it stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

BEAM = 48
FOUND = 0.75
"""How often the detector finds a sign that the editor saw."""
UNTELLING = 0.06
"""How often a sign's shape says nothing of what it is."""
STRAY = 0.25
"""The share of boxes that the transcription does not account for."""
LEAST_SHAPE = 2.5
"""The log odds by which shapes must bear an inscription out, for any of it to be placed."""
SURE = 0.8
LONGEST = 500
"""Signs of one inscription. The longest known has under two hundred."""


@dataclass(frozen=True, eq=False)
class _Alignment:
    boxes: np.ndarray
    """For each sign its box, or -1."""
    beliefs: np.ndarray
    score: float


def align(
    boxes: np.ndarray,
    drafted: Sequence[Sequence[int]],
    likenesses: Sequence[np.ndarray],
    after_gap: Sequence[np.ndarray],
) -> list[np.ndarray]:
    """For each typed inscription, the box of each of its signs, or -1 where that is in doubt.

    `drafted` is the machine's order of the (n, 4) boxes. For each inscription, `likenesses` is (signs, n):
    how much likelier each box's shape is if it is that sign than if it is any. That is 1 for a sign of
    unknown shape, and 0 forbids the pair. `after_gap` marks the signs that follow missing ones.
    """
    placed = [np.full(len(likeness), -1) for likeness in likenesses]
    if not len(boxes):
        return placed
    steps, free = _steps(boxes, drafted), np.ones(len(boxes), bool)
    shapes = [np.where(one > 0, UNTELLING + (1 - UNTELLING) * one, 1e-9) for one in likenesses]
    waiting = {
        text: _align_one(shapes[text], after_gap[text], steps)
        for text in range(len(shapes))
        if len(shapes[text]) <= LONGEST
    }
    # The best-borne inscription takes its boxes first, since several may share a formula.
    while waiting:
        best = waiting.pop(text := max(waiting, key=lambda text: waiting[text].score))
        signs = np.flatnonzero((best.boxes >= 0) & (best.beliefs >= SURE))
        if np.log(shapes[text][signs, best.boxes[signs]]).sum() < LEAST_SHAPE:
            continue
        placed[text][signs], free[best.boxes[signs]] = best.boxes[signs], False
        for other, earlier in waiting.items():
            doubtful = ((earlier.boxes >= 0) & (earlier.beliefs < SURE)).any()
            if doubtful or not free[earlier.boxes[earlier.boxes >= 0]].all():
                waiting[other] = _align_one(np.where(free, shapes[other], 1e-9), after_gap[other], steps)
    return placed


def _steps(boxes: np.ndarray, drafted: Sequence[Sequence[int]]) -> np.ndarray:
    """(2, n + 1, n): the chance that each box comes after another, directly or after missing signs.

    The last row is for an inscription's first sign.
    """
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    unit = np.median(np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))) + 1e-9
    dx, dy = np.moveaxis(middles[None] - middles[:, None], -1, 0) / unit
    down = (dy > 0) * np.exp(-2 * dx**2 - dy / 1.5)
    across = 0.12 * np.exp(-((np.abs(dx) - 1) ** 2) - np.where(dy > 0, dy, -dy / 5))
    near = (down + across + 0.01 * np.exp(-np.hypot(dx, dy) / 5)) * (1 - np.eye(len(boxes)))
    near /= near.sum(axis=1, keepdims=True) + 0.2
    following = np.zeros_like(near)
    for first, second in (pair for text in drafted for pair in pairwise(text)):
        following[first, second] = 1
    steps = np.array([0.55 * following + 0.45 * near, 0.4 * following + 0.6 * near]) + 1e-4 / len(boxes)
    return np.concatenate([steps, np.full((2, 1, len(boxes)), 1 / len(boxes))], axis=1)


def _align_one(shapes: np.ndarray, after_gap: np.ndarray, steps: np.ndarray) -> _Alignment:
    """A beam search over the ways to give the signs different boxes, each way weighed against giving none."""
    count = shapes.shape[1]
    placing = np.log(FOUND / (1 - FOUND) * count / (STRAY * count + 1))
    ways, scores, last = np.empty((1, 0), int), np.zeros(1), np.array([-1])
    for sign, shape in enumerate(shapes):
        skipped = (ways[:, -1] < 0) | after_gap[sign] if sign else np.zeros(1, bool)
        gains = np.zeros((len(ways), count + 1))  # The last column leaves the sign unplaced.
        gains[:, :count] = placing + np.log(steps[skipped.astype(int), last] * shape)
        np.put_along_axis(gains, ways, -np.inf, axis=1)
        gains[:, count] = 0
        totals = (scores[:, None] + gains).ravel()
        best = np.argpartition(-totals, min(BEAM, len(totals) - 1))[:BEAM]
        way, box = np.divmod(best, count + 1)
        box[box == count] = -1
        ways, scores, last = (
            np.column_stack([ways[way], box]),
            totals[best],
            np.where(box < 0, last[way], box),
        )
    weights = np.exp(scores - scores.max())
    chosen = ways[scores.argmax()]
    return _Alignment(chosen, weights @ (ways == chosen) / weights.sum(), float(scores.max()))
