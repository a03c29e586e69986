"""Working sets: named lists of fragments."""

from typing import Any, Literal

from estampage.collection.kinds.kind import Kind
from estampage.messages import tr_later

SET_MEMBER = Kind[bool]("working set", tr_later("working set"), Literal[True], "fragment")
"""The subject's item is the set's name. Each member is a decision, so colleagues can add to one set."""

KINDS: tuple[Kind[Any], ...] = (SET_MEMBER,)
