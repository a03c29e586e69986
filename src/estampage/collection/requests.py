"""Recording what was asked for, so that it can be computed again when the cache is gone.

A request is an `automatic` step: `history` does not list it, and `undo` and `redo` pass over it.
"""

import json
import sqlite3
from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from estampage.collection.database import is_unwritable
from estampage.collection.gate import Collection
from estampage.collection.kinds.requests import REQUEST, Request, Topic
from estampage.messages import Message

_STANDING = """SELECT value FROM standing CROSS JOIN decisions ON decisions.id = decision
    WHERE standing.kind = ? AND standing.subject GLOB ? AND value != 'null' ORDER BY decision DESC"""

_unsaved: WeakKeyDictionary[Collection, dict[Topic, list[Request]]] = WeakKeyDictionary()
"""The requests that a full or read-only disk refused. They last while the collection is open."""


def requests(collection: Collection, topic: Topic) -> list[Request]:
    """Return the standing requests of a topic, the latest first. There is one for each scope."""
    if topic in _unsaved.get(collection, {}):
        return _unsaved[collection][topic]
    rows = collection.database.query(_STANDING, [REQUEST.name, f"{topic} *"])
    return [json.loads(value) for (value,) in rows]


def record_request(
    collection: Collection,
    topic: Topic,
    scope: str = "",
    options: Mapping[str, Any] | None = None,
    *,
    supersedes: Callable[[Request], bool] = lambda _: False,
) -> None:
    """Make this the latest request of its topic, in place of any with the same scope.

    The other requests for which `supersedes` is true are withdrawn. Repeating the latest writes nothing.
    """
    request: Request = REQUEST.checked(Request(topic=topic, scope=scope, options=dict(options or {})))
    before = requests(collection, topic)
    withdrawn = [one for one in before if one["scope"] != scope and supersedes(one)]
    if before[:1] == [request] and not withdrawn:
        return
    try:
        with collection.step(Message("Request"), source="automatic"):
            for one in withdrawn:
                collection.decide(REQUEST, f"{topic} {one['scope']}", None)
            collection.decide(REQUEST, f"{topic} {scope}", request)
    except sqlite3.OperationalError as error:
        if not is_unwritable(error):
            raise
        kept = [one for one in before if one["scope"] != scope and one not in withdrawn]
        _unsaved.setdefault(collection, {})[topic] = [request, *kept]
