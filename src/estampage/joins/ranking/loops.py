"""Three pieces that agree: if a and b both join c, side by side, then they must fit each other too."""

from dataclasses import dataclass

import numpy as np

from estampage.joins.ranking.pairs import ring_points
from estampage.joins.ranking.pool import Pool
from estampage.joins.search import CANDIDATE, best_for_each, turned_round

FAINTEST_LOOP = 3e-3
"""The least product of two joins' probabilities for which their third side is measured."""
NEIGHBOURS = 24
BETWEEN_SEAMS_POINTS = (-5, 9)
MAX_DRIFT_MM = 3.5
CLASH_MM2 = 40.0


@dataclass(frozen=True, eq=False)
class Loops:
    """Each has two known pairs, which meet in a `centre` row, and a `third` that they imply.

    At most one of a loop's three pieces is a mirror image.
    """

    sides: np.ndarray
    """(loops, 2) positions among the pairs: of the centre with the third's `a`, and with its `b`."""
    centre: np.ndarray
    third: np.ndarray
    """`CANDIDATE`s, with the quick kinds of evidence only."""
    drift_mm: np.ndarray
    """How far the third had to move from its implied place to fit."""
    blocked: np.ndarray
    """For each pair: the highest probability of a join that lays a piece over one of its two."""


def close_loops(pairs: np.ndarray, probability: np.ndarray, pool: Pool) -> Loops:
    """Measure the third side wherever two likely joins of one piece lie side by side."""
    likely = np.flatnonzero(probability >= FAINTEST_LOOP)
    spokes, places = np.concatenate([pairs[likely], turned_round(pairs[likely])]), np.tile(likely, 2)
    corners = _side_by_side(spokes, probability[places], pool)
    # A mirror image must be the third's `a`.
    corners = np.where(pool.is_mirror(spokes["b"][corners[:, 1:]]), corners[:, ::-1], corners)
    ends = spokes["b"][corners]
    corners = corners[~pool.is_mirror(ends[:, 1]) & pool.may_join(*pool.real[ends.T])]

    fixed, moving = spokes[corners[:, 0]], spokes[corners[:, 1]]
    implied = np.zeros(len(corners), CANDIDATE)
    implied["a"], implied["b"] = fixed["b"], moving["b"]
    implied["turn"] = moving["turn"] * fixed["turn"].conj()
    implied["shift"] = (moving["shift"] - fixed["shift"]) * fixed["turn"].conj()
    third, possible = pool.settle(implied)
    seam_ends = ring_points(
        pool.library, third["b"], np.stack([third["at_b"], third["at_b"] + third["points_b"]])
    )
    moved = seam_ends * (third["turn"] - implied["turn"]) + third["shift"] - implied["shift"]
    drift_mm = np.abs(moved).mean(axis=0)
    closed = possible & (drift_mm <= MAX_DRIFT_MM)

    clashes, blocked = places[corners[third["overlap_mm2"] > CLASH_MM2]], np.zeros(len(pairs))
    decoy = pool.is_mirror(pairs["a"][clashes])
    np.maximum.at(blocked, clashes, probability[clashes[:, ::-1]] * (decoy | ~decoy[:, ::-1]))
    return Loops(places[corners[closed]], fixed["a"][closed], third[closed], drift_mm[closed], blocked)


def _side_by_side(spokes: np.ndarray, probability: np.ndarray, pool: Pool) -> np.ndarray:
    """Find the (n, 2) positions of two spokes of one centre whose seams follow each other on its ring."""
    order = np.lexsort((-probability, spokes["a"]))
    real, found = ~pool.is_mirror(spokes["b"]), [np.empty((0, 2), int)]
    for around in np.split(order, np.flatnonzero(np.diff(spokes["a"][order])) + 1):
        if len(around) < 2 or probability[around[:2]].prod() < FAINTEST_LOOP:
            continue
        around = around[np.cumsum(real[around]) <= NEIGHBOURS]
        size = pool.points[spokes["a"][around[0]]]
        start, (least, most) = spokes["at_a"][around].astype(int), BETWEEN_SEAMS_POINTS
        between = (start - (start + spokes["points_a"][around])[:, None] - least) % size + least
        likely = np.outer(probability[around], probability[around]) >= FAINTEST_LOOP
        found.append(around[np.argwhere((between <= most) & likely & ~np.eye(len(around), dtype=bool))])
    return np.concatenate(found)


@dataclass(frozen=True, eq=False)
class Supports:
    """For each pair, the log odds of its two best loops through different third pieces."""

    best: np.ndarray
    second: np.ndarray
    third: np.ndarray

    @classmethod
    def of(cls, places: np.ndarray, thirds: np.ndarray, log_odds: np.ndarray, count: int) -> "Supports":
        """Gather loops that each support the pair at one of `places`, or none at -1, through a third row."""
        best, second, third = np.full(count + 1, -30.0), np.full(count + 1, -30.0), np.full(count + 1, -1)
        winners = best_for_each(places, log_odds)
        best[places[winners]], third[places[winners]] = log_odds[winners], thirds[winners]
        others = thirds != third[places]
        np.maximum.at(second, places[others], log_odds[others])
        return cls(best[:-1], second[:-1], third[:-1])

    def besides(self, places: np.ndarray, thirds: np.ndarray) -> np.ndarray:
        """Return the best support that does not come through `thirds`, so that no loop backs itself."""
        return np.where(self.third[places] == thirds, self.second[places], self.best[places])
