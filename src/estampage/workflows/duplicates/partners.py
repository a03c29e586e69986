"""Each indexed scan's partners: retrieved and verified in blocks, stored at once, and not searched twice."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from estampage.cache.files import Files
from estampage.collection import Collection
from estampage.collection.cache import Entries, Key, Shelf, pack_json, short_hash
from estampage.duplicates.features import Features
from estampage.duplicates.index import Shortlist
from estampage.duplicates.scoring import SCORE_VERSION, examine_in_order, judge_key
from estampage.duplicates.search import SHORTEST_SHORTLIST, examined_depth, worth_examining
from estampage.messages import tr
from estampage.progress import Progress
from estampage.workflows.duplicates.features import METHODS_KEPT, FeatureStore
from estampage.workflows.duplicates.indexing import IndexedScans, map_scans, open_index
from estampage.workflows.duplicates.pairs import (
    PAIR,
    pair_keys,
)

Examined = dict[str, list[float] | None]
"""A scan's matches as numbers, each under a hash of its partner's stamp and of the guess that led to it."""

INDEX_MEMORY_BYTES = 2 * 10**9
INDEX_BYTES_PER_POINT = 24
SHORTLISTS = Shelf(
    "duplicate-shortlists",
    1,
    Shortlist.to_bytes,
    Shortlist.from_bytes,
    per_scan=True,
    keep=METHODS_KEPT,
    flushed=False,
)
MATCHES: Shelf[Examined] = Shelf(
    "duplicate-matches", SCORE_VERSION, pack_json, json.loads, per_scan=True, keep=METHODS_KEPT, flushed=False
)


class _Query(NamedTuple):
    place: int
    key: Key
    siblings: tuple[int, ...]
    """The places of its fragment's scans, its own among them."""


class _Answer(NamedTuple):
    query: _Query
    shortlist: Shortlist
    matches: dict[int, list[float]]
    """By their rows in the shortlist."""
    new_shortlist: Key | None
    """Its key, unless it was stored already."""
    new_examined: Examined | None


@dataclass(frozen=True)
class BlockSearch:
    """All that a worker needs, here or on another machine that sees the same folder."""

    store: FeatureStore
    index: Files
    shortlists: Entries[Shortlist]
    examined: Entries[Examined]
    top: int
    depth: int

    @classmethod
    def of(cls, collection: Collection, indexed: IndexedScans, top: int, depth: int) -> "BlockSearch":
        assert indexed.files
        store = indexed.store
        shortlists = collection.cache.open(SHORTLISTS, *store.settings)
        examined = collection.cache.open(MATCHES, *store.settings, judge_key())
        return cls(store, indexed.files, shortlists, examined, max(top, SHORTEST_SHORTLIST), depth)

    def __call__(self, queries: Sequence[_Query]) -> list[_Answer]:
        keys = [Key.of(one.key.subject, self.index.stamp, one.siblings, self.top) for one in queries]
        listed, examined = self.shortlists.get_many(keys), self.examined.get_many(one.key for one in queries)
        answers = []
        for query, key in zip(queries, keys, strict=True):
            features, known = cache(partial(self._features, query.key)), examined.get(key.subject, {})
            shortlist = listed.get(key.subject) or self.retrieve(features(), query.siblings)
            now, matches = self.verify(key.subject, features, shortlist, known)
            new = None if key.subject in listed else key, None if now.keys() <= known.keys() else now
            answers.append(_Answer(query, shortlist, matches, *new))
        return answers

    def retrieve(self, features: Features, siblings: Sequence[int]) -> Shortlist:
        """The scans that the index proposes, but for those in the places `siblings`."""
        index, _ = open_index(self.index)
        allowed = np.ones(len(index.ends), bool)
        allowed[list(siblings)] = False
        return index.search(features.points, self.store.method.vectors(features), allowed, top=self.top)

    def verify(
        self,
        scan_key: str,
        features: Callable[[], Features],
        shortlist: Shortlist,
        known: Mapping[str, list[float] | None],
    ) -> tuple[Examined, dict[int, list[float]]]:
        """Examine a shortlist's head, but for what is `known`. Give that to keep, and the matches by row."""
        _, keys = open_index(self.index)
        rows = worth_examining(shortlist, self.depth)
        partners = {row: Key(*keys[shortlist.scans[row]].astype(str).tolist()) for row in rows}
        names = {row: short_hash(partners[row].stamp, astuple(shortlist.guess(row))) for row in rows}
        examined = {name: known[name] for name in names.values() if name in known}
        new = [row for row in rows if names[row] not in known]
        for row, partner in zip(new, self.store.load([partners[row] for row in new]), strict=True):
            guess, first = shortlist.guess(row), scan_key < partners[row].subject
            match = partner and examine_in_order(self.store.method, features(), partner, guess, a_first=first)
            examined[names[row]] = match.to_numbers() if match else None
        return examined, {row: numbers for row in rows if (numbers := examined[names[row]])}

    def _features(self, key: Key) -> Features:
        (features,) = self.store.load([key])
        assert features
        return features


def search_places(
    collection: Collection,
    indexed: IndexedScans,
    places: Sequence[int],
    top: int,
    scheduler: str,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray, dict[str, tuple[np.ndarray, np.ndarray]]]:
    """Search the scans in these places, none of them blank.

    Returns the examined `PAIR`s; which of them a search of all scans examines too, since a smaller search
    looks further; and under each scan's key the places that the index proposed, with their votes.
    """
    pairs, usual, proposed = [np.empty(0, PAIR)], list[bool](), {}
    if not places:
        return pairs[0], np.array(usual, bool), {}
    counts, siblings = indexed.point_counts, defaultdict(list)
    for place, scan in enumerate(indexed.scans):
        siblings[scan.fragment].append(place)
    queries = [_Query(at, indexed.keys[at], tuple(siblings[indexed.scans[at].fragment])) for at in places]
    search = BlockSearch.of(collection, indexed, top, examined_depth(counts[places].sum()))
    ends = list(pair_keys(collection, indexed.scans).values())
    usual_depth = examined_depth(counts.sum())
    # Each process holds its own copy of the index.
    processes = INDEX_MEMORY_BYTES // (INDEX_BYTES_PER_POINT * int(counts.sum()))
    for answers in map_scans(search, queries, scheduler, processes):
        search.shortlists.put({one.new_shortlist: one.shortlist for one in answers if one.new_shortlist})
        search.examined.put({one.query.key: one.new_examined for one in answers if one.new_examined})
        for query, shortlist, matches, *_ in answers:
            rows = [(ends[query.place], ends[shortlist.scans[row]], match) for row, match in matches.items()]
            pairs.append(np.array(rows, PAIR))
            head = worth_examining(shortlist, usual_depth)
            usual += [row in head for row in matches]
            proposed[query.key.subject] = shortlist.scans.copy(), shortlist.votes.copy()
        progress(tr("Searching"), len(proposed), len(queries))
    for shelf in (search.shortlists, search.examined):
        shelf.keep_only({key.subject for key in indexed.keys})
    return np.concatenate(pairs), np.array(usual, bool), proposed
