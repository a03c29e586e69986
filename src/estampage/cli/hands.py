"""`estampage hands`."""

from collections import defaultdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.terminal import CsvFile, ReportFile, console, progress_bar
from estampage.errors import EstampageError
from estampage.messages import tr


class Method(StrEnum):
    strokes = "strokes"
    bone2vec = "bone2vec"


def command(
    samples: Annotated[
        Path, typer.Argument(metavar="SAMPLES", help=tr("A table, a folder per group, or a collection."))
    ],
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help=tr("The groups to compare. Without it, look for clusters.")),
    ] = None,
    hold_out: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help=tr("Keep each value on one side of every split. May be repeated.")
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help=tr("Use only such samples. May be repeated.")),
    ] = None,
    unknown: Annotated[
        Path | None, typer.Option(metavar="SAMPLES", help=tr("Further samples to attribute to the groups."))
    ] = None,
    method: Annotated[Method, typer.Option(help=tr("How to describe a sign."))] = Method.strokes,
    clusters: Annotated[
        int | None, typer.Option(min=2, max=50, help=tr("How many clusters to look for."))
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=10**9, help=tr("The same seed gives the same result."))] = 0,
    choose_settings: Annotated[
        bool,
        typer.Option(
            "--choose-settings", help=tr("Bone2Vec: pick the dimension and window from the samples.")
        ),
    ] = False,
    dimensions: Annotated[
        int | None, typer.Option(help=tr("Bone2Vec: of a vector; 680 unless given."))
    ] = None,
    window: Annotated[
        int | None, typer.Option(help=tr("Bone2Vec: the greys read on each side of one; 8 unless given."))
    ] = None,
    size: Annotated[
        int | None, typer.Option(help=tr("Bone2Vec: the side of each picture, in pixels; 64 unless given."))
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(help=tr("Bone2Vec: passes over the pictures; 5 unless given."))
    ] = None,
    augment: Annotated[
        int, typer.Option(min=0, max=20, help=tr("Bone2Vec: distorted copies of each sample."))
    ] = 0,
    flips: Annotated[
        bool, typer.Option("--flips", help=tr("Mirror some copies. Never for handedness."))
    ] = False,
    repeats: Annotated[
        int,
        typer.Option(min=0, max=100, help=tr("Bone2Vec's probe: repeats on random thirds, each with a map.")),
    ] = 0,
    json_file: Annotated[
        Path | None, typer.Option("--json", help=tr("Write the findings as JSON."), dir_okay=False)
    ] = None,
    csv_file: CsvFile = None,
    report: ReportFile = None,
) -> None:
    """Say whether groups of signs can be told apart by how they were made, and attribute unknown ones."""
    from estampage.hands import wording
    from estampage.hands.study import Question
    from estampage.workflows.hands.compare import compare_hands

    inputs = {path.resolve() for path in (samples, unknown) if path}
    for output in (json_file, csv_file, report):
        if output and output.resolve() in inputs:
            raise EstampageError(
                tr("{path} lists the samples and would be overwritten. Choose another name.", path=output)
            )
    question = Question(
        by=by,
        hold_out=tuple(hold_out or ()),
        method=method.value,
        clusters=clusters,
        seed=seed,
        choose_settings=choose_settings,
        augment=augment,
        flips=flips,
        repeats=repeats,
        dimensions=dimensions,
        window=window,
        size_px=size,
        epochs=epochs,
    )
    with progress_bar() as progress:
        result = compare_hands(
            samples, question, where=_conditions(where or []), unknown=unknown, progress=progress
        )
    study = result.study
    console.print(wording.headline(study), style="bold")
    for line in (*wording.evidence(study), *result.notes):
        console.print(f"  {line}")
    for difference in study.differences[:3]:
        console.print(f"  {wording.difference_sentence(study, difference)}")
    if study.attribution:
        console.print("\n  ".join(wording.attribution_lines(study.attribution)))
    if json_file:
        result.write_json(json_file)
    if csv_file:
        result.write_table(csv_file)
    if report:
        result.write_report(report)


def _conditions(texts: list[str]) -> dict[str, list[str]]:
    conditions = defaultdict(list)
    for text in texts:
        column, equals, value = text.replace("＝", "=").partition("=")
        if not (equals and column.strip()):
            raise EstampageError(
                tr("--where needs COLUMN=VALUE, such as script=Greek, not {text}.", text=text)
            )
        conditions[column.strip()].append(value)
    return conditions
