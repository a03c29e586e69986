"""Reading ranked pairs against the collection as it now is: its scans, its verdicts and its groups."""

from collections import ChainMap
from collections.abc import Callable, Container, Iterator
from typing import Any, NamedTuple

import numpy as np

from estampage.collection import Collection, Scan, kinds
from estampage.collection.assemblies import Assembler, Part
from estampage.collection.database import AMONG, listed
from estampage.collection.kinds import Kind
from estampage.collection.verdicts import STATUS_NAMES, JoinRecord, Status, Verdict
from estampage.imaging.geometry import Outline, Pose
from estampage.joins.groups import Link
from estampage.joins.ranking.pairs import pair_codes
from estampage.joins.seams.query import seam_pose
from estampage.workflows.joins.grouped import group_number, laid_out, link_of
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


def sieve(
    collection: Collection, prepared: Prepared, statuses: Container[Status]
) -> Callable[[np.ndarray], np.ndarray]:
    """A quick test of `PAIR`s that passes all that have one of these statuses, and few others."""
    fragments = prepared.rows.rows["fragment"]

    def decided(kind: Kind[Any], verdicts: list[str]) -> np.ndarray:
        ends = [
            end for pair in collection.database.query(_DECIDED, [kind.name, listed(verdicts)]) for end in pair
        ]
        if "" not in statuses:
            ends = list(collection.holders(ends).values())
        return prepared.rows.fragments_holding(ends)

    if "" in statuses:
        ends = decided(kinds.JOIN, [one for one in ("accepted", "rejected") if one not in statuses])
        codes = np.sort(np.append(pair_codes(ends[::2], ends[1::2]), np.iinfo(np.int64).max))

        def undecided(pairs: np.ndarray) -> np.ndarray:
            own = pair_codes(fragments[pairs["a"]], fragments[pairs["b"]])
            return np.asarray(codes[np.searchsorted(codes, own)] != own)

        return undecided
    verdicts = [one for one in STATUS_NAMES if one in statuses or (one == "accepted" and "known" in statuses)]
    named = np.isin(fragments, [*decided(kinds.JOIN, [*verdicts]), *decided(kinds.DUPLICATE, ["accepted"])])
    return lambda pairs: np.asarray(named[pairs["a"]] & named[pairs["b"]])


class Reader:
    """What the collection says of some rows."""

    def __init__(self, collection: Collection, prepared: Prepared, asked: np.ndarray) -> None:
        self._rows = prepared.rows
        self._collection, self._library = collection, prepared.library
        self.scans = prepared.unchanged_scans(collection, asked[asked >= 0].tolist())
        """Only of the rows whose pieces are as they were searched, so that no stale pose is ever read."""
        self.record = JoinRecord(collection, {scan.fragment_key for scan in self.scans.values()})
        self._assembler = Assembler(collection)
        self._layouts = laid_out(self._assembler, self.record.verdicts)
        self._deferred = {one.pair for one in self.record.verdicts if one.status == "deferred"}
        self._decided = {id_ for one in self.record.verdicts for id_ in one.pair} | self.record.bones.keys()

    def read(self, pairs: np.ndarray) -> Iterator[PairStatus]:
        """Those of the pairs that can still be proposed, or that have a verdict."""
        for position, (row_a, row_b, group) in enumerate(pairs[["a", "b", "group"]].tolist()):
            a, b = self.scans.get(row_a), self.scans.get(row_b)
            if a is None or b is None:
                continue
            if group or a.fragment in self._decided or b.fragment in self._decided:
                if reading := self._read_decided(position, pairs[position], a, b):
                    yield reading
            else:
                yield PairStatus(position, a, b, "")

    def link(self, verdict: Verdict) -> Link[Part] | None:
        """The two outlines that a verdict poses, if it has a pose."""
        return link_of(self._assembler, verdict)

    def _read_decided(self, position: int, pair: np.void, a: Scan, b: Scan) -> PairStatus | None:
        if self.record.are_duplicates(a.fragment, b.fragment):
            return None
        status, scans = self.record.status(a.fragment, b.fragment), self._assembler.scans
        parts: list[Part] = [
            (scan.key, int(self._rows.rows["outline"][pair[end]])) for scan, end in ((a, "a"), (b, "b"))
        ]
        layouts, pose = [self._layouts.of(part) for part in parts], seam_pose(pair)
        if pair["group"] and all(
            len(one) == 1 or group_number(one, scans) != pair["group"] for one in layouts
        ):
            return None
        ids = [
            frozenset([scan.fragment, *(scans[key].fragment for key, _ in layout if key in scans)])
            for scan, layout in zip((a, b), layouts, strict=True)
        ]
        if status == "accepted":
            return PairStatus(position, a, b, status)

        companions = tuple(
            (scans[other[0]], to_a @ layout[part].inverse() @ own)
            for part, layout, to_a in zip(parts, layouts, (Pose(), pose), strict=True)
            for other, own in sorted(layout.items())
            if other != part
        )
        if companions and status in ("", "known"):
            # Two groups that were put aside must not come back under the names of other members.
            if not status and any(
                frozenset((one, other)) in self._deferred for one in ids[0] for other in ids[1]
            ):
                return None
            outlines = ChainMap(
                self._assembler.outlines,
                {
                    part: Outline(self._library.ring_mm(pair[end]))
                    for part, end in zip(parts, "ab", strict=True)
                },
            )
            if self._layouts.clash(Link(parts[0], parts[1], pose), outlines):
                return None
            return PairStatus(position, a, b, status, companions, frozenset(ids))
        return PairStatus(position, a, b, status, companions)
