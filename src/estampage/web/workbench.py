"""What the routes share: the collection, and all that the server keeps beside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import Depends, Request

from estampage.cache import short_hash
from estampage.collection import Collection, Step
from estampage.collection.kinds.requests import REQUEST
from estampage.messages import tr
from estampage.web.jobs import Jobs, step_name
from estampage.web.uploads import Uploads
from estampage.workflows.scans.doubts import Doubts

Json = dict[str, Any]


class Workbench:
    """Nothing that a person decides is held here, so the command line can work beside the server."""

    def __init__(self, collection: Collection, author: str) -> None:
        self.collection, self.author = collection, author
        self.jobs, self.uploads = Jobs(collection.recording), Uploads()
        self.doubts = Doubts(collection)
        self.last_hands: tuple[str, Any] = "", None
        """The last comparison of hands under its token, so that it can be saved as it was shown."""
        self.last_classified: Any = None
        """The last `Classification`, to be listed and saved."""
        self.last_evaluation: Any = None
        """The last `Evaluation` of the join search, to be saved."""

    def close(self) -> None:
        self.jobs.stop_all()
        self.uploads.close()

    def stamp(self) -> str:
        """Name the state of all that a view may show, so that a tab can tell whether it is behind.

        What this server is merely asked does not count: a view that searches would refresh itself for ever.
        """
        query = self.collection.database.query
        decided = query("SELECT id FROM decisions WHERE +kind != ? ORDER BY id DESC LIMIT 1", [REQUEST.name])
        stepped = query("SELECT id FROM steps WHERE source != 'automatic' ORDER BY id DESC LIMIT 1")
        by_other_programs = query("PRAGMA data_version")
        return short_hash(decided, stepped, by_other_programs, self.jobs.last_results)

    @contextmanager
    def stamped(self) -> Iterator[Json]:
        """Pass the block through the gate. The answer that it yields gets the `stamps` before and after."""
        answer: Json = {}
        with self.collection.gate():
            before = self.stamp()
            yield answer
            answer["stamps"] = before, self.stamp()

    @contextmanager
    def step(self, *, name_replaced: bool = False) -> Iterator[Json]:
        """Pass the block through the gate. The answer that it yields comes to name the logged step.

        The block may add `notes` for the reader. `name_replaced` tells of the decisions that the step ends.
        """
        with self.stamped() as answer:
            answer |= {"notes": [], "replaced": []}
            before = self.collection.history(1)
            yield answer
            if (after := self.collection.history(1)) != before:
                answer |= {"step": after[0].id, "steps": [step_name(after[0])], "summary": after[0].summary}
                replaced = self.collection.replaced_by(after[0]) if name_replaced else []
                answer["replaced"] = [{"id": one.id, "words": _replacing(one)} for one in replaced]


def _replacing(step: Step) -> str:
    return tr("This replaces step {number}: {step}.", number=step.id, step=step)


async def _workbench(request: Request) -> Workbench:
    bench: Workbench = request.app.state.workbench
    return bench


Bench = Annotated[Workbench, Depends(_workbench)]
