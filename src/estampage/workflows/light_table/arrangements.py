"""Pieces that a person laid out, as joins."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose, resample
from estampage.joins.groups import distances_mm, overlap_mm2
from estampage.joins.search import SearchSettings, search_piece
from estampage.progress import Progress, silent
from estampage.workflows.joins.assemblies import Placement, assemblies
from estampage.workflows.joins.decisions import accept_join
from estampage.workflows.joins.preparing import prepare

TOUCHING_MM = 3.0
"""Ink stops short of a broken edge, so pieces that touch lie up to this far apart."""
UNMOVED_MM = 0.05


@dataclass(frozen=True, eq=False)
class LaidJoin:
    """Two neighbours in an arrangement."""

    a: Placement
    b: Placement
    gap_mm: float
    overlap_mm2: float

    @property
    def touching(self) -> bool:
        return self.gap_mm <= TOUCHING_MM

    @property
    def label(self) -> str:
        return f"{self.a.scan.label}{'+' if self.touching else '-'}{self.b.scan.label}"


def laid_joins(collection: Collection, pieces: Sequence[Placement]) -> list[LaidJoin]:
    """The fewest new joins that hold the pieces together: the longest seams first, then the smallest gaps."""
    if len({piece.scan.fragment for piece in pieces}) < 2:
        raise EstampageError("A join needs two different fragments.")
    rings = [piece.pose.apply(resample(piece.outline.points_mm, 1.0)) for piece in pieces]
    pairs = list(combinations(range(len(pieces)), 2))
    held, accepted = DisjointSet(range(len(pieces))), assemblies(collection)
    for i, j in pairs:
        if pieces[i].scan.fragment == pieces[j].scan.fragment or _as_accepted(pieces[i], pieces[j], accepted):
            held.merge(i, j)

    def nearness(pair: tuple[int, int]) -> tuple[int, float]:
        gaps = distances_mm(rings[pair[0]], rings[pair[1]])
        return -int(np.count_nonzero(gaps <= TOUCHING_MM)), float(gaps.min())

    joins = []
    for (_, gap_mm), (i, j) in sorted(zip(map(nearness, pairs), pairs, strict=True)):
        if held.merge(i, j):
            shared = overlap_mm2(rings[i], rings[j])
            joins.append(LaidJoin(pieces[i], pieces[j], 0.0 if shared else gap_mm, shared))
    if not joins:
        raise EstampageError("These pieces are already on record as they lie.")
    return joins


def record_arrangement(
    collection: Collection,
    pieces: Sequence[Placement],
    *,
    distant: bool = False,
    author: str = "",
    note: str = "",
) -> None:
    """Accept the `laid_joins`, all or none, as one step. `distant` says that not even close pieces touch."""
    labels = ", ".join(dict.fromkeys(piece.scan.label for piece in pieces))
    with collection.action(f"Join {labels}"[:200], author=author, note=note):
        for join in laid_joins(collection, pieces):
            b_to_a = join.a.pose.inverse() @ join.b.pose
            accept_join(collection, join.a.scan, join.b.scan, b_to_a, touching=join.touching and not distant)


def warm_up(collection: Collection, progress: Progress = silent) -> None:
    """Encode the collection's edges and load the compiled search, so that the first real one is quick."""
    prepared = prepare(collection, progress=progress)
    for row in np.flatnonzero(prepared.roster.current)[:1].tolist():
        progress("Searching", 0, 1)
        search_piece(
            prepared.finder, row, prepared.roster.partners_of(row), SearchSettings(), prepared.models
        )


def _as_accepted(a: Placement, b: Placement, accepted: list[list[Placement]]) -> bool:
    """Whether accepted joins already hold the two just so."""
    for layout in accepted:
        poses: dict[str, Pose] = {one.scan.key: one.pose for one in layout}
        if a.scan.key in poses and b.scan.key in poses:
            held, points = a.pose @ poses[a.scan.key].inverse() @ poses[b.scan.key], b.outline.points_mm
            return bool(np.abs(held.apply(points) - b.pose.apply(points)).max() < UNMOVED_MM)
    return False
