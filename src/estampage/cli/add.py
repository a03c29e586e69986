"""`estampage add`."""

import sys
from typing import Annotated

import typer

from estampage.cli.terminal import CollectionFolder, console, errors, progress_bar


def command(
    folder: CollectionFolder,
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="Pictures, PDFs, folders, tables, or IIIF manifests."),
    ],
    book: Annotated[str, typer.Option(help="The catalogue's name, put before bare numbers.")] = "",
    dpi: Annotated[float | None, typer.Option(help="The scale, where a table gives none.")] = None,
    split: Annotated[bool, typer.Option("--split", help="Make a fragment of each piece on a page.")] = False,
    pages: Annotated[str, typer.Option(help="Pages of a PDF, TIFF or manifest, such as 1-3,8,20-.")] = "",
    medium: Annotated[str, typer.Option(help="rubbing, copy or photograph, if the guess is wrong.")] = "",
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Give every list in the summary in full.")
    ] = False,
) -> None:
    """Add scans to a collection, which is made if it is missing."""
    from estampage.collection import Collection
    from estampage.workflows.scans.add import add

    with Collection(folder, create=True) as collection, progress_bar() as progress:
        summary = add(
            collection,
            sources,
            book=book,
            dpi=dpi,
            medium=medium,
            split=split,
            pages=pages,
            progress=progress,
        )
    for failure in summary.failures:
        errors.print(f"Not added: {failure}")
    for line in summary.lines(names=sys.maxsize) if verbose else summary.lines():
        console.print(line)
    if summary.failures:
        raise typer.Exit(1)
