"""What people have said about pairs of fragments, and the groups that follow from it."""

import math
from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

from estampage.collection import kinds
from estampage.collection.kinds import Kind
from estampage.collection.kinds.pairs import Relation
from estampage.collection.log import Decision, Step
from estampage.collection.scans import Scan
from estampage.collection.store import Store
from estampage.imaging.geometry import Pose
from estampage.joins.groups import connected
from estampage.messages import tr_later

Status = Literal["accepted", "known", "rejected", "deferred", ""]
"""`known` joins come from an imported list, and have no pose. The empty status is undecided."""
STATUS_NAMES = {
    "accepted": tr_later("accepted"),
    "known": tr_later("known"),
    "rejected": tr_later("rejected"),
    "deferred": tr_later("deferred"),
    "": tr_later("undecided"),
}
JOINED = ("accepted", "known")
SCALE_TOLERANCE = 0.002
"""A pose outlasts so small a change in one scan's scale: half a millimetre across a whole page."""
_STRENGTH = {"deferred": 1, "known": 2, "accepted": 3, "rejected": 3}
_DUPLICATE_SIGNS = {"contained": "<", "contains": ">", "overlapping": "~"}


@dataclass(frozen=True)
class Verdict:
    """A standing decision on two fragments. Where it has a pose, `a` and `b` are the scans that are posed."""

    kind: str
    subject: str
    status: Status
    a: Scan
    b: Scan
    b_to_a_px: list[float] | None
    touching: bool
    relation: Relation
    step: Step
    verified: bool = False
    """For duplicates: whether the pictures proved them one bone."""
    in_chain: bool = False
    """For known joins: whether the list only named them in a row among three or more."""

    @property
    def pair(self) -> frozenset[str]:
        """The ids of its fragments."""
        return frozenset((self.a.fragment, self.b.fragment))

    @property
    def b_to_a(self) -> Pose | None:
        """The pose in millimetres, unless it has none or `is_torn`."""
        if not self.b_to_a_px or self.is_torn:
            return None
        return Pose.from_pixels(self.b_to_a_px, self.a.mm_per_px)

    @property
    def is_torn(self) -> bool:
        """Whether the two scans' scales no longer stand to each other as they did when they were posed."""
        if not self.b_to_a_px:
            return False
        posed_ratio = math.hypot(self.b_to_a_px[0], self.b_to_a_px[3])
        return not math.isclose(posed_ratio, self.a.dpi / self.b.dpi, rel_tol=SCALE_TOLERANCE)

    @property
    def sign(self) -> str:
        """What scholars write between the two."""
        if self.kind == kinds.JOIN.name:
            return "+" if self.touching else "-"
        return "≠" if self.status == "rejected" else _DUPLICATE_SIGNS.get(self.relation, "=")

    @property
    def label(self) -> str:
        """The pair as scholars write it. Only a pose is about sides."""
        return self.sign.join(one.label if self.b_to_a_px else one.fragment for one in (self.a, self.b))


@dataclass(frozen=True)
class UnscannedJoin:
    """A known join of which a fragment has no scan yet. It becomes a `Verdict` once both have one."""

    subject: str
    a: str
    b: str
    """The ids."""
    touching: bool
    step: Step

    @property
    def label(self) -> str:
        """The pair as scholars write it."""
        return f"{self.a}{'+' if self.touching else '-'}{self.b}"


def unscanned_joins(
    store: Store, decisions: Sequence[Decision[Any]], verdicts: Sequence[Verdict]
) -> list[UnscannedJoin]:
    """Pick the known joins among some decisions that made none of their `verdicts` for lack of a scan."""
    shown = {(one.kind, one.subject) for one in verdicts}
    known = [one for one in decisions if one.value["verdict"] == "known"]
    known = [one for one in known if (one.kind, one.subject) not in shown]
    ids = store.ids(one.value[end] for one in known for end in "ab") if known else {}
    return [
        UnscannedJoin(one.subject, ids[one.value["a"]], ids[one.value["b"]], one.value["touching"], one.step)
        for one in known
        if one.value["a"] in ids and one.value["b"] in ids
    ]


