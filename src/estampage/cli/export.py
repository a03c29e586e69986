"""`estampage export`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from estampage.cli.terminal import CollectionFolder, PoseNumber, console, progress_bar
from estampage.messages import Language, tr, tr_later

app = typer.Typer(help="Write plates, tables, annotations and decisions.", no_args_is_help=True)

TableFile = Annotated[Path, typer.Option("--out", help="The table to write: .xlsx or .csv.", dir_okay=False)]
LanguageOption = Annotated[Language | None, typer.Option(help="By default that of the messages.")]


@app.command()
def plate(
    folder: CollectionFolder,
    names: Annotated[
        list[str], typer.Argument(metavar="ID...", help="One id for its whole group, or several.")
    ],
    out: Annotated[Path, typer.Option(help="A .pdf, .png or .tif plate, or a layered .ora.", dir_okay=False)],
    dpi: Annotated[int | None, typer.Option(min=72, max=2400, help="By default the finest scan's.")] = None,
    caption: Annotated[str | None, typer.Option(help="By default what is on record, such as A+B.")] = None,
    language: LanguageOption = None,
) -> None:
    """Draw accepted joins at natural size, for publication or for GIMP and Krita."""
    from estampage.collection import Collection
    from estampage.workflows.exporting.plates import export_plate

    with Collection(folder) as collection:
        drawn = export_plate(collection, names, out, dpi=dpi, caption=caption, language=language)
    console.print("\n".join([tr("Wrote {path}: {title}", path=out, title=drawn.caption), *drawn.notes]))


@app.command()
def note(
    folder: CollectionFolder,
    names: Annotated[
        list[str],
        typer.Argument(metavar="ID...", help="One id for its whole group, or the pieces of any join."),
    ],
    out: Annotated[Path, typer.Option(help="The .docx file to write.", dir_okay=False)],
    pose: PoseNumber = None,
    language: LanguageOption = None,
    author: Annotated[str, typer.Option(help="By default those who accepted the joins.")] = "",
) -> None:
    """Write a join as a short article in Word, with its plate, transcriptions and evidence."""
    from estampage.collection import Collection
    from estampage.workflows.exporting.note import export_note

    with Collection(folder) as collection:
        title = export_note(collection, names, out, pose=pose, language=language, author=author)
    console.print(tr("Wrote {path}: {title}", path=out, title=title))


@app.command()
def joins(folder: CollectionFolder, out: TableFile) -> None:
    """The joins that have a verdict, by group."""
    from estampage.workflows.exporting.tables import export_joins

    _export(folder, out, export_joins, tr_later("Wrote {path}. Joins: {count:,}."))


@app.command()
def duplicates(folder: CollectionFolder, out: TableFile) -> None:
    """The duplicates that were confirmed or rejected."""
    from estampage.workflows.exporting.tables import export_duplicates

    _export(folder, out, export_duplicates, tr_later("Wrote {path}. Pairs: {count:,}."))


@app.command()
def transcriptions(folder: CollectionFolder, out: TableFile) -> None:
    """The text of each scan that has signs."""
    from estampage.workflows.exporting.tables import export_transcriptions

    _export(folder, out, export_transcriptions, tr_later("Wrote {path}. Texts: {count:,}."))


@app.command()
def signs(
    folder: CollectionFolder,
    out: Annotated[Path, typer.Option(help="A .json file for w3c; a folder for coco and labelme.")],
    form: Annotated[
        Literal["w3c", "coco", "labelme"], typer.Option("--format", help="Whose format.")
    ] = "w3c",
) -> None:
    """The signs as W3C Web Annotations, COCO or LabelMe."""
    from estampage.workflows.exporting.signs import export_signs

    with progress_bar() as progress:
        _export(
            folder,
            out,
            export_signs,
            tr_later("Wrote {path}. Signs: {count:,}."),
            form=form,
            progress=progress,
        )


@app.command()
def decisions(
    folder: CollectionFolder,
    out: Annotated[Path, typer.Option(help="The JSON file to write.", dir_okay=False)],
    author: Annotated[str | None, typer.Option(help="Only this person's.")] = None,
) -> None:
    """Everything that was decided, for a colleague's `estampage import`."""
    from estampage.workflows.exporting.decisions import export_decisions

    _export(folder, out, export_decisions, tr_later("Wrote {path}. Decisions: {count:,}."), author=author)


def _export(folder: Path, out: Path, write: Callable[..., int], report: str, **options: object) -> None:
    from estampage.collection import Collection

    with Collection(folder) as collection:
        console.print(tr(report, path=out, count=write(collection, out, **options)))
