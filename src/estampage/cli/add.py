"""`estampage add`."""

import sys
from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, console, errors, progress_bar
from estampage.messages import tr


def command(
    folder: CollectionFolder,
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help=tr("Pictures, PDFs, folders, tables, or IIIF manifests.")),
    ],
    book: Annotated[str, typer.Option(help=tr("The catalogue's name, put before bare numbers."))] = "",
    dpi: Annotated[float | None, typer.Option(help=tr("The scale, where a table gives none."))] = None,
    split: Annotated[
        bool,
        typer.Option("--split", help=tr("Make a fragment of each piece on a page, and read its number.")),
    ] = False,
    pages: Annotated[str, typer.Option(help=tr("Pages of a PDF, TIFF or manifest, such as 1-3,8,20-."))] = "",
    medium: Annotated[str, typer.Option(help=tr("rubbing, copy or photograph, if the guess is wrong."))] = "",
    text_source: Annotated[
        str, typer.Option(help=tr("The editor of a table's texts, which then stand beside yours."))
    ] = "",
    as_new: Annotated[
        bool, typer.Option("--as-new", help=tr("Also take numbers that look like mistakes"))
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help=tr("Give every list in the summary in full."))
    ] = False,
    author: Author = "",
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
            text_source=text_source,
            as_new=as_new,
            author=author,
            progress=progress,
        )
    for failure in summary.failures:
        errors.print(tr("Not added: {failure}", failure=failure))
    for line in summary.lines(names=sys.maxsize) if verbose else summary.lines():
        console.print(line)
    if summary.doubted_tags or summary.odd_scale:
        console.print(tr("--dpi gives a scale."))
    if summary.near_misses:
        console.print(tr("--book says which book bare numbers are of. --as-new takes numbers as they are."))
    if summary.crowded:
        console.print(tr("--split splits pages."))
    if summary.failures:
        raise typer.Exit(1)
