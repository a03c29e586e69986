"""`estampage merge`."""

from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, console
from estampage.messages import enumeration, tr


def command(
    folder: CollectionFolder,
    names: Annotated[
        list[str], typer.Argument(metavar="ID ID...", help="The fragments. The first one's id is kept.")
    ],
    author: Author = "",
) -> None:
    """Make one fragment of several that are the same piece. The other ids become its aliases."""
    from estampage.collection import Collection
    from estampage.workflows.scans.edits import merge

    with Collection(folder) as collection:
        merge(collection, names, author=author)
        merged = collection.fragment(names[0])
    console.print(
        tr(
            "{id} is now also {aliases}. `estampage undo` takes this back.",
            id=merged.id,
            aliases=enumeration(merged.aliases),
        )
    )
