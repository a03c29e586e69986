"""`estampage sets`: working sets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, console
from estampage.messages import listing, tr

if TYPE_CHECKING:
    from estampage.workflows.scans.working_sets import SetChange

UNKNOWN_SHOWN = 100

app = typer.Typer(help=tr("Keep lists of fragments, to search or print only those."), no_args_is_help=True)
SetName = Annotated[str, typer.Argument(metavar="NAME", help=tr("The working set's name."))]
Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help=tr("Ids or aliases."))]
IdFile = Annotated[
    Path | None,
    typer.Option("--from", metavar="FILE", help=tr("A list of ids, or any table of fragments or pairs.")),
]
Book = Annotated[str, typer.Option(metavar="NAME", help=tr("The catalogue of bare numbers."))]


@app.command("list", help=tr("List the working sets, or the fragments of one."))
def list_(
    folder: CollectionFolder,
    name: Annotated[str, typer.Argument(metavar="[NAME]", help=tr("The working set's name."))] = "",
) -> None:
    from estampage.collection import Collection
    from estampage.workflows.scans.working_sets import working_set, working_sets

    with Collection(folder) as collection:
        if name:
            lines = [one.id for one in working_set(collection, name)]
        else:
            lines = [f"{size:7,}  {one}" for one, size in working_sets(collection).items()]
            lines = lines or [tr("There are no working sets. `estampage sets add` makes one.")]
    console.out("\n".join(lines))


@app.command(help=tr("Put fragments into a working set, which is made if it is new."))
def add(
    folder: CollectionFolder,
    name: SetName,
    ids: Ids = None,
    file: IdFile = None,
    book: Book = "",
    author: Author = "",
) -> None:
    from estampage.collection import Collection
    from estampage.workflows.scans.working_sets import add_to_set

    with Collection(folder) as collection:
        done = add_to_set(collection, name, ids or (), file=file, book=book, author=author)
    _print(
        done,
        tr("Added: {count:,}. {name} now has {size:,}.", count=done.changed, name=done.name, size=done.size),
    )


@app.command(help=tr("Take fragments out of a working set. They stay in the collection."))
def remove(
    folder: CollectionFolder,
    name: SetName,
    ids: Ids = None,
    file: IdFile = None,
    book: Book = "",
    author: Author = "",
) -> None:
    from estampage.collection import Collection
    from estampage.workflows.scans.working_sets import remove_from_set

    with Collection(folder) as collection:
        done = remove_from_set(collection, name, ids or (), file=file, book=book, author=author)
    _print(
        done,
        tr(
            "Taken out: {count:,}. {name} now has {size:,}.",
            count=done.changed,
            name=done.name,
            size=done.size,
        ),
    )


@app.command(help=tr("Give a working set another name."))
def rename(
    folder: CollectionFolder,
    name: SetName,
    new_name: Annotated[str, typer.Argument(metavar="NAME", help=tr("Its new name."))],
    author: Author = "",
) -> None:
    from estampage.collection import Collection
    from estampage.workflows.scans.working_sets import rename_set

    with Collection(folder) as collection:
        rename_set(collection, name, new_name, author=author)
    console.print(tr("{name} is now {new}.", name=name, new=new_name))


@app.command(help=tr("Delete a working set. Its fragments stay in the collection."))
def delete(folder: CollectionFolder, name: SetName, author: Author = "") -> None:
    from estampage.collection import Collection
    from estampage.workflows.scans.working_sets import delete_set

    with Collection(folder) as collection:
        delete_set(collection, name, author=author)
    console.print(tr("Deleted {name}. `estampage undo` takes this back.", name=name))


def _print(done: "SetChange", outcome: str) -> None:
    """Print the names that meant no fragment, and then the outcome."""
    if done.unknown:
        console.print(tr("Not found here: {names}.", names=listing(done.unknown, UNKNOWN_SHOWN)))
    console.print(outcome)
