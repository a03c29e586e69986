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
    from estampage.workflows.light_table.tables import deliberate_steps

    with Collection(folder) as collection:
        if step is None:
            step = next(
                (one.id for one in deliberate_steps(collection) if not one.undone), 0
            )  # 0 is no step.
        console.print(f"Undone: {collection.undo(step).summary}")
