"""`estampage history`."""

from typing import Annotated

import typer

from estampage.cli.terminal import CollectionFolder, console
from estampage.messages import tr


def command(
    folder: CollectionFolder, last: Annotated[int, typer.Option(min=1, help="How many steps to show.")] = 30
) -> None:
    """Show what people decided, newest first."""
    from estampage.collection import Collection
    from estampage.collection.wording import values_set

    with Collection(folder) as collection:
        steps = collection.history(last + 1)
        for step in steps[:last]:
            parts = [str(step), *values_set(collection, step), *([tr("undone")] if step.undone else [])]
            console.print(f"{step.id:>5}  {step.at}  {' · '.join(parts)}")
    if steps[last:]:
        console.print(tr("There are earlier steps. --last shows more."))
    if not steps:
        console.print(tr("Nothing has been decided yet."))
