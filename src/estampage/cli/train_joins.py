"""`estampage train joins`."""

from typing import Annotated

import typer

from estampage.cli.terminal import CollectionFolder, console, progress_bar
from estampage.messages import tr


def command(
    folder: CollectionFolder,
    steps: Annotated[int, typer.Option(min=1, help=tr("Batches to train the edge encoder on."))] = 300,
    reset: Annotated[bool, typer.Option("--reset", help=tr("Return to the shipped models instead."))] = False,
) -> None:
    """Tune the join search on your known and accepted joins, if joins set aside then do better."""
    from estampage.collection import Collection
    from estampage.workflows.joins.tuning import forget_tuning, tune_joins

    with Collection(folder) as collection, progress_bar() as progress:
        if reset:
            forget_tuning(collection)
            console.print(tr("The collection uses the shipped models."))
            return
        result = tune_joins(collection, steps=steps, progress=progress)
    console.print("\n".join(result.lines()))
