"""Accepted joins, laid out: which outline of which scan lies where."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from estampage.collection.outlines import scan_outlines
from estampage.collection.scans import Scan
from estampage.collection.store import Store
from estampage.collection.verdicts import JoinRecord, Verdict, read_verdicts
from estampage.errors import EstampageError
from estampage.imaging.geometry import Outline, Pose
from estampage.joins.groups import Layouts, Link, distances_mm, edge_points_mm
from estampage.messages import tr

APART_MM = 15.0
"""Between pieces whose places on the bone are unknown."""

Part = tuple[str, int]
"""A scan's key, and the number of one of its outlines."""


@dataclass(frozen=True, eq=False)
class Placement:
    """One outline of a scan, and the pose from the scan's millimetres to a common frame."""

    scan: Scan
    outline: Outline
    pose: Pose

    @cached_property
    def laid(self) -> Outline:
        """The outline in the common frame."""
        return self.outline.mapped(self.pose.apply)

    def moved(self, by: Pose) -> "Placement":
        return Placement(self.scan, self.outline, by @ self.pose)


class Assembler:
    """Turns decisions, which name only scans and a pose, into links between outlines."""

    def __init__(self, collection: Store) -> None:
        self._collection = collection
        self.scans: dict[str, Scan] = {}
        self.outlines: dict[Part, Outline] = {}
        self._parts_of: dict[str, list[Part]] = {}

    def link(self, a: Scan, b: Scan, b_to_a: Pose) -> Link[Part] | None:
        """The link between the two outlines that the pose brings nearest; None if a scan has none."""

        def apart_mm(parts: tuple[Part, Part]) -> float:
            fixed, moved = (edge_points_mm(self.outlines[part]) for part in parts)
            return float(np.sort(distances_mm(b_to_a.apply(moved), fixed))[:10].mean())

        choices = list(product(self._parts(a), self._parts(b)))
        if not choices:
            return None
        return Link(*(min(choices, key=apart_mm) if len(choices) > 1 else choices[0]), b_to_a)

    def layouts(self, verdicts: Sequence[Verdict]) -> Layouts[Part]:
        posed = (
            (one.a, one.b, pose) for one in verdicts if one.status == "accepted" and (pose := one.b_to_a)
        )
        return Layouts(link for join in posed if (link := self.link(*join)))

    def placements(self, layout: dict[Part, Pose]) -> list[Placement]:
        return [Placement(self.scans[part[0]], self.outlines[part], pose) for part, pose in layout.items()]

    def _parts(self, scan: Scan) -> list[Part]:
        if scan.key not in self.scans:
            found = enumerate(scan_outlines(self._collection, scan).outlines)
            outlines = {(scan.key, number): outline for number, outline in found}
            self.scans[scan.key], self._parts_of[scan.key] = scan, list(outlines)
            self.outlines |= outlines
        return self._parts_of[scan.key]


def assemblies(collection: Store, around: Iterable[str] | None = None) -> list[list[Placement]]:
    """Each set of scans that accepted joins hold in place, distant joins included.

    `around`, some fragments' keys, limits it to their groups.
    """
    assembler = Assembler(collection)
    verdicts = read_verdicts(collection) if around is None else JoinRecord(collection, around).verdicts
    return [assembler.placements(layout) for layout in assembler.layouts(verdicts).all()]


def side_by_side(layouts: Iterable[Sequence[Placement]]) -> list[Placement]:
    """Stand sets of pieces in a row, in one frame. No pose says how they lie to each other."""
    pieces, left_mm = [], 0.0
    for layout in layouts:
        points = np.vstack([one.laid.points_mm for one in layout])
        (x1, y1), (x2, _) = points.min(axis=0), points.max(axis=0)
        pieces += [one.moved(Pose(0, left_mm - x1, -y1)) for one in layout]
        left_mm += x2 - x1 + APART_MM
    return pieces


def with_groups(collection: Store, pieces: Sequence[Placement]) -> list[Placement]:
    """Add to some pieces the other members of their accepted groups, each where it then lies."""
    laid = {(piece.scan.key, piece.outline.area_mm2): piece for piece in pieces}
    for layout in assemblies(collection, (piece.scan.fragment_key for piece in pieces)):
        members = {(one.scan.key, one.outline.area_mm2): one for one in layout}
        if anchor := next((part for part in laid if part in members), None):
            move = laid[anchor].pose @ members[anchor].pose.inverse()
            laid |= {part: one.moved(move) for part, one in members.items() if part not in laid}
    return list(laid.values())


def place_pair(collection: Store, a: Scan, b: Scan, b_to_a: Pose) -> list[Placement]:
    """Two scans as a join would lay them, in a's frame."""
    assembler = Assembler(collection)
    if (link := assembler.link(a, b, b_to_a)) is None:
        raise EstampageError(tr("{a} or {b} has no outline.", a=a.label, b=b.label))
    return assembler.placements({link.a: Pose(), link.b: b_to_a})
