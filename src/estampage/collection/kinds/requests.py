"""What the user asked to have computed: a join search, a duplicate search, a reading or estimates."""

from typing import Any, Literal

from typing_extensions import TypedDict

from estampage.collection.kinds.kind import Kind
from estampage.messages import tr_later

Topic = Literal["joins", "duplicates", "reading", "estimates"]


class Request(TypedDict):
    topic: Topic
    scope: str
    """The part of the collection, such as `book heji` or `scan KEY`; empty for all of it."""
    options: dict[str, Any]
    """All else that is needed to compute the result again, as JSON values."""


REQUEST = Kind[Request]("request", tr_later("request"), Request, "collection", shared=False)
"""The subject is the topic and the scope. It names no scan, so it never keeps one from being removed."""

KINDS: tuple[Kind[Any], ...] = (REQUEST,)
