"""Accepting, rejecting, deferring and retracting joins."""

from estampage.collection import Collection, Scan, pair_subject
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.names import sides_agree
from estampage.workflows.joins.assemblies import Assembler
from estampage.workflows.joins.verdicts import JoinRecord, Status, read_verdicts


def accept_join(
    collection: Collection,
    a: Scan,
    b: Scan,
    b_to_a: Pose | None,
    *,
    touching: bool = True,
    author: str = "",
    note: str = "",
) -> None:
    """Record a join, with its pose in millimetres if known, unless it contradicts its group."""
    summary = f"Accept {a.label}{'+' if touching else '-'}{b.label}"
    # Checked inside the action, so that two people cannot accept joins that contradict each other.
    with collection.action(summary, author=author, note=note):
        if reason := objection(collection, a, b, b_to_a):
            raise EstampageError(f"Cannot join {a.label} and {b.label}: {reason}.")
        _record(collection, "accepted", a, b, b_to_a, touching)


def reject_join(collection: Collection, a: Scan, b: Scan, *, author: str = "", note: str = "") -> None:
    """Record that two fragments do not join. They are not proposed again."""
    with collection.action(f"Reject {a.fragment}+{b.fragment}", author=author, note=note):
        _record(collection, "rejected", a, b)


def defer_join(collection: Collection, a: Scan, b: Scan, *, author: str = "", note: str = "") -> None:
    """Put an undecided pair aside for later."""
    with collection.action(f"Defer {a.fragment}+{b.fragment}", author=author, note=note):
        if (status := JoinRecord(collection).status(a.fragment, b.fragment)) not in ("", "deferred"):
            raise EstampageError(f"{a.fragment}+{b.fragment} is already {status}.")
        _record(collection, "deferred", a, b)


def retract_join(collection: Collection, a: str, b: str, *, author: str = "", note: str = "") -> None:
    """Withdraw whatever was decided about two fragments."""
    pair = {collection.fragment(name).id for name in (a, b)}
    with collection.action(f"Retract {'+'.join(sorted(pair))}", author=author, note=note):
        subjects = [one.subject for one in read_verdicts(collection) if one.pair == pair]
        if not subjects:
            raise EstampageError(f"Nothing has been decided about {a}+{b}.")
        for subject in subjects:
            collection.decide("join", subject, None)


def objection(collection: Collection, a: Scan, b: Scan, b_to_a: Pose | None) -> str:
    """Why two scans cannot be joined so, in words; empty if they can."""
    standing = JoinRecord(collection)
    if a.fragment != b.fragment and standing.are_duplicates(a.fragment, b.fragment):
        return "they are confirmed duplicates"
    if b_to_a is None:
        return ""
    if not sides_agree(a.side, b.side):
        return f"one scan shows the {a.side} and the other the {b.side}"
    assembler = Assembler(collection)
    group = {id_ for ids in standing.groups() if a.fragment in ids or b.fragment in ids for id_ in ids}
    # A new pose for the same two scans replaces the old one.
    others = [
        one for one in standing.verdicts if one.pair <= group and one.subject != pair_subject(a.key, b.key)
    ]
    layouts = assembler.layouts(others)
    if (link := assembler.link(a, b, b_to_a)) is None:
        return "a scan has no outline"
    sides = {assembler.scans[key].side for key, _ in (*layouts.of(link.a), *layouts.of(link.b))} - {""}
    if len(sides) > 1:
        return f"their group would mix the {' and the '.join(sorted(sides))}"
    if (clash := layouts.clash(link, assembler.rings_mm)) is None:
        return ""
    first, second = (assembler.scans[key].label for key, _ in (clash.a, clash.b))
    if clash.off_mm:
        return f"accepted joins already hold {second} {clash.off_mm:.0f} mm from this place"
    return f"{second} would lie over {clash.overlap_mm2:.0f} mm² of {first}, which is in the same group"


def join_value(
    status: Status, a: Scan, b: Scan, b_to_a: Pose | None = None, touching: bool = True
) -> dict[str, object]:
    """A verdict as it is logged. The pose is in the originals' pixels, so that no recomputation moves it."""
    matrix = b_to_a and b_to_a.to_pixels(b.mm_per_px, a.mm_per_px)
    return {"verdict": status, "a": a.key, "b": b.key, "b_to_a": matrix, "touching": touching}


def _record(
    collection: Collection,
    status: Status,
    a: Scan,
    b: Scan,
    b_to_a: Pose | None = None,
    touching: bool = True,
) -> None:
    if a.fragment == b.fragment:
        raise EstampageError(f"{a.fragment} cannot join itself.")
    subject = pair_subject(a.key, b.key)
    for earlier in read_verdicts(collection):
        # The obverses and the reverses of one join may each be accepted, with their own poses.
        outdated = earlier.pair == {a.fragment, b.fragment} and not earlier.status == status == "accepted"
        if outdated and earlier.subject != subject:
            collection.decide("join", earlier.subject, None)
    collection.decide("join", subject, join_value(status, a, b, b_to_a, touching))
