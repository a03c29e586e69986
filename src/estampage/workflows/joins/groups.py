"""A group of accepted joins, searched as one piece with its combined outline."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np

from estampage.cache import Key, Shelf, short_hash
from estampage.collection import Collection, Scan, kinds
from estampage.collection.assemblies import Assembler, Part
from estampage.collection.verdicts import JoinRecord, Verdict
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.joins.edges.library import Library
from estampage.joins.groups import Layouts, Link, distances_mm
from estampage.joins.pieces import merge_pieces
from estampage.joins.ranking.pairs import PAIR, PairIndex, own_score, raise_to_members_scores
from estampage.joins.seams.query import stretch
from estampage.joins.search import CANDIDATE, best_for_each
from estampage.messages import tr
from estampage.parallel import map_blocks
from estampage.progress import Progress
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.lists import search_row
from estampage.workflows.joins.preparing import Prepared
from estampage.workflows.joins.ranking import Ranker
from estampage.workflows.joins.stored import Ranking

Group = Mapping[int, Pose]
"""The rows of a group's members, with their poses."""

GROUP_LISTS = Shelf("join-group-lists", version=2, pack=bytes, unpack=bytes, keep=4, flushed=False)
_ACCEPTED = """SELECT group_concat(decision) FROM standing CROSS JOIN decisions ON decisions.id = decision
    WHERE standing.kind = ? AND json_extract(value, '$.verdict') = 'accepted'"""


def groups_stamp(collection: Collection) -> str:
    """Hash the accepted joins, without reading them."""
    return short_hash(collection.database.query(_ACCEPTED, [kinds.JOIN.name]))


def link_of(assembler: Assembler, posed: Verdict | Join) -> Link[Part] | None:
    """Find the two outlines that a verdict or candidate poses. None without a pose or a readable scan."""
    try:
        return assembler.link(posed.a, posed.b, pose) if (pose := posed.b_to_a) else None
    except EstampageError:
        return None


def laid_out(assembler: Assembler, verdicts: Sequence[Verdict]) -> Layouts[Part]:
    """Lay out the groups that the accepted ones among some verdicts form."""
    return Layouts(link for one in verdicts if one.status == "accepted" and (link := link_of(assembler, one)))


def group_number(layout: Mapping[Part, Pose], scans: Mapping[str, Scan]) -> int:
    """Hash a group's members and their places to a number that is never 0."""
    placed = [
        (part, scans[part[0]].dpi, np.round(np.multiply(astuple(pose), 100)).astype(int).tolist())
        for part, pose in _from_first_member(layout).items()
    ]
    return int(short_hash(placed), 16) >> 1 | 1


def accepted_groups(
    collection: Collection, prepared: Prepared, wanted: np.ndarray, *, touching: bool = False
) -> dict[int, Group]:
    """Return by number the groups that hold a `wanted` row: with `touching`, only of joins that touch."""
    keys = (
        None if wanted.all() else collection.holders(prepared.rows.scan[wanted].astype(str).tolist()).values()
    )
    verdicts = [one for one in JoinRecord(collection, keys).verdicts if one.touching or not touching]
    assembler, groups = Assembler(collection), dict[int, Group]()
    for layout in laid_out(assembler, verdicts).all():
        rows = {prepared.rows.row_of(*part): pose for part, pose in _from_first_member(layout).items()}
        members = {row: pose for row, pose in rows.items() if row is not None}
        if None not in rows and wanted[list(members)].any():
            groups[group_number(layout, assembler.scans)] = members
    return dict(sorted(groups.items()))


def search_groups(
    collection: Collection, ranker: Ranker, wanted: np.ndarray, singles: Ranking, progress: Progress
) -> np.ndarray:
    """Find `PAIR`s for the groups that hold a wanted row. Each names the member with most of its seam."""
    prepared, groups = ranker.prepared, accepted_groups(collection, ranker.prepared, wanted)
    entries = collection.cache.open(GROUP_LISTS, ranker.options.search_stamp(prepared.models))

    def search(number: int) -> np.ndarray:
        key = Key(str(number), prepared.stamp)
        return np.frombuffer(
            entries.fetch(key, lambda: _search_group(ranker, groups[number]).tobytes()), CANDIDATE
        )

    members = np.isin(np.arange(len(wanted)), [row for group in groups.values() for row in group])
    found = [np.empty(0, PAIR)]
    index = PairIndex(singles.pairs[members[singles.pairs["a"]] | members[singles.pairs["b"]]])
    for number, candidates in zip(groups, map_blocks(search, groups), strict=True):
        pairs = ranker.score_alone(candidates, singles.calibration)
        pairs["group"] = number
        raise_to_members_scores(pairs, groups[number], index, prepared.library)
        found.append(pairs)
        progress(tr("Searching groups"), len(found) - 1, len(groups))
    if wanted.all():
        entries.keep_only({str(number) for number in groups})
    return np.concatenate(found)


def _from_first_member(layout: Mapping[Part, Pose]) -> dict[Part, Pose]:
    """Sort a layout and pose it in its first member's frame, whichever join was accepted first."""
    back = layout[min(layout)].inverse()
    return {part: back @ layout[part] for part in sorted(layout)}


def _search_group(ranker: Ranker, group: Group) -> np.ndarray:
    """Search a group's combined outline and its holes, and return `CANDIDATE`s posed on its members."""
    prepared, library, members = ranker.prepared, ranker.prepared.library, list(group)
    poses = {row: pose for member, pose in group.items() for row in library.with_holes(member)}
    allowed = np.all([prepared.rows.may_meet(row) for row in members], axis=0)
    stand_in = max(members, key=lambda row: prepared.rows.medium[row])
    edges = [np.vstack(library.outline(row).mapped(pose.apply).rings_mm) for row, pose in group.items()]
    lists = []
    for merged in merge_pieces(list(map(library.piece, poses)), list(poses.values())):
        own = Library.of(merged, prepared.models)
        lists.append(search_row(prepared, stand_in, ranker.options, allowed=allowed, own=own))
        for one in lists[-1]:
            seam_mm = stretch(merged.ring_mm, one["at_a"], one["points_a"])
            row = members[int(np.argmin([np.median(distances_mm(seam_mm, edge)) for edge in edges]))]
            back = np.exp(-1j * group[row].angle)
            one["a"], one["turn"] = row, one["turn"] * back
            one["shift"] = (one["shift"] - complex(group[row].x_mm, group[row].y_mm)) * back
    found = np.concatenate(lists)
    # The seam lies along no one member's ring, so only b's side of it is kept.
    found["at_a"] = found["points_a"] = 0
    return np.asarray(found[best_for_each(found["b"], own_score(found))])
