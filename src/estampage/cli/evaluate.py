"""`estampage evaluate`."""

from typing import Annotated

import typer

from estampage.cli.terminal import CollectionFolder, CsvFile, ReportFile, console, progress_bar
from estampage.messages import tr


def command(
    folder: CollectionFolder,
    csv: CsvFile = None,
    report: ReportFile = None,
    any_rotation: Annotated[
        bool, typer.Option("--any-rotation", help=tr("Do not take rubbings and copies as upright."))
    ] = False,
    pictures_only: Annotated[
        bool, typer.Option("--pictures-only", help=tr("Do not read signs first."))
    ] = False,
) -> None:
    """Measure how many of your known joins the search finds, without telling it of them."""
    from rich.table import Column, Table

    from estampage.collection import Collection
    from estampage.workflows.joins.known.evaluating import evaluate
    from estampage.workflows.joins.known.evaluation import recall_columns

    with Collection(folder) as collection:
        with progress_bar() as progress:
            found = evaluate(
                collection, any_rotation=any_rotation, pictures_only=pictures_only, progress=progress
            )
        console.print("\n".join(found.lines()))
        table = Table("", *(Column(heading, justify="right") for heading in recall_columns()), box=None)
        for heading, recalls in found.recalls().items():
            table.add_row(heading, style="bold")
            for one in recalls:
                table.add_row(f"  {one.label}", f"{one.joins:,}", *(f"{share:.0%}" for share in one.shares))
        if table.rows:
            console.print(table)
        if csv:
            found.write_table(csv)
            console.print(tr("Table: {path}", path=csv))
        if report:
            found.write_report(report)
            console.print(tr("Report: {path}", path=report))
