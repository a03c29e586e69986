"""`estampage duplicate confirm`, `reject` and `retract`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from estampage.cli.terminal import Author, CollectionFolder, Note, console, print_step
from estampage.messages import tr

app = typer.Typer(help="Confirm or reject that two fragments are one bone.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="A fragment's id or alias.")]


@app.command()
def confirm(folder: CollectionFolder, a: Name, b: Name, author: Author = "", note: Note = "") -> None:
    """Link two fragments: they share their joins, and are never proposed as a join."""
    _decide(folder, a, b, "accepted", author, note)


@app.command()
def reject(folder: CollectionFolder, a: Name, b: Name, author: Author = "", note: Note = "") -> None:
    """Say that two fragments are different bones, so that they are not listed again."""
    _decide(folder, a, b, "rejected", author, note)


@app.command()
def retract(folder: CollectionFolder, a: Name, b: Name, author: Author = "", note: Note = "") -> None:
    """Withdraw a confirmation or a rejection."""
    _decide(folder, a, b, None, author, note)


def _decide(
    folder: Path, a: str, b: str, verdict: Literal["accepted", "rejected"] | None, author: str, note: str
) -> None:
    from estampage.collection import Collection
    from estampage.workflows.duplicates.links import decide_duplicate

    with Collection(folder) as collection:
        pair = decide_duplicate(collection, a, b, verdict, author=author, note=note)
        print_step(collection, collection.history(1)[0])
    if verdict == "accepted" and not pair.relation:
        console.print(tr("Their pictures alone do not prove it. `estampage undo` takes it back."))
    if pair.scale_note:
        console.print(pair.scale_note)
