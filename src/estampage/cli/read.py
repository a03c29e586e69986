"""`estampage read`."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from estampage.cli import sign_options as options
from estampage.cli.terminal import (
    Author,
    CollectionFolder,
    CsvFile,
    ReportFile,
    console,
    errors,
    progress_bar,
)
from estampage.messages import sentences, tr, tr_count

if TYPE_CHECKING:
    from estampage.collection import Collection, Scan

PRINTED = 10


def command(
    context: typer.Context,
    folder: CollectionFolder,
    fragment: Annotated[
        str | None, typer.Option(help=tr("Read only this fragment. Choices then hold for it alone."))
    ] = None,
    book: Annotated[str, typer.Option(help=tr("Read only this book. Choices then hold for it alone."))] = "",
    catalogue: Annotated[Path | None, typer.Option(help=options.CATALOGUE_HELP)] = None,
    shipped: Annotated[
        bool, typer.Option("--shipped", help=tr("Go back to the shipped classes of oracle-bone signs."))
    ] = False,
    drop_choice: Annotated[
        bool, typer.Option("--drop-choice", help=tr("Drop the choice of catalogue, corpus and direction."))
    ] = False,
    corpus: options.CorpusFile = None,
    no_context: options.NoContext = False,
    order: Annotated[
        Literal["inscriptions", options.OrderName] | None,
        typer.Option(help=tr("Find the inscriptions of oracle bones, or take columns; paired is for Maya.")),
    ] = None,
    csv: CsvFile = None,
    report: ReportFile = None,
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help=tr("Read on this Dask cluster."))] = "",
    author: Author = "",
    method: Annotated[options.MethodName, typer.Option(help=options.METHOD_HELP)] = "encoder",
    alpha: options.Alpha = None,
    model: options.ModelFile = None,
    radius: options.Radius = None,
    rings: options.Rings = None,
    position: options.Position = None,
    words: options.Words = None,
    mirror: options.Mirror = None,
    dimensions: options.Dimensions = None,
    neighbours: options.Neighbours = None,
    epsilon: options.Epsilon = None,
    voters: options.Voters = None,
    low_grey: options.LowGrey = None,
    high_grey: options.HighGrey = None,
    size_px: options.SizePx = None,
) -> None:
    """Find, name and order the signs of a collection, as a draft. Choices and corrections are kept."""
    from estampage.collection import Collection
    from estampage.workflows.signs.catalogue import adjust_reading, choose_catalogue, drop_reading_choice
    from estampage.workflows.signs.read import read_signs, scans_to_read

    given = options.method_options(method, context.params)
    if (catalogue and shipped) or (fragment and book):
        both = ("--catalogue", "--shipped") if catalogue and shipped else ("--fragment", "--book")
        raise typer.BadParameter(tr("Give {one} or {other}, not both.", one=both[0], other=both[1]))
    if not catalogue and (given or alpha is not None or method != "encoder"):
        raise typer.BadParameter(tr("--model, --method and --alpha are chosen together with --catalogue."))
    lines, corpus_name = options.corpus_lines(corpus, no_context), corpus.name if corpus else ""
    with Collection(folder) as collection:
        scans = scans_to_read(collection, fragment or "", book)
        own = scans if fragment else ()
        if drop_choice:
            drop_reading_choice(collection, scans=own, book=book, author=author)
        if catalogue or shipped:
            from estampage.exchange.sign_files import read_catalogue

            choose_catalogue(
                collection,
                read_catalogue(catalogue, options.notify) if catalogue else None,
                catalogue.name if catalogue else "",
                scans=own,
                book=book,
                corpus=lines,
                corpus_name=corpus_name,
                context=not no_context,
                order=order,
                model=model,
                method=method,
                options={} if model else given,
                alpha=alpha,
                author=author,
            )
        elif lines or no_context or order:
            adjust_reading(
                collection,
                scans=own,
                book=book,
                order=order,
                corpus=lines,
                corpus_name=corpus_name,
                context=False if no_context else None,
                author=author,
            )
        with progress_bar() as progress:
            read = read_signs(collection, fragment or "", book=book, scheduler=scheduler, progress=progress)
        for scan, inscriptions in islice(((scan, found) for scan, found in read if found), PRINTED):
            console.print(f"{scan.label}  " + " / ".join(one.text for one in inscriptions))
        for scan, error in read.failures:
            errors.print(tr("Error: {scan}: {reason}", scan=scan.label, reason=error))
        if csv:
            read.write_table(csv)
        if report:
            read.write_report(report)
        counts = tr("Scans: {scans:,}. Signs: {signs:,}.", scans=len(read.scans), signs=read.count_signs())
        console.print(sentences([counts, tr("Readings that end in ? are the machine's.")]))
        _say_how(collection, read.scans)
    raise typer.Exit(bool(read.failures))


def _say_how(collection: "Collection", scans: "list[Scan]") -> None:
    """Which catalogue read how many scans."""
    from collections import Counter

    from estampage.workflows.signs.identify import coverage
    from estampage.workflows.signs.naming import load_namer
    from estampage.workflows.signs.settings import Choices

    for settings, count in Counter(map(Choices(collection).of, scans)).items():
        namer = load_namer(collection.folder.absolute(), settings)
        if namer.identifier is None:
            said = tr_count(
                "{count:,} scan was read with the shipped classes of oracle-bone signs.",
                "{count:,} scans were read with the shipped classes of oracle-bone signs.",
                count,
            )
        else:
            said = tr_count(
                "{count:,} scan was read with the catalogue {name}.",
                "{count:,} scans were read with the catalogue {name}.",
                count,
                name=settings.name,
            )
        console.print(
            f"{said} {coverage(namer.identifier)}"
            if namer.identifier and not namer.uses_language_model
            else said
        )
