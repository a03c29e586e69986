"""`estampage check`."""

import typer

from estampage.cli.terminal import CollectionFolder, console, errors, progress_bar
from estampage.messages import tr


def command(folder: CollectionFolder) -> None:
    """Verify a collection, and rebuild what can be rebuilt."""
    from estampage.collection import Collection
    from estampage.workflows.scans.check import check

    with Collection(folder) as collection, progress_bar() as progress:
        checked = check(collection, progress=progress)
    for repair in checked.repairs:
        console.print(repair)
    for fault in checked.faults:
        errors.print(fault)
    if checked.faults:
        raise typer.Exit(1)
    console.print(
        tr(
            "The collection is sound. Scans: {scans:,}. Decisions: {decisions:,}.",
            scans=checked.scans,
            decisions=checked.decisions,
        )
    )
