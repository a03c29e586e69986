"""`estampage undo` and `redo`."""

from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, console
from estampage.messages import tr

Number = Annotated[int | None, typer.Argument(min=1, max=10**12, help="A number from `estampage history`.")]


def undo(folder: CollectionFolder, step: Number = None, author: Author = "") -> None:
    """Take back the latest step, or an earlier one."""
    from estampage.collection import Collection

    with Collection(folder) as collection:
        console.print(tr("Undone: {step}", step=collection.undo(step, author=author).summary))


def redo(folder: CollectionFolder, step: Number = None, author: Author = "") -> None:
    """Take again the step that was undone last, or another."""
    from estampage.collection import Collection

    with Collection(folder) as collection:
        console.print(tr("Redone: {step}", step=collection.redo(step, author=author).summary))
