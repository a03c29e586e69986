"""Keeping other web pages away from the collection."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from estampage.messages import tr

# Any other name may be a stranger's, pointed at this computer to make its pages look like ours.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?", re.IGNORECASE)

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


def is_own(method: str, path: str, headers: Headers) -> bool:
    """Whether a request comes from the page itself, or from a program that is no browser."""
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host) or headers.get("origin", f"http://{host}") != f"http://{host}":
        return False
    follows_a_link = (method, path, headers.get("sec-fetch-dest")) == ("GET", "/", "document")
    return follows_a_link or headers.get("sec-fetch-site", "none") in ("same-origin", "none")


class Guard:
    """Refuses every request that is not `is_own`, and tells browsers to share no answer."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan" or is_own(
            scope.get("method", ""), scope["path"], Headers(scope=scope)
        ):
            await self.app(scope, receive, send_guarded)
        else:
            refusal = JSONResponse({"error": tr("Only Estampage's own page may use this server.")}, 403)
            await refusal(scope, receive, send_guarded)
