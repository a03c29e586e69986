"""`estampage remove`."""

from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, Note, console
from estampage.messages import enumeration, tr


def command(
    folder: CollectionFolder,
    names: Annotated[
        list[str], typer.Argument(metavar="ID...", help="Fragments, or sides such as 合5549反.")
    ],
    author: Author = "",
    note: Note = "",
) -> None:
    """Take fragments out of a collection. `estampage undo` puts them back."""
    from estampage.collection import Collection
    from estampage.workflows.scans.removing import remove, work_on

    with Collection(folder) as collection:
        unpictured = [one.id for one in map(collection.fragment, names) if not one.scans]
        scans = remove(collection, names, author=author, note=note)
        hidden = work_on(collection, scans)
    labels = enumeration([*(scan.label_with_medium for scan in scans), *unpictured])
    console.print(tr("Removed {scans}. `estampage undo` takes this back.", scans=labels))
    for step in hidden:
        console.print(tr("This goes with it, and comes back with it: {step}.", step=step))
