"""Which pieces, edge and pairs a request means."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.joins.groups import distances_mm
from estampage.joins.pieces import marked_points
from estampage.messages import tr
from estampage.workflows.joins.explaining import left_out_notice
from estampage.workflows.joins.facts import CollectionFacts
from estampage.workflows.joins.groups import accepted_groups
from estampage.workflows.joins.options import JoinRequest
from estampage.workflows.joins.preparing import Prepared
from estampage.workflows.joins.ranking import bones_of_rows
from estampage.workflows.scans.working_sets import set_keys

SHORTEST_EDGE_MM = 8
TAKEN_EDGE_MM = 3.0
"""So near to an accepted neighbour, an edge is no longer free."""


@dataclass(frozen=True, eq=False)
class Scope:
    """The rows whose pairs a request asks for, and the rows that may be their partners."""

    wanted: np.ndarray
    allowed: np.ndarray
    groups: list[int] = field(default_factory=list)
    """The numbers of the accepted groups that hold a wanted row."""

    def holds(self, pairs: np.ndarray) -> np.ndarray:
        """Mark the `PAIR`s that were asked for."""
        a, b = pairs["a"], pairs["b"]
        asked = self.wanted[a] | self.wanted[b] | np.isin(pairs["group"], self.groups)
        return np.asarray(asked & self.allowed[a] & self.allowed[b])


def scope_of(collection: Collection, prepared: Prepared, request: JoinRequest) -> Scope:
    """Find the rows that a request means. A fragment's joins are its confirmed duplicates' too."""
    rows, within = prepared.rows, CollectionFacts(collection, prepared).within(request.limits)
    if request.working_set:
        within = within & rows_of_set(collection, prepared, request.working_set)
    if request.scans:
        wanted = rows.of_scans(request.scans)
    else:
        wanted = within & (rows.where("book", request.book) if request.book else True)
    if wanted.all() or request.line_px:
        return Scope(wanted, within | wanted)
    bones = bones_of_rows(collection, prepared)
    wanted = np.isin(bones, bones[wanted])
    return Scope(wanted, within | wanted, list(accepted_groups(collection, prepared, wanted)))


def rows_of_set(collection: Collection, prepared: Prepared, name: str) -> np.ndarray:
    """Mark the rows of a working set's fragments, and of their confirmed duplicates."""
    bones = bones_of_rows(collection, prepared)
    return np.isin(bones, bones[prepared.rows.where("fragment", *set_keys(collection, name))])


def require_pieces(collection: Collection, prepared: Prepared, request: JoinRequest) -> None:
    """Raise `EstampageError`, with the cause, if the request's fragment, set or collection has no piece."""
    if request.scans and not prepared.rows.of_scans(request.scans).any():
        scans = [collection.scan(key) for key in request.scans]
        if unread := [scan for scan in scans if scan.key in prepared.left_out]:
            raise EstampageError(left_out_notice(unread))
        raise EstampageError(tr("{scan} has no outline.", scan=scans[0].label))
    if not len(prepared.rows):
        raise EstampageError(tr("The collection has no pieces to search. Add some scans first."))
    if request.working_set and not rows_of_set(collection, prepared, request.working_set).any():
        raise EstampageError(tr("No fragment of {name} has a picture to search.", name=request.working_set))


def chosen_edge(collection: Collection, prepared: Prepared, request: JoinRequest) -> tuple[int, np.ndarray]:
    """Return the row whose edge a request marks, and which points of its ring are marked and still free."""
    scan, own = collection.scan(request.scans[0]), prepared.rows.of_scans(request.scans)
    line_mm, library = np.array(request.line_px) * scan.mm_per_px, prepared.library
    chosen = {row: marked_points(library.ring_mm(row), line_mm) for row in np.flatnonzero(own).tolist()}
    for group in accepted_groups(collection, prepared, own).values():
        for member in chosen.keys() & group.keys():
            for row, other in product(library.with_holes(member), group.keys() - {member}):
                laid = library.outline(other).mapped((group[member].inverse() @ group[other]).apply)
                chosen[row] &= distances_mm(library.ring_mm(row), np.vstack(laid.rings_mm)) > TAKEN_EDGE_MM
    row = max(chosen, key=lambda row: chosen[row].sum())
    if chosen[row].sum() < SHORTEST_EDGE_MM:
        values = {"least": SHORTEST_EDGE_MM, "scan": scan.label}
        raise EstampageError(tr("Choose at least {least} mm along a free edge of {scan}.", **values))
    return row, chosen[row]
