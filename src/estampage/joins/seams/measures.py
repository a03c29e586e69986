"""How two posed edges meet: where the seam is, and what can be measured along it."""

import numpy as np

from estampage.joins.compiled import compiled, inner
from estampage.joins.edges.encoder import CODE_STEP
from estampage.joins.edges.runs import product
from estampage.joins.fitting import (
    OPPOSED,
    USUAL_GAP_MM,
    EdgeField,
    dot,
    gap_at,
    normal_at,
    pose_of_run,
    refine_pose,
    unit,
)

MEASURES = [
    "code_sum",
    "code_mean",
    "code_peak",
    "code_worse_half",
    "length_mm",
    "snug_mm",
    "gap_mm",
    "gap_spread_mm",
    "gap_jitter_mm",
    "bow_mm",
    "bends_shared",
    "bends_unshared",
    "near_mm",
    "overlap_mm2",
    "overlap_depth_mm",
    "rim1_straight",
    "rim1_step_mm",
    "rim1_corner",
    "rim1_sharper",
    "rim2_straight",
    "rim2_step_mm",
    "rim2_corner",
    "rim2_sharper",
]
SEAM = np.dtype(
    [
        ("b", "i4"),
        ("turn", "c16"),
        ("shift", "c16"),
        # Each side of the seam as its first ring point and its number of points.
        *((name, "i4") for name in ("at_a", "points_a", "at_b", "points_b")),
        *((name, "f4") for name in MEASURES),
        ("run_score", "f4"),  # How well the run that gave the pose matched; 0 if no run gave it.
    ]
)
LONGEST_CHIP_POINTS = 5
PINNED_REACH_POINTS = 30


@compiled
def pose_runs(
    field: EdgeField, rings: np.ndarray, starts: np.ndarray, runs: np.ndarray, seams: np.ndarray
) -> None:
    """Give each seam its run's piece and refined pose."""
    for n in range(len(runs)):
        run, seam = runs[n], seams[n]
        ring = rings[starts[run.b] : starts[run.b + 1]]
        turn, shift = pose_of_run(field, ring, run.at_a, run.at_b, run.points)
        seam.b = run.b
        seam.turn, seam.shift = refine_pose(
            field, ring, run.at_b - run.points // 2, run.points // 2 + 10, turn, shift, 0j
        )


@compiled
def settle_seams(field: EdgeField, rings: np.ndarray, starts: np.ndarray, seams: np.ndarray) -> None:
    """Refine rough poses, wherever the two edges come near each other."""
    for n in range(len(seams)):
        seam = seams[n]
        ring = rings[starts[seam.b] : starts[seam.b + 1]]
        middle, nearest = 0, np.inf
        for j in range(len(ring)):
            distance = abs(gap_at(field, seam.turn * ring[j] + seam.shift)[1])
            if distance < nearest:
                middle, nearest = j, distance
        if nearest < field.contact_mm + 1:
            seam.turn, seam.shift = refine_pose(field, ring, middle, len(ring), seam.turn, seam.shift, 0j)


@compiled
def slide_seams(
    field: EdgeField, rings: np.ndarray, starts: np.ndarray, seams: np.ndarray, slides_mm: np.ndarray
) -> None:
    """Move each measured seam's piece clockwise along the fixed edge, and close the gap again."""
    for n in range(len(seams)):
        seam = seams[n]
        along = unit(field.ring[(seam.at_a + seam.points_a - 1) % len(field.ring)] - field.ring[seam.at_a])
        ring, reach = rings[starts[seam.b] : starts[seam.b + 1]], seam.points_b // 2
        seam.turn, seam.shift = refine_pose(
            field, ring, seam.at_b + reach, reach + 3, seam.turn, seam.shift + slides_mm[n] * along, along
        )


@compiled
def hold_seams(
    field: EdgeField,
    rings: np.ndarray,
    starts: np.ndarray,
    seams: np.ndarray,
    middles: np.ndarray,
    pinned: np.ndarray,
) -> None:
    """Refine rough poses around a point of each ring, which may not move in the direction `pinned`."""
    for n in range(len(seams)):
        seam = seams[n]
        ring = rings[starts[seam.b] : starts[seam.b + 1]]
        seam.turn, seam.shift = refine_pose(
            field, ring, middles[n], PINNED_REACH_POINTS, seam.turn, seam.shift, pinned[n]
        )


