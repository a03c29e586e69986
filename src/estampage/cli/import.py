"""`estampage import`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, console, errors, progress_bar
from estampage.messages import tr


def command(
    folder: CollectionFolder,
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="JSON files, folders of them, or a database."),
    ],
    author: Author = "",
) -> None:
    """Take in a colleague's decisions, or sign boxes from LabelMe or COCO."""
    from estampage.collection import Collection
    from estampage.workflows.importing.files import import_files

    with Collection(folder) as collection, progress_bar() as progress:
        imported = import_files(collection, sources, author=author, progress=progress)
    for failure in imported.failures:
        errors.print(tr("Not imported: {reason}", reason=failure))
    for line in imported.lines():
        console.print(line)
    if imported.failures:
        raise typer.Exit(1)
