"""`estampage hunt`."""

from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, console, progress_bar
from estampage.errors import EstampageError
from estampage.messages import sentences, tr


def command(
    folder: CollectionFolder,
    fragment: Annotated[str, typer.Argument(metavar="FRAGMENT", help=tr("An id or alias."))],
    top: Annotated[int, typer.Option(min=1, help=tr("How many to list."))] = 10,
    save: Annotated[
        str, typer.Option(metavar="NAME", help=tr("Put all that are listed into this working set."))
    ] = "",
    author: Author = "",
) -> None:
    """List a fragment's parallels, its partners by text, and its neighbours in script and place."""
    from estampage.collection import Collection
    from estampage.workflows.hunt import LIST_TITLES, hunt
    from estampage.workflows.scans.working_sets import add_to_set

    with Collection(folder) as collection:
        collection.fragment(fragment)
        listed = []
        for which, title in LIST_TITLES.items():
            console.print(tr(title))
            try:
                with progress_bar() as progress:
                    leads = hunt(collection, fragment, which, top=top, progress=progress)
            except EstampageError as error:  # A fragment without a text still has neighbours.
                console.print(f"  {error}")
                continue
            if not leads:
                console.print("  " + tr("Nothing found"))
            listed += [one.fragment for one in leads]
            for one in leads:
                text = " ".join("".join(f"«{part}»" if shared else part for part, shared in one.text).split())
                words = one.fragment.id, one.relation and f"[{one.relation}]", text, sentences(one.reasons)
                console.print(f"  {one.score:5.2f}  " + "  ".join(filter(None, words)))
        if save and not listed:
            raise EstampageError(tr("Nothing was found, so nothing is saved to {name}.", name=save))
        if save:
            done = add_to_set(collection, save, listed, author=author)
            values = {"count": done.changed, "name": done.name, "size": done.size}
            console.print(tr("Added: {count:,}. {name} now has {size:,}.", **values))
