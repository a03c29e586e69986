"""Runs: stretches along which two edges' codes keep mating, one edge forwards and the other backwards."""

import numpy as np

from estampage.joins.compiled import compiled, inner, wrapped
from estampage.joins.edges.encoder import CODE_SIZE, CODE_STEP, LOG_ODDS_PER_UNIT, EdgeCodes
from estampage.joins.edges.library import Library

RUN = np.dtype([*((name, "i4") for name in ("b", "at_a", "at_b", "points", "slip")), ("score", "f4")])
"""The query's ring point `at_a + k` faces point `at_b - k` of the piece in row `b`, for k below `points`.

By the run's end, the query's edge has gained `slip` points on the other: one has a nick, or was stretched.
"""

BREAK_EVEN = -0.5
GIVE_UP = 8.0
SLIP_COST = 1.0
LONGEST_CODES = 100
LENGTH_POWER = 0.3
"""Neighbouring codes see much the same edge, so a run's sum is divided by this power of its length."""
GLANCED_CODES = (-6, -3, 0, 3, 6)
"""A seed is first judged by the codes so far along its diagonal."""
EXTENDED_SHARE, LEAST_SEEDS_PER_RUN = 1 / 3, 4
"""The best third by that glance lead to 99 in 100 of the true seams that would be listed."""


@inner
def product(mate: np.ndarray, code: np.ndarray) -> float:
    total = np.int32(0)
    for k in range(CODE_SIZE):
        total = np.int32(total + np.int32(mate[k]) * np.int32(code[k]))
    return total * LOG_ODDS_PER_UNIT


@compiled
def _glance(
    seeds: np.ndarray,
    mates: np.ndarray,
    own_bias: np.ndarray,
    codes: np.ndarray,
    bias: np.ndarray,
    starts: np.ndarray,
) -> np.ndarray:
    """Sum, for each seed, the positive log odds at its `GLANCED_CODES`."""
    scores = np.zeros(len(seeds), np.float32)
    for n in range(len(seeds)):
        b, at_a, at_b = seeds[n, 0], seeds[n, 1], seeds[n, 2]
        first, count = starts[b] // CODE_STEP, (starts[b + 1] - starts[b]) // CODE_STEP
        for k in GLANCED_CODES:
            i, j = wrapped(at_a + CODE_STEP * k, len(mates)), first + wrapped(at_b - k, count)
            scores[n] += max(0.0, product(mates[i], codes[j]) + own_bias[i] + bias[j])
    return scores


@compiled
def _extend(
    seeds: np.ndarray,
    mates: np.ndarray,
    own_bias: np.ndarray,
    codes: np.ndarray,
    bias: np.ndarray,
    starts: np.ndarray,
    runs: np.ndarray,
) -> None:
    own = len(mates)
    for n in range(len(seeds)):
        b, at_a, at_b = seeds[n, 0], seeds[n, 1], seeds[n, 2]
        first, count = starts[b] // CODE_STEP, (starts[b + 1] - starts[b]) // CODE_STEP
        longest = min(LONGEST_CODES, count // 2, own // CODE_STEP // 2)
        total = product(mates[at_a], codes[first + at_b]) + own_bias[at_a] + bias[first + at_b]
        back = forth = start_a = end_a = 0
        for direction in (-1, 1):
            gain = best = 0.0
            moved = 0
            for k in range(1, longest):
                j, log_odds, ahead = (
                    first + wrapped(at_b - direction * k, count),
                    -np.inf,
                    moved + CODE_STEP * direction,
                )
                for slip in range(-1, 2):
                    i = wrapped(at_a + ahead + slip, own)
                    slipped = product(mates[i], codes[j]) + own_bias[i] - SLIP_COST * abs(slip)
                    if slipped > log_odds:
                        log_odds, moved = slipped, ahead + slip
                gain += log_odds + bias[j] - BREAK_EVEN
                if gain > best and direction < 0:
                    best, back, start_a = gain, k, moved
                elif gain > best:
                    best, forth, end_a = gain, k, moved
                elif gain < best - GIVE_UP:
                    break
            total += best
        run = runs[n]
        run.b, run.at_a, run.at_b = b, (at_a + start_a) % own, CODE_STEP * ((at_b + back) % count)
        run.points = CODE_STEP * (back + forth) + 1
        run.slip, run.score = end_a - start_a + 1 - run.points, total / (back + forth + 1) ** LENGTH_POWER


def best_runs(query: EdgeCodes, library: Library, seeds: np.ndarray, count: int) -> np.ndarray:
    """Extend (n, 3) seeds (row, query point, number of the piece's code) and keep the `count` best runs."""
    arrays = query.mates, query.bias, library.codes, library.bias, library.starts
    extended = max(int(EXTENDED_SHARE * len(seeds)), LEAST_SEEDS_PER_RUN * count)
    if extended < len(seeds):
        seeds = seeds[np.sort(np.argpartition(-_glance(seeds, *arrays), extended)[:extended])]
    runs = np.empty(len(seeds), RUN)
    _extend(seeds, *arrays, runs)
    runs = runs.take(np.argsort(-runs["score"], kind="stable")[: 5 * count])
    # Seeds on neighbouring diagonals of one seam grow into the same run.
    middle = (runs["at_a"] + runs["points"] // 2) % len(query.bias) // 12
    facing = (runs["at_b"] - runs["points"] // 2) // 12
    _, distinct = np.unique((runs["b"].astype(np.int64) << 32) + (middle << 16) + facing, return_index=True)
    return runs.take(np.sort(distinct)[:count])
