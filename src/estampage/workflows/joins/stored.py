"""The rankings of past searches in the cache, and the list of those searches.

A search of everything, of a book or within limits is *wide*, and its pairs form the queue. A search of one
fragment or edge is *narrow*. It is kept only so that its poses can be accepted.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from estampage.collection import Collection
from estampage.collection.cache import Key, Shelf, pack_json, short_hash
from estampage.joins.ranking.pairs import PAIR, pair_codes
from estampage.models import fingerprint
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import Prepared, collection_models
from estampage.workflows.joins.ranking import Ranking

SEARCHES = Shelf("join-searches", version=1, pack=pack_json, unpack=json.loads)
RANKINGS = Shelf("join-rankings", version=3, pack=Ranking.pack, unpack=Ranking.unpack)
NARROW_SEARCHES_KEPT = 200
_LIST = Key("searches", "")


@dataclass(frozen=True)
class Search:
    """One past search."""

    options: JoinOptions
    revision: str
    stamps: tuple[str, ...]
    """Of its rankings: that of the single pieces, and for a wide search that of the groups."""
    narrow: str = ""
    """For a narrow search, a name for the fragment or edge."""

    @property
    def scope(self) -> str:
        """A later search of the same scope takes this one's place."""
        return short_hash(self.narrow or [self.options.book, self.options.limits])

    @property
    def keys(self) -> list[Key]:
        return [Key(f"{self.scope} {number}", stamp) for number, stamp in enumerate(self.stamps)]


def past_searches(collection: Collection) -> list[Search]:
    """The latest first."""
    stored: list[dict[str, Any]] = collection.cache.open(SEARCHES).get(_LIST) or []
    return [
        Search(JoinOptions.from_json(one["options"]), one["revision"], tuple(one["stamps"]), one["narrow"])
        for one in stored
    ]


class Rankings:
    """Those that the collection's present models made."""

    _last: tuple[object, Ranking] | None = None
    """The merged ranking that was last read, since the queue is read again after every verdict."""

    def __init__(self, collection: Collection, prepared: Prepared) -> None:
        self._collection, self._rows, models = collection, prepared.rows, collection_models(collection)
        self._settings = models.key, fingerprint(models.context), PAIR.descr
        self.entries = collection.cache.open(RANKINGS, *self._settings)

    def note(self, search: Search, *, asked: bool = True) -> None:
        """List a search whose rankings are stored, and drop those that it supersedes.

        One that nobody `asked` for only brings a listed search up to date.
        """
        listed = past_searches(self._collection)
        if not asked:
            searches = [search if one.scope == search.scope else one for one in listed]
        elif search.narrow or search.options.book or search.options.limits:
            searches = [search, *(one for one in listed if one.scope != search.scope)]
        else:
            searches = [search]
        dropped = [one for one in searches if one.narrow][NARROW_SEARCHES_KEPT:]
        searches = [one for one in searches if one not in dropped]
        if searches != listed:
            self._collection.cache.open(SEARCHES).put({_LIST: [asdict(one) for one in searches]})
            self.entries.keep_only({key.subject for one in searches for key in one.keys})

    def merged(self, searches: Sequence[Search]) -> Ranking | None:
        """The pairs of some searches by the library's present rows. The first to have a pair wins it."""
        keys = [key for search in searches for key in search.keys]
        name = self._settings, keys, self._rows.generation
        if (last := Rankings._last) and last[0] == name:
            return last[1]
        if not (found := self.entries.get_many(keys)):
            return None
        rankings = [found[key.subject] for key in keys if key.subject in found]
        pairs = np.concatenate([ranking.pairs_in(self._rows) for ranking in rankings])
        if len(searches) > 1:
            codes = 2 * pair_codes(pairs["a"], pairs["b"]) + (pairs["group"] != 0)
            pairs = pairs[np.sort(np.unique(codes, return_index=True)[1])]
        merged = replace(
            rankings[0],
            pairs=pairs[np.argsort(-pairs["score"], kind="stable")],
            generation=self._rows.generation,
            witnesses={pair: key for ranking in rankings for pair, key in ranking.witnesses.items()},
        )
        if len(found) == len(keys):
            Rankings._last = name, merged
        return merged
