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
class Link:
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
    links: list[Link]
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
    named = {(one := collection.fragment(name)).id: one for name in names}
    record = JoinRecord(collection, [one.key for one in named.values()])
    if len(named) == 1:
        (id_,) = named
        if not (group := next((ids for ids in record.groups() if id_ in ids), None)):
            raise EstampageError(tr("{id} has no accepted join. For a candidate, name both pieces.", id=id_))
        named |= {other: collection.fragment(other) for other in group}
    open_pairs = [pair for pair in combinations(named, 2) if record.status(*pair) not in JOINED]
    verdicts = [one for one in record.verdicts if one.pair <= set(named)]
    grouped = any(set(named) <= set(ids) for ids in record.groups())
    if not grouped and (rejected := next((one for one in verdicts if one.status == "rejected"), None)):
        raise EstampageError(tr("This would overrule “{step}”. Retract that first.", step=rejected.step))
    if not grouped and len(named) > MOST_UNDECIDED:
        raise EstampageError(
            tr("A note on an undecided join takes {most} pieces at most.", most=MOST_UNDECIDED)
        )

    assembler, layouts, links = Assembler(collection), Layouts[Part](), []
    reverse = _is_of_reverses(record)

    def place(a: Scan, b: Scan, b_to_a: Pose | None) -> bool:
        link = b_to_a and ("reverse" in (a.side, b.side)) == reverse and assembler.link(a, b, b_to_a)
        if link:
            layouts.add(link)
        return bool(link)

    # Members that are not named still hold the named ones in place.
    posed = {
        one.subject for one in record.verdicts if one.status == "accepted" and place(one.a, one.b, one.b_to_a)
    }
    for one in sorted(verdicts, key=lambda one: one.subject not in posed):
        ids = one.a.fragment, one.b.fragment
        if one.status in JOINED and not any(set(link.ids) == one.pair for link in links):
            found = _found_so(collection, one) if one.subject in posed and one.touching else None
            links.append(Link(ids, one, found, one.subject in posed))
    proposed = [(pair, proposed_join(collection, *pair)) for pair in ([] if grouped else open_pairs)]
    for pair, found in sorted(proposed, key=lambda one: -one[1].score if one[1] else np.inf):
        deferred = next((one for one in verdicts if one.pair == set(pair)), None)
        if deferred and deferred.b_to_a:
            found, pose = _found_so(collection, deferred), (deferred.a, deferred.b, deferred.b_to_a)
        elif found:
            pose = found.a, found.b, found.b_to_a
        else:
            links += [Link(pair, deferred, None, False)] if deferred else []
            continue
        held = any(
            set(pair) <= {assembler.scans[key].fragment for key, _ in layout} for layout in layouts.all()
        )
        if not held and place(*pose):
            links.append(Link(pair, deferred, found, True))
    clusters = _clusters(
        collection, list(named.values()), [assembler.placements(one) for one in layouts.all()]
    )
    return NoteLayout(list(named.values()), _side_by_side(clusters), links, grouped)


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
