"""`estampage known`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, console


def command(
    folder: CollectionFolder,
    file: Annotated[Path, typer.Argument(help="A text file or table of joins, each written as A+B+C.")],
    book: Annotated[str, typer.Option(metavar="NAME", help="The catalogue of bare numbers.")] = "",
    author: Author = "",
) -> None:
    """Import a list of known joins, so that they are not found again."""
    from estampage.collection import Collection
    from estampage.workflows.joins.known import import_known_joins

    with Collection(folder) as collection:
        result = import_known_joins(collection, file, book=book, author=author)
    console.print(f"{result.added:,} joins marked as known; {result.already:,} were known already.")
    for heading, lines in (
        ("Ids that could not be resolved:", result.unresolved),
        ("Left as they are, having been rejected or confirmed as duplicates here:", result.disputed),
    ):
        if lines:
            console.print("\n  ".join([heading, *lines]))
