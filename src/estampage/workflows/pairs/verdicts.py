"""Accepting, rejecting, deferring and retracting joins. The gate refuses what would break a rule."""

from collections.abc import Sequence
from typing import Literal

from estampage.collection import Change, Collection, Scan, Step, kinds, pair_subject
from estampage.collection.cache import short_hash
from estampage.collection.kinds.pairs import JoinValue
from estampage.collection.outlines import outline_stamps
from estampage.collection.verdicts import STATUS_NAMES, JoinRecord, decisions_between
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.messages import Message, enumeration, tr


def accept_join(
    collection: Collection,
    a: Scan,
    b: Scan,
    b_to_a: Pose | None,
    *,
    touching: bool = True,
    author: str = "",
    note: str = "",
) -> Step:
    """Record a join, with its pose in millimetres if known. It replaces an earlier verdict on the pair."""
    summary = Message("Accept {pair}", {"pair": f"{a.label}{'+' if touching else '-'}{b.label}"})
    with collection.step(summary, author=author, note=note) as step:
        record_verdict(collection, "accepted", a, b, b_to_a, touching=touching)
    return step


def reject_join(collection: Collection, a: Scan, b: Scan, *, author: str = "", note: str = "") -> Step:
    """Record that two fragments do not join. They are not proposed again."""
    with collection.step(Message("Reject {pair}", {"pair": _pair(a, b)}), author=author, note=note) as step:
        record_verdict(collection, "rejected", a, b)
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
        first, second = sorted(
            (collection.scans_named(name)[0] for name in (a, b)), key=lambda one: one.fragment
        )
        pair = _pair(first, second)
        if not (
            decided := decisions_between(collection, kinds.JOIN, first.fragment_key, second.fragment_key)
        ):
            raise EstampageError(tr("Nothing has been decided about {pair}.", pair=pair))
        with collection.step(Message("Retract {pair}", {"pair": pair}), author=author, note=note) as step:
            collection.apply(Change(kinds.JOIN, one.subject, None) for one in decided)
    return step


def record_verdict(
    collection: Collection,
    verdict: Literal["accepted", "known", "rejected", "deferred"],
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


def view_token(collection: Collection, scans: Sequence[Scan]) -> str:
    """Names all that a verdict on these scans rests on: their fragments, scales, outlines and verdicts."""
    present = collection.scans_by_key(scan.key for scan in scans)
    fragments = {scan.fragment_key for scan in present.values()}
    decisions = collection.log.about(collection.held_keys(fragments), [kinds.JOIN, kinds.DUPLICATE])
    holders = collection.holders(one.value[end] for one in decisions for end in "ab")
    among = [one.id for one in decisions if {holders[one.value[end]] for end in "ab"} <= fragments]
    return short_hash(sorted(fragments), outline_stamps(collection, list(present.values())), among)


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
