"""`estampage remove`."""

from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, Note, console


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
    from estampage.workflows.scans.listing import remove

    with Collection(folder) as collection:
        scans = remove(collection, names, author=author, note=note)
    console.print(f"Removed {', '.join(scan.label for scan in scans)}. `estampage undo` takes this back.")
