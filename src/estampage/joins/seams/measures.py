"""How two posed edges meet: where the seam is, and what can be measured along it.

A seam is all the stretches along which they touch. The longest of them says where it is.
"""

import numpy as np

from estampage.joins.compiled import compiled, inner, wrapped
from estampage.joins.edges.encoder import CODE_STEP
from estampage.joins.edges.runs import product
from estampage.joins.fitting import FAR_MM, OPPOSED, USUAL_GAP_MM, EdgeField, dot, gap_at, normal_at, unit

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
    "wrap_mm",
    "course_shared",
    "course_unshared",
]
MOST_STRETCHES = 5
SEAM = np.dtype(
    [
        ("b", "i4"),
        ("turn", "c16"),
        ("shift", "c16"),
        # Each side of the longest stretch, as its first ring point and its number of points.
        *((name, "i4") for name in ("at_a", "points_a", "at_b", "points_b")),
        ("stretches_b", "i4", (MOST_STRETCHES, 2)),  # So for b's side of every stretch, the longest first.
        *((name, "f4") for name in MEASURES),
        ("run_score", "f4"),  # How well the run that gave the pose matched; 0 if no run gave it.
    ]
)
LONGEST_CHIP_POINTS = 5
SHORTEST_FURTHER_POINTS = 5
"""A second stretch that is shorter than this is only a corner that comes near."""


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
            ends = ring[wrapped(j, len(ring))] + ring[wrapped(j + k % 2, len(ring))]
            point = 0.5 * seam.turn * ends + seam.shift
            i, gap = gap_at(field, point)
            if abs(gap) < field.contact_mm:
                past = min(max(dot(point - field.ring[i], 1j * field.normals[i]), -1.0), 1.0)
                facing[n, k] = wrapped(int(np.rint(2 * (i + past))), 2 * len(field.ring))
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
        ring = seam.turn * rings[starts[seam.b] : starts[seam.b + 1]] + seam.shift
        facing, gaps = _face(field, ring, seam)
        touching = _find_stretches(facing, seam.stretches_b[: 1 if field.is_eroded else MOST_STRETCHES])
        seam.at_b, seam.points_b = seam.stretches_b[0, 0], seam.stretches_b[0, 1]
        if seam.points_b < 3:
            continue
        seam.at_a = facing[(seam.at_b + seam.points_b - 1) % len(ring)]
        seam.points_a = (facing[seam.at_b] - seam.at_a) % len(field.ring) + 1
        if not seam.points_b // 3 <= seam.points_a <= 2 * seam.points_b + 10:
            seam.points_a = min(seam.points_b, len(field.ring))
        _measure_gap(field, gaps, touching, seam)
        _measure_course(field, ring, facing, touching, seam)
        _measure_codes(mates, own_bias, codes, bias, starts[seam.b] // CODE_STEP, facing, touching, seam)
        first, last = touching[0], touching[-1]
        one, other = (
            _rim(field.ring, facing[first], ring, first, 1),
            _rim(field.ring, facing[last], ring, last, -1),
        )
        if other[0] - 0.2 * other[1] > one[0] - 0.2 * one[1]:
            one, other = other, one
        seam.rim1_straight, seam.rim1_step_mm, seam.rim1_corner, seam.rim1_sharper = one
        seam.rim2_straight, seam.rim2_step_mm, seam.rim2_corner, seam.rim2_sharper = other


@compiled
def _face(field: EdgeField, ring: np.ndarray, seam: np.record) -> tuple[np.ndarray, np.ndarray]:
    """Fill in the overlap. Return the point of a that each posed point touches, or -1, and its gap."""
    facing, gaps = np.full(len(ring), -1), np.full(len(ring), FAR_MM)
    j, near, overlap_mm2, depth_mm = 0, 0, 0.0, 0.0
    while j < len(ring):
        i, gap = gap_at(field, ring[j])
        if abs(gap) < 2 * field.contact_mm and dot(normal_at(ring, j), field.normals[i]) < OPPOSED:
            near, facing[j] = near + 1, i if abs(gap) < field.contact_mm else -1
        gaps[j], overlap_mm2, depth_mm = gap, overlap_mm2 + max(0.0, -gap), max(depth_mm, -gap)
        j += max(
            1, int(gap - 2 * field.contact_mm)
        )  # Points are a millimetre apart, so none between is near.
    seam.near_mm, seam.overlap_mm2, seam.overlap_depth_mm = near, overlap_mm2, depth_mm
    return facing, gaps


@compiled
def _find_stretches(facing: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """Fill in the longest stretches in contact, chips included. Return their touching points, end to end."""
    count, touching = len(facing), _after_widest_gap(np.flatnonzero(facing >= 0), len(facing))
    start = 0
    for k in range(1, len(touching) + 1):
        if k == len(touching) or wrapped(touching[k] - touching[k - 1], count) > LONGEST_CHIP_POINTS + 1:
            first, points, start = touching[start], (touching[k - 1] - touching[start]) % count + 1, k
            for place in range(len(stretches)):
                if points > stretches[place, 1]:
                    first, stretches[place, 0] = stretches[place, 0], first
                    points, stretches[place, 1] = stretches[place, 1], points
    for place in range(1, len(stretches)):
        stretches[place, 1] *= stretches[place, 1] >= SHORTEST_FURTHER_POINTS
    kept = 0
    for j in touching:
        for place in range(len(stretches)):
            if stretches[place, 1] and wrapped(j - stretches[place, 0], count) < stretches[place, 1]:
                touching[kept], kept = j, kept + 1
    return _after_widest_gap(touching[:kept], count)


@compiled
def _after_widest_gap(points: np.ndarray, count: int) -> np.ndarray:
    """Turn some numbers that run once round a ring of `count` points, to end at their widest gap."""
    start, widest = 0, 0
    for k in range(len(points)):
        gap = points[k] - points[k - 1]
        gap += count * (gap < 0)
        if gap > widest:
            start, widest = k, gap
    return np.concatenate((points[start:], points[:start])) if start else points


@inner
def _bend(ring: np.ndarray, j: int, reach: int) -> float:
    """Return the sine of the turn that the edge makes between `reach` points before j and as many after."""
    after, before = (
        ring[wrapped(j + reach, len(ring))] - ring[j],
        ring[j] - ring[wrapped(j - reach, len(ring))],
    )
    cross = before.real * after.imag - before.imag * after.real
    return cross / np.sqrt(dot(after, after) * dot(before, before) + 1e-12)


@inner
def _measure_gap(field: EdgeField, gaps: np.ndarray, touching: np.ndarray, seam: np.record) -> None:
    """Fill in a seam's length, and the width and steadiness of its gap."""
    length, total, spread = len(touching), 0.0, 0.0
    for j in touching:
        total += gaps[j]
    seam.length_mm, seam.gap_mm = length, total / length
    seam.near_mm -= length
    sharpness = USUAL_GAP_MM / field.gap_mm / 0.35**2
    for j in touching:
        spread += (gaps[j] - seam.gap_mm) ** 2
        seam.snug_mm += 1 / (1 + sharpness * (gaps[j] - seam.gap_mm) ** 2)
        seam.gap_jitter_mm += abs(gaps[j] - gaps[wrapped(j + 1, len(gaps))]) / length
    seam.gap_spread_mm = np.sqrt(spread / length)


@inner
def _measure_course(
    field: EdgeField, ring: np.ndarray, facing: np.ndarray, touching: np.ndarray, seam: np.record
) -> None:
    """Fill in how far a seam is from straight, and how well its two sides follow each other's bends."""
    length, origin = len(touching), ring[touching[0]]
    centre = squares = normals = 0j
    spread = 0.0
    for j in touching:
        i = facing[j]
        middle = 0.5 * (ring[j] + field.ring[i]) - origin
        centre, squares, spread = centre + middle, squares + middle * middle, spread + dot(middle, middle)
        normals += unit(field.normals[i] - normal_at(ring, j))
        bend_a, bend_b = _bend(field.ring, i, 3), _bend(ring, j, 3)
        seam.bends_shared -= bend_a * bend_b
        seam.bends_unshared += (bend_a + bend_b) ** 2 / length
        bend_a, bend_b = _bend(field.ring, i, 7), _bend(ring, j, 7)
        seam.course_shared -= bend_a * bend_b
        seam.course_unshared += (bend_a + bend_b) ** 2
    centre /= length
    # The variance of the points across their main direction.
    across = spread / length - dot(centre, centre) - abs(squares / length - centre * centre)
    seam.bow_mm = np.sqrt(max(0.0, across / 2))
    # 0 for a straight seam, and the whole length for one that goes all round.
    seam.wrap_mm = length - abs(normals)


@inner
def _measure_codes(
    mates: np.ndarray,
    own_bias: np.ndarray,
    codes: np.ndarray,
    bias: np.ndarray,
    first_code: int,
    facing: np.ndarray,
    touching: np.ndarray,
    seam: np.record,
) -> None:
    """Fill in the encoder's log odds for the points that the pose really brings together."""
    early = late = 0.0
    seam.code_peak = -10
    for k in range(len(touching)):
        j = touching[k]
        if j % CODE_STEP == 0:
            code = first_code + j // CODE_STEP
            log_odds = max(-10.0, product(mates[facing[j]], codes[code]) + own_bias[facing[j]] + bias[code])
            seam.code_peak = max(seam.code_peak, log_odds)
            seam.code_sum += max(0.0, log_odds)
            early, late = (early + log_odds, late) if 2 * k < len(touching) else (early, late + log_odds)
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