@compiled
def facing_samples(field: EdgeField, rings: np.ndarray, starts: np.ndarray, seams: np.ndarray) -> np.ndarray:
    """Find the half millimetre of a that faces each half millimetre along b's side of each measured seam.

    -1 stands for a chip, and pads the rows.
    """
    longest = 1
    for n in range(len(seams)):
        longest = max(longest, seams[n].points_b)
    facing = np.full((len(seams), 2 * longest), -1, np.int32)
    for n in range(len(seams)):
        seam = seams[n]
        ring = rings[starts[seam.b] : starts[seam.b + 1]]
        for k in range(2 * seam.points_b - 1):
            j = seam.at_b + k // 2
            point = seam.turn * (ring[j % len(ring)] + ring[(j + k % 2) % len(ring)]) / 2 + seam.shift
            i, gap = gap_at(field, point)
            if abs(gap) < field.contact_mm:
                past = min(max(dot(point - field.ring[i], 1j * field.normals[i]), -1.0), 1.0)
                facing[n, k] = round(2 * (i + past)) % (2 * len(field.ring))
    return facing


@compiled
def measure_seams(
    field: EdgeField,
    mates: np.ndarray,
    own_bias: np.ndarray,
    rings: np.ndarray,
    starts: np.ndarray,
    codes: np.ndarray,
    bias: np.ndarray,
    seams: np.ndarray,
) -> None:
    """Fill in zeroed seams that have their piece and pose. Pieces that do not touch keep a length of 0."""
    for n in range(len(seams)):
        seam = seams[n]
        count = starts[seam.b + 1] - starts[seam.b]
        ring, facing, gaps = np.empty(count, np.complex128), np.empty(count, np.int64), np.empty(count)
        for j in range(count):
            ring[j] = seam.turn * rings[starts[seam.b] + j] + seam.shift
        for j in range(count):
            i, gaps[j] = gap_at(field, ring[j])
            opposed = (
                abs(gaps[j]) < 2 * field.contact_mm and dot(normal_at(ring, j), field.normals[i]) < OPPOSED
            )
            facing[j] = i if opposed and abs(gaps[j]) < field.contact_mm else -1
            seam.near_mm += opposed
            seam.overlap_mm2 += max(0.0, -gaps[j])
            seam.overlap_depth_mm = max(seam.overlap_depth_mm, -gaps[j])
        seam.at_b, seam.points_b = _longest_contact(facing)
        if seam.points_b < 3:
            continue
        first, last = seam.at_b, seam.at_b + seam.points_b - 1
        seam.at_a = facing[last % count]
        seam.points_a = (facing[first] - seam.at_a) % len(field.ring) + 1
        if seam.points_a > 2 * seam.points_b + 10:
            seam.points_a = seam.points_b
        _measure_fit(field, ring, facing, gaps, seam)
        _measure_codes(mates, own_bias, codes, bias, starts[seam.b] // CODE_STEP, facing, seam)
        one, other = (
            _rim(field.ring, facing[first], ring, first, 1),
            _rim(field.ring, seam.at_a, ring, last, -1),
        )
        if other[0] - 0.2 * other[1] > one[0] - 0.2 * one[1]:
            one, other = other, one
        seam.rim1_straight, seam.rim1_step_mm, seam.rim1_corner, seam.rim1_sharper = one
        seam.rim2_straight, seam.rim2_step_mm, seam.rim2_corner, seam.rim2_sharper = other


@inner
def _longest_contact(facing: np.ndarray) -> tuple[int, int]:
    """Return the first point and the length of the longest stretch in contact, chips included."""
    count = len(facing)
    start, last, best_start, best = 0, -count, 0, 0
    for j in range(2 * count):
        if facing[j % count] >= 0:
            if j - last > LONGEST_CHIP_POINTS + 1:
                start = j
            last = j
            if best < j - start + 1 <= count:
                best_start, best = start, j - start + 1
    return best_start % count, best


@inner
def _bend(ring: np.ndarray, j: int) -> float:
    """Return the sine of the turn that the edge makes over 6 mm."""
    count = len(ring)
    return dot(
        unit(ring[(j + 3) % count] - ring[j % count]), 1j * unit(ring[j % count] - ring[(j - 3) % count])
    )


@inner
def _measure_fit(
    field: EdgeField, ring: np.ndarray, facing: np.ndarray, gaps: np.ndarray, seam: np.record
) -> None:
    """Fill in a seam's length, the width and steadiness of its gap, its bow and its bends."""
    count, first = len(ring), seam.at_b
    total = centre = 0.0
    for j in range(first, first + seam.points_b):
        if facing[j % count] >= 0:
            seam.length_mm += 1
            total += gaps[j % count]
    seam.gap_mm = total / seam.length_mm
    seam.near_mm -= seam.length_mm
    across = 1j * unit(ring[(first + seam.points_b - 1) % count] - ring[first])
    spread = bow = 0.0
    for j in range(first, first + seam.points_b):
        i, gap = facing[j % count], gaps[j % count]
        if i < 0:
            continue
        spread += (gap - seam.gap_mm) ** 2
        seam.snug_mm += 1 / (1 + ((gap - seam.gap_mm) / 0.35) ** 2 * USUAL_GAP_MM / field.gap_mm)
        seam.gap_jitter_mm += abs(gap - gaps[(j + 1) % count]) / seam.length_mm
        height = dot((ring[j % count] + field.ring[i]) / 2 - ring[first], across)
        centre, bow = centre + height / seam.length_mm, bow + height * height / seam.length_mm
        bend_a, bend_b = _bend(field.ring, i), _bend(ring, j)
        seam.bends_shared -= bend_a * bend_b
        seam.bends_unshared += (bend_a + bend_b) ** 2 / seam.length_mm
    seam.gap_spread_mm = np.sqrt(spread / seam.length_mm)
    seam.bow_mm = np.sqrt(max(0.0, bow - centre * centre))


@inner
def _measure_codes(
    mates: np.ndarray,
    own_bias: np.ndarray,
    codes: np.ndarray,
    bias: np.ndarray,
    first_code: int,
    facing: np.ndarray,
    seam: np.record,
) -> None:
    """Fill in the encoder's log odds for the points that the pose really brings together."""
    early = late = 0.0
    seam.code_peak = -10
    for k in range(seam.points_b):
        j = (seam.at_b + k) % len(facing)
        if facing[j] >= 0 and j % CODE_STEP == 0:
            code = first_code + j // CODE_STEP
            log_odds = max(-10.0, product(mates[facing[j]], codes[code]) + own_bias[facing[j]] + bias[code])
            seam.code_peak = max(seam.code_peak, log_odds)
            seam.code_sum += max(0.0, log_odds)
            early, late = (early + log_odds, late) if 2 * k < seam.points_b else (early, late + log_odds)
    seam.code_mean = (early + late) * CODE_STEP / seam.length_mm
    seam.code_worse_half = 2 * min(early, late) * CODE_STEP / seam.length_mm


@inner
def _rim(
    ring_a: np.ndarray, i: int, ring_b: np.ndarray, j: int, onward: int
) -> tuple[float, float, float, float]:
    """Measure past one end of a seam: how straight the outline runs on, its step, and the two corners."""
    near_a, far_a = ring_a[(i + 3 * onward) % len(ring_a)], ring_a[(i + 11 * onward) % len(ring_a)]
    near_b, far_b = ring_b[(j - 3 * onward) % len(ring_b)], ring_b[(j - 11 * onward) % len(ring_b)]
    away_a, away_b = unit(far_a - near_a), unit(far_b - near_b)
    along_seam = unit(ring_b[j % len(ring_b)] - ring_b[(j + 7 * onward) % len(ring_b)])
    step_mm = abs(dot(near_a - near_b, 1j * unit(away_a - away_b)))
    corner_a, corner_b = 1 - dot(away_a, along_seam), 1 - dot(away_b, along_seam)
    return -dot(away_a, away_b), step_mm, min(corner_a, corner_b), max(corner_a, corner_b)
