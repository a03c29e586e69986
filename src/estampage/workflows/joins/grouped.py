"""A group of accepted joins, searched as one piece with its combined outline."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.assemblies import Assembler, Part
from estampage.collection.cache import Key, Shelf, short_hash
from estampage.collection.verdicts import Verdict, read_verdicts
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.joins.edges.library import Library
from estampage.joins.groups import Layouts, Link, distances_mm
from estampage.joins.pieces import Piece, merge_pieces
from estampage.joins.ranking.pairs import PAIR, PairIndex
from estampage.joins.ranking.pool import MEDIA
from estampage.joins.seams.query import stretch
from estampage.joins.search import CANDIDATE, posed_candidates
from estampage.messages import tr
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.lists import search_outline
from estampage.workflows.joins.preparing import Prepared
from estampage.workflows.joins.ranking import Ranker, Ranking

GROUP_LISTS = Shelf("join-group-lists", version=1, pack=bytes, unpack=bytes, keep=4, flushed=False)


def link_of(assembler: Assembler, posed: Verdict | Join) -> Link[Part] | None:
    """The two outlines that a verdict or candidate poses. None without a pose, or if a scan is unreadable."""
    try:
        return assembler.link(posed.a, posed.b, pose) if (pose := posed.b_to_a) else None
    except EstampageError:
        return None


def laid_out(assembler: Assembler, verdicts: Sequence[Verdict]) -> Layouts[Part]:
    """The groups of the accepted ones among some verdicts."""
    return Layouts(link for one in verdicts if one.status == "accepted" and (link := link_of(assembler, one)))


def in_order(layout: Mapping[Part, Pose]) -> dict[Part, Pose]:
    """A layout in the frame of its first part, whichever join was accepted first."""
    to_first = layout[min(layout)].inverse()
    return {part: to_first @ layout[part] for part in sorted(layout)}


def group_number(layout: Mapping[Part, Pose], scans: Mapping[str, Scan]) -> int:
    """Names a group's members and their places. It is never 0."""
    placed = [
        (part, scans[part[0]].dpi, np.round(np.multiply(astuple(pose), 100)).astype(int).tolist())
        for part, pose in in_order(layout).items()
    ]
    return int(short_hash(placed), 16) >> 1 | 1


def accepted_groups(
    collection: Collection, prepared: Prepared, verdicts: Sequence[Verdict]
) -> dict[int, dict[int, Pose]]:
    """Under each group's number, its members' rows with their poses."""
    assembler, groups = Assembler(collection), {}
    for layout in laid_out(assembler, verdicts).all():
        rows = {prepared.rows.row_of(*part): pose for part, pose in in_order(layout).items()}
        if None not in rows:
            members = {row: pose for row, pose in rows.items() if row is not None}
            groups[group_number(layout, assembler.scans)] = members
    return dict(sorted(groups.items()))


def accepted_pieces(
    collection: Collection, prepared: Prepared
) -> tuple[list[list[tuple[Piece, Pose]]], np.ndarray]:
    """The pieces of each group of touching joins with their poses, and the rows that are in no such group."""
    touching = [one for one in read_verdicts(collection) if one.touching]
    groups = accepted_groups(collection, prepared, touching).values()
    alone = np.setdiff1d(np.flatnonzero(prepared.rows.current), [row for group in groups for row in group])
    return [[(prepared.library.piece(row), pose) for row, pose in group.items()] for group in groups], alone


def search_groups(
    collection: Collection,
    ranker: Ranker,
    verdicts: Sequence[Verdict],
    singles: Ranking,
    progress: Progress = silent,
) -> np.ndarray:
    """`PAIR`s for the groups that hold a wanted row. Each is named after the member with most of its seam."""
    prepared, options = ranker.prepared, ranker.options
    everyone = accepted_groups(collection, prepared, verdicts)
    groups = {number: group for number, group in everyone.items() if ranker.wanted[list(group)].any()}
    entries = collection.cache.open(
        GROUP_LISTS, prepared.models.key, astuple(options.settings), repr(options.paper), options.limits
    )
    within = np.flatnonzero(ranker.within).tolist() if options.limits else []
    stamp = short_hash(prepared.rows.generation, prepared.rows.epoch, within, CANDIDATE.descr)

    def search(number: int) -> np.ndarray:
        packed = entries.fetch(
            Key(str(number), stamp), lambda: _search_group(ranker, groups[number]).tobytes()
        )
        return np.frombuffer(packed, CANDIDATE)

    found, index = [np.empty(0, PAIR)], PairIndex(singles.pairs if groups else singles.pairs[:0])
    for number, candidates in zip(groups, map_blocks(search, groups), strict=True):
        pairs = ranker.score_alone(candidates, singles.scales)
        pairs["group"] = number
        _keep_up(pairs, groups[number], index, prepared.library)
        found.append(pairs)
        progress(tr("Searching groups"), len(found) - 1, len(groups))
    if ranker.wanted.sum() == prepared.rows.current.sum():
        entries.keep_only({str(number) for number in groups})
    return np.concatenate(found)


def _keep_up(pairs: np.ndarray, group: Mapping[int, Pose], singles: PairIndex, library: Library) -> None:
    """A fit to the whole group is no less likely than the same fit to a member, which its loops support."""
    for row, pose in group.items():
        moves = [pose.inverse() @ group[named] for named in pairs["a"].tolist()]
        to_member = posed_candidates([(row, row, move) for move in moves])
        alike = pairs.copy()
        alike["a"], alike["turn"] = row, to_member["turn"] * pairs["turn"]
        alike["shift"] = to_member["turn"] * pairs["shift"] + to_member["shift"]
        places = singles.find(alike, library)
        own, single = np.flatnonzero(places >= 0), singles.pairs[places[places >= 0]]
        pairs["score"][own] = np.maximum(pairs["score"][own], single["score"] + 0.01)


def _search_group(ranker: Ranker, group: Mapping[int, Pose]) -> np.ndarray:
    prepared, members = ranker.prepared, list(group)
    pieces = [prepared.library.piece(row) for row in members]
    merged = merge_pieces(pieces, list(group.values()))
    allowed = np.all([ranker.within, *(prepared.rows.may_meet(row) for row in members)], axis=0)
    medium = MEDIA[prepared.rows.rows["medium"][members].max()]
    found = search_outline(
        prepared, 0, allowed, ranker.options, medium, own=Library.of(merged, prepared.models)
    )

    rings = [pose.apply(piece.ring_mm) for piece, pose in zip(pieces, group.values(), strict=True)]
    for one in found:
        seam_mm = stretch(merged.ring_mm, one["at_a"], one["points_a"])
        row = members[int(np.argmin([np.median(distances_mm(seam_mm, ring)) for ring in rings]))]
        back = np.exp(-1j * group[row].angle)
        one["a"], one["turn"] = row, one["turn"] * back
        one["shift"] = (one["shift"] - complex(group[row].x_mm, group[row].y_mm)) * back
    # The seam lies along no one member's ring, so only b's side of it is kept.
    found["at_a"] = found["points_a"] = 0
    return found
