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
    """Tune the join models on a collection's accepted joins, on a GPU if there is one."""
    from estampage.collection import Collection
    from estampage.workflows.joins.tuning import forget_tuning, tune_joins

    with Collection(folder) as collection, progress_bar() as progress:
        if reset:
            forget_tuning(collection)
            console.print(tr("The collection uses the shipped models."))
            return
        result = tune_joins(collection, steps=steps, progress=progress)
    console.print(
        tr(
            "Tuned on {groups} groups. On {queries} queries set aside, mean reciprocal rank is {shipped:.2f} "
            "with the shipped models and {tuned:.2f} with the tuned ones.",
            **vars(result),
        )
    )
    console.print(
        tr("The collection now uses the tuned models; its next search starts afresh.")
        if result.adopted
        else tr("The tuned models are worse, so nothing was changed.")
    )
