"""Fetching from other people's servers: patiently, politely and within limits."""

import hashlib
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Self

import httpx

from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing

MAX_DOWNLOAD_BYTES = 1_000_000_000
TIMEOUT_S = 30.0
LONGEST_DOWNLOAD_S = 3600.0
LONGEST_WAIT_S = 120.0
RETRY_WAITS_S = (1.0, 2.0, 4.0)
_PASSING_FAULTS = (408, 429, 500, 502, 503, 504)


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


class Downloader:
    """Fetches into a folder. A file that is there from an interrupted run is not fetched again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._client = httpx.Client(
            follow_redirects=True, timeout=TIMEOUT_S, headers={"User-Agent": "Estampage"}
        )
        self._unreachable: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def fetch(self, url: str, *, suffix: str = "", limit: int = MAX_DOWNLOAD_BYTES) -> Path:
        """Only http and https are ever followed, so an address cannot name a local file."""
        if not is_url(url):
            raise EstampageError(f"{url[:200]}: not an http or https address")
        path = self.folder / (hashlib.sha256(url.encode(errors="replace")).hexdigest() + suffix)
        try:
            if not path.exists():
                self._retry(httpx.URL(url), path, limit)
        except (EstampageError, httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise EstampageError(f"{url}: {error}") from error
        return path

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
                cause = f"the server answered {response.status_code} {response.reason_phrase}"
                if response.status_code not in _PASSING_FAULTS:
                    raise EstampageError(cause) from error
                if (asked_s := _retry_after_s(response)) > LONGEST_WAIT_S:
                    self._unreachable[server] = f"the server asks to wait {asked_s / 60:.0f} minutes"
                    raise EstampageError(self._unreachable[server]) from error
            except httpx.UnsupportedProtocol:
                raise EstampageError("redirected to something that is not http or https") from None
            except httpx.TransportError as error:
                cause, asked_s = f"no complete answer from the server ({error or 'time-out'})", 0.0
                if wait_s is None and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                    self._unreachable[server] = cause
            if wait_s is None:
                raise EstampageError(cause)
            time.sleep(max(wait_s, asked_s))

    def _download(self, url: httpx.URL, path: Path, limit: int) -> None:
        deadline = time.monotonic() + LONGEST_DOWNLOAD_S
        too_large = EstampageError(f"over the limit of {limit / 10**6:,.0f} MB for a download")
        with self._client.stream("GET", url) as response:
            if int(response.raise_for_status().headers.get("Content-Length", 0)) > limit:
                raise too_large
            with replacing(path) as draft, draft.open("wb") as file:
                for chunk in response.iter_bytes():
                    if file.tell() + len(chunk) > limit:
                        raise too_large
                    if time.monotonic() > deadline:
                        raise EstampageError("the download is too slow")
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
