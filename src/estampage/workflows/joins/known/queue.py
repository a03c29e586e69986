"""The known joins that wait to be confirmed. After a verdict, only its own groups are read again."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

from estampage.collection import Collection, kinds
from estampage.collection.verdicts import JOINED, UnscannedJoin, Verdict
from estampage.workflows.joins.known.contacts import KnownContacts, Urgency, as_listed
from estampage.workflows.joins.known.posing import KnownPose
from estampage.workflows.joins.options import queue_request
from estampage.workflows.joins.preparing import Prepared, as_last_prepared

_STANDING = "SELECT decision, first, second FROM standing WHERE kind IN (?, ?)"


class WaitingPose(NamedTuple):
    """The best pose of two members of a known group."""

    urgency: Urgency
    pose: KnownPose
    listed: Verdict | None
    """The known join of these very two, if a list named it."""

    @property
    def as_listed(self) -> KnownPose:
        """The pose, with the fragment first that the list named first."""
        return as_listed(self.pose, self.listed)


@dataclass(frozen=True)
class KnownQueue:
    """What the known joins still lack."""

    poses: list[WaitingPose]
    """In the order of `known_poses`."""
    unposable: list[Verdict]
    """Those whose edges nowhere fit."""
    unscanned: list[UnscannedJoin]

    def renewed(self, ids: set[str], new: "KnownQueue") -> "KnownQueue":
        """Put a `new` queue of some whole groups, given by their members' ids, in place of the old."""
        poses = [one for one in self.poses if one.pose.a.fragment not in ids] + new.poses
        return KnownQueue(
            sorted(poses, key=lambda one: one.urgency),
            [one for one in self.unposable if one.a.fragment not in ids] + new.unposable,
            [one for one in self.unscanned if one.a not in ids] + new.unscanned,
        )


class _Remembered(NamedTuple):
    stamp: object
    """Of all that the queue rests on, apart from the verdicts."""
    standing: set[tuple[int, str, str]]
    queue: KnownQueue


_remembered: WeakKeyDictionary[Collection, _Remembered] = WeakKeyDictionary()


def known_queue(collection: Collection, around: Iterable[str] | None = None) -> KnownQueue | None:
    """Read the whole queue, or that `around` some fragments' keys. None if poses must be found first."""
    prepared, any_rotation = as_last_prepared(collection), queue_request(collection).options.any_rotation
    prepared = prepared if prepared and prepared.revision == collection.revision else None
    if around is not None or not prepared:
        return _read(KnownContacts(collection, around), prepared, any_rotation)
    stamp, last = (prepared.revision, prepared.models.key, any_rotation), _remembered.get(collection)
    standing = set(collection.database.query(_STANDING, [kinds.JOIN.name, kinds.DUPLICATE.name]))
    if last and last.stamp == stamp:
        keys = set(collection.holders(end for _, *ends in standing ^ last.standing for end in ends).values())
        contacts = KnownContacts(collection, keys)
        ids = set(collection.ids(keys).values()) | _joined_ids(contacts)
        queue = (new := _read(contacts, prepared, any_rotation)) and last.queue.renewed(ids, new)
    else:
        queue = _read(KnownContacts(collection), prepared, any_rotation)
    if queue:
        _remembered[collection] = _Remembered(stamp, standing, queue)
    return queue


def _joined_ids(contacts: KnownContacts) -> set[str]:
    """Gather the ids of the members of the groups that some contacts were read for."""
    record = contacts.record
    ids = {id_ for one in record.verdicts + record.duplicates if one.status in JOINED for id_ in one.pair}
    return ids | {id_ for one in record.unscanned for id_ in (one.a, one.b)}


def _read(contacts: KnownContacts, prepared: Prepared | None, any_rotation: bool) -> KnownQueue | None:
    """Read the queue of some contacts from the cache, unless a pose is missing there."""
    unscanned = [one for one in contacts.record.unscanned if one.touching]
    if not contacts.unposed:
        return KnownQueue([], [], unscanned)
    if not prepared or (planned := contacts.poses(prepared, any_rotation)).count_missing():
        return None
    found = planned.find()
    poses = [
        WaitingPose(urgency, found[pair], contacts.unposed.get(pair))
        for pair, urgency in contacts.to_confirm(found).items()
    ]
    unposable = contacts.without_pose(one.pose for one in poses)
    return KnownQueue(poses, [contacts.unposed[pair] for pair in unposable], unscanned)