def as_verdicts(store: Store, decisions: Sequence[Decision[Any]]) -> list[Verdict]:
    """The verdicts of those decisions on pairs whose fragments are both in the collection."""
    holders = store.holders(one.value[end] for one in decisions for end in "ab")
    scans = store.scans_held_by(set(holders.values()))
    by_key, obverses_first = {scan.key: scan for scan in scans}, sorted(scans, key=lambda scan: scan.view[0])
    first = {scan.fragment_key: scan for scan in reversed(obverses_first)}
    verdicts = []
    for one in decisions:
        value = one.value
        a, b = (by_key.get(value[end]) or first.get(holders.get(value[end], "")) for end in "ab")
        if a and b:
            # The verdict outlives the scans that it was made on. Its pose cannot.
            pose = value["b_to_a"] if (a.key, b.key) == (value["a"], value["b"]) else None
            facts = value.get("touching", True), value.get("relation", "")
            step = replace(one.step, **value["credit"]) if "credit" in value else one.step
            verified = value.get("verified", bool(value.get("relation")))
            verdict = Verdict(one.kind, one.subject, value["verdict"], a, b, pose, *facts, step, verified)
            verdicts.append(replace(verdict, in_chain=True) if value.get("in_chain") else verdict)
    return verdicts


def decisions_around(store: Store, fragment_keys: Iterable[str]) -> list[Decision[Any]]:
    """The decisions on pairs that name these fragments, or any that joins and duplicates lead to."""
    found: dict[int, Decision[Any]] = {}
    seen: set[str] = set()
    new = set(fragment_keys)
    while new:
        seen |= new
        decisions = store.log.about(store.held_keys(new), [kinds.JOIN, kinds.DUPLICATE])
        found |= {one.id: one for one in decisions}
        ends = {one.value[end] for one in decisions if one.value["verdict"] in JOINED for end in "ab"}
        new = set(store.holders(ends).values()) - seen if ends else set()
    return [found[number] for number in sorted(found)]


def decisions_between(store: Store, kind: Kind[Any], a: str, b: str) -> list[Decision[Any]]:
    """Every decision of a kind on two fragments, by their keys, whichever scans it was made on."""
    decisions = store.log.about(store.held_keys([a]), [kind])
    holders = store.holders(one.value[end] for one in decisions for end in "ab")
    return [one for one in decisions if {holders.get(one.value[end]) for end in "ab"} == {a, b}]


def read_verdicts(store: Store, kind: Kind[Any] = kinds.JOIN) -> list[Verdict]:
    """The verdicts on joins, or on duplicates, oldest first."""
    return _in_force(as_verdicts(store, store.decisions(kind)))


def _in_force(verdicts: list[Verdict]) -> list[Verdict]:
    """A merge or an import can bring several verdicts to one pair. The firmest count."""
    firmest: dict[frozenset[str], int] = defaultdict(int)
    for one in verdicts:
        firmest[one.pair] = max(firmest[one.pair], _STRENGTH[one.status])
    return [one for one in verdicts if len(one.pair) == 2 and _STRENGTH[one.status] == firmest[one.pair]]


