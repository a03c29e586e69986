"""What must be true of a collection. The gate asks after every change, and `check` asks of everything."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any

from estampage.collection import kinds
from estampage.collection.assemblies import Assembler, Part, Placement
from estampage.collection.database import AMONG, listed
from estampage.collection.describing import Rank
from estampage.collection.log import Decision
from estampage.collection.refusal import Violation
from estampage.collection.store import Store
from estampage.collection.verdicts import (
    JOINED,
    Verdict,
    as_verdicts,
    decisions_around,
    id_pairs,
    unscanned_joins,
)
from estampage.errors import EstampageError
from estampage.joins.contact import measure_contact
from estampage.joins.groups import Layouts, Link, connected
from estampage.messages import tr
from estampage.names import SIDE_NAMES

_NAMING = (
    kinds.FRAGMENT,
    kinds.ENTRY,
    kinds.ENTRY_REMOVED,
    kinds.FRAGMENT_ALIAS,
    kinds.ID,
    kinds.MERGED,
    kinds.MOVED,
    kinds.ALIAS,
    kinds.BOOK,
    kinds.REMOVED,
    kinds.SCAN,
)
_PAIRING = (kinds.JOIN, kinds.DUPLICATE, kinds.MERGED, kinds.MOVED)


def violations(store: Store, keys: set[str], shaped: set[str]) -> list[Violation]:
    """The rules broken around some scans and fragments. Poses are checked only around the `shaped` ones."""
    holders = store.holders(keys | shaped)
    fragments = set(holders.values())
    if orphans := list(_orphans(store, keys - set(holders))):
        return orphans
    broken = list(_shared_names(store, fragments))
    if decisions := decisions_around(store, fragments):
        verdicts = as_verdicts(store, decisions)
        broken += [*_hidden_verdicts(store, decisions, verdicts), *_contradictions(store, verdicts)]
        broken += _torn_joins(verdicts)
        broken += _misfits(store, verdicts, {holders[key] for key in shaped if key in holders})
    return broken


def _orphans(store: Store, gone: set[str]) -> Iterator[Violation]:
    """A decision is about something that exists."""
    for one in store.log.about(gone) if gone else ():
        reason = tr("“{step}” is about a scan or fragment that would not be there.", step=one.step.summary)
        yield Violation(("orphan", one.kind, one.subject), reason, list(gone), ())


def _shared_names(store: Store, fragments: set[str]) -> Iterator[Violation]:
    """One name never means two bones."""
    for identity, name, *pair in store.database.query(
        f"""SELECT own.identity, own.name, own.fragment, other.fragment FROM names AS own
        CROSS JOIN names AS other ON other.identity = own.identity AND other.fragment != own.fragment
        WHERE own.fragment {AMONG} AND own.rank = ? AND other.rank = own.rank""",
        [listed(fragments), Rank.PRESENT],
    ):
        a, b = sorted(store.own_id(key) for key in pair)
        if a == b:
            reason = tr("There is a fragment {id} already. Merge the two if they are one piece.", id=a)
        else:
            reason = tr(
                "The name {name} would mean both {a} and {b}. Merge the two if they are one piece.",
                name=name,
                a=a,
                b=b,
            )
        yield Violation(("name", identity, *sorted(pair)), reason, store.held_keys(pair), _NAMING)


def _hidden_verdicts(
    store: Store, decisions: Sequence[Decision[Any]], verdicts: Sequence[Verdict]
) -> Iterator[Violation]:
    """Only a removal that came after a verdict may put it out of sight. A known join may wait for scans."""
    shown = {(one.kind, one.subject) for one in verdicts}
    for join in unscanned_joins(store, decisions, verdicts):
        shown.add((kinds.JOIN.name, join.subject))
        if join.a == join.b:
            reason = tr("“{step}” is a join of two pieces. Retract it before merging them.", step=join.step)
            yield Violation(("self", join.subject), reason, join.subject.split("+"), _PAIRING)
    for one in decisions:
        if (one.kind, one.subject) in shown:
            continue
        for holder in store.holders(one.value[end] for end in "ab").values():
            held = store.held_keys([holder])
            removals = (later for later in store.log.about(held, [kinds.REMOVED]) if later.id > one.id)
            since = store.log.in_force_since(one)  # Redoing a verdict on a removed piece would hide it too.
            if not (
                store.scans_held_by([holder]) or any(store.log.in_force_since(it) > since for it in removals)
            ):
                reason = tr(
                    "“{step}” is about {id}, which would have no scan.",
                    step=one.step.summary,
                    id=store.own_id(holder),
                )
                yield Violation(("hidden", one.kind, one.subject), reason, held, (*_PAIRING, kinds.REMOVED))


def _contradictions(store: Store, verdicts: Sequence[Verdict]) -> Iterator[Violation]:
    """No bone joins itself, and no pair is both accepted and rejected."""

    def violation(rule: str, reason: str, *involved: Verdict) -> Violation:
        held = store.held_keys({scan.fragment_key for one in involved for scan in (one.a, one.b)})
        return Violation((rule, *sorted(one.subject for one in involved)), reason, held, _PAIRING)

    joins = [one for one in verdicts if one.kind == kinds.JOIN.name]
    duplicates = [one for one in verdicts if one.kind == kinds.DUPLICATE.name]
    # Two pieces that an older scan contains are not each other's duplicates.
    bones = connected(id_pairs((one for one in duplicates if one.relation in ("same", "")), "accepted"))
    groups = connected(id_pairs(joins, "accepted"))

    def bone_pair(one: Verdict) -> frozenset[str]:
        return frozenset(bones.get(id_, id_) for id_ in one.pair)

    alike = {bone_pair(one) for one in duplicates if one.status == "accepted"}
    for one in joins:
        if one.status in JOINED and len(one.pair) == 1:
            reason = tr("“{step}” is a join of two pieces. Retract it before merging them.", step=one.step)
            yield violation("self", reason, one)
        elif one.status in JOINED and bone_pair(one) in alike:
            reason = tr(
                "{a} and {b} cannot be both a join and confirmed duplicates. Retract one of the two first.",
                a=one.a.fragment,
                b=one.b.fragment,
            )
            yield violation("same bone", reason, one)
    members = {scan.fragment: scan.fragment_key for one in verdicts for scan in (one.a, one.b)}
    twice = defaultdict(list)
    for id_, group in groups.items():
        twice[group, bones.get(id_, id_)].append(id_)
    pairs = [pair for ids in twice.values() for pair in combinations(ids, 2)]
    pairs += [
        (a, b) for a, b in id_pairs(duplicates, "accepted") if a != b and groups.get(a, a) == groups.get(b)
    ]
    for a, b in pairs:
        reason = tr("{a} and {b} cannot be both duplicates and two pieces of one group.", a=a, b=b)
        keys = sorted((members[a], members[b]))
        yield Violation(("twice in a group", *keys), reason, store.held_keys(members.values()), _PAIRING)
    for one in duplicates:
        if one.status == "rejected" and len(bone_pair(one)) == 1:
            reason = tr("“{step}” says that they are two bones. Retract it first.", step=one.step)
            yield violation("two bones", reason, one)
    for family in (joins, duplicates):
        rejected = defaultdict(list)
        for one in family:
            if one.status == "rejected" and len(bone_pair(one)) == 2:
                rejected[bone_pair(one)].append(one)
        for one in family:
            for other in rejected.get(bone_pair(one), []) if one.status in JOINED else []:
                reason = tr(
                    "“{one}” contradicts “{other}”. Retract one of them first.",
                    one=one.step,
                    other=other.step,
                )
                yield violation("contradiction", reason, one, other)


def _torn_joins(verdicts: Sequence[Verdict]) -> Iterator[Violation]:
    """An accepted pose holds only while the scales of its two scans keep their proportion."""
    for one in verdicts:
        if one.kind == kinds.JOIN.name and one.status == "accepted" and one.is_torn:
            reason = tr(
                "With {a} at {a_dpi:g} dpi and {b} at {b_dpi:g} dpi, the accepted join {join} would not fit. "
                "Change the scales of its whole group alike, or retract it first.",
                a=one.a.label,
                a_dpi=one.a.dpi,
                b=one.b.label,
                b_dpi=one.b.dpi,
                join=one.label,
            )
            yield Violation(("scale", one.subject), reason, [one.a.key, one.b.key], (kinds.JOIN, kinds.SCALE))


def _misfits(store: Store, verdicts: Sequence[Verdict], shaped: set[str]) -> Iterator[Violation]:
    """The poses of a group agree, lay no piece over another, show one side, and close no rejected seam."""
    joins = [one for one in verdicts if one.kind == kinds.JOIN.name and len(one.pair) == 2]
    posed = [one for one in joins if one.status == "accepted" and one.b_to_a]
    groups = connected((one.a.fragment_key, one.b.fragment_key) for one in posed)
    wanted = {groups[key] for key in shaped if key in groups}
    posed = [one for one in posed if groups[one.a.fragment_key] in wanted]
    assembler, layouts = Assembler(store), Layouts[Part]()
    for one in posed:
        try:
            link = one.b_to_a and assembler.link(one.a, one.b, one.b_to_a)
        except EstampageError:  # A lost original must not stop every decision about its group.
            continue
        if link and (reason := _misfit(one, link, layouts, assembler)):
            keys = [scan.key for other in posed for scan in (other.a, other.b)]
            yield Violation(("pose", one.subject), reason, keys, ())
        if link:
            layouts.add(link)
    rejected = [one for one in joins if one.status == "rejected"]
    for layout in layouts.all() if rejected else ():
        yield from _closed_seams(store, rejected, assembler.placements(layout))


def _closed_seams(store: Store, rejected: Sequence[Verdict], group: list[Placement]) -> Iterator[Violation]:
    """A group does not lay two pieces edge to edge that were rejected as a join."""
    for one in rejected:
        ends = ([piece.laid for piece in group if piece.scan.fragment == id_] for id_ in one.pair)
        if any(measure_contact(a, b).is_seam for a, b in product(*ends)):
            reason = tr(
                "Accepted joins would lay {a} and {b} edge to edge, against “{step}”. "
                "Retract the rejection, or one of those joins, first.",
                a=one.a.fragment,
                b=one.b.fragment,
                step=one.step,
            )
            keys = store.held_keys({piece.scan.fragment_key for piece in group})
            yield Violation(("closed", one.subject), reason, keys, _PAIRING)


def _misfit(join: Verdict, link: Link[Part], layouts: Layouts[Part], assembler: Assembler) -> str:
    """Why a join does not fit the earlier ones of its group; empty if it does."""
    sides = {assembler.scans[key].side for key, _ in (*layouts.of(link.a), *layouts.of(link.b))} - {""}
    if len(sides) > 1:
        one, other, *_ = (tr(SIDE_NAMES[side]) for side in sorted(sides))
        return tr(
            "{join} would mix the {one} and the {other} in one group.", join=join.label, one=one, other=other
        )
    if (clash := layouts.clash(link, assembler.outlines)) is None:
        return ""
    first, second = (assembler.scans[key].label for key, _ in (clash.a, clash.b))
    if clash.off_mm:
        return tr(
            "{join} does not fit: accepted joins already hold {piece} {mm:.0f} mm from this place.",
            join=join.label,
            piece=second,
            mm=clash.off_mm,
        )
    return tr(
        "With {join}, {piece} would lie over {area:.0f} mm² of {other}, which is in the same group.",
        join=join.label,
        piece=second,
        area=clash.overlap_mm2,
        other=first,
    )
