"""`estampage identify`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli import sign_options as options
from estampage.cli.sign_options import notify
from estampage.cli.terminal import CsvFile, ReportFile, console, progress_bar
from estampage.messages import sentences, tr

PRINTED = 20


def command(
    context: typer.Context,
    queries: Annotated[
        Path, typer.Argument(help=tr("A picture of a sign, a folder of them, or a table with file."))
    ],
    catalogue: Annotated[Path, typer.Option(help=options.CATALOGUE_HELP)],
    method: Annotated[options.MethodName, typer.Option(help=options.METHOD_HELP)] = "encoder",
    corpus: options.CorpusFile = None,
    no_context: options.NoContext = False,
    alpha: options.Alpha = None,
    top: Annotated[int, typer.Option(min=1, help=tr("How many labels to give for each query."))] = 10,
    csv: CsvFile = None,
    report: ReportFile = None,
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
    """Rank a catalogue's labels for each sign. Labelled queries also get their accuracy and mean rank."""
    from estampage.exchange.sign_files import read_catalogue, read_queries
    from estampage.exchange.sign_reports import write_identification_report, write_rankings
    from estampage.signs.encoder import Encoder
    from estampage.signs.published import published_method
    from estampage.workflows.signs.identify import accuracy_words, coverage, prepare_identifier

    given = options.method_options(method, context.params)
    chosen = (
        published_method(method, given) if method != "encoder" else Encoder(model) if model else Encoder()
    )
    lines = options.corpus_lines(corpus, no_context)
    signs, known = read_queries(queries, notify), read_catalogue(catalogue, notify)
    with progress_bar() as progress:
        identifier = prepare_identifier(
            known, chosen, corpus=lines, context=not no_context, alpha=alpha, progress=progress
        )
        readings = identifier.identify(signs, top=top, progress=progress)
    counts = tr(
        "Queries: {queries:,}. Catalogue: {signs:,} signs. Method: {method}.",
        queries=len(signs),
        signs=len(known.signs),
        method=method,
    )
    summary = sentences([counts, coverage(identifier), *accuracy_words(signs, readings)])
    if csv:
        write_rankings(csv, signs, readings)
    if report:
        write_identification_report(report, signs, readings, known, summary)
    shown = PRINTED if csv or report else len(signs)
    for sign, reading in zip(signs[:shown], readings, strict=False):
        line = f"{sign.source}  " + " · ".join(one.label for one in reading.candidates)
        console.print(
            tr("{line}  (unlike anything in the catalogue)", line=line) if reading.unfamiliar else line
        )
    console.print(("…\n" if shown < len(signs) else "") + summary)
