"""Answering each request in the language that it asks for."""

import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from estampage.messages import Language, current_language, read_language, speaking


def asked_language(scope: Scope) -> Language:
    """The first of `Accept-Language`, which the page sets to the one chosen on it."""
    wanted = Headers(raw=scope.get("headers", [])).get("accept-language")
    return read_language(re.split("[,;]", wanted)[0].strip()) if wanted else current_language()


class Speaking:
    """Middleware. The routes' threads, and the jobs that they start, inherit the language."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with speaking(asked_language(scope)):
            await self.app(scope, receive, send)
