"""`estampage serve`."""

from typing import Annotated

import typer

from estampage.cli.terminal import Author, CollectionFolder, console


def command(
    folder: CollectionFolder,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8765, or any free port if that is taken.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    author: Author = "",
) -> None:
    """Work on a collection in your browser. A new or empty folder becomes an empty collection."""
    import sys
    import threading
    import webbrowser

    from estampage.web.server import address_of, listen, open_collection, serve

    with listen(port) as listener, open_collection(folder) as collection:
        address = address_of(listener)
        console.print(f"Serving {folder} at {address}\nPress Ctrl+C to stop.")
        if browser and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        serve(collection, listener, author=author)
