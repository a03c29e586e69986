"""Whole groups, proposed where three or more pieces agree."""

from collections.abc import Sequence
from dataclasses import dataclass

from estampage.collection import Collection
from estampage.collection.assemblies import Assembler, Part, Placement
from estampage.joins.groups import Layouts
from estampage.workflows.joins.grouped import link_of
from estampage.workflows.joins.join import Join

LIKELY = 0.7


@dataclass(frozen=True, eq=False)
class ProposedGroup:
    """Pieces laid out by likely joins that do not contradict each other."""

    placements: list[Placement]
    joins: list[Join]

    @property
    def closed_loops(self) -> int:
        """How many of the joins only confirm where the others already put the pieces."""
        return max(0, len(self.joins) - len(self.placements) + 1)


def propose_groups(collection: Collection, joins: Sequence[Join]) -> list[ProposedGroup]:
    """Add the likely ones of `joins`, best first, unless they clash; the best confirmed groups come first."""
    assembler = Assembler(collection)
    layouts: Layouts[Part] = Layouts()
    used: list[tuple[Part, Join]] = []
    for join in joins:
        if join.probability < LIKELY or (link := link_of(assembler, join)) is None:
            continue
        if layouts.clash(link, assembler.rings_mm) is None:
            layouts.add(link)
            used.append((link.a, join))
    groups = [
        ProposedGroup(assembler.placements(layout), [join for part, join in used if part in layout])
        for layout in layouts.all()
        if len(layout) >= 3
    ]
    return sorted(groups, key=lambda group: (-group.closed_loops, -len(group.joins)))
