"""`estampage join`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from estampage.cli.property_options import with_property_options
from estampage.cli.terminal import CollectionFolder, CsvFile, ReportFile, WorkingSet, console, progress_bar
from estampage.errors import EstampageError
from estampage.messages import listing, percent, tr

if TYPE_CHECKING:
    from estampage.workflows.joins.results import JoinResults

PAIRS_PRINTED = 10
PAIRS_REPORTED = 200


@with_property_options
def command(
    folder: CollectionFolder,
    fragment: Annotated[str, typer.Option(metavar="ID", help=tr("Search only this fragment."))] = "",
    book: Annotated[str, typer.Option(metavar="NAME", help=tr("Search this book against everything."))] = "",
    working_set: WorkingSet = "",
    method: Annotated[Literal["learned", "eem"], typer.Option(help=tr("How edges are matched."))] = "learned",
    any_rotation: Annotated[
        bool, typer.Option("--any-rotation", help=tr("Do not take rubbings and copies as upright."))
    ] = False,
    top: Annotated[int, typer.Option(help=tr("Partners listed for each fragment."))] = 50,
    csv: CsvFile = None,
    report: ReportFile = None,
    edge: Annotated[
        str,
        typer.Option(metavar="X1,Y1,X2,Y2", help=tr("Search only from one pixel to the other, clockwise.")),
    ] = "",
    equal_pixel: Annotated[
        bool, typer.Option("--equal-pixel", help=tr("Use EEM's equal-pixel variant."))
    ] = False,
    eem_limit: Annotated[
        float | None,
        typer.Option(metavar="MM", help=tr("EEM's threshold on the mean distance; 1.2 unless given.")),
    ] = None,
    eem_samples: Annotated[
        int | None, typer.Option(metavar="N", help=tr("EEM's samples on an edge; 12 unless given."))
    ] = None,
    eem_step: Annotated[
        float | None,
        typer.Option(
            metavar="MM", help=tr("From one of EEM's samples to the next; else they span the edge.")
        ),
    ] = None,
    isn: Annotated[
        Path | None, typer.Option(metavar="FILE", help=tr("Another ISN for the method eem."))
    ] = None,
    loops: Annotated[bool, typer.Option(help=tr("Count three pieces that agree as evidence."))] = True,
    pictures_only: Annotated[
        bool, typer.Option("--pictures-only", help=tr("Do not read signs or look for duplicates first."))
    ] = False,
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help=tr("Search on this Dask cluster."))] = "",
    **limits: str,
) -> None:
    """Find the fragments that may join."""
    from estampage.collection import Collection
    from estampage.workflows.joins.search import find_edge_partners, find_joins

    if edge and (not fragment or book or scheduler):
        raise EstampageError(tr("--edge needs --fragment, and goes with no book or scheduler."))
    with Collection(folder) as collection:
        with progress_bar() as progress:
            shared: dict[str, Any] = {
                "working_set": working_set,
                "method": method,
                "any_rotation": any_rotation,
                "equal_pixel": equal_pixel,
                "eem_limit_mm": eem_limit,
                "eem_samples": eem_samples,
                "eem_step_mm": eem_step,
                "isn": isn,
                "top": top,
                "loops": loops,
                "pictures_only": pictures_only,
                "progress": progress,
                **limits,
            }
            if edge:
                results = find_edge_partners(collection, fragment, _points(edge), **shared)
            else:
                results = find_joins(collection, fragment=fragment, book=book, scheduler=scheduler, **shared)
        listed = top if fragment else PAIRS_REPORTED
        print_summary(results, listed)
        if csv:
            results.write_table(csv)
            console.print(tr("Table: {path}", path=csv))
        if report:
            results.write_report(report, count=listed)
            console.print(tr("Report: {path}", path=report))


def print_summary(results: "JoinResults", listed: int) -> None:
    """Print the best few pairs, and how many of them and of the best `listed` are likely true."""
    from estampage.collection.verdicts import STATUS_NAMES
    from estampage.workflows.joins.explaining import expected_words, reason_words
    from estampage.workflows.joins.pictures import measured

    console.print(
        tr("Searched {searched:,} of {pieces:,} pieces.", searched=results.searched, pieces=results.pieces)
    )
    for notice in results.notices():
        console.print(notice)
    if best := results.best(min(PAIRS_PRINTED, results.top)):
        console.print(tr("The best candidates, with their probabilities:"))
        for join in best:
            seam_mm = measured(results.collection, join).measures["length_mm"]
            detail = tr("{seam_mm:.0f} mm of seam", seam_mm=seam_mm)
            if join.status:
                detail = listing([detail, tr(STATUS_NAMES[join.status])])
            console.print(f"  {percent(join.probability):>4}  {join.a.label} + {join.b.label}  ({detail})")
            for heading, words in reason_words(join):
                console.print(f"        {heading}{words}")
        probabilities = results.probabilities(listed)
        # The longer list is worth a sentence only if it adds a likely join.
        adds_any = round(sum(probabilities)) > round(sum(probabilities[: len(best)]))
        for count in [len(best), len(probabilities)][: 1 + adds_any]:
            console.print(expected_words(probabilities[:count]))
    else:
        console.print(tr("No candidates were found."))
    if results.suggestions:
        console.print(
            tr("The text alone suggests these, which need not touch, with the log odds that it adds:")
        )
        for one in results.suggestions:
            console.print(f"  {one.log_odds:+4.1f}  {one.scan.label}")


def _points(edge: str) -> list[list[float]]:
    try:
        numbers = [float(number) for number in edge.split(",")]
    except ValueError as error:
        raise EstampageError(
            tr("--edge takes pixels, such as 120,40,310,95; not {edge}.", edge=edge)
        ) from error
    return [numbers[start : start + 2] for start in range(0, len(numbers), 2)]
