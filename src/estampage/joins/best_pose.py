"""How two pieces lie, given that they join. Every way to lay them edge to edge is tried."""

from functools import partial
from typing import NamedTuple

import numpy as np

from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.edges.runs import RUN
from estampage.joins.evidence.place import place_log_odds
from estampage.joins.fitting import as_complex
from estampage.joins.models import JoinModels
from estampage.joins.seams.query import Query, seam_points
from estampage.joins.search import (
    MAX_TURN_DEGREES,
    SearchSettings,
    judge,
    near_turn,
    propose,
    quick_scores,
    turned_round,
)

POSE_VERSION = 1
"""Raise it when the code changes a pose or its probability."""
RUN_POINTS = 17
STEPS_POINTS = (3, 7)
"""A run starts at every so many points of a's ring, against every so many of b's."""
JUDGED_POSES = 60
LENGTH_WEIGHT = 2.5
"""Log odds for each unit of a seam's log length. Among strangers a long fit is often chance, but pieces that
do join are likelier to meet along more of their edges."""
ONE_FIT_MM = 1.2
"""Poses that lay the seam so much alike were led to one fit from several starts, and count once."""
SHARPNESS = 1.3
"""Among the poses of one pair, the evidence counts for more than it does among strangers."""
RIGHT_POSE_MM, NEAR_POSE_MM = 3.0, 2.5
POSES_OFFERED = 5


class BestPose(NamedTuple):
    """A likely pose of two pieces."""

    candidate: np.void
    """A `CANDIDATE`, with all its seam evidence. Its `a` or `b` may be the row of a hole of that piece."""
    probability: float
    """That it lays the seam within `RIGHT_POSE_MM` of its true place, if the two do join, and touch."""
    log_odds: float
    """How well the two fit so. It can be compared between pairs."""


def best_poses(
    library: Library, a: int, b: int, models: JoinModels, *, any_rotation: bool = False
) -> list[BestPose]:
    """List the few likeliest poses of row b against row a, holes included; none if they can nowhere touch."""
    forth, back = (
        np.concatenate(
            [_try_all(Query(library, row, models), other, any_rotation) for row in library.with_holes(own)]
        )
        for own, other in ((a, b), (b, a))
    )
    if not len(candidates := np.concatenate([forth, turned_round(back)])):
        return []
    log_odds = candidates["evidence"].sum(axis=1, dtype=float) + _length_odds(candidates["length_mm"])
    rows_a, rows_b, turns, shifts = (candidates[name] for name in ("a", "b", "turn", "shift"))
    log_odds += place_log_odds(library.shell_places, rows_a, rows_b, turns, shifts)
    apart_mm = _apart_mm(candidates, library)
    shares = np.exp(SHARPNESS * (log_odds - log_odds.max())) / (apart_mm < ONE_FIT_MM).sum(axis=1)
    shares /= shares.sum()
    found: list[BestPose] = []
    while shares.any() and len(found) < POSES_OFFERED:
        # A pose amid other likely ones is nearer the truth than the single best fit.
        best = np.argmax(np.exp(-((apart_mm / NEAR_POSE_MM) ** 2)) @ shares * (shares > 0))
        alike = apart_mm[best] <= RIGHT_POSE_MM
        found.append(BestPose(candidates[best], float(shares[alike].sum()), float(log_odds[alike].max())))
        shares[alike] = 0
    return found


def best_pose(
    library: Library, a: int, b: int, models: JoinModels, *, any_rotation: bool = False
) -> BestPose | None:
    """Find the first of the `best_poses`, if there is any."""
    return next(iter(best_poses(library, a, b, models, any_rotation=any_rotation)), None)


def _try_all(query: Query, b: int, any_rotation: bool) -> np.ndarray:
    """Return the best `CANDIDATE`s between one ring and the piece in row b, or any of its holes."""
    library, allowed = query.library, np.zeros(len(query.library), bool)
    allowed[library.with_holes(b)] = True
    allowed &= library.fitting(library, query.row)
    posed = [query.pose(_every_run(query, row, any_rotation)) for row in np.flatnonzero(allowed).tolist()]
    posed = posed if any_rotation else [near_turn(seams, 0.0) for seams in posed]
    score = partial(quick_scores, query.models)
    seams, measures = propose(query, Finder(library), allowed, SearchSettings(any_rotation), score, posed)
    best = np.argsort(-score(measures) - _length_odds(seams["length_mm"]), kind="stable")[:JUDGED_POSES]
    return judge(query, seams[best], measures[best], np.ones(len(best), bool))


def _every_run(query: Query, b: int, any_rotation: bool) -> np.ndarray:
    """Make a `RUN` for each two short stretches of the rings that could face each other."""
    reach = RUN_POINTS // 2
    rings = (as_complex(query.library.ring_mm(row)) for row in (query.row, b))
    chords_a, chords_b = (
        (np.roll(ring, -reach) - np.roll(ring, reach))[::step]
        for ring, step in zip(rings, STEPS_POINTS, strict=True)
    )
    turns_degrees = np.angle(-chords_a[:, None] * chords_b.conj(), deg=True)
    at_a, at_b = (np.argwhere(any_rotation | (np.abs(turns_degrees) <= MAX_TURN_DEGREES)) * STEPS_POINTS).T
    runs = np.zeros(len(at_a), RUN)
    runs["b"], runs["at_a"], runs["at_b"], runs["points"] = b, at_a - reach, at_b + reach, RUN_POINTS
    return runs


def _length_odds(lengths_mm: np.ndarray) -> np.ndarray:
    return np.asarray(LENGTH_WEIGHT * np.log(lengths_mm, dtype=float))


def _apart_mm(candidates: np.ndarray, library: Library) -> np.ndarray:
    """Measure, as a square matrix, how far each candidate's seam is moved by each other one's pose."""
    turns, shifts = (
        candidates[name][:, None, None] - candidates[name][:, None] for name in ("turn", "shift")
    )
    return np.asarray(np.abs(seam_points(candidates, library)[:, None] * turns + shifts).mean(axis=2))
