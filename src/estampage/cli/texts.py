"""`estampage texts`: search and show transcriptions and drafts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from estampage.cli.terminal import CollectionFolder, CsvFile, ReportFile, console, progress_bar
from estampage.messages import tr

if TYPE_CHECKING:
    from estampage.workflows.texts.search import TextHits

PRINTED, PRINTED_BESIDE_FILE = 200, 20

app = typer.Typer(help=tr("Search transcriptions and drafts, and show a group's text."), no_args_is_help=True)
FragmentId = Annotated[str, typer.Argument(metavar="FRAGMENT", help=tr("An id or alias."))]


@app.command(help=tr("Find a phrase in any spelling, and show each hit in its inscription."))
def find(
    folder: CollectionFolder,
    phrase: Annotated[str, typer.Argument(help=tr("? is any one sign, and * any run of signs."))],
    csv: CsvFile = None,
    report: ReportFile = None,
) -> None:
    from estampage.collection import Collection
    from estampage.workflows.texts.corpus import texts_digest
    from estampage.workflows.texts.search import find_phrase

    with Collection(folder) as collection:
        with progress_bar() as progress:
            hits = find_phrase(collection, phrase, progress=progress)
        _give(hits, csv, report)
        if not texts_digest(collection):
            console.print(
                tr("There are no texts yet. Add a table of transcriptions, or run `estampage read`.")
            )


@app.command(help=tr("List a fragment's parallels: those that share its rare wording, best first."))
def like(
    folder: CollectionFolder,
    fragment: FragmentId,
    top: Annotated[int, typer.Option(min=1, help=tr("How many to list."))] = 50,
    csv: CsvFile = None,
    report: ReportFile = None,
) -> None:
    from estampage.collection import Collection
    from estampage.workflows.texts.search import find_parallels

    with Collection(folder) as collection:
        with progress_bar() as progress:
            hits = find_parallels(collection, fragment, top=top, progress=progress)
        _give(hits, csv, report)


@app.command(help=tr("Show the text of a fragment, or of its whole group across the seams."))
def show(folder: CollectionFolder, fragment: FragmentId) -> None:
    from estampage.collection import Collection
    from estampage.workflows.texts.groups import group_text

    with Collection(folder) as collection:
        text = group_text(collection, fragment)
    for one in text.inscriptions:
        console.print(f"{'+'.join(one.ids)}  {one.text}")
    if not text.inscriptions:
        console.print(
            tr("{id} has no text: it has no transcription, and no sign is read.", id="+".join(text.ids))
        )


def _give(hits: "TextHits", csv: Path | None, report: Path | None) -> None:
    if csv:
        hits.write_table(csv)
    if report:
        hits.write_report(report)
    shown = hits[: PRINTED_BESIDE_FILE if csv or report else PRINTED]
    for hit in shown:
        text = "".join(f"«{part}»" if matches else part for part, matches in hit.parts)
        console.print(f"{hit.id}  {text}" if hit.score is None else f"{hit.score:.2f}  {hit.id}  {text}")
    console.print(tr("Inscriptions found: {total:,}.", total=len(hits)))
    if len(shown) < len(hits) and not csv:
        console.print(tr("The first {count:,} are shown. --csv writes them all.", count=len(shown)))
