"""From a mask of lines to the strokes that a pen would make. Lines are (n, 2) points, x and y in pixels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

CROSSING_PX = 3.0
"""Forks so near to each other are one crossing."""
HEADING_PX = 7
STRAIGHT_ON_DEGREES = 50


def length(line: np.ndarray) -> float:
    return float(np.hypot(*np.diff(line, axis=0).T).sum())


def branches(mask: np.ndarray, spurs_px: np.ndarray) -> list[np.ndarray]:
    """Thin a mask, and cut it at every fork. A dead end no longer than `spurs_px` there is dropped."""
    import shapely
    from skimage.morphology import skeletonize

    thin = np.pad(skeletonize(mask), 1)
    y, x = np.nonzero(thin)
    steps = []
    for dx, dy in ((1, 0), (0, 1), (1, 1), (-1, 1)):
        linked = thin[y + dy, x + dx]
        if dx and dy:  # A diagonal beside a corner would close a triangle.
            linked &= ~thin[y, x + dx] & ~thin[y + dy, x]
        starts = np.column_stack([x[linked], y[linked]]) - 1.0
        steps.append(np.stack([starts, starts + np.array([dx, dy])], axis=1))
    lines = _merged(shapely.linestrings(np.concatenate(steps)))
    meeting = Counter(end for line in lines for end in _ends(line))
    is_spur = [
        sum(meeting[end] == 1 for end in _ends(line)) == 1
        and len(line) <= spurs_px[int(line[0, 1]), int(line[0, 0])] + 1
        for line in lines
    ]
    return _merged([shapely.linestrings(line) for line, spur in zip(lines, is_spur, strict=True) if not spur])


def _merged(pieces: Sequence[object]) -> list[np.ndarray]:
    """Join shapely's line strings end to end, wherever just two meet."""
    import shapely

    if not len(pieces):
        return []
    return [
        *map(shapely.get_coordinates, shapely.get_parts(shapely.line_merge(shapely.multilinestrings(pieces))))
    ]


def _ends(line: np.ndarray) -> tuple[tuple[float, ...], tuple[float, ...]]:
    return tuple(line[0].tolist()), tuple(line[-1].tolist())


def joined_straight_on(lines: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Join the branches that continue each other through a fork, so that a cross is two strokes."""
    meeting = Counter(end for line in lines for end in _ends(line))
    moved, kept = {}, []
    for line in lines:
        start, end = _ends(line)
        is_link = min(meeting[start], meeting[end]) > 2 and length(line) <= CROSSING_PX
        if is_link and start not in moved and end not in moved:
            moved[start] = moved[end] = line.mean(axis=0)
        else:
            kept.append(line)
    # Each branch is listed both ways: number 2n runs forwards, and 2n + 1 backwards.
    ways: list[np.ndarray] = []
    leaving = defaultdict(list)
    for line in kept:
        line = np.vstack(
            [moved.get(_ends(line)[0], line[0]), line[1:-1], moved.get(_ends(line)[1], line[-1])]
        )
        for way in (line, line[::-1]):
            leaving[_ends(way)[0]].append(len(ways))
            ways.append(way)

    partner: dict[int, int] = {}
    for numbers in leaving.values():
        headings = {n: np.angle((ways[n][:HEADING_PX][-1] - ways[n][0]) @ [1, 1j]) for n in numbers}
        for cosine, a, b in sorted(
            (np.cos(headings[a] - headings[b]), a, b) for a, b in combinations(numbers, 2)
        ):
            straight_on = cosine < -np.cos(np.radians(STRAIGHT_ON_DEGREES)) or len(numbers) == 2
            if straight_on and a not in partner and b not in partner:
                partner |= {a: b, b: a}

    strokes, used = [], set()
    for first in sorted(range(len(ways)), key=lambda number: number in partner):  # Rings come last.
        parts, number = [ways[first][:1]], first
        while number >= 0 and number // 2 not in used:
            used.add(number // 2)
            parts.append(ways[number][1:])
            number = partner.get(number ^ 1, -1)
        strokes += [np.vstack(parts)] if parts[1:] else []
    return strokes


def smoothed(line: np.ndarray, sigma_points: float) -> np.ndarray:
    """Take the tremor out of a line. An open line keeps its ends, and a closed one stays closed."""
    reach = int(3 * sigma_points) + 1
    kernel = cv2.getGaussianKernel(2 * reach + 1, sigma_points)[:, 0]
    if is_closed := np.array_equal(line[0], line[-1]):
        padded = np.pad(line[:-1], ((reach, reach + 1), (0, 0)), mode="wrap")
    else:
        padded = np.pad(line, ((reach, reach), (0, 0)), mode="reflect", reflect_type="odd")
    smooth = np.column_stack([np.convolve(axis, kernel, "valid") for axis in padded.T])
    smooth[-1] = smooth[0] if is_closed else smooth[-1]
    return smooth


def simplified(line: np.ndarray, tolerance: float) -> np.ndarray:
    """Drop the points that a line can do without, and still stay within `tolerance` of itself."""
    import shapely

    return shapely.get_coordinates(shapely.simplify(shapely.linestrings(line), tolerance))
