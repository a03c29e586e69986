"""`estampage accept`, `reject` and `retract`."""

import sys
from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, Note, PoseNumber, console, print_step
from estampage.messages import tr

First = Annotated[str, typer.Argument(metavar="A", help="A fragment's id or alias.")]
Second = Annotated[str, typer.Argument(metavar="B", help="The other fragment.")]


def accept(
    folder: CollectionFolder,
    a: First,
    b: Second,
    pose: PoseNumber = None,
    distant: Annotated[bool, typer.Option("--distant", help="They do not touch: record no pose.")] = False,
    author: Author = "",
    note: Note = "",
) -> None:
    """Accept a join, in the pose that the queue shows."""
    from estampage.collection import Collection
    from estampage.workflows.joins.by_name import accept
    from estampage.workflows.joins.poses import PosesDisagree

    with Collection(folder) as collection:
        try:
            step = accept(collection, a, b, pose=pose, distant=distant, author=author, note=note)
        except PosesDisagree as disagreement:
            if not _can_ask():
                raise
            console.print(disagreement.listing)
            pose = typer.prompt(tr("Which pose?"), type=int)
            step = accept(collection, a, b, pose=pose, author=author, note=note)
        print_step(collection, step)


def _can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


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
