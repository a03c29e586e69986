"""Which pieces of a known group touch, and how. `A+B+C` says that they are one bone, not who meets whom."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations

from estampage.collection import Collection
from estampage.collection.assemblies import Assembler
from estampage.collection.verdicts import JOINED, JoinRecord, Verdict
from estampage.joins.groups import Connections, connected
from estampage.progress import Progress, silent
from estampage.workflows.joins.join import SURE
from estampage.workflows.joins.known.posing import KnownPose, PairPoses, confirmed_pose
from estampage.workflows.joins.options import queue_request
from estampage.workflows.joins.preparing import Prepared, prepare

Poses = Mapping[frozenset[str], KnownPose]
"""By the ids of the two fragments."""
Urgency = tuple[bool | float | str, ...]
"""The pair with the least is confirmed first."""

LARGEST_GROUP_TRIED = 24
"""Up to so many members, every two are posed. Of a larger group, only those that were listed together."""
LISTED_IN_CHAIN, LISTED_AS_PAIR = 1.0, 6.0
"""The log odds that two members touch, because a list named them in a row or by themselves."""


class KnownContacts:
    """The joins on record that are said to touch: all, or those `around` some fragments' keys."""

    def __init__(self, collection: Collection, around: Iterable[str] | None = None) -> None:
        self._collection, self.record = collection, JoinRecord(collection, around)
        joins = [one for one in self.record.verdicts if one.status in JOINED and one.touching]
        self.confirmed = {one.pair: one for one in reversed(joins) if one.b_to_a}
        self.unposed = {one.pair: one for one in joins if one.pair not in self.confirmed}
        self._keys = {scan.fragment: scan.fragment_key for one in joins for scan in (one.a, one.b)}
        duplicates = list(self.record.bones.items())
        self._group_of = connected([*duplicates, *map(_ids, joins)])
        self._in_place = connected([*duplicates, *map(_ids, self.confirmed.values())])

    def poses(self, prepared: Prepared, any_rotation: bool) -> PairPoses:
        """Plan the poses of the unposed joins, and of the other pairs of their groups that may touch."""
        members, unposed_groups = defaultdict(list), {self._group_of[min(pair)] for pair in self.unposed}
        for id_ in self._keys:
            members[self._group_of[id_]].append(id_)
        bones = self.record.bone_pair
        ruled_on = {bones(*one.pair) for one in self.record.verdicts if one.status != "deferred"}
        unlisted = (
            pair
            for group in unposed_groups
            if len(members[group]) <= LARGEST_GROUP_TRIED
            for pair in map(frozenset, combinations(members[group], 2))
            if not (bones(*pair) in ruled_on or self._is_settled(pair) or self.record.are_duplicates(*pair))
        )
        pairs = ([self._keys[id_] for id_ in pair] for pair in (*self.unposed, *unlisted))
        return PairPoses(self._collection, prepared, pairs, any_rotation)

    def likeliest(self, poses: Poses) -> dict[frozenset[str], KnownPose]:
        """Choose the fewest and best fitting pairs that would put each group in place."""

        def log_odds(pair: frozenset[str]) -> float:
            listed = self.unposed.get(pair)
            return poses[pair].log_odds + (
                0 if not listed else LISTED_IN_CHAIN if listed.in_chain else LISTED_AS_PAIR
            )

        placed = Connections(self._in_place.items())
        return {pair: poses[pair] for pair in sorted(poses, key=log_odds, reverse=True) if placed.add(*pair)}

    def to_confirm(self, poses: Poses) -> dict[frozenset[str], Urgency]:
        """Order the `likeliest` contacts, surest first, and then the other open joins of the lists."""
        chosen = self.likeliest(poses)
        urgencies: dict[frozenset[str], Urgency] = {
            pair: (pair not in chosen, -one.probability, -one.log_odds, *sorted(pair))
            for pair, one in poses.items()
            if pair in chosen or (pair in self.unposed and not self._is_settled(pair))
        }
        return {
            pair: urgencies[pair] for pair in self.each_once(sorted(urgencies, key=urgencies.__getitem__))
        }

    def each_once(self, pairs: Iterable[frozenset[str]]) -> list[frozenset[str]]:
        """Keep the first of the pairs that name the same two bones, by one duplicate or another."""
        first: dict[frozenset[str], frozenset[str]] = {}
        for pair in pairs:
            first.setdefault(self.record.bone_pair(*pair), pair)
        return list(first.values())

    def without_pose(self, to_confirm: Iterable[KnownPose]) -> list[frozenset[str]]:
        """List the open joins that are not among those `to_confirm`, since their edges nowhere fit."""
        posed = {self.record.bone_pair(*one.pair) for one in to_confirm}
        unsettled = (pair for pair in self.unposed if not self._is_settled(pair))
        return [pair for pair in unsettled if self.record.bone_pair(*pair) not in posed]

    def confirmed_poses(self) -> dict[frozenset[str], KnownPose]:
        """Return the poses that people have accepted, by the two ids."""
        assembler = Assembler(self._collection)
        return {
            pair: pose for pair, one in self.confirmed.items() if (pose := confirmed_pose(assembler, one))
        }

    def surely_posed(self, poses: Poses) -> dict[frozenset[str], KnownPose]:
        """Return the confirmed poses, and the sure ones of the pairs that are all but certain to touch."""
        listed = {pair for pair, one in self.unposed.items() if not one.in_chain}
        touching = listed | self.likeliest(poses).keys()
        sure = {pair: one for pair, one in poses.items() if pair in touching and one.probability >= SURE}
        sure |= (confirmed := self.confirmed_poses())
        return {pair: sure[pair] for pair in self.each_once([*confirmed, *sure])}

    def _is_settled(self, pair: frozenset[str]) -> bool:
        """Tell whether confirmed poses already hold two fragments in place."""
        return len({self._in_place.get(id_, id_) for id_ in pair}) == 1


def known_poses(
    collection: Collection,
    *,
    fragment: str = "",
    any_rotation: bool | None = None,
    progress: Progress = silent,
) -> list[KnownPose]:
    """List the poses that would put the known joins in place, the surest first. `accept` confirms one.

    `fragment` limits it to one group. Unless `any_rotation` is given, it is that of the last search.
    """
    contacts = KnownContacts(collection, [collection.fragment(fragment).key] if fragment else None)
    if not contacts.unposed:
        return []
    if any_rotation is None:
        any_rotation = queue_request(collection).options.any_rotation
    poses = contacts.poses(prepare(collection, progress=progress), any_rotation).find(progress)
    return [as_listed(poses[pair], contacts.unposed.get(pair)) for pair in contacts.to_confirm(poses)]


def as_listed(pose: KnownPose, listed: Verdict | None) -> KnownPose:
    """Put the fragment first that a list named first, or else that with the first id."""
    return pose.starting_with(listed.a.fragment if listed else min(pose.pair))


def _ids(verdict: Verdict) -> tuple[str, str]:
    return verdict.a.fragment, verdict.b.fragment
