"""What a join note is about: pieces as they lie, with their seams."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from estampage.collection import Collection, Fragment
from estampage.collection.assemblies import Assembler, Part, Placement, assemblies, side_by_side
from estampage.collection.verdicts import JOINED, JoinRecord
from estampage.errors import EstampageError
from estampage.joins.groups import Layouts, connected
from estampage.messages import tr
from estampage.workflows.duplicates.results import stored_duplicates
from estampage.workflows.exporting.plates import as_scanned, upright
from estampage.workflows.joins.poses import choose_pose
from estampage.workflows.light_table.arrangements import as_accepted
from estampage.workflows.light_table.seams import Seam, measure_seams
from estampage.workflows.texts.corpus import obverses

MOST_UNDECIDED = 12


@dataclass(frozen=True)
class NoteLayout:
    pieces: list[Placement]
    fragments: list[Fragment]
    """In the order of the pieces."""
    seams: list[Seam]
    """One for each pair of fragments that meet or are joined."""
    placed: list[Placement]
    """The largest set of the pieces whose places on the bone are known from each other."""
    decided: bool
    """Whether the record has all the fragments in one group, and none lies otherwise than accepted."""


def describe_pieces(collection: Collection, pieces: Sequence[Placement]) -> NoteLayout:
    """Measure an arrangement for a note. Raises `EstampageError` if it cannot be a join."""
    keys = list(dict.fromkeys(piece.scan.fragment_key for piece in pieces))
    fragments = sorted(collection.fragments(keys), key=lambda one: keys.index(one.key))
    record, accepted = JoinRecord(collection, keys), assemblies(collection, keys)
    ids = [one.id for one in fragments]
    on_record = _require_join(collection, record, ids)

    longest: dict[frozenset[str], Seam] = {}
    seams = measure_seams(collection, pieces)
    for seam in sorted(seams, key=lambda one: one.contact.length_mm):
        if seam.contact.is_seam or (seam.verdict and seam.status != "rejected"):
            longest[frozenset((seam.a.scan.fragment, seam.b.scan.fragment))] = seam
    lies_so = {(a, b): as_accepted(a, b, accepted) for a, b in combinations(pieces, 2)}
    sets = connected([*((one.a, one.b) for one in seams if one.placed), *filter(lies_so.get, lies_so)])
    leaders = [sets.get(piece, piece) for piece in pieces]
    placed = [piece for piece in pieces if sets.get(piece, piece) is max(leaders, key=leaders.count)]
    moved = False in lies_so.values() or any(one.status == "moved" for one in seams)
    listed = [one for one in seams if one in longest.values()]
    return NoteLayout(list(pieces), fragments, listed, placed, on_record and not moved)


def lay_out_names(collection: Collection, names: Sequence[str], pose: int | None = None) -> list[Placement]:
    """Lay out the group of one fragment, or the named ones: as accepted, and else as `choose_pose` has them.

    Pieces that no pose holds together stand side by side. `pose` picks among the poses of two fragments.
    """
    named = {(one := collection.fragment(name)).id: (one, name) for name in names}
    fragments = {id_: fragment for id_, (fragment, _) in named.items()}
    record = JoinRecord(collection, [one.key for one in fragments.values()])
    if len(named) == 1:
        [id_] = named
        if not (group := next((ids for ids in record.groups() if id_ in ids), [])):
            raise EstampageError(tr("{id} has no accepted join. For a candidate, name both pieces.", id=id_))
        fragments |= {member: collection.fragment(member) for member in group}
    _require_join(collection, record, list(fragments))
    accepted = [(one.a, one.b, one.b_to_a) for one in record.verdicts if one.status == "accepted"]
    choices = [
        choice
        for a, b in combinations(named, 2)
        if record.status(a, b) not in JOINED
        and (choice := choose_pose(collection, named[a][1], named[b][1], pose if len(named) == 2 else None))
    ]
    choices.sort(key=lambda one: -np.inf if one.probability is None else -one.probability)

    # Members that are not named still hold the named ones in place.
    assembler, layouts = Assembler(collection), Layouts[Part]()
    for a, b, b_to_a in [*accepted, *((one.a, one.b, one.b_to_a) for one in choices)]:
        if b_to_a and (link := assembler.link(a, b, b_to_a)):
            layouts.add(link)
    laid = [assembler.placements(layout) for layout in layouts.all()]
    pieces = side_by_side(map(upright, _each_once(collection, list(fragments.values()), laid)))
    return sorted(pieces, key=lambda one: list(fragments).index(one.scan.fragment))


def _require_join(collection: Collection, record: JoinRecord, ids: list[str]) -> bool:
    """Refuse fragments that cannot be a join, and tell whether the record has them in one group."""
    if len(ids) < 2:
        raise EstampageError(tr("A join needs two different fragments."))
    joined = {one.pair for one in record.verdicts if one.status in JOINED}
    if any(set(ids) <= set(group) for group in record.groups()) and (
        frozenset(ids) in joined or len({record.bones.get(id_, id_) for id_ in ids}) > 1
    ):
        return True
    if len(ids) > MOST_UNDECIDED:
        raise EstampageError(
            tr("A note on an undecided join takes {most} pieces at most.", most=MOST_UNDECIDED)
        )
    for one in record.verdicts:
        if one.status == "rejected" and one.pair <= set(ids):
            raise EstampageError(tr("This would overrule “{step}”. Retract that first.", step=one.step))
    searched = stored_duplicates(collection)
    for a, b in (pair for pair in combinations(ids, 2) if frozenset(pair) not in joined):
        found = searched and searched.between(a, b)
        if record.are_duplicates(a, b) or (found and found.relation and found.status != "rejected"):
            raise EstampageError(tr("{a} and {b} are duplicates of one bone, not a join.", a=a, b=b))
    return False


def _each_once(
    collection: Collection, fragments: list[Fragment], layouts: list[list[Placement]]
) -> list[list[Placement]]:
    """Put each fragment in the largest layout that has it, obverses first, or else by itself."""
    waiting, sets = {one.key: one for one in fragments}, []

    def merit(layout: list[Placement]) -> tuple[int, bool]:
        wanted = sum(piece.scan.fragment_key in waiting for piece in layout)
        return wanted, all(piece.scan.side != "reverse" for piece in layout)

    for layout in sorted(layouts, key=merit, reverse=True):
        if own := [piece for piece in layout if piece.scan.fragment_key in waiting]:
            sets.append(own)
            for piece in own:
                waiting.pop(piece.scan.fragment_key, None)
    return [*sets, *([as_scanned(collection, obverses(one)[0])] for one in waiting.values())]
