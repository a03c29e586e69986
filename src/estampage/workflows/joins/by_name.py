"""Deciding on two fragments that a person names."""

from estampage.collection import Collection, Step
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.workflows.pairs.verdicts import accept_join, reject_join


def accept(
    collection: Collection, a: str, b: str, *, distant: bool = False, author: str = "", note: str = ""
) -> Step:
    """Accept the join that a search proposed for two fragments; or a `distant` one, which has no pose.

    Raises `EstampageError` if no search has proposed the two as they now are, or if a rule refuses the join.
    """
    first, second = collection.scans_named(a), collection.scans_named(b)
    if distant or first[0].fragment_key == second[0].fragment_key:
        return accept_join(collection, first[0], second[0], None, touching=False, author=author, note=note)

    from estampage.workflows.joins.queue import proposed_join

    if (join := proposed_join(collection, a, b)) is None:
        raise EstampageError(
            tr(
                "No search has proposed {a}+{b} as they now are, so its pose is unknown. Search again for "
                "one of them, lay them together on the light table, or list them as a known join.",
                a=a,
                b=b,
            )
        )
    return accept_join(collection, join.a, join.b, join.b_to_a, author=author, note=note)


def reject(collection: Collection, a: str, b: str, *, author: str = "", note: str = "") -> Step:
    """Record that two fragments do not join."""
    first, second = collection.scans_named(a), collection.scans_named(b)
    return reject_join(collection, first[0], second[0], author=author, note=note)
