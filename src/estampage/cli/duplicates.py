"""`estampage duplicates`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from estampage.cli.terminal import CollectionFolder, CsvFile, ReportFile, console, errors, progress_bar
from estampage.errors import EstampageError
from estampage.messages import tr

PRINTED_PAIRS = 30


def command(
    folder: CollectionFolder,
    image: Annotated[
        Path | None, typer.Option(help=tr("Ask whether this picture is already in the collection."))
    ] = None,
    book: Annotated[str | None, typer.Option(help=tr("Check only this book, against all."))] = None,
    top: Annotated[int, typer.Option(min=1, help=tr("Partners for each fragment in the table."))] = 50,
    csv: CsvFile = None,
    report: ReportFile = None,
    method: Annotated[
        Literal["learned", "dhf"] | None, typer.Option(help=tr("The descriptor. [default: learned]"))
    ] = None,
    network: Annotated[Path | None, typer.Option(help=tr("DHF: another ONNX network."))] = None,
    low: Annotated[
        list[str] | None, typer.Option(help=tr("DHF: a layer to take the entropy of. Repeatable."))
    ] = None,
    high: Annotated[
        list[str] | None, typer.Option(help=tr("DHF: a layer to take the mean of. Repeatable."))
    ] = None,
    enhance: Annotated[
        Literal["stretch", "equalise"] | None,
        typer.Option(help=tr("DHF: how to spread the greys. [default: stretch]")),
    ] = None,
    every_pixel: Annotated[
        bool, typer.Option("--every-pixel", help=tr("DHF: count every pixel of a region, which is slow."))
    ] = False,
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help=tr("Search on this Dask cluster."))] = "",
) -> None:
    """Find the same bone in another book, another medium or a larger piece."""
    if image and book is not None:
        raise EstampageError(tr("Give --image or --book, not both."))
    from estampage.collection import Collection
    from estampage.workflows.duplicates import reports
    from estampage.workflows.duplicates.methods import duplicate_method
    from estampage.workflows.duplicates.results import DOUBTFUL_IN_REPORT
    from estampage.workflows.duplicates.search import find_duplicates, find_picture

    chosen = duplicate_method(
        method, network=network, low=low or (), high=high or (), enhancement=enhance, every_pixel=every_pixel
    )
    with Collection(folder) as collection, progress_bar() as progress:
        if image:
            pairs = find_picture(
                collection,
                image,
                method=chosen,
                top=top,
                scheduler=scheduler,
                progress=progress,
                notify=errors.print,
            )
        else:
            results = find_duplicates(
                collection, book=book, method=chosen, top=top, scheduler=scheduler, progress=progress
            )
            pairs = results.best_pairs(DOUBTFUL_IN_REPORT)
            for scan in results.blank:
                errors.print(tr("{scan} was left out, since no bone was found in it.", scan=scan.label))
            for scan, reason in results.unreadable:
                errors.print(tr("{scan} was left out. {reason}", scan=scan.label, reason=reason))
        verified = [pair for pair in pairs if pair.relation]
        if csv:
            reports.write_duplicates_table(csv, pairs if image else results.lists())
        if report:
            reports.write_duplicates_report(
                collection, report, pairs[: len(verified) + DOUBTFUL_IN_REPORT], progress
            )
        joins = reports.witnessed_joins(collection, verified)

    for pair in verified[:PRINTED_PAIRS]:
        console.print(
            f"{pair.score:6.1f}  {pair.label}  {reports.relation_sentence(pair)} {pair.scale_note}".rstrip()
        )
    for join in joins[:PRINTED_PAIRS]:
        console.print(join)
    if image and verified:
        console.print(tr("{path} is already in the collection.", path=image))
    elif image:
        console.print(tr("No duplicate of {path} was found.", path=image))
    elif len(verified) > PRINTED_PAIRS:
        console.print(
            tr(
                "Pairs of duplicates: {count:,}, of which the best {shown} are shown.",
                count=len(verified),
                shown=PRINTED_PAIRS,
            )
        )
    else:
        console.print(tr("Pairs of duplicates: {count:,}.", count=len(verified)))
