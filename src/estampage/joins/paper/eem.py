"""Edge equidistance matching (EEM), as in the paper that introduced ISN.

One stretch of edge is tried, at 21 turns, against every position of every outline. The samples lie where
circles around the stretch's middle cut the edge, so a chip between two circles puts nothing out of step.
"""

from dataclasses import dataclass

import numpy as np

from estampage.errors import EstampageError
from estampage.joins.compiled import compiled, inner
from estampage.joins.edges.library import Library
from estampage.joins.edges.runs import RUN
from estampage.joins.fitting import as_complex
from estampage.joins.pieces import smooth_ring, stretches_where
from estampage.messages import tr

SAMPLES = 12
TURNS_DEGREES = np.arange(-20, 21, 2)
USUAL_LIMIT_MM = 1.2
PICKED_EDGE_POINTS = 25
POSITIONS_PER_POINT = 2
"""Positions are half a millimetre apart."""


@dataclass(frozen=True)
class Sampling:
    """Where an edge is sampled: half of the `samples` on each side of its middle."""

    samples: int = SAMPLES
    step_mm: float | None = None
    """From one circle to the next. Without it, the circles span the edge."""
    equal_pixel: bool = False
    """Space the samples along the edge instead of on circles."""

    @property
    def points(self) -> int | None:
        """How many points of a ring, which are a millimetre apart, the samples span if their step is set."""
        return None if self.step_mm is None else 2 * round(self.samples * self.step_mm / 2) + 1


@dataclass(frozen=True)
class Edge:
    """A stretch of a piece's ring: its first point and its number of points."""

    first: int
    points: int


@inner
def _length(offset: complex) -> float:
    return np.sqrt(offset.real**2 + offset.imag**2)


@inner
def _sample(ring: np.ndarray, middle: int, step: float, equal_pixel: bool, samples: np.ndarray) -> bool:
    """Fill in the offsets from the middle to the samples on each side. False if the ring is too small."""
    count, half = len(ring), len(samples) // 2
    for direction in (-1, 1):
        walked, inside, outer = 0, 0j, 0j
        for k in range(1, half + 1):
            while (walked / POSITIONS_PER_POINT if equal_pixel else _length(outer)) < k * step:
                walked += 1
                if walked > count // 2:
                    return False
                inside, outer = outer, ring[(middle + direction * walked) % count] - ring[middle]
            beyond = 0.0 if equal_pixel else (_length(outer) - k * step) / (_length(outer) - _length(inside))
            samples[half - k if direction < 0 else half + k - 1] = outer + beyond * (inside - outer)
    return True


@compiled
def _halve(ring: np.ndarray) -> np.ndarray:
    fine = np.empty(POSITIONS_PER_POINT * len(ring), np.complex128)
    for j in range(len(ring)):
        fine[2 * j], fine[2 * j + 1] = ring[j], (ring[j] + ring[(j + 1) % len(ring)]) / 2
    return fine


@compiled
def _match(
    turned: np.ndarray,
    rings: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    step: float,
    equal_pixel: bool,
) -> np.ndarray:
    """Find, for each row, the least summed distance and the position that gave it."""
    best = np.full((len(rows), 2), np.inf)
    samples = np.empty(turned.shape[1], np.complex128)
    for n in range(len(rows)):
        ring = _halve(rings[starts[rows[n]] : starts[rows[n] + 1]])
        for position in range(len(ring)):
            if not _sample(ring, position, step, equal_pixel, samples):
                continue
            for turn in range(len(turned)):
                distance = 0.0
                for k in range(len(samples)):
                    distance += _length(turned[turn, k] - samples[k])
                if distance < best[n, 0]:
                    best[n, 0], best[n, 1] = distance, position
    return best


def match_edge(
    ring_mm: np.ndarray,
    edge: Edge,
    library: Library,
    allowed: np.ndarray,
    sampling: Sampling,
    *,
    turn: float = 0.0,
    max_distance_mm: float = USUAL_LIMIT_MM,
) -> np.ndarray:
    """Find the `RUN` of each allowed piece within a mean of `max_distance_mm` of the edge, best first.

    `turn` is the middle of the turns tried. A run's score is minus its mean distance.
    Raises `EstampageError` if the samples would reach past the ends of the edge.
    """
    count, equal_pixel = sampling.samples, sampling.equal_pixel
    ring, samples = _halve(as_complex(ring_mm)), np.empty(count, np.complex128)
    centre, reach = edge.first + edge.points // 2, (sampling.points or edge.points) // 2
    if reach > edge.points // 2:
        raise EstampageError(
            tr(
                "EEM's samples span {span} mm, and the edge has only {length}. Take fewer or a shorter step.",
                span=2 * reach,
                length=edge.points - 1,
            )
        )
    middle = POSITIONS_PER_POINT * centre % len(ring)
    ends = ring[(middle + POSITIONS_PER_POINT * np.array([-reach, reach])) % len(ring)]
    step = sampling.step_mm or (reach if equal_pixel else np.abs(ends - ring[middle]).min()) / (count // 2)
    if step <= 0 or not _sample(ring, middle, step, equal_pixel, samples):
        return np.empty(0, RUN)
    # The mating edge runs the other way round its own piece.
    turned = np.exp(1j * (np.radians(TURNS_DEGREES) - turn))[:, None] * samples[::-1]
    rows = np.flatnonzero(allowed)
    distance, position = _match(
        turned, as_complex(library.rings_mm), library.starts, rows, step, equal_pixel
    ).T
    found = np.argsort(distance, kind="stable")[: np.count_nonzero(distance < count * max_distance_mm)]
    runs = np.zeros(len(found), RUN)
    runs["b"], runs["at_a"], runs["points"] = rows[found], (centre - reach) % len(ring_mm), 2 * reach + 1
    runs["at_b"] = position[found] // POSITIONS_PER_POINT + reach
    runs["score"] = -distance[found] / count
    return runs


def pick_edges(ring_mm: np.ndarray, searchable: np.ndarray, sampling: Sampling, count: int = 4) -> list[Edge]:
    """Pick up to `count` stretches that turn no sharp corner and are off the rim, the most winding first."""
    points = sampling.points or min(PICKED_EDGE_POINTS, len(ring_mm) // 3)
    if points > len(ring_mm):
        return []
    ring = as_complex(ring_mm)
    windows = (np.arange(len(ring))[:, None] + np.arange(points)) % len(ring)
    course = smooth_ring(ring, 3.0)
    heading = np.roll(course, -1) - course
    bend = np.abs(np.angle(np.roll(heading, -3) / np.roll(heading, 3)))
    # A corner is where one break meets another, so no single partner fits both of its arms.
    worth = np.abs(ring - course)[windows].mean(axis=1) - (bend[windows] - 0.6).clip(0).max(axis=1)
    worth[~searchable[windows].all(axis=1)] = -np.inf
    edges: list[Edge] = []
    while len(edges) < count and np.isfinite(worth.max()):
        edges.append(Edge(int(worth.argmax()), points))
        worth[(edges[-1].first + np.arange(-points // 2, points // 2)) % len(ring)] = -np.inf
    return edges


def longest_edge(searchable: np.ndarray) -> list[Edge]:
    """Return the longest unbroken stretch of chosen points, if any is chosen."""
    return [Edge(*stretch) for stretch in sorted(stretches_where(searchable), key=lambda one: -one[1])[:1]]
