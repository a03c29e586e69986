"""Deciding on two fragments that a person names by their ids."""

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.workflows.joins.decisions import accept_join, reject_join
from estampage.workflows.joins.search import stored_joins


def accept(
    collection: Collection, a: str, b: str, *, distant: bool = False, author: str = "", note: str = ""
) -> None:
    """Accept the join that a search proposed for two fragments; or a `distant` one, which has no pose."""
    first, second = collection.fragment(a), collection.fragment(b)
    if distant:
        accept_join(
            collection, first.scans[0], second.scans[0], None, touching=False, author=author, note=note
        )
        return
    results = stored_joins(collection)
    if results is None or (join := results.between(first.id, second.id)) is None:
        raise EstampageError(
            f"No search has proposed {first.id}+{second.id}, so its pose is unknown. Search for one of them "
            "(join --fragment), lay them together on the light table, or list them as a known join."
        )
    accept_join(collection, join.a, join.b, join.b_to_a, author=author, note=note)


def reject(collection: Collection, a: str, b: str, *, author: str = "", note: str = "") -> None:
    """Record that two fragments do not join."""
    first, second = collection.fragment(a), collection.fragment(b)
    reject_join(collection, first.scans[0], second.scans[0], author=author, note=note)
