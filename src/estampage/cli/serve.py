"""`estampage serve`."""

from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, console
from estampage.messages import tr


def command(
    folder: CollectionFolder,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help=tr("By default 8765, or any free port if that is taken.")),
    ] = None,
    browser: Annotated[bool, typer.Option(help=tr("Open the page in your browser."))] = True,
    author: Author = "",
) -> None:
    """Work on a collection in your browser. A new or empty folder becomes an empty collection."""
    import os
    import sys
    import threading
    import webbrowser

    from estampage.web.guard import Access, new_token
    from estampage.web.server import address_of, listen, open_collection, serve

    access = Access(os.environ.get("ESTAMPAGE_TOKEN") or new_token())
    with listen(port) as listener, open_collection(folder) as collection:
        address = address_of(listener, access.token)
        console.print(
            tr("Serving {folder} at {address}\nPress Ctrl+C to stop.", folder=folder, address=address)
        )
        if browser and sys.stdout.isatty():
            opened = address_of(listener, access.opening_token)
            threading.Thread(target=webbrowser.open, args=[opened], daemon=True).start()
        serve(collection, listener, access, author=author)
