"""`estampage export`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from estampage.cli.terminal import CollectionFolder, PoseNumber, WorkingSet, console, progress_bar
from estampage.messages import Language, tr, tr_later

app = typer.Typer(help="Write catalogues, plates, tables, annotations and decisions.", no_args_is_help=True)

TableFile = Annotated[Path, typer.Option("--out", help="The table to write: .xlsx or .csv.", dir_okay=False)]
LanguageOption = Annotated[Language | None, typer.Option(help="By default that of the messages.")]
Fonts = Annotated[
    list[str] | None,
    typer.Option(
        "--font", metavar="NAME|FILE", help="A font for rare signs, installed or as a file. Repeat for more."
    ),
]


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
    alone: Annotated[bool, typer.Option("--alone", help="Only the named piece, without its group.")] = False,
    copy: Annotated[bool, typer.Option("--copy", help="Set the hand copy beside the rubbing.")] = False,
    fonts: Fonts = None,
) -> None:
    """Draw a piece or its accepted joins at natural size, for publication or for GIMP and Krita."""
    from estampage.collection import Collection
    from estampage.workflows.exporting.plates import export_plate

    with Collection(folder) as collection:
        drawn = export_plate(
            collection,
            names,
            out,
            dpi=dpi,
            caption=caption,
            language=language,
            fonts=fonts or (),
            alone=alone,
            copy=copy,
        )
    console.print(
        "\n".join(
            [
                tr("Wrote {path}: {title}", path=out, title=drawn.caption),
                *drawn.notes,
                *drawn.lettering.notices(),
            ]
        )
    )


@app.command()
def copy(
    folder: CollectionFolder,
    names: Annotated[
        list[str], typer.Argument(metavar="ID...", help="One id for its whole group, or several.")
    ],
    out: Annotated[Path, typer.Option(help="The .svg file to write.", dir_okay=False)],
    alone: Annotated[bool, typer.Option("--alone", help="Only the named piece, without its group.")] = False,
    language: LanguageOption = None,
) -> None:
    """Draw the hand copy of a piece or a group at natural size, in layers for Inkscape or Illustrator."""
    from estampage.collection import Collection
    from estampage.workflows.exporting.copies import export_copy

    with Collection(folder) as collection:
        drawn = export_copy(collection, names, out, alone=alone, language=language)
    console.print(tr("Wrote {path}: {title}", path=out, title=drawn.mark or tr("confirmed hand copy")))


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
    fonts: Fonts = None,
) -> None:
    """Write a join as a short article in Word, with its plate, transcriptions and evidence."""
    from estampage.collection import Collection
    from estampage.workflows.exporting.note import note_pieces, write_note

    with Collection(folder) as collection:
        pieces = note_pieces(collection, names, pose)
        written = write_note(collection, pieces, out, language=language, author=author, fonts=fonts or ())
    console.print("\n".join([tr("Wrote {path}: {title}", path=out, title=written.title), *written.notices]))


@app.command()
def catalogue(
    folder: CollectionFolder,
    out: Annotated[Path, typer.Option(help="The .pdf or .docx file to write.", dir_okay=False)],
    book: Annotated[str, typer.Option(help="Only the fragments of this book.")] = "",
    working_set: WorkingSet = "",
    title: Annotated[str, typer.Option(help="By default the name of the set, book or collection.")] = "",
    author: Annotated[str, typer.Option(help="Who is named on the title page.")] = "",
    language: LanguageOption = None,
    copies: Annotated[bool, typer.Option(help="Set a hand copy beside each rubbing.")] = True,
    drafts: Annotated[
        bool, typer.Option(help="Give the machine's reading where there is no transcription.")
    ] = True,
    volume: Annotated[int | None, typer.Option(help="Which 2,000 fragments, if there are more.")] = None,
    fonts: Fonts = None,
) -> None:
    """Print plates, transcriptions, concordances and an index of signs, as PDF or Word."""
    from estampage.collection import Collection
    from estampage.workflows.exporting.catalogue.export import export_catalogue

    with Collection(folder) as collection, progress_bar() as progress:
        printed = export_catalogue(
            collection,
            out,
            book=book,
            working_set=working_set,
            volume=volume,
            title=title,
            author=author,
            language=language,
            fonts=fonts or (),
            copies=copies,
            drafts=drafts,
            progress=progress,
        )
    console.print("\n".join([tr("Wrote {path}: {title}", path=out, title=printed.title), *printed.lines()]))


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
