"""Deciding on a candidate, or on two fragments that a person names."""

from itertools import product
from typing import TYPE_CHECKING

from estampage.collection import Collection, Step
from estampage.collection.verdicts import JoinRecord
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.workflows.pairs.verdicts import accept_join, defer_join, reject_join

if TYPE_CHECKING:  # The search takes long to import, and a rejection does not need it.
    from estampage.workflows.joins.join import Join
    from estampage.workflows.joins.known.posing import KnownPose


def accept(
    collection: Collection,
    a: "str | Join | KnownPose",
    b: str = "",
    *,
    pose: int | None = None,
    distant: bool = False,
    author: str = "",
    note: str = "",
) -> Step:
    """Accept a `Join` or `KnownPose` as it is, or two named fragments. A `distant` join gets no pose.

    Names take the pose that Review shows. Any other is named in the step's summary, and where searches
    disagree, an `EstampageError` lists the poses, for `pose` to pick one by its number.
    """
    if not isinstance(a, str):
        b_to_a = None if distant else a.b_to_a
        return accept_join(collection, a.a, a.b, b_to_a, touching=not distant, author=author, note=note)
    first, second = collection.scans_named(a), collection.scans_named(b)
    if distant or first[0].fragment_key == second[0].fragment_key:
        return accept_join(collection, first[0], second[0], None, touching=False, author=author, note=note)

    from estampage.workflows.joins.poses import choose_pose

    # Two bones are proposed once, by whichever of their confirmed duplicates fit best.
    record = JoinRecord(collection, [first[0].fragment_key, second[0].fragment_key])
    named = {scan.key for scan in (*first, *second)}
    for one in record.verdicts if pose is None else ():  # Accepting again, to add a note, keeps the pose.
        if one.status == "accepted" and one.b_to_a and {one.a.key, one.b.key} <= named:
            return accept_join(collection, one.a, one.b, one.b_to_a, author=author, note=note)
    names = product([a, *record.same_bone(first[0].fragment)], [b, *record.same_bone(second[0].fragment)])
    if (chosen := next(filter(None, (choose_pose(collection, *two, pose) for two in names)), None)) is None:
        if record.status(first[0].fragment, second[0].fragment) == "known":
            raise EstampageError(
                tr(
                    "No pose is on offer for the known join {pair}. Lay it on the light table.",
                    pair=f"{a}+{b}",
                )
            )
        raise EstampageError(
            tr(
                "No search has proposed {a}+{b} as they now are, so its pose is unknown. Search again for "
                "one of them, lay them together on the light table, or list them as a known join.",
                a=a,
                b=b,
            )
        )
    source = "" if chosen.queued else chosen.source
    return accept_join(collection, chosen.a, chosen.b, chosen.b_to_a, source=source, author=author, note=note)


def reject(collection: Collection, a: "str | Join", b: str = "", *, author: str = "", note: str = "") -> Step:
    """Record that a `Join`'s fragments, or two named ones, do not join."""
    if not isinstance(a, str):
        return reject_join(collection, a.a, a.b, a.b_to_a, author=author, note=note)
    first, second = collection.scans_named(a), collection.scans_named(b)
    return reject_join(collection, first[0], second[0], author=author, note=note)


def defer(collection: Collection, join: "Join", *, author: str = "", note: str = "") -> Step:
    """Put a `Join` aside for later, in its pose."""
    return defer_join(collection, join.a, join.b, join.b_to_a, author=author, note=note)
