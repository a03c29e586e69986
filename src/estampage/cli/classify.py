"""`estampage classify`."""

from typing import Annotated

import typer

from estampage.cli.terminal import CollectionFolder, CsvFile, ReportFile, console, errors, progress_bar
from estampage.messages import tr


def command(
    folder: CollectionFolder,
    csv: CsvFile = None,
    report: ReportFile = None,
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help=tr("Read on this Dask cluster."))] = "",
) -> None:
    """Say what each piece is: its period, script group, material and position."""
    from estampage.collection import Collection
    from estampage.workflows.classifying.classify import classify

    with Collection(folder) as collection:
        with progress_bar() as progress:
            found = classify(collection, scheduler=scheduler, progress=progress)
        for scan, error in found.failures:
            errors.print(tr("Error: {scan}: {reason}", scan=scan.label, reason=error))
        if csv:
            found.write_table(csv)
        if report:
            found.write_report(report)
        console.print("\n".join(found.summary()))
    raise typer.Exit(bool(found.failures))
