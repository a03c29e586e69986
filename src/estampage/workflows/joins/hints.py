"""The partners by text whose edges a search always tries, however they seem to fit."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from estampage.cache import Key, Shelf
from estampage.collection import Collection
from estampage.workflows.joins.facts import CollectionFacts
from estampage.workflows.joins.preparing import Prepared

HINTS = 10
EXACT_HINTS = 5000
"""Up to so many pieces, any change renews every piece's hints. Among more, they last as long as its list of
candidates and its own text. A piece whose text is new still hints at the others."""
STORED_HINTS = Shelf[list[int]]("join-text-hints", 1, keep=4)


class HintedList(NamedTuple):
    """A list of candidates, with the date at which it is searched."""

    key: str
    row: int
    date: int


class TextHints:
    """Finds and keeps the hints of one library's rows."""

    def __init__(self, collection: Collection, prepared: Prepared, facts: CollectionFacts) -> None:
        self._collection, self._prepared, self._facts = collection, prepared, facts

    def of_row(self, row: int) -> list[int]:
        """List the rows that one row hints at now."""
        return sorted(self._facts.text_partners([row], HINTS)[0])

    def of_lists(self, lists: Sequence[HintedList], settings: str) -> list[list[int]]:
        """List, for each list of a search with some `settings`, the ids of the pieces that it hints at."""
        if not (texts := self._facts.texts):
            return [[] for _ in lists]
        shelf, ids = self._collection.cache.open(STORED_HINTS, settings), self._prepared.rows.ids
        keys = [Key.of(one.key, self._stamp or [one.date, texts.stamp_of(one.row)]) for one in lists]
        hints = shelf.get_many(keys)
        missing = {key: one.row for key, one in zip(keys, lists, strict=True) if key.subject not in hints}
        found = self._facts.text_partners(list(missing.values()), HINTS)
        shelf.put(new := {key: ids[sorted(own)].tolist() for key, own in zip(missing, found, strict=True)})
        return [new[key] if key in new else hints[key.subject] for key in keys]

    @cached_property
    def _stamp(self) -> list[str]:
        """What all hints depend on, where they are exact."""
        return [self._prepared.stamp, self._facts.stamp] * (len(self._prepared.rows) <= EXACT_HINTS)
