"""The pieces of a join note, laid out by what is on record or proposed, and each link between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from estampage.collection import Collection, Fragment, Scan
from estampage.collection.assemblies import Assembler, Part, Placement
from estampage.collection.outlines import scan_outlines
from estampage.collection.verdicts import JOINED, JoinRecord, Verdict
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.joins.groups import POSE_TOLERANCE_MM, Layouts
from estampage.messages import tr
from estampage.workflows.exporting.plates import upright
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.queue import proposed_join
from estampage.workflows.texts.corpus import obverses

APART_MM = 15.0
"""Between pieces whose places on the bone are unknown."""
MOST_UNDECIDED = 12


@dataclass(frozen=True)
class NotePair:
    """Two of the note's fragments, with the verdict on them and what the search says of them in that pose."""

    ids: tuple[str, str]
    verdict: Verdict | None
    found: Join | None
    posed: bool

    @property
    def decided(self) -> bool:
        return bool(self.verdict and self.verdict.status in JOINED)


@dataclass(frozen=True)
class NoteLayout:
    fragments: list[Fragment]
    clusters: list[list[Placement]]
    """Each set of pieces that poses hold together. The sets stand side by side, in one frame."""
    links: list[NotePair]
    decided: bool
    """Whether the record has all the fragments in one group."""

    @property
    def pieces(self) -> list[Placement]:
        order = [one.key for one in self.fragments]
        return sorted(
            (one for own in self.clusters for one in own), key=lambda one: order.index(one.scan.fragment_key)
        )


def lay_out_note(collection: Collection, names: Sequence[str]) -> NoteLayout:
    """The group of one fragment, or the named fragments. Raises `EstampageError` for a rejected pair."""
    named = {fragment.id: fragment for fragment in map(collection.fragment, names)}
    record = JoinRecord(collection, [one.key for one in named.values()])
    group = next((ids for ids in record.groups() if set(named) <= set(ids)), [])
    if len(named) == 1:
        if not group:
            raise EstampageError(
                tr("{id} has no accepted join. For a candidate, name both pieces.", id=min(named))
            )
        named |= {id_: collection.fragment(id_) for id_ in group}
    laying = _Laying(collection, record, list(named))
    links = laying.on_record() + ([] if group else laying.proposed())
    clusters = _clusters(collection, list(named.values()), laying.placements())
    return NoteLayout(list(named.values()), _side_by_side(clusters), links, bool(group))


class _Laying:
    """Poses some fragments, on one side: first by the accepted joins, then by what is proposed."""

    def __init__(self, collection: Collection, record: JoinRecord, ids: list[str]) -> None:
        self._collection, self._record, self._ids = collection, record, ids
        self._assembler, self._layouts = Assembler(collection), Layouts[Part]()
        self._verdicts = [one for one in record.verdicts if one.pair <= set(ids)]
        self._of_reverses = _is_of_reverses(record)

    def placements(self) -> list[list[Placement]]:
        return [self._assembler.placements(layout) for layout in self._layouts.all()]

    def on_record(self) -> list[NotePair]:
        # Members that are not named still hold the named ones in place.
        accepted = [one for one in self._record.verdicts if one.status == "accepted"]
        posed = {one.subject for one in accepted if self._place(one.a, one.b, one.b_to_a)}
        links: dict[frozenset[str], NotePair] = {}
        for one in sorted(self._verdicts, key=lambda one: one.subject not in posed):
            if one.status in JOINED and one.pair not in links:
                found = _found_so(self._collection, one) if one.subject in posed and one.touching else None
                links[one.pair] = NotePair((one.a.fragment, one.b.fragment), one, found, one.subject in posed)
        return list(links.values())

    def proposed(self) -> list[NotePair]:
        if rejected := next((one for one in self._verdicts if one.status == "rejected"), None):
            raise EstampageError(tr("This would overrule “{step}”. Retract that first.", step=rejected.step))
        if len(self._ids) > MOST_UNDECIDED:
            raise EstampageError(
                tr("A note on an undecided join takes {most} pieces at most.", most=MOST_UNDECIDED)
            )
        pairs = [pair for pair in combinations(self._ids, 2) if self._record.status(*pair) not in JOINED]
        found = {pair: proposed_join(self._collection, *pair) for pair in pairs}
        best_first = sorted(pairs, key=lambda pair: -join.score if (join := found[pair]) else np.inf)
        return [link for pair in best_first if (link := self._propose(pair, found[pair]))]

    def _propose(self, pair: tuple[str, str], found: Join | None) -> NotePair | None:
        if any(set(pair) <= {piece.scan.fragment for piece in layout} for layout in self.placements()):
            return None
        deferred = next((one for one in self._verdicts if one.pair == set(pair)), None)
        if deferred and self._place(deferred.a, deferred.b, deferred.b_to_a):
            return NotePair(pair, deferred, _found_so(self._collection, deferred), True)
        if found and self._place(found.a, found.b, found.b_to_a):
            return NotePair(pair, deferred, found, True)
        return NotePair(pair, deferred, None, False) if deferred else None

    def _place(self, a: Scan, b: Scan, b_to_a: Pose | None) -> bool:
        if b_to_a is None or ("reverse" in (a.side, b.side)) != self._of_reverses:
            return False
        if link := self._assembler.link(a, b, b_to_a):
            self._layouts.add(link)
        return bool(link)


def _is_of_reverses(record: JoinRecord) -> bool:
    posed = [one for one in record.verdicts if one.b_to_a]
    return bool(posed) and all("reverse" in (one.a.side, one.b.side) for one in posed)


def _found_so(collection: Collection, verdict: Verdict) -> Join | None:
    """What the search says of a pair, if it proposed the very pose that is on record."""
    found, pose = proposed_join(collection, verdict.a.key, verdict.b.key), verdict.b_to_a
    if not (found and pose and {found.a.key, found.b.key} == {verdict.a.key, verdict.b.key}):
        return None
    on_record = pose if found.a.key == verdict.a.key else pose.inverse()
    moved = (on_record @ found.b_to_a.inverse()).apply(found.seam_mm) - found.seam_mm
    return found if np.hypot(*moved.T).mean() < POSE_TOLERANCE_MM / 2 else None


def _clusters(
    collection: Collection, fragments: list[Fragment], layouts: list[list[Placement]]
) -> list[list[Placement]]:
    """Each fragment once: in the largest layout that has it, or else by itself."""
    waiting, clusters = {one.key: one for one in fragments}, []
    for layout in sorted(layouts, key=len, reverse=True):
        if own := [piece for piece in layout if piece.scan.fragment_key in waiting]:
            clusters.append(own)
            waiting = {
                key: one
                for key, one in waiting.items()
                if all(piece.scan.fragment_key != key for piece in own)
            }
    for fragment in waiting.values():
        scan = obverses(fragment)[0]
        if not (outlines := scan_outlines(collection, scan).outlines):
            raise EstampageError(tr("{scan} has no outline.", scan=scan.label))
        clusters.append([Placement(scan, outlines[0], Pose())])
    return clusters


def _side_by_side(clusters: list[list[Placement]]) -> list[list[Placement]]:
    laid, left_mm = [], 0.0
    for cluster in map(upright, clusters):
        points = np.vstack([one.pose.apply(one.outline.points_mm) for one in cluster])
        (x1, y1), (x2, _) = points.min(axis=0), points.max(axis=0)
        laid.append(
            [Placement(one.scan, one.outline, Pose(0, left_mm - x1, -y1) @ one.pose) for one in cluster]
        )
        left_mm += x2 - x1 + APART_MM
    return laid
