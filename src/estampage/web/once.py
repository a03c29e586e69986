"""Carrying out a request only once, however often it arrives.

The page sends a request again if its answer was lost, and so may a browser unasked. Each request that can
change anything has an `Idempotency-Key`. One whose key has been seen gets the first one's answer.
"""

import asyncio
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

KEPT_REQUESTS = 2000
LARGEST_KEPT_BYTES = 2**18
"""Only pictures and downloads are larger. They change nothing, so they can be made again."""


@dataclass
class _Answer:
    messages: list[Message] = field(default_factory=list)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """A repeat waits here while the first request is still being carried out."""


class Once:
    """Answers a repeated request from memory."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._answers: dict[tuple[str, str, str], _Answer] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (key := Headers(scope=scope).get("idempotency-key")):
            return await self.app(scope, receive, send)
        answer = self._answers.setdefault((key, scope["method"], scope["path"]), _Answer())
        if len(self._answers) > KEPT_REQUESTS:
            del self._answers[next(iter(self._answers))]
        async with answer.turn:
            messages = answer.messages or await self._carry_out(scope, receive)
            if sum(len(one.get("body", b"")) for one in messages) <= LARGEST_KEPT_BYTES:
                answer.messages = messages
        for message in messages:
            await send(dict(message))

    async def _carry_out(self, scope: Scope, receive: Receive) -> list[Message]:
        """Run the request, and collect the messages of its answer."""
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await self.app(scope, receive, collect)
        return messages
