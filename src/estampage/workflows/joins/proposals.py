"""Whole groups, proposed where three or more pieces agree."""

from collections.abc import Sequence
from dataclasses import dataclass

from estampage.collection import Collection
from estampage.collection.assemblies import Assembler, Part, Placement
from estampage.collection.verdicts import JoinRecord
from estampage.workflows.joins.groups import laid_out, link_of
from estampage.workflows.joins.join import Join

LIKELY = 0.7


@dataclass(frozen=True, eq=False)
class ProposedGroup:
    """Pieces laid out by likely joins that do not contradict each other."""

    placements: list[Placement]
    joins: list[Join]
    closed_loops: int
    """How many of the joins only confirm where the others already put the pieces."""


def propose_groups(collection: Collection, joins: Sequence[Join]) -> list[ProposedGroup]:
    """Add the likely ones of `joins` to the accepted groups, best first, unless they clash.

    The best confirmed groups come first. Each has three pieces or more, and at least one of the joins.
    """
    likely = [join for join in joins if join.probability >= LIKELY]
    record = JoinRecord(collection, {scan.fragment_key for join in likely for scan in (join.a, join.b)})
    assembler = Assembler(collection)
    layouts = laid_out(assembler, record.verdicts)
    used: list[tuple[Part, Join, bool]] = []
    for join in likely:
        if (link := link_of(assembler, join)) and layouts.clash(link, assembler.outlines) is None:
            used.append((link.a, join, link.b in layouts.of(link.a)))
            layouts.add(link)
    groups = [
        ProposedGroup(assembler.placements(layout), [join for join, _ in own], sum(loop for _, loop in own))
        for layout in layouts.all()
        if len(layout) >= 3 and (own := [(join, loop) for part, join, loop in used if part in layout])
    ]
    return sorted(groups, key=lambda group: (-group.closed_loops, -len(group.joins)))
