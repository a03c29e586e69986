"""`estampage history`."""

from typing import Annotated

import typer

from estampage.cli.terminal import CollectionFolder, console


def command(
    folder: CollectionFolder, last: Annotated[int, typer.Option(min=1, help="How many steps to show.")] = 30
) -> None:
    """Show what people decided, newest first."""
    from estampage.collection import Collection
    from estampage.workflows.light_table.tables import deliberate_steps

    with Collection(folder) as collection:
        actions = deliberate_steps(collection)[:last]
    for action in actions:
        details = (action.author, action.note, "undone" if action.undone else "")
        console.print(f"{action.id:>5}  {action.at}  " + " · ".join(filter(None, (action.summary, *details))))
    if not actions:
        console.print("Nothing has been decided yet.")
