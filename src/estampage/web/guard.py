"""Keeping other web pages, and other accounts on this computer, away from the collection."""

import re
import secrets
from dataclasses import dataclass, field

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, Response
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


def new_token() -> str:
    return secrets.token_hex(24)


@dataclass
class Access:
    """The secrets that admit whoever started the server."""

    token: str = field(default_factory=new_token)
    opening_token: str = field(default_factory=new_token)
    """For the browser that `serve` opens. It works once, since other accounts can read a command line."""
    cookie: str = field(default_factory=new_token)
    """What a browser shows once it has been admitted."""

    def admits(self, token: str) -> bool:
        """Check a token from an address or a header, and use up the opening token."""
        if _same(token, self.opening_token):
            self.opening_token = new_token()
            return True
        return _same(token, self.token)


def _same(shown: str, secret: str) -> bool:
    return secrets.compare_digest(shown.encode(), secret.encode())


def is_own(method: str, path: str, headers: Headers) -> bool:
    """Tell whether a request comes from the page itself, or from a program that is no browser."""
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host) or headers.get("origin", f"http://{host}") != f"http://{host}":
        return False
    follows_a_link = (method, path, headers.get("sec-fetch-dest")) == ("GET", "/", "document")
    return follows_a_link or headers.get("sec-fetch-site", "none") in ("same-origin", "none")


class Guard:
    """Refuses a request that is not `is_own` or lacks the token, and tells browsers to share no answer."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request, added, answer = HTTPConnection(scope), dict(_HEADERS), self.app
        cookie = f"estampage-{scope['server'][1]}"  # Browsers share cookies between ports.
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        if not is_own(scope.get("method", ""), scope["path"], request.headers):
            answer = _refusal(request, 403, tr("Only Estampage's own page may use this server."))
        elif self.access.admits(request.query_params.get("token", bearer)):
            added["set-cookie"] = f"{cookie}={self.access.cookie}; Path=/; HttpOnly; SameSite=Lax"
        elif not _same(request.cookies.get(cookie, ""), self.access.cookie):
            answer = _refusal(request, 401, tr("Open the whole address that `estampage serve` printed."))
            added["www-authenticate"] = "Bearer"

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in added.items():
                    headers.setdefault(name, value)
            await send(message)

        await answer(scope, receive, send_guarded)


def _refusal(request: HTTPConnection, status: int, words: str) -> Response:
    """Answer in plain words for a browser's window, and in JSON for the page and for scripts."""
    if request.scope["path"] == "/":
        return PlainTextResponse(words, status)
    return JSONResponse({"error": words}, status)
