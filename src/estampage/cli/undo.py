"""`estampage undo`."""

from typing import Annotated

import typer

from estampage.cli.terminal import CollectionFolder, console


def command(
    folder: CollectionFolder,
    step: Annotated[int | None, typer.Argument(help="A number from `estampage history`.")] = None,
) -> None:
    """Take back the latest decision, or an earlier one."""
    from estampage.collection import Collection

    with Collection(folder) as collection:
        console.print(f"Undone: {collection.undo(step).summary}")
