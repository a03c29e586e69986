"""Pieces that a person laid out, as joins."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from estampage.collection import Collection, Step, kinds
from estampage.collection.assemblies import Placement, assemblies
from estampage.collection.verdicts import JoinRecord, Verdict
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.joins.contact import Contact, measure_contact
from estampage.messages import Message, listing, tr
from estampage.workflows.pairs.verdicts import record_verdict, with_earlier_notes

UNMOVED_MM = 0.05


@dataclass(frozen=True, eq=False)
class LaidJoin:
    """Two neighbours in an arrangement."""

    a: Placement
    b: Placement
    contact: Contact

    @property
    def label(self) -> str:
        return f"{self.a.scan.label}{'+' if self.contact.touching else '-'}{self.b.scan.label}"


def laid_joins(collection: Collection, pieces: Sequence[Placement]) -> list[LaidJoin]:
    """The joins to record so that the record equals the arrangement.

    They are the accepted ones whose pieces were moved, then the fewest new ones that hold all together:
    the longest seams first, then the smallest gaps. A rejected pair is never among them.
    """
    if len({piece.scan.fragment_key for piece in pieces}) < 2:
        raise EstampageError(tr("A join needs two different fragments."))
    fragments = [piece.scan.fragment_key for piece in pieces]
    record, accepted = JoinRecord(collection, fragments), assemblies(collection, fragments)
    posed = {
        frozenset((one.a.key, one.b.key)): one
        for one in record.verdicts
        if one.status == "accepted" and one.b_to_a
    }
    rejected = {one.pair: one for one in record.verdicts if one.status == "rejected"}

    contacts = {
        (i, j): measure_contact(pieces[i].laid, pieces[j].laid)
        for i, j in combinations(range(len(pieces)), 2)
    }
    pairs = sorted(contacts, key=lambda pair: (-contacts[pair].length_mm, contacts[pair].gap_mm))
    joins, held = [], DisjointSet(range(len(pieces)))
    moved = any(as_accepted(pieces[i], pieces[j], accepted) is False for i, j in pairs)
    for i, j in pairs:
        a, b = pieces[i], pieces[j]
        if join := posed.pop(frozenset((a.scan.key, b.scan.key)), None):
            held.merge(i, j)
            if moved and not _as_posed(a, b, join):
                joins.append(LaidJoin(a, b, contacts[i, j]))
        elif fragments[i] == fragments[j]:
            held.merge(i, j)
    for i, j in pairs:
        if as_accepted(pieces[i], pieces[j], accepted):
            held.merge(i, j)
    for i, j in pairs:
        refusal = rejected.get(frozenset((pieces[i].scan.fragment, pieces[j].scan.fragment)))
        if refusal and not held.connected(i, j):
            raise EstampageError(tr("This would overrule “{step}”. Retract that first.", step=refusal.step))
        if held.merge(i, j):
            joins.append(LaidJoin(pieces[i], pieces[j], contacts[i, j]))
    if not joins:
        raise EstampageError(tr("These pieces are already on record as they lie."))
    return joins


def record_arrangement(
    collection: Collection,
    pieces: Sequence[Placement],
    *,
    distant: bool = False,
    author: str = "",
    note: str = "",
) -> Step:
    """Accept the `laid_joins`, all or none, as one step. `distant` says that not even close pieces touch."""
    labels = listing(list(dict.fromkeys(piece.scan.label for piece in pieces)))
    with collection.gate():
        joins = laid_joins(collection, pieces)
        pairs = [(one.a.scan, one.b.scan) for one in joins]
        note = with_earlier_notes(collection, kinds.JOIN, pairs, "accepted", author, note)
        with collection.step(Message("Join {scans}", {"scans": labels}), author=author, note=note) as step:
            for join in joins:
                b_to_a, touching = join.a.pose.inverse() @ join.b.pose, join.contact.touching and not distant
                record_verdict(collection, "accepted", join.a.scan, join.b.scan, b_to_a, touching=touching)
        accepted = assemblies(collection, (piece.scan.fragment_key for piece in pieces))
        for a, b in combinations(pieces, 2):
            if as_accepted(a, b, accepted) is False:
                raise EstampageError(
                    tr(
                        "Pieces that are not on the table hold {a} and {b} otherwise. "
                        "Lay out their whole group.",
                        a=a.scan.label,
                        b=b.scan.label,
                    )
                )
    return step


def as_accepted(a: Placement, b: Placement, accepted: list[list[Placement]]) -> bool | None:
    """Whether accepted joins hold two scans just so; None if they do not hold them together at all."""
    for layout in accepted if a.scan.key != b.scan.key else ():
        poses = {(one.scan.key, one.outline.area_mm2): one.pose for one in layout}
        in_a, in_b = (poses.get((one.scan.key, one.outline.area_mm2)) for one in (a, b))
        if in_a and in_b:
            return _lies_at(a, b, in_a.inverse() @ in_b)
    return None


def _as_posed(a: Placement, b: Placement, join: Verdict) -> bool:
    assert join.b_to_a
    return _lies_at(a, b, join.b_to_a if join.a.key == a.scan.key else join.b_to_a.inverse())


def _lies_at(a: Placement, b: Placement, b_to_a: Pose) -> bool:
    points = b.outline.points_mm
    return bool(np.abs((a.pose @ b_to_a).apply(points) - b.pose.apply(points)).max() < UNMOVED_MM)
