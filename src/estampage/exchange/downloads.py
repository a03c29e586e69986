"""Fetching from other people's servers: patiently, politely and within limits."""

import hashlib
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, Self

import httpx
from socksio import SOCKSError

from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.exchange.json_files import MAX_JSON_BYTES, read_json
from estampage.messages import tr
from estampage.own_files import writing_own_files

MAX_DOWNLOAD_BYTES = 1_000_000_000
TIMEOUT_S = 30.0
LONGEST_DOWNLOAD_S = 3600.0
LONGEST_WAIT_S = 120.0
RETRY_WAITS_S = (1.0, 2.0, 4.0)
_PASSING_FAULTS = (408, 429, 500, 502, 503, 504)


class Refused(EstampageError):
    """The server will not give this address, and asking again later would not help."""


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


class Downloader:
    """Fetches into a folder, through the system's proxy if it has one.

    A file that is there from an interrupted run is not fetched again.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._client = httpx.Client(
                follow_redirects=True, timeout=TIMEOUT_S, headers={"User-Agent": "Estampage"}
            )
        except (ValueError, OSError, httpx.InvalidURL) as error:
            raise EstampageError(
                tr("This computer's proxy or certificate settings cannot be used ({cause}).", cause=error)
            ) from error
        self._unreachable: dict[str, str] = {}
        self._used: set[Path] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def path_for(self, url: str, suffix: str = "") -> Path:
        """Where the file of an address is kept."""
        path = self.folder / (hashlib.sha256(url.encode(errors="replace")).hexdigest() + suffix)
        self._used.add(path)
        return path

    def discard(self, *, keep: Collection[Path] = ()) -> None:
        """Delete the files of this run, except those to `keep`."""
        for path in self._used.difference(keep):
            with suppress(OSError):
                path.unlink()

    def fetch(self, url: str, *, suffix: str = "", limit: int = MAX_DOWNLOAD_BYTES) -> Path:
        """The file of an address. Only http and https are ever followed, so it cannot name a local file."""
        if not is_url(url):
            raise Refused(tr("{url}: not an http or https address", url=url[:200]))
        path = self.path_for(url, suffix)
        try:
            if not path.exists():
                self._retry(httpx.URL(url), path, limit)
        except (EstampageError, httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            kind = Refused if isinstance(error, Refused) else EstampageError
            raise kind(tr("{where}: {reason}", where=url, reason=error)) from error
        return path

    def fetch_json(self, url: str) -> dict[str, Any]:
        """The JSON object at an address. It is not kept, since it may have changed by the next run."""
        path = self.fetch(url, limit=MAX_JSON_BYTES)
        try:
            return read_json(path, name=url)
        finally:
            path.unlink(missing_ok=True)

    def _retry(self, url: httpx.URL, path: Path, limit: int) -> None:
        # A server that is down, or asks for a long rest, is left alone for the rest of its images.
        server = url.netloc.decode()
        if server in self._unreachable:
            raise EstampageError(self._unreachable[server])
        for wait_s in (*RETRY_WAITS_S, None):
            try:
                return self._download(url, path, limit)
            except httpx.HTTPStatusError as error:
                response = error.response
                cause = tr("the server answered with the error {status}", status=response.status_code)
                if response.status_code not in _PASSING_FAULTS:
                    raise Refused(cause) from error
                if (asked_s := _retry_after_s(response)) > LONGEST_WAIT_S:
                    cause = tr("the server asks to wait {minutes:.0f} minutes", minutes=asked_s / 60)
                    self._unreachable[server] = cause
                    raise EstampageError(cause) from error
            except httpx.UnsupportedProtocol:
                raise Refused(tr("redirected to something that is not http or https")) from None
            except (httpx.ProxyError, SOCKSError) as error:
                self._unreachable[server] = tr(
                    "this computer's proxy gave no connection ({cause})", cause=error
                )
                raise EstampageError(self._unreachable[server]) from error
            except httpx.TransportError as error:
                cause, asked_s = tr("no complete answer from the server ({cause})", cause=error), 0.0
                if wait_s is None and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                    self._unreachable[server] = cause
            if wait_s is None:
                raise EstampageError(cause)
            time.sleep(max(wait_s, asked_s))

    def _download(self, url: httpx.URL, path: Path, limit: int) -> None:
        deadline = time.monotonic() + LONGEST_DOWNLOAD_S
        too_large = EstampageError(tr("over the limit of {size:,.0f} MB for a download", size=limit / 10**6))
        with self._client.stream("GET", url) as response:
            if int(response.raise_for_status().headers.get("Content-Length", 0)) > limit:
                raise too_large
            with writing_own_files(), replacing(path) as draft, draft.open("wb") as file:
                for chunk in response.iter_bytes():
                    if file.tell() + len(chunk) > limit:
                        raise too_large
                    if time.monotonic() > deadline:
                        raise EstampageError(tr("the download is too slow"))
                    file.write(chunk)


def _retry_after_s(response: httpx.Response) -> float:
    """Retry-After holds seconds or a date."""
    asked = response.headers.get("Retry-After", "0")
    try:
        return (
            float(asked)
            if asked.isdigit()
            else (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
        )
    except (TypeError, ValueError):
        return 0.0
