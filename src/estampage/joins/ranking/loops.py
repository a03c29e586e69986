"""Three pieces that agree: if a and b both join c, side by side, then they must fit each other too."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from estampage.joins.edges.library import Library
from estampage.joins.seams.evidence import QUICK_KINDS, weigh
from estampage.joins.seams.query import Query
from estampage.joins.search import CANDIDATE, JoinModels, as_candidates, for_each_row, turned_round

FAINTEST_LOOP = 2e-4
"""The least product of two joins' probabilities for which their third side is measured."""
NEIGHBOURS = 24
BETWEEN_SEAMS_POINTS = (-5, 9)
MAX_DRIFT_MM = 3.5
CLASH_MM2 = 40.0


@dataclass(frozen=True, eq=False)
class Loops:
    """Each has two known pairs, which meet in a `centre` row, and a `third` that they imply."""

    sides: np.ndarray
    """(loops, 2) positions among the pairs."""
    centre: np.ndarray
    third: np.ndarray
    """`CANDIDATE`s, with the quick kinds of evidence only."""
    drift_mm: np.ndarray
    """How far the third had to move from its implied place to fit."""
    blocked: np.ndarray
    """For each pair: the highest probability of a join that lays a piece over one of its two."""


def _side_by_side(spokes: np.ndarray, probability: np.ndarray, library: Library) -> np.ndarray:
    """(n, 2) positions of two spokes of one centre, the second's seam starting near the first's end."""
    order = np.lexsort((-probability, spokes["a"]))
    found = [np.empty((0, 2), int)]
    for around in np.split(order, np.flatnonzero(np.diff(spokes["a"][order])) + 1):
        around = around[:NEIGHBOURS]
        if len(around) < 2 or probability[around[:2]].prod() < FAINTEST_LOOP:
            continue
        size = library.pieces["points"][spokes["a"][around[0]]]
        start, (least, most) = spokes["at_a"][around].astype(int), BETWEEN_SEAMS_POINTS
        between = (start - (start + spokes["points_a"][around])[:, None] - least) % size + least
        likely = np.outer(probability[around], probability[around]) >= FAINTEST_LOOP
        found.append(around[np.argwhere((between <= most) & likely & ~np.eye(len(around), dtype=bool))])
    return np.concatenate(found)


def close_loops(
    pairs: np.ndarray,
    probability: np.ndarray,
    library: Library,
    models: JoinModels,
    may_join: Callable[[np.ndarray, np.ndarray], np.ndarray],
    wanted: np.ndarray,
    *,
    any_rotation: bool = False,
) -> Loops:
    """Measure the third side wherever two likely joins of one piece lie side by side.

    Only loops through a `wanted` row are closed.
    """
    likely = np.flatnonzero(probability >= FAINTEST_LOOP)
    spokes = np.concatenate([pairs[likely], turned_round(pairs[likely])])
    corners = _side_by_side(spokes, np.tile(probability[likely], 2), library)
    corners = corners[wanted[spokes["a"][corners[:, 0]]] | wanted[spokes["b"][corners]].any(axis=1)]
    corners = corners[may_join(*spokes["b"][corners].T)]

    def close(group: np.ndarray) -> tuple[np.ndarray, ...]:
        fixed, moving = spokes[group[:, 0]], spokes[group[:, 1]]
        back = fixed["turn"].conj()
        turn, shift = moving["turn"] * back, (moving["shift"] - fixed["shift"]) * back
        query = Query(library, fixed["b"][0], models.encoder)
        seams = query.settle(moving["b"], turn, shift)
        measures = query.measure(seams, query.stored_codes(), any_rotation=any_rotation)
        ends = np.column_stack([seams["at_b"], seams["at_b"] + seams["points_b"]])
        rows = seams["b"][:, None]
        points = library.rings_mm[library.starts[rows] + ends % library.pieces["points"][rows]] @ [1, 1j]
        drift_mm = np.abs(points * (seams["turn"] - turn)[:, None] + (seams["shift"] - shift)[:, None]).mean(
            axis=1
        )
        clashes = group[seams["overlap_mm2"] > CLASH_MM2]
        closed = query.is_possible(seams) & (drift_mm <= MAX_DRIFT_MM)
        evidence = weigh(measures[closed], models.ranker)
        evidence[:, QUICK_KINDS:] = 0
        third = as_candidates(query.row, seams[closed], measures[closed], evidence)
        return group[closed], third, drift_mm[closed], clashes

    parts: list[tuple[np.ndarray, ...]] = [(corners[:0], np.empty(0, CANDIDATE), np.empty(0), corners[:0])]
    parts += for_each_row(spokes["b"][corners[:, 0]], lambda places: close(corners[places]))
    closed, third, drift_mm, clashes = (np.concatenate(part) for part in zip(*parts, strict=True))
    places, blocked = np.tile(likely, 2), np.zeros(len(pairs))
    np.maximum.at(blocked, places[clashes], probability[places[clashes[:, ::-1]]])
    return Loops(places[closed], spokes["a"][closed[:, 0]], third, drift_mm, blocked)
