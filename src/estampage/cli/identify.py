"""`estampage identify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from estampage.cli.sign_options import CATALOGUE_HELP, CorpusFile, ModelFile, NoContext, corpus_lines, notify
from estampage.cli.terminal import CsvFile, ReportFile, console, progress_bar

if TYPE_CHECKING:
    from estampage.signs.matching import Method

PRINTED = 20


def command(
    queries: Annotated[
        Path, typer.Argument(help="A picture of a sign, a folder of them, or a table with file.")
    ],
    catalogue: Annotated[Path, typer.Option(help=CATALOGUE_HELP)],
    method: Literal["encoder", "hoosc", "isomap"] = "encoder",
    corpus: CorpusFile = None,
    no_context: NoContext = False,
    alpha: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Use the attested-or-not context, with this weight for new pairs."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many labels to give for each query.")] = 10,
    csv: CsvFile = None,
    report: ReportFile = None,
    model: ModelFile = None,
    radius: Annotated[float | None, typer.Option(help="hoosc: of the mean distance between pivots.")] = None,
    rings: Annotated[int | None, typer.Option(help="hoosc: 1 or 2.")] = None,
    position: Annotated[bool | None, typer.Option(help="hoosc: append each pivot's position.")] = None,
    words: Annotated[int | None, typer.Option(help="hoosc: the largest vocabulary.")] = None,
    dimensions: Annotated[int | None, typer.Option(help="isomap: of the embedding.")] = None,
    neighbours: Annotated[int | None, typer.Option(help="isomap: link each sign to so many others.")] = None,
    epsilon: Annotated[
        float | None, typer.Option(help="isomap: or link within this share of the distances.")
    ] = None,
    voters: Annotated[int | None, typer.Option(help="isomap: how many nearest signs vote.")] = None,
) -> None:
    """Rank a catalogue's labels for each sign."""
    from estampage.exchange.sign_files import read_catalogue, read_queries
    from estampage.exchange.sign_reports import write_identification_report, write_rankings
    from estampage.workflows.signs.identify import coverage, prepare_identifier

    if neighbours is not None and epsilon is not None:
        raise typer.BadParameter("Give --neighbours or --epsilon, not both.")
    options: dict[str, dict[str, Any]] = {
        "encoder": {"model": model},
        "hoosc": {"radius": radius, "rings": rings, "position": position, "words": words},
        "isomap": {"dimensions": dimensions, "neighbours": neighbours, "epsilon": epsilon, "voters": voters},
    }
    chosen, lines = _method(method, options), corpus_lines(corpus, no_context)
    signs, known = read_queries(queries, notify), read_catalogue(catalogue, notify)
    with progress_bar() as progress:
        identifier = prepare_identifier(
            known, chosen, corpus=lines, context=not no_context, alpha=alpha, progress=progress
        )
        readings = identifier.identify(signs, top=top, progress=progress)
    summary = f"Queries: {len(signs):,}. Catalogue: {len(known.signs):,} signs. Method: {method}. "
    summary += coverage(identifier)
    if csv:
        write_rankings(csv, signs, readings)
    if report:
        write_identification_report(report, signs, readings, known, summary)
    shown = PRINTED if csv or report else len(signs)
    for sign, reading in zip(signs[:shown], readings, strict=False):
        remark = "  (unlike anything in the catalogue)" if reading.unfamiliar else ""
        console.print(f"{sign.source}  " + " · ".join(one.label for one in reading.candidates) + remark)
    console.print(("…\n" if shown < len(signs) else "") + summary)


def _method(name: str, options: dict[str, dict[str, Any]]) -> "Method":
    from importlib import import_module

    given = {owner: {k: v for k, v in own.items() if v is not None} for owner, own in options.items()}
    for owner, own in given.items():
        if own and owner != name:
            raise typer.BadParameter(f"--{next(iter(own))} belongs to --method {owner}.")
    return getattr(import_module(f"estampage.signs.{name}"), name.title())(**given[name])
