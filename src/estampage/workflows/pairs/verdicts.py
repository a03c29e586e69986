"""Verdicts on joins and on duplicates. Each takes the scans and the pose that the person saw.

Nothing here looks up a search. The gate refuses what would break a rule.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from estampage.cache import short_hash
from estampage.collection import Change, Collection, Scan, Step, kinds, pair_subject
from estampage.collection.kinds import Kind
from estampage.collection.kinds.pairs import DuplicateValue, JoinValue, Relation
from estampage.collection.outlines import OUTLINES
from estampage.collection.verdicts import STATUS_NAMES, JoinRecord, decisions_between
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.messages import Message, enumeration, tr, tr_later

Ruling = Literal["accepted", "rejected", "deferred"]

_DUPLICATE_SUMMARIES = {
    "accepted": tr_later("Confirm {a} and {b} as duplicates"),
    "rejected": tr_later("Reject {a} and {b} as duplicates"),
    "deferred": tr_later("Defer {a} and {b} as duplicates"),
    None: tr_later("Retract the verdict on {a} and {b} as duplicates"),
}


@dataclass(frozen=True)
class Overlay:
    """How two scans were shown to lie on each other."""

    b_to_a_px: list[float]
    relation: Relation
    verified: bool


def accept_join(
    collection: Collection,
    a: Scan,
    b: Scan,
    b_to_a: Pose | None,
    *,
    touching: bool = True,
    source: str = "",
    author: str = "",
    note: str = "",
) -> Step:
    """Record a join, with its pose in millimetres if known. It replaces an earlier verdict on the pair.

    `source` says where the pose comes from, if the person did not see it.
    """
    pair = ("+" if touching else "-").join(one.label if b_to_a else one.fragment for one in (a, b))
    summary = Message("Accept {pair}", {"pair": pair})
    if source:
        summary = Message("Accept {pair}, in the pose from {source}", {"pair": pair, "source": source})
    with collection.gate():
        note = with_earlier_notes(collection, kinds.JOIN, [(a, b)], "accepted", author, note)
        with collection.step(summary, author=author, note=note) as step:
            record_verdict(collection, "accepted", a, b, b_to_a, touching=touching)
    return step


def reject_join(
    collection: Collection, a: Scan, b: Scan, b_to_a: Pose | None = None, *, author: str = "", note: str = ""
) -> Step:
    """Record that two fragments do not join, with the pose that was judged. They are not proposed again."""
    with collection.gate():
        note = with_earlier_notes(collection, kinds.JOIN, [(a, b)], "rejected", author, note)
        with collection.step(
            Message("Reject {pair}", {"pair": _pair(a, b)}), author=author, note=note
        ) as step:
            record_verdict(collection, "rejected", a, b, b_to_a)
    return step


def defer_join(
    collection: Collection, a: Scan, b: Scan, b_to_a: Pose | None = None, *, author: str = "", note: str = ""
) -> Step:
    """Put an undecided pair aside for later, with the pose that was proposed."""
    with collection.step(Message("Defer {pair}", {"pair": _pair(a, b)}), author=author, note=note) as step:
        status = JoinRecord(collection, [a.fragment_key]).status(a.fragment, b.fragment)
        if status not in ("", "deferred"):
            raise EstampageError(
                tr("{pair} is already {status}.", pair=_pair(a, b), status=tr(STATUS_NAMES[status]))
            )
        record_verdict(collection, "deferred", a, b, b_to_a)
    return step


def retract_join(collection: Collection, a: str, b: str, *, author: str = "", note: str = "") -> Step:
    """Withdraw whatever was decided about two fragments as a join."""
    with collection.gate():
        first, second = sorted(map(collection.fragment, (a, b)), key=lambda one: one.id)
        pair = f"{first.id}+{second.id}"
        if not (decided := decisions_between(collection, kinds.JOIN, first.key, second.key)):
            raise EstampageError(tr("Nothing has been decided about {pair}.", pair=pair))
        with collection.step(Message("Retract {pair}", {"pair": pair}), author=author, note=note) as step:
            collection.apply(Change(kinds.JOIN, one.subject, None) for one in decided)
    return step


def record_verdict(
    collection: Collection,
    verdict: Ruling,
    a: Scan,
    b: Scan,
    b_to_a: Pose | None = None,
    *,
    touching: bool = True,
) -> None:
    """Within a step: log a verdict in place of the earlier ones on the pair."""
    seen = a, b
    a, b = collection.scan(a.key), collection.scan(b.key)
    if a.fragment_key == b.fragment_key:
        raise EstampageError(tr("{id} cannot join itself.", id=a.fragment))
    if b_to_a and [one.dpi for one in seen] != [a.dpi, b.dpi]:
        raise _outdated(seen)
    ends = (a.key, b.key) if b_to_a else (a.fragment_key, b.fragment_key)
    matrix = b_to_a.to_pixels(b.mm_per_px, a.mm_per_px) if b_to_a else None
    # The obverses and the reverses of one join may each be accepted, with their own poses.
    outdated = [
        Change(kinds.JOIN, one.subject, None)
        for one in decisions_between(collection, kinds.JOIN, a.fragment_key, b.fragment_key)
        if one.subject != pair_subject(*ends)
        and not (matrix and one.value["b_to_a"] and one.value["verdict"] == verdict == "accepted")
    ]
    value = JoinValue(verdict=verdict, a=ends[0], b=ends[1], b_to_a=matrix, touching=touching)
    collection.apply([*outdated, Change(kinds.JOIN, pair_subject(*ends), value)])


def rule_on_duplicate(
    collection: Collection,
    a: Scan,
    b: Scan,
    ruling: Ruling | None,
    overlay: Overlay | None = None,
    *,
    author: str = "",
    note: str = "",
) -> Step:
    """Log a verdict on two scans as duplicates, with how they were overlaid. None withdraws the verdict."""
    if ruling not in _DUPLICATE_SUMMARIES:
        raise EstampageError(
            tr("A verdict is accepted, rejected or deferred, not {verdict}.", verdict=ruling)
        )
    with collection.gate():
        a, b = collection.scan(a.key), collection.scan(b.key)
        ids = {"a": a.fragment, "b": b.fragment}
        if a.fragment_key == b.fragment_key:
            raise EstampageError(tr("{id} cannot be a duplicate of itself.", id=a.fragment))
        earlier = decisions_between(collection, kinds.DUPLICATE, a.fragment_key, b.fragment_key)
        if not (ruling or earlier):
            raise EstampageError(tr("Nothing has been decided about {a} and {b} as duplicates.", **ids))
        if ruling == "deferred" and any(one.value["verdict"] != "deferred" for one in earlier):
            raise EstampageError(tr("{a} and {b} are already decided as duplicates.", **ids))
        values: dict[str, DuplicateValue | None] = {one.subject: None for one in earlier}
        if ruling:
            value = DuplicateValue(
                verdict=ruling, a=a.fragment_key, b=b.fragment_key, b_to_a=None, relation=""
            )
            if overlay:
                value.update({"a": a.key, "b": b.key, "b_to_a": overlay.b_to_a_px})
                value.update({"relation": overlay.relation, "verified": overlay.verified})
            values[pair_subject(value["a"], value["b"])] = value
            note = with_earlier_notes(collection, kinds.DUPLICATE, [(a, b)], ruling, author, note)
        summary = Message(_DUPLICATE_SUMMARIES[ruling], dict(ids))
        with collection.step(summary, author=author, note=note) as step:
            collection.apply(Change(kinds.DUPLICATE, subject, one) for subject, one in values.items())
    return step


def with_earlier_notes(
    collection: Collection,
    kind: Kind[Any],
    pairs: Sequence[tuple[Scan, Scan]],
    ruling: Ruling,
    author: str,
    note: str,
) -> str:
    """Make a ruling's note. It keeps those of a deferral and, unless it has its own, of the same ruling."""
    kept_rulings = ("deferred",) if note else ("deferred", ruling)
    steps = [
        one.step
        for a, b in pairs
        for one in decisions_between(collection, kind, a.fragment_key, b.fragment_key)
        if one.value["verdict"] in kept_rulings and one.step.note not in note
    ]
    kept = (one.note if one.author in ("", author) else f"{one.note} ({one.author})" for one in steps)
    return " / ".join(filter(None, dict.fromkeys([*kept, note])))


