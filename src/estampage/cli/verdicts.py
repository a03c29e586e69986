"""`estampage accept`, `reject` and `retract`."""

from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, Note, print_step

First = Annotated[str, typer.Argument(metavar="A", help="A fragment's id or alias.")]
Second = Annotated[str, typer.Argument(metavar="B", help="The other fragment.")]


def accept(
    folder: CollectionFolder,
    a: First,
    b: Second,
    distant: Annotated[bool, typer.Option("--distant", help="They do not touch: record no pose.")] = False,
    author: Author = "",
    note: Note = "",
) -> None:
    """Accept a join, in the pose that the search found."""
    from estampage.collection import Collection
    from estampage.workflows.joins.by_name import accept

    with Collection(folder) as collection:
        print_step(collection, accept(collection, a, b, distant=distant, author=author, note=note))


def reject(folder: CollectionFolder, a: First, b: Second, author: Author = "", note: Note = "") -> None:
    """Reject a pair, so that it is never proposed again."""
    from estampage.collection import Collection
    from estampage.workflows.joins.by_name import reject

    with Collection(folder) as collection:
        print_step(collection, reject(collection, a, b, author=author, note=note))


def retract(folder: CollectionFolder, a: First, b: Second, author: Author = "", note: Note = "") -> None:
    """Withdraw what was decided about a pair."""
    from estampage.collection import Collection
    from estampage.workflows.pairs.verdicts import retract_join

    with Collection(folder) as collection:
        print_step(collection, retract_join(collection, a, b, author=author, note=note))
