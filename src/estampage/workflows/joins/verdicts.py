"""What people have said about pairs of fragments, read from the log."""

from dataclasses import dataclass
from typing import Literal

from estampage.collection import Action, Collection, Scan
from estampage.imaging.geometry import Pose
from estampage.joins.groups import connected

Status = Literal["accepted", "known", "rejected", "deferred", ""]
"""`known` joins come from an imported list, and have no pose. The empty status is undecided."""


@dataclass(frozen=True)
class Verdict:
    """A standing decision on two scans. It holds for their fragments."""

    subject: str
    status: Status
    a: Scan
    b: Scan
    b_to_a_px: list[float] | None
    touching: bool
    action: Action

    @property
    def pair(self) -> frozenset[str]:
        return frozenset((self.a.fragment, self.b.fragment))

    @property
    def b_to_a(self) -> Pose | None:
        return Pose.from_pixels(self.b_to_a_px, self.a.mm_per_px) if self.b_to_a_px else None


def read_verdicts(collection: Collection, kind: str = "join") -> list[Verdict]:
    """The verdicts on joins, or on duplicates, whose scans are in the collection; the oldest first."""
    decisions = collection.decisions(kind)
    scans = collection.scans_by_key(decision.value[side] for decision in decisions for side in "ab")
    return [
        Verdict(
            one.subject, value["verdict"], a, b, value.get("b_to_a"), value.get("touching", True), one.action
        )
        for one in decisions
        if (a := scans.get((value := one.value)["a"])) and (b := scans.get(value["b"]))
    ]


class JoinRecord:
    """Where each pair of fragments stands. A fragment shares the joins of its confirmed duplicates."""

    def __init__(self, collection: Collection) -> None:
        self.verdicts = read_verdicts(collection)
        duplicates = [one for one in read_verdicts(collection, "duplicate") if one.status == "accepted"]
        same = [(one.a.fragment, one.b.fragment) for one in duplicates]
        self.bones = connected(same)
        """For each fragment that has duplicates, the one that stands for them all."""
        self.accepted = connected(same + self._pairs("accepted"))
        """Likewise for each that has duplicates or accepted joins."""
        self._joined = connected(same + self._pairs("accepted") + self._pairs("known"))
        self._latest = {self._bone_pair(*one.pair): one.status for one in self.verdicts if len(one.pair) == 2}

    def are_duplicates(self, a: str, b: str) -> bool:
        return len(self._bone_pair(a, b)) == 1

    def duplicates_of(self, id_: str) -> list[str]:
        if id_ not in self.bones:
            return []
        return [other for other, bone in self.bones.items() if bone == self.bones[id_] and other != id_]

    def status(self, a: str, b: str) -> Status:
        """Two members of one group count as accepted or known, though nobody named that pair."""
        latest = self._latest.get(self._bone_pair(a, b), "")
        if latest == "rejected":
            return latest
        if self.accepted.get(a, a) == self.accepted.get(b, b):
            return "accepted"
        return "known" if self._joined.get(a, a) == self._joined.get(b, b) else latest

    def groups(self) -> list[list[str]]:
        """The ids of the fragments of each group, accepted or known."""
        pairs = self._pairs("accepted") + self._pairs("known")
        members: dict[str, list[str]] = {}
        for id_ in sorted({id_ for pair in pairs for id_ in pair}):
            members.setdefault(self._joined[id_], []).append(id_)
        return list(members.values())

    def _pairs(self, status: Status) -> list[tuple[str, str]]:
        return [(one.a.fragment, one.b.fragment) for one in self.verdicts if one.status == status]

    def _bone_pair(self, a: str, b: str) -> frozenset[str]:
        return frozenset((self.bones.get(a, a), self.bones.get(b, b)))
