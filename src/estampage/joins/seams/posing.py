"""Giving `SEAM`s their poses, many at a time."""

import numpy as np

from estampage.joins.compiled import compiled
from estampage.joins.fitting import (
    LEAST_GROWTH_POINTS,
    EdgeField,
    grow_pose,
    points_around,
    pose_of_run,
    refine_pose,
    unit,
)

PAST_RUN_POINTS = 10
PINNED_REACH_POINTS = 30


@compiled
def pose_runs(
    field: EdgeField, rings: np.ndarray, starts: np.ndarray, runs: np.ndarray, seams: np.ndarray
) -> None:
    """Give each seam its run's piece and refined pose."""
    for n in range(len(runs)):
        run, seam = runs[n], seams[n]
        ring = rings[starts[run.b] : starts[run.b + 1]]
        turn, shift = pose_of_run(field, ring, run)
        chosen = points_around(ring, run.at_b - run.points // 2, run.points // 2 + PAST_RUN_POINTS)
        turn, shift = refine_pose(field, ring, chosen, turn, shift, 0j)
        if not field.is_eroded:
            turn, shift = grow_pose(field, ring, len(chosen) - PAST_RUN_POINTS, turn, shift)
        seam.b, seam.turn, seam.shift = run.b, turn, shift


@compiled
def settle_seams(field: EdgeField, rings: np.ndarray, starts: np.ndarray, seams: np.ndarray) -> None:
    """Refine rough poses, wherever the two edges come near each other."""
    for n in range(len(seams)):
        seam = seams[n]
        ring = rings[starts[seam.b] : starts[seam.b + 1]]
        seam.turn, seam.shift = grow_pose(field, ring, -LEAST_GROWTH_POINTS + 1, seam.turn, seam.shift)


@compiled
def slide_seams(
    field: EdgeField, rings: np.ndarray, starts: np.ndarray, seams: np.ndarray, slides_mm: np.ndarray
) -> None:
    """Move each measured seam's piece clockwise along the fixed edge, and close the gap again."""
    for n in range(len(seams)):
        seam = seams[n]
        along = unit(field.ring[(seam.at_a + seam.points_a - 1) % len(field.ring)] - field.ring[seam.at_a])
        ring, reach = rings[starts[seam.b] : starts[seam.b + 1]], seam.points_b // 2
        chosen, shift = points_around(ring, seam.at_b + reach, reach + 3), seam.shift + slides_mm[n] * along
        seam.turn, seam.shift = refine_pose(field, ring, chosen, seam.turn, shift, along)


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
        chosen = points_around(ring, middles[n], PINNED_REACH_POINTS)
        seam.turn, seam.shift = refine_pose(field, ring, chosen, seam.turn, seam.shift, pinned[n])
