"""The stretches along which two edges touch. It is compiled, since a table of candidates asks for millions.

An edge is its rings' points end to end, as complex millimetres, with the index at which each ring ends.
"""

import numpy as np

from estampage.joins.compiled import compiled


@compiled
def find_stretches(
    a: np.ndarray, ends_a: np.ndarray, b: np.ndarray, ends_b: np.ndarray, reach_mm: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float]:
    """Find where two edges lie within reach of each other.

    Returns a's points in those stretches, in order; the nearest point of b for each; where each stretch
    ends among them; the number of steps along them, as the mean of the two edges; and the median distance.
    """
    to_b, from_b, to_a, from_a = _nearest(a, b, reach_mm)
    (on_a, cuts_a), (on_b, cuts_b) = _runs(ends_a, to_b, to_a), _runs(ends_b, to_a, to_b)
    if not (len(on_a) and len(on_b)):
        return on_a[:0], on_a[:0], cuts_a[:0], 0.0, 0.0
    gaps = np.sqrt(np.concatenate((from_b[on_a], from_a[on_b])))
    return on_a, to_b[on_a], cuts_a, (len(gaps) - len(cuts_a) - len(cuts_b)) / 2, float(np.median(gaps))


@compiled
def _nearest(
    a: np.ndarray, b: np.ndarray, reach_mm: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Give each point's nearest on the other edge (-1 if out of reach) and its squared distance."""
    to_b, to_a = np.full(len(a), -1), np.full(len(b), -1)
    from_b, from_a = np.full(len(a), np.inf), np.full(len(b), np.inf)
    near_b = _near_box(b, a, reach_mm)
    for i in _near_box(a, b, reach_mm):
        for j in near_b:
            apart = a[i] - b[j]
            squared = apart.real * apart.real + apart.imag * apart.imag
            if squared <= reach_mm * reach_mm:
                if squared < from_b[i]:
                    to_b[i], from_b[i] = j, squared
                if squared < from_a[j]:
                    to_a[j], from_a[j] = i, squared
    return to_b, from_b, to_a, from_a


@compiled
def _near_box(points: np.ndarray, others: np.ndarray, reach_mm: float) -> np.ndarray:
    """Pick the points that lie within reach of the others' bounding box."""
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for one in others:
        left, right = min(left, one.real - reach_mm), max(right, one.real + reach_mm)
        top, bottom = min(top, one.imag - reach_mm), max(bottom, one.imag + reach_mm)
    near, count = np.empty(len(points), np.int64), 0
    for row, one in enumerate(points):
        near[count] = row
        count += left <= one.real <= right and top <= one.imag <= bottom
    return near[:count]


@compiled
def _runs(ends: np.ndarray, nearest: np.ndarray, nearest_back: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List one edge's points that touch the other, run by run, and where each run ends among them.

    Past a seam's ends, an edge that turns away is still near the other's corner. So a run begins and ends
    with a point that faces the other piece: the nearest point there has it as its own nearest.
    """
    rows, cuts = np.empty(len(nearest), np.int64), np.empty(len(nearest), np.int64)
    start = runs = kept = 0
    for end in ends:
        size, first, written, is_open = end - start, 0, kept, False
        while first < size and nearest[start + first] >= 0:  # So that no run wraps round.
            first += 1
        for step in range(size + 1):
            row = start + (first + step) % size
            if step < size and nearest[row] >= 0:
                faces = nearest_back[nearest[row]] == row
                is_open |= faces
                if is_open:
                    rows[written] = row
                    written += 1
                kept = written if faces else kept
            elif is_open:
                cuts[runs] = kept
                runs, written, is_open = runs + 1, kept, False
        start = end
    return rows[:kept], cuts[:runs]
