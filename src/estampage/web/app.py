"""The application: the routes and the page, behind the guard."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from estampage.collection import Collection
from estampage.messages import speaking
from estampage.web.api import (
    catalogue,
    classifying,
    copies,
    files,
    fragments,
    general,
    hands,
    hunt,
    known,
    plates,
    review,
    scans,
    shell,
    signs,
    tables,
    texts,
)
from estampage.web.faults import EXPECTED, in_words
from estampage.web.guard import Access, Guard
from estampage.web.language import Speaking, asked_language
from estampage.web.once import Once
from estampage.web.workbench import Workbench

STATIC = Path(__file__).parent / "static"

# Windows takes these from its registry, where other programs leave types that a browser will not run.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")
mimetypes.add_type("image/svg+xml", ".svg")


def create_app(collection: Collection, access: Access, *, author: str = "") -> FastAPI:
    """Build the application. `author` is logged with every decision made on the page."""
    bench = Workbench(collection, author)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        bench.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.workbench = bench
    topics = (review, known, tables, plates, signs, catalogue, texts, classifying, hunt, hands)
    for routes in (general, fragments, scans, shell, copies, files, *topics):
        app.include_router(routes.router, prefix="/api")
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(Once)
    app.add_middleware(Guard, access)
    app.add_middleware(Speaking)
    return app


def _refusal(request: Request, error: Exception) -> JSONResponse:
    """`error` is for the reader. `kind` and `fields` are for the page and its developers."""
    with speaking(asked_language(request.scope)):  # An unexpected fault is caught outside the middleware.
        answer = {"error": in_words(error), "kind": type(error).__name__}
    if isinstance(error, RequestValidationError):
        return JSONResponse(answer | {"fields": [ascii(fault["loc"]) for fault in error.errors()]}, 422)
    return JSONResponse(answer, 400 if isinstance(error, EXPECTED) else 500)
