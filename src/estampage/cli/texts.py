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
    from estampage.workflows.texts.corpus import texts_stamp
    from estampage.workflows.texts.search import find_phrase

    with Collection(folder) as collection:
        with progress_bar() as progress:
            hits = find_phrase(collection, phrase, progress=progress)
        _give(hits, csv, report)
        if not texts_stamp(collection):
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
    from estampage.names import SIDE_SIGNS
    from estampage.workflows.texts.groups import group_texts

    with Collection(folder) as collection:
        texts, (own, named) = group_texts(collection, fragment), collection.fragment_and_side(fragment)
    for text in texts:
        mark = SIDE_SIGNS[text.side] if len(texts) > 1 or text.side != "obverse" else ""
        for one in text.inscriptions:
            console.print(f"{'+'.join(one.ids)}{mark}  {one.text}")
    for side in (one for one in own.sides if named in ("", one.side)):
        for source, lines in list(side.transcriptions.items())[1:]:
            for line in lines:
                console.print(f"{own.label(side.side)} [{source}]  {line}")
        for column, cell in side.notes.items():
            console.print(f"{own.label(side.side)} ({column})  {cell}")
    if not texts:
        label = own.label(named) if named else own.id
        console.print(tr("{id} has no text: it has no transcription, and no sign is read.", id=label))


def _give(hits: "TextHits", csv: Path | None, report: Path | None) -> None:
    if csv:
        hits.write_table(csv)
    if report:
        hits.write_report(report)
    shown = hits[: PRINTED_BESIDE_FILE if csv or report else PRINTED]
    for hit in shown:
        text = "".join(f"«{part}»" if matches else part for part, matches in hit.parts)
        console.print(
            f"{hit.label}  {text}" if hit.score is None else f"{hit.score:.2f}  {hit.label}  {text}"
        )
    console.print(tr("Inscriptions found: {total:,}.", total=len(hits)))
    if len(shown) < len(hits) and not csv:
        console.print(tr("The first {count:,} are shown. --csv writes them all.", count=len(shown)))
