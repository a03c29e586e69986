"""`estampage join`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from estampage.cli.terminal import CollectionFolder, CsvFile, ReportFile, console, progress_bar
from estampage.errors import EstampageError

if TYPE_CHECKING:
    from estampage.collection import Collection, Scan
    from estampage.workflows.joins.results import JoinResults

PAIRS_PRINTED = 10


def command(
    folder: CollectionFolder,
    fragment: Annotated[str, typer.Option(metavar="ID", help="Search only this fragment.")] = "",
    book: Annotated[str, typer.Option(metavar="NAME", help="Search this book against everything.")] = "",
    method: Annotated[Literal["learned", "eem"], typer.Option(help="How edges are matched.")] = "learned",
    any_rotation: Annotated[
        bool, typer.Option("--any-rotation", help="Do not take pieces as upright.")
    ] = False,
    top: Annotated[int, typer.Option(help="Partners listed for each fragment.")] = 50,
    csv: CsvFile = None,
    report: ReportFile = None,
    edge: Annotated[
        str, typer.Option(metavar="X1,Y1,X2,Y2", help="Search only from one pixel to the other, clockwise.")
    ] = "",
    equal_pixel: Annotated[
        bool, typer.Option("--equal-pixel", help="Use EEM's equal-pixel variant.")
    ] = False,
    material: Annotated[str, typer.Option(help="Leave out fragments on record as another material.")] = "",
    period: Annotated[str, typer.Option(help="Leave out fragments on record as of another period.")] = "",
    findspot: Annotated[str, typer.Option(help="Leave out fragments on record as found elsewhere.")] = "",
    loops: Annotated[bool, typer.Option(help="Count three pieces that agree as evidence.")] = True,
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help="Search on this Dask cluster.")] = "",
) -> None:
    """Find the fragments that may join."""
    from estampage.collection import Collection
    from estampage.workflows.joins.search import find_edge_partners, find_joins

    if edge and (not fragment or any((book, material, period, findspot, scheduler))):
        raise EstampageError("--edge needs --fragment, and goes with no book, limit or scheduler.")
    with Collection(folder) as collection:
        with progress_bar() as progress:
            if edge:
                results = find_edge_partners(
                    collection,
                    _one_scan(collection, fragment),
                    _points(edge),
                    method=method,
                    any_rotation=any_rotation,
                    equal_pixel=equal_pixel,
                    top=top,
                    progress=progress,
                )
            else:
                results = find_joins(
                    collection,
                    fragment=fragment,
                    book=book,
                    method=method,
                    any_rotation=any_rotation,
                    equal_pixel=equal_pixel,
                    top=top,
                    material=material,
                    period=period,
                    findspot=findspot,
                    loops=loops,
                    scheduler=scheduler,
                    progress=progress,
                )
        print_summary(results)
        if csv:
            results.write_table(csv)
            console.print(f"Table: {csv}")
        if report:
            results.write_report(report, count=top if fragment else 200)
            console.print(f"Report: {report}")


def print_summary(results: "JoinResults") -> None:
    console.print(f"Searched {results.searched:,} of {results.pieces:,} pieces.")
    if results.unscaled:
        console.print(
            f"{results.unscaled:,} photographs have no scale, and were matched only within their batch."
        )
    best = results.best(min(PAIRS_PRINTED, results.top))
    console.print("The best candidates, with their probabilities:" if best else "No candidates were found.")
    for join in best:
        seam = f"{join.measures['length_mm']:.0f} mm of seam"
        console.print(f"  {min(join.probability, 0.99):4.0%}  {join.a.label} + {join.b.label}  ({seam})")


def _one_scan(collection: "Collection", name: str) -> "Scan":

    scan, *others = collection.scans_named(name)
    if others:
        choices = ", ".join(f"{one.label} ({one.key})" for one in (scan, *others))
        raise EstampageError(f"{name} has several scans. Name one by its side or key: {choices}.")
    return scan


def _points(edge: str) -> list[list[float]]:
    try:
        numbers = [float(number) for number in edge.split(",")]
    except ValueError as error:
        raise EstampageError(f"--edge takes pixels, such as 120,40,310,95; not {edge}.") from error
    return [numbers[start : start + 2] for start in range(0, len(numbers), 2)]
