"""Reading ranked pairs against the collection as it now is: its scans, its verdicts and its groups."""

from collections import ChainMap
from collections.abc import Callable, Container, Iterator
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from estampage.collection import Collection, Scan, kinds
from estampage.collection.assemblies import Assembler
from estampage.collection.database import AMONG, listed
from estampage.collection.kinds import Kind
from estampage.collection.verdicts import STATUS_NAMES, JoinRecord, Status
from estampage.imaging.geometry import Pose
from estampage.joins.contact import measure_contact
from estampage.joins.groups import Link
from estampage.joins.ranking.pairs import pair_codes
from estampage.joins.seams.query import seam_pose
from estampage.workflows.joins.groups import group_number, laid_out
from estampage.workflows.joins.preparing import Prepared

_DECIDED = f"""SELECT first, second FROM standing CROSS JOIN decisions ON decisions.id = decision
    WHERE standing.kind = ? AND json_extract(value, '$.verdict') {AMONG}"""


class PairStatus(NamedTuple):
    """Where one pair stands."""

    position: int
    a: Scan
    b: Scan
    status: Status
    companions: tuple[tuple[Scan, Pose], ...] = ()
    """The other members of the two groups, posed in a's millimetres."""
    groups: frozenset[frozenset[str]] = frozenset()
    """The ids in a's group and in b's, if the pair stands for all that are proposed between the two."""


def status_filter(
    collection: Collection, prepared: Prepared, statuses: Container[Status]
) -> Callable[[np.ndarray], np.ndarray]:
    """Make a quick test of `PAIR`s that passes all that have one of these statuses, and few others."""
    rows = prepared.rows

    def decided(kind: Kind[Any], verdicts: list[str]) -> list[str]:
        return [
            end for ends in collection.database.query(_DECIDED, [kind.name, listed(verdicts)]) for end in ends
        ]

    if "" in statuses:
        ends = rows.fragments_holding(
            decided(kinds.JOIN, [v for v in ("accepted", "rejected") if v not in statuses])
        )
        codes = np.sort(np.append(pair_codes(ends[::2], ends[1::2]), np.iinfo(np.int64).max))

        def undecided(pairs: np.ndarray) -> np.ndarray:
            own = pair_codes(rows.fragment[pairs["a"]], rows.fragment[pairs["b"]])
            return np.asarray(codes[np.searchsorted(codes, own)] != own)

        return undecided
    verdicts = [one for one in STATUS_NAMES if one in statuses or (one == "accepted" and "known" in statuses)]
    holders = collection.holders([*decided(kinds.JOIN, [*verdicts]), *decided(kinds.DUPLICATE, ["accepted"])])
    named = np.isin(rows.fragment, rows.fragments_holding(holders.values()))
    return lambda pairs: np.asarray(named[pairs["a"]] & named[pairs["b"]])


class PairStatuses:
    """Where some `PAIR`s stand. Iterating yields those that can be proposed or have a verdict."""

    def __init__(self, collection: Collection, prepared: Prepared, pairs: np.ndarray) -> None:
        self.pairs, self._prepared = pairs, prepared
        self.scans = prepared.unchanged_scans(
            collection, np.setdiff1d([pairs["a"], pairs["b"], pairs["third"]], -1)
        )
        """By row, and only of pieces that are as they were searched, so that no stale pose is ever read."""
        self.record = JoinRecord(collection, {scan.fragment_key for scan in self.scans.values()})
        self._assembler = Assembler(collection)
        self._layouts = laid_out(self._assembler, self.record.verdicts)
        self._verdicts = {one.pair: one.status for one in self.record.verdicts}
        ids = {id_ for one in self.record.verdicts + self.record.duplicates for id_ in one.pair}
        self._decided = {row for row, scan in self.scans.items() if scan.fragment in ids}
        self._ends = pairs[["a", "b", "group"]]

    def __iter__(self) -> Iterator[PairStatus]:
        return filter(None, map(self.at, range(len(self.pairs))))

    def at(self, position: int) -> PairStatus | None:
        """Find where one pair stands; None if a piece has changed, or if verdicts rule it out."""
        row_a, row_b, group = self._ends[position].item()
        a, b = self.scans.get(row_a), self.scans.get(row_b)
        if a is None or b is None:
            return None
        if group or row_a in self._decided or row_b in self._decided:
            return self._among_verdicts(position, a, b)
        return PairStatus(position, a, b, "")

    @cached_property
    def near_verdicts(self) -> dict[int, PairStatus | None]:
        """By position, where those pairs stand that a verdict may bear on."""
        pairs, decided = self.pairs, list(self._decided)
        near = (pairs["group"] != 0) | np.isin(pairs["a"], decided) | np.isin(pairs["b"], decided)
        return {position: self.at(position) for position in np.flatnonzero(near).tolist()}

    def unsettled(self) -> np.ndarray:
        """Return the positions of the pairs that can be proposed, and are neither accepted nor rejected."""
        present = list(self.scans)
        marked = np.isin(self.pairs["a"], present) & np.isin(self.pairs["b"], present)
        for position, one in self.near_verdicts.items():
            marked[position] = one is not None and one.status not in ("accepted", "rejected")
        return np.flatnonzero(marked)

    def _among_verdicts(self, position: int, a: Scan, b: Scan) -> PairStatus | None:
        """Find where a pair stands whose pieces have verdicts; None if those rule it out."""
        if self.record.are_duplicates(a.fragment, b.fragment):
            return None
        pair, scans = self.pairs[position], self._assembler.scans
        status, rows = self.record.status(a.fragment, b.fragment), (pair["a"], pair["b"])
        parts = [
            (scan.key, int(self._prepared.rows.outline[row])) for scan, row in zip((a, b), rows, strict=True)
        ]
        layouts, link = [self._layouts.of(part) for part in parts], Link(parts[0], parts[1], seam_pose(pair))
        if pair["group"] and pair["group"] not in (
            group_number(one, scans) for one in layouts if len(one) > 1
        ):
            return None
        poses = {
            other: to_a @ layout[part].inverse() @ own
            for part, layout, to_a in zip(parts, layouts, (Pose(), link.b_to_a), strict=True)
            for other, own in sorted(layout.items())
        }
        companions = tuple((scans[part[0]], pose) for part, pose in poses.items() if part not in parts)
        if not companions or status not in ("", "known"):
            return PairStatus(position, a, b, status, () if status == "accepted" else companions)

        ids = {part: ChainMap({a.key: a, b.key: b}, scans)[part[0]].fragment for part in poses}
        across = [(self._verdicts.get(frozenset((ids[x], ids[y]))), x, y) for x, y in product(*layouts)]
        # Two groups that were put aside must not come back under the names of other members.
        if not status and any(verdict == "deferred" for verdict, *_ in across):
            return None
        rings = {part: self._prepared.library.outline(row) for part, row in zip(parts, rows, strict=True)}
        outlines = ChainMap(self._assembler.outlines, rings)
        rejected = (
            [outlines[one].mapped(poses[one].apply) for one in ends]
            for verdict, *ends in across
            if verdict == "rejected"
        )
        if self._layouts.clash(link, outlines) or any(measure_contact(*laid).is_seam for laid in rejected):
            return None
        groups = frozenset(frozenset(ids[part] for part in layout) for layout in layouts)
        return PairStatus(position, a, b, status, companions, groups)
