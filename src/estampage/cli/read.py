"""`estampage read`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.sign_options import (
    CATALOGUE_HELP,
    ORDER_HELP,
    CorpusFile,
    ModelFile,
    NoContext,
    OrderName,
    corpus_lines,
    notify,
)
from estampage.cli.terminal import (
    Author,
    CollectionFolder,
    CsvFile,
    ReportFile,
    console,
    errors,
    progress_bar,
)
from estampage.errors import EstampageError

PRINTED = 10


def command(
    folder: CollectionFolder,
    catalogue: Annotated[
        Path | None, typer.Option(help=f"{CATALOGUE_HELP} The collection remembers it.")
    ] = None,
    corpus: CorpusFile = None,
    no_context: NoContext = False,
    model: ModelFile = None,
    order: Annotated[OrderName | None, typer.Option(help=ORDER_HELP)] = None,
    fragment: Annotated[str | None, typer.Option(help="Read only this fragment.")] = None,
    csv: CsvFile = None,
    report: ReportFile = None,
    author: Author = "",
) -> None:
    """Find and identify the signs of a collection, as a draft. What people corrected is kept."""
    from estampage.collection import Collection
    from estampage.exchange.sign_files import read_catalogue
    from estampage.workflows.signs.catalogue import choose_catalogue, collection_identifier, reading_settings
    from estampage.workflows.signs.identify import coverage
    from estampage.workflows.signs.reading import read_scans, scan_signs, transcription
    from estampage.workflows.signs.reports import write_signs_report, write_signs_table

    if not catalogue and (corpus or no_context or model or order):
        raise typer.BadParameter(
            "--corpus, --no-context, --model and --order are chosen together with --catalogue."
        )
    with Collection(folder) as collection:
        scans = collection.fragment(fragment).scans if fragment else collection.scans()
        if catalogue:
            lines, known = corpus_lines(corpus, no_context), read_catalogue(catalogue, notify)
            choose_catalogue(
                collection,
                known,
                catalogue.name,
                corpus=lines,
                context=not no_context,
                order=order or reading_settings(collection).order,
                model=model,
                author=author,
            )
        read, total = [], 0
        with progress_bar() as progress:
            for scan, signs in read_scans(collection, scans, progress):
                if isinstance(signs, EstampageError):
                    errors.print(f"Error: {scan.label}: {signs}")
                    continue
                read.append(scan)
                total += len(signs)
                if signs and len(read) <= PRINTED:
                    console.print(f"{scan.label}  " + transcription(signs).replace("\n", " / "))
        if csv:
            write_signs_table(csv, ((scan, scan_signs(collection, scan)) for scan in read))
        if report:
            write_signs_report(report, collection, ((scan, scan_signs(collection, scan)) for scan in read))
        identifier = collection_identifier(collection)
    console.print(f"Scans: {len(read):,}. Signs: {total:,}.", end=" ")
    if identifier:
        console.print(f"Readings that end in ? are the machine's. {coverage(identifier)}")
    else:
        console.print("They can be searched by picture; give --catalogue to have them identified.")
    raise typer.Exit(len(read) < len(scans))
