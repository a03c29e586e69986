"""The application: the routes and the page, behind the guard."""

import mimetypes
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from estampage.collection import Collection
from estampage.web.api import files, fragments, general, hands, review, scans, signs, tables
from estampage.web.faults import EXPECTED, in_words
from estampage.web.guard import Guard
from estampage.web.workbench import Workbench

STATIC = Path(__file__).parent / "static"

# Windows takes these from its registry, where other programs leave types that a browser will not run.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")
mimetypes.add_type("image/svg+xml", ".svg")


def create_app(collection: Collection, *, author: str = "") -> FastAPI:
    """`author` is logged with every decision made on the page."""
    bench = Workbench(collection, author)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=lambda: bench.index.books, daemon=True).start()
        yield
        bench.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.workbench = bench
    for routes in (general, fragments, scans, files, review, tables, signs, hands):
        app.include_router(routes.router, prefix="/api")
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    for kind in (*EXPECTED, RequestValidationError, Exception):
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(Guard)
    return app


def _refusal(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        return JSONResponse({"error": f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}"}, 422)
    return JSONResponse({"error": in_words(error)}, 400 if isinstance(error, EXPECTED) else 500)
