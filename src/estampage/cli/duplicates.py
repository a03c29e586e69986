"""`estampage duplicates`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from estampage.cli.terminal import CollectionFolder, CsvFile, ReportFile, console, errors, progress_bar
from estampage.errors import EstampageError

PRINTED_PAIRS = 30
DOUBTFUL_IN_REPORT = 20


def command(
    folder: CollectionFolder,
    image: Annotated[
        Path | None, typer.Option(help="Ask whether this picture is already in the collection.")
    ] = None,
    book: Annotated[str | None, typer.Option(help="Check only this book, against all.")] = None,
    top: Annotated[int, typer.Option(min=1, help="Partners for each fragment in the table.")] = 50,
    csv: CsvFile = None,
    report: ReportFile = None,
    method: Annotated[
        Literal["learned", "dhf"] | None, typer.Option(help="The descriptor. [default: learned]")
    ] = None,
    network: Annotated[Path | None, typer.Option(help="DHF: another ONNX network.")] = None,
    low: Annotated[
        list[str] | None, typer.Option(help="DHF: a layer to take the entropy of. Repeatable.")
    ] = None,
    high: Annotated[
        list[str] | None, typer.Option(help="DHF: a layer to take the mean of. Repeatable.")
    ] = None,
    enhance: Annotated[
        Literal["stretch", "equalise"] | None,
        typer.Option(help="DHF: how to spread the greys. [default: stretch]"),
    ] = None,
) -> None:
    """Find the same bone in another book, another medium or a larger piece."""
    if image and book is not None:
        raise EstampageError("Give --image or --book, not both.")
    from estampage.collection import Collection
    from estampage.workflows.duplicates import reports
    from estampage.workflows.duplicates.search import duplicate_method, find_duplicates, find_picture

    chosen = duplicate_method(method, network=network, low=low or (), high=high or (), enhancement=enhance)
    with Collection(folder) as collection, progress_bar() as progress:
        if image:
            pairs = find_picture(collection, image, method=chosen, top=top, progress=progress)
        else:
            search = find_duplicates(collection, book=book, method=chosen, top=top, progress=progress)
            pairs = search.best_pairs(DOUBTFUL_IN_REPORT)
            for scan in search.blank:
                errors.print(f"Left out, since no bone was found in it: {scan.label}")
        verified = [pair for pair in pairs if pair.relation]
        if csv:
            reports.write_duplicates_table(csv, [pairs] if image else search.lists())
        if report:
            reports.write_duplicates_report(
                collection, report, pairs[: len(verified) + DOUBTFUL_IN_REPORT], progress
            )
        joins = reports.witnessed_joins(collection, verified)

    for pair in verified[:PRINTED_PAIRS]:
        console.print(
            f"{pair.score:6.1f}  {reports.headline(pair)}  ({pair.relation})  {pair.scale_note}".rstrip()
        )
    for join in joins[:PRINTED_PAIRS]:
        console.print(join)
    if image:
        console.print(
            f"{image} is already in the collection." if verified else f"No duplicate of {image} was found."
        )
    else:
        more = f", of which the best {PRINTED_PAIRS} are shown" if len(verified) > PRINTED_PAIRS else ""
        console.print(f"Pairs of duplicates: {len(verified)}{more}.")
