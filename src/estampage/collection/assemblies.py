"""Accepted joins, laid out: which outline of which scan lies where."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from estampage.collection.outlines import scan_outlines
from estampage.collection.scans import Scan
from estampage.collection.store import Store
from estampage.collection.verdicts import JoinRecord, Verdict, read_verdicts
from estampage.errors import EstampageError
from estampage.imaging.geometry import Outline, Pose, resample
from estampage.joins.groups import Layouts, Link, distances_mm
from estampage.messages import tr

Part = tuple[str, int]
"""A scan's key, and the number of one of its outlines."""


@dataclass(frozen=True, eq=False)
class Placement:
    """One outline of a scan, and the pose from the scan's millimetres to a common frame."""

    scan: Scan
    outline: Outline
    pose: Pose


class Assembler:
    """Turns decisions, which name only scans and a pose, into links between outlines."""

    def __init__(self, collection: Store) -> None:
        self._collection = collection
        self.scans: dict[str, Scan] = {}
        self.rings_mm: dict[Part, np.ndarray] = {}
        self._outlines: dict[str, tuple[Outline, ...]] = {}

    def link(self, a: Scan, b: Scan, b_to_a: Pose) -> Link[Part] | None:
        """The link between the two outlines that the pose brings nearest; None if a scan has none."""

        def apart_mm(parts: tuple[Part, Part]) -> float:
            gaps = distances_mm(b_to_a.apply(self.rings_mm[parts[1]]), self.rings_mm[parts[0]])
            return float(np.sort(gaps)[:10].mean())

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
        return [
            Placement(self.scans[key], self._outlines[key][number], pose)
            for (key, number), pose in layout.items()
        ]

    def _parts(self, scan: Scan) -> list[Part]:
        if scan.key not in self.scans:
            self.scans[scan.key] = scan
            self._outlines[scan.key] = scan_outlines(self._collection, scan).outlines
            for number, outline in enumerate(self._outlines[scan.key]):
                self.rings_mm[scan.key, number] = resample(outline.points_mm, 1.0)
        return [(scan.key, number) for number in range(len(self._outlines[scan.key]))]


def assemblies(collection: Store, around: Iterable[str] | None = None) -> list[list[Placement]]:
    """Each set of scans that accepted joins hold in place, distant joins included.

    `around`, some fragments' keys, limits it to their groups.
    """
    assembler = Assembler(collection)
    verdicts = read_verdicts(collection) if around is None else JoinRecord(collection, around).verdicts
    return [assembler.placements(layout) for layout in assembler.layouts(verdicts).all()]


def place_pair(collection: Store, a: Scan, b: Scan, b_to_a: Pose) -> list[Placement]:
    """Two scans as a join would lay them, in a's frame."""
    assembler = Assembler(collection)
    if (link := assembler.link(a, b, b_to_a)) is None:
        raise EstampageError(tr("{a} or {b} has no outline.", a=a.label, b=b.label))
    return assembler.placements({link.a: Pose(), link.b: b_to_a})
