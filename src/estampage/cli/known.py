"""`estampage known`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, console
from estampage.messages import tr

UNRESOLVED_SHOWN = 100


def command(
    folder: CollectionFolder,
    file: Annotated[Path, typer.Argument(help=tr("A text file or table of joins, each written as A+B+C."))],
    book: Annotated[str, typer.Option(metavar="NAME", help=tr("The catalogue of bare numbers."))] = "",
    author: Author = "",
) -> None:
    """Import a list of known joins, so that they are not found again."""
    from estampage.collection import Collection
    from estampage.workflows.joins.known.importing import import_known_joins

    with Collection(folder) as collection:
        result = import_known_joins(collection, file, book=book, author=author)
    if result.unresolved:
        heading = tr("Ids that could not be resolved ({count:,}):", count=len(result.unresolved))
        more = ["…"] * (len(result.unresolved) > UNRESOLVED_SHOWN)
        console.print("\n  ".join([heading, *result.unresolved[:UNRESOLVED_SHOWN], *more]))
    console.print("\n".join(result.lines()))
    if result.added > result.unscanned:
        console.print(
            tr("Confirm their poses under Review, Known. `estampage evaluate` tests the search on them.")
        )