def view_token(collection: Collection, scans: Sequence[Scan]) -> str:
    """Names all that a verdict on these scans rests on: their fragments, scales, outlines and verdicts."""
    present = collection.scans_by_key(scan.key for scan in scans)
    fragments = {scan.fragment_key for scan in present.values()}
    decisions = collection.log.about(collection.held_keys(fragments), [kinds.JOIN, kinds.DUPLICATE])
    holders = collection.holders(one.value[end] for one in decisions for end in "ab")
    among = [one.id for one in decisions if {holders[one.value[end]] for end in "ab"} <= fragments]
    return short_hash(sorted(fragments), OUTLINES.stamps(collection, list(present.values())), among)


def require_view(collection: Collection, scans: Sequence[Scan], seen: str) -> None:
    """Within a gate: refuse to go on if the `view_token` is no longer the one that the person saw."""
    if view_token(collection, scans) != seen:
        raise _outdated(scans)


def _outdated(scans: Sequence[Scan]) -> EstampageError:
    return EstampageError(
        tr(
            "Something about {scans} was changed elsewhere meanwhile. Look again at how it now stands.",
            scans=enumeration(dict.fromkeys(scan.label for scan in scans)),
        )
    )


def _pair(a: Scan, b: Scan) -> str:
    return f"{a.fragment}+{b.fragment}"
