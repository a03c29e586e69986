"""Pieces connected by joins, laid out in one frame."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Generic, TypeVar

import numpy as np

from estampage.imaging.geometry import Outline, Pose, resample
from estampage.joins.contact import overlap_mm2

Member = TypeVar("Member", bound=Hashable)

POSE_TOLERANCE_MM = 4.0
OVERLAP_DEPTH_MM = 1.0
"""Poses that are chained drift, so the outer millimetre of each piece may overlap."""
OVERLAP_TOLERANCE_MM2 = 15.0


@dataclass(frozen=True)
class Link(Generic[Member]):
    """A join with its pose."""

    a: Member
    b: Member
    b_to_a: Pose


@dataclass(frozen=True)
class Clash(Generic[Member]):
    """Why a link cannot be added: it moves `b` by `off_mm` from its place, or lays it over `a`."""

    a: Member
    b: Member
    off_mm: float = 0.0
    overlap_mm2: float = 0.0


class Layouts(Generic[Member]):
    """Growing groups. Each maps its members to their poses; the earlier link wins where two disagree."""

    def __init__(self, links: Iterable[Link[Member]] = ()) -> None:
        self._layouts: dict[Member, dict[Member, Pose]] = {}
        for link in links:
            self.add(link)

    def of(self, member: Member) -> dict[Member, Pose]:
        return self._layouts.get(member, {member: Pose()})

    def all(self) -> list[dict[Member, Pose]]:
        return list({id(layout): layout for layout in self._layouts.values()}.values())

    def add(self, link: Link[Member]) -> None:
        layout = self.of(link.a)
        if link.b not in layout:
            layout |= self._brought(link)
            self._layouts |= dict.fromkeys(layout, layout)

    def clash(self, link: Link[Member], outlines: Mapping[Member, Outline]) -> Clash[Member] | None:
        """Find what speaks against a link, given the outlines of the members of both its groups."""
        layout = self.of(link.a)
        if link.b in layout:
            held, proposed = (layout[link.a].inverse() @ layout[link.b]), link.b_to_a
            fixed, edge = edge_points_mm(outlines[link.a]), edge_points_mm(outlines[link.b])
            seam = edge[np.argsort(distances_mm(proposed.apply(edge), fixed))[: len(edge) // 4]]
            off_mm = float(np.linalg.norm(held.apply(seam) - proposed.apply(seam), axis=1).mean())
            return Clash(link.a, link.b, off_mm=off_mm) if off_mm > POSE_TOLERANCE_MM else None
        laid, brought = (
            {member: outlines[member].mapped(pose.apply) for member, pose in poses.items()}
            for poses in (layout, self._brought(link))
        )
        for b, a in product(brought, laid):
            if (a, b) != (link.a, link.b) and (
                overlap_mm2(laid[a], brought[b], deeper_than_mm=OVERLAP_DEPTH_MM) > OVERLAP_TOLERANCE_MM2
            ):
                return Clash(a, b, overlap_mm2=overlap_mm2(laid[a], brought[b]))
        return None

    def _brought(self, link: Link[Member]) -> dict[Member, Pose]:
        """The members of b's group, in the frame of a's."""
        moved = self.of(link.b)
        change = self.of(link.a)[link.a] @ link.b_to_a @ moved[link.b].inverse()
        return {member: change @ pose for member, pose in moved.items()}


def distances_mm(points_mm: np.ndarray, ring_mm: np.ndarray) -> np.ndarray:
    """From each point to the nearest point of a ring."""
    return np.abs((points_mm @ [1, 1j])[:, None] - ring_mm @ [1, 1j]).min(axis=1)


def edge_points_mm(outline: Outline) -> np.ndarray:
    """Give points a millimetre apart along an outline and its holes."""
    return np.vstack([resample(ring, 1.0) for ring in outline.rings_mm])


class Connections(Generic[Member]):
    """Growing groups without poses. Each is a list, whose first member stands for all."""

    def __init__(self, pairs: Iterable[tuple[Member, Member]] = ()) -> None:
        self.groups: dict[Member, list[Member]] = {}
        for a, b in pairs:
            self.add(a, b)

    def add(self, a: Member, b: Member) -> bool:
        """Bring b's group into a's, and tell whether they were apart."""
        group = self.groups.get(a, [a])
        if a == b or self.groups.get(b) is group:
            return False
        group += (brought := self.groups.get(b, [b]))
        self.groups |= dict.fromkeys([a, *brought], group)
        return True


def connected(pairs: Iterable[tuple[Member, Member]]) -> dict[Member, Member]:
    """For each member of a pair, the one that stands for all that are connected to it."""
    return {member: group[0] for member, group in Connections(pairs).groups.items()}