class JoinRecord:
    """Where each pair of fragments stands, by their ids. A fragment shares the joins of its duplicates.

    With `around`, some fragments' keys, it reads only their groups, and answers only for those.
    """

    def __init__(self, store: Store, around: Iterable[str] | None = None) -> None:
        if around is None:
            decisions = store.decisions(kinds.JOIN) + store.decisions(kinds.DUPLICATE)
        else:
            decisions = decisions_around(store, around)
        verdicts = as_verdicts(store, decisions)
        self.verdicts = _in_force([one for one in verdicts if one.kind == kinds.JOIN.name])
        self.duplicates = _in_force([one for one in verdicts if one.kind == kinds.DUPLICATE.name])
        self.unscanned = unscanned_joins(store, decisions, verdicts)
        same = [(one.a.fragment, one.b.fragment) for one in of_one_bone(self.duplicates)]
        self.bones = connected(same)
        """For each fragment that has duplicates, the one that stands for them all."""
        self.accepted = connected(same + id_pairs(self.verdicts, "accepted"))
        """Likewise for each that has duplicates or accepted joins."""
        self._unscanned_pairs = [(one.a, one.b) for one in self.unscanned]
        self._joined = connected(same + id_pairs(self.verdicts, *JOINED) + self._unscanned_pairs)
        # Duplicates can bring several verdicts to two bones. The firmest counts, in whatever order they came.
        weakest_first = sorted(self.verdicts, key=lambda one: _STRENGTH[one.status])
        self._firmest = {self.bone_pair(*one.pair): one.status for one in weakest_first}
        # A pair that was put aside is settled once other joins unite the two.
        self.verdicts = [
            one for one in self.verdicts if one.status != "deferred" or self.status(*one.pair) not in JOINED
        ]

    def are_duplicates(self, a: str, b: str) -> bool:
        return len(self.bone_pair(a, b)) == 1 or self.duplicate_status(a, b) == "accepted"

    def duplicates_of(self, id_: str) -> list[str]:
        """List the fragments that show this one's bone, a part of it, or more."""
        direct = (set(pair) - {id_} for pair in id_pairs(self.duplicates, "accepted") if id_ in pair)
        return sorted(set(self.same_bone(id_)).union(*direct))

    def same_bone(self, id_: str) -> list[str]:
        """List the duplicates that share this fragment's joins."""
        if id_ not in self.bones:
            return []
        return [other for other, bone in self.bones.items() if bone == self.bones[id_] and other != id_]

    def status(self, a: str, b: str) -> Status:
        """Two members of one group count as accepted or known, though nobody named that pair."""
        firmest = self._firmest.get(self.bone_pair(a, b), "")
        if firmest == "rejected":
            return firmest
        if self.accepted.get(a, a) == self.accepted.get(b, b):
            return "accepted"
        return "known" if self._joined.get(a, a) == self._joined.get(b, b) else firmest

    def duplicate_status(self, a: str, b: str) -> Status:
        """What was said of these very two as duplicates."""
        return self._duplicate_statuses.get(frozenset((a, b)), "")

    def groups(self, *, unscanned: bool = False) -> list[list[str]]:
        """List the ids of the fragments of each group, accepted or known. Duplicates link groups into one.

        Only with `unscanned` does it list those whose joins all lack a scan.
        """
        members: dict[str, list[str]] = {}
        pairs = id_pairs(self.verdicts, *JOINED) + (self._unscanned_pairs if unscanned else [])
        for id_ in sorted({id_ for pair in pairs for id_ in pair}):
            members.setdefault(self._joined[id_], []).append(id_)
        return list(members.values())

    def written_groups(self) -> list[str]:
        """Write each of the `groups` with `+` for a join, `-` for a distant one and `=` for a duplicate."""
        return ["\n".join(self.written(ids)) for ids in self.groups(unscanned=True)]

    def written(self, ids: Sequence[str], name: Callable[[str], str] = str) -> list[str]:
        """Write some fragments as `written_groups` does: one text for each set that verdicts link."""
        same = {frozenset(two): "=" for two in combinations(ids, 2) if len(self.bone_pair(*two)) == 1}
        return written_groups(ids, ChainMap(same, self._join_signs), name)

    @cached_property
    def _join_signs(self) -> dict[frozenset[str], str]:
        signs = {one.pair: one.sign for one in self.verdicts if one.status in JOINED}
        return signs | {frozenset((one.a, one.b)): "+" if one.touching else "-" for one in self.unscanned}

    @cached_property
    def _duplicate_statuses(self) -> dict[frozenset[str], Status]:
        return {one.pair: one.status for one in self.duplicates}

    def bone_pair(self, a: str, b: str) -> frozenset[str]:
        """Give the ids that stand for two fragments' bones, whichever of their duplicates are named."""
        return frozenset((self.bones.get(a, a), self.bones.get(b, b)))


def written_groups(
    ids: Iterable[str], signs: Mapping[frozenset[str], str], name: Callable[[str], str] = str
) -> list[str]:
    """Write each set of fragments that the `signs` of their pairs link as `A+B-C`, touching ones first."""
    waiting, chains = list(dict.fromkeys(ids)), []
    while waiting:
        chain = {waiting.pop(0): ""}
        # `+` sorts before `-`.
        while links := [
            (sign, place)
            for place, id_ in enumerate(waiting)
            for other in chain
            if (sign := signs.get(frozenset((id_, other))))
        ]:
            sign, place = min(links)
            chain[waiting.pop(place)] = sign
        chains.append("".join(sign + name(id_) for id_, sign in chain.items()))
    return chains


def of_one_bone(duplicates: Iterable[Verdict]) -> list[Verdict]:
    """Pick the accepted duplicates that share their joins.

    Two pieces that an older scan contains may join each other, so a part counts only if it is alone.
    """
    accepted = [one for one in duplicates if one.status == "accepted"]
    whole = [one for one in accepted if one.relation in ("same", "")]
    bones = connected(id_pairs(whole, "accepted"))
    partial = [one for one in accepted if one.relation not in ("same", "")]
    ends = [frozenset(bones.get(id_, id_) for id_ in one.pair) for one in partial]
    links = Counter(bone for pair in set(ends) for bone in pair)
    return whole + [
        one for one, pair in zip(partial, ends, strict=True) if all(links[bone] == 1 for bone in pair)
    ]


def id_pairs(verdicts: Iterable[Verdict], *statuses: str) -> list[tuple[str, str]]:
    """The ids of the two fragments of each verdict that has one of these statuses."""
    return [(one.a.fragment, one.b.fragment) for one in verdicts if one.status in statuses]
