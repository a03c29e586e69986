"""What the routes share: the collection, and all that the server keeps beside it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import Depends, Request

from estampage.collection import Collection
from estampage.web.jobs import Jobs
from estampage.web.uploads import Uploads
from estampage.workflows.scans.browsing import FragmentIndex

Json = dict[str, Any]


class Workbench:
    """Nothing that a person decides is held here, so the command line can work beside the server."""

    def __init__(self, collection: Collection, author: str) -> None:
        self.collection, self.author = collection, author
        self.jobs, self.uploads = Jobs(), Uploads()
        self._index: FragmentIndex | None = None
        self._indexing = threading.Lock()

    def close(self) -> None:
        self.jobs.stop_all()
        self.uploads.close()

    @property
    def index(self) -> FragmentIndex:
        with self._indexing:
            if self._index is None or self._index.revision != self.collection.revision:
                self._index = FragmentIndex(self.collection)
            return self._index

    @contextmanager
    def step(self) -> Iterator[Json]:
        """Yield an answer that comes to name the logged action, so that a tab undoes its own and no other."""
        answer: Json = {}
        with self.collection.gate():
            before = self.collection.history(1)
            yield answer
            if (after := self.collection.history(1)) != before:
                answer |= {"action": after[0].id, "summary": after[0].summary}


async def _workbench(request: Request) -> Workbench:
    bench: Workbench = request.app.state.workbench
    return bench


Bench = Annotated[Workbench, Depends(_workbench)]
