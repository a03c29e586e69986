"""Listening on this computer only."""

import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import uvicorn

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.own_files import DATABASE_NAME
from estampage.web.guard import Access

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8765


def open_collection(folder: Path) -> Collection:
    """A missing or empty folder becomes a collection. One with other files is more likely a slip."""
    if folder.is_dir() and not (folder / DATABASE_NAME).exists() and any(folder.glob("[!.]*")):
        raise EstampageError(
            tr("{folder} is not a collection, and holds other files. Name a new folder.", folder=folder)
        )
    return Collection(folder, create=True)


def listen(port: int | None) -> socket.socket:
    """A socket on that port; without one, on the usual port or any that is free."""
    try:
        listener = socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        raise EstampageError(
            tr(
                "Cannot listen on port {port}: {reason}. Try another --port.",
                port=port,
                reason=error,
            )
        ) from error
    # Without this, each answer's body waits some 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, token: str) -> str:
    """Give the address that opens the page."""
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/?{urlencode({'token': token})}"


def make_server(collection: Collection, access: Access, *, author: str = "") -> uvicorn.Server:
    from estampage.web.app import create_app  # Slow to import, and a browser waits on the open socket.

    app = create_app(collection, access, author=author)
    return uvicorn.Server(
        uvicorn.Config(app, log_level="warning", proxy_headers=False, ws="none", timeout_graceful_shutdown=3)
    )


def serve(collection: Collection, listener: socket.socket, access: Access, *, author: str = "") -> None:
    """Answer until interrupted."""
    with suppress(KeyboardInterrupt):
        make_server(collection, access, author=author).run([listener])
