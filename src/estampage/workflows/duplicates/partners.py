"""Each indexed scan's partners: the stages that retrieve them from the index, and that verify them."""

import json
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from estampage.cache import Files, Job, Key, Stage, short_hash
from estampage.cache.shelves import Entries
from estampage.collection import Collection, Scan
from estampage.duplicates.features import DuplicateMethod, Features
from estampage.duplicates.index import Shortlist
from estampage.duplicates.scoring import SCORE_VERSION, Match, examine_in_order, judge_key
from estampage.duplicates.search import SHORTEST_SHORTLIST, examined_depth, retrieve, worth_examining
from estampage.errors import EstampageError
from estampage.messages import tr, tr_later
from estampage.progress import Progress
from estampage.workflows.duplicates.features import METHODS_KEPT, features_stage
from estampage.workflows.duplicates.indexing import IndexedScans, feature_keys, index_scans, open_index
from estampage.workflows.duplicates.pairs import PAIR, pair_keys

INDEX_MEMORY_BYTES = 2 * 10**9
INDEX_BYTES_PER_POINT = 24


class Examined(NamedTuple):
    """One entry of a shortlist, laid on the scan that was searched."""

    row: int
    stamp: str
    """Of both scans' features and of the guessed pose."""
    match: list[float] | None
    """A `Match` as numbers; None if the two cannot be laid on each other."""

    def unpacked(self) -> Match | None:
        return Match.from_numbers(self.match) if self.match else None


class Partners(NamedTuple):
    """What a search of some scans found."""

    pairs: np.ndarray
    """The examined `PAIR`s."""
    usual: np.ndarray
    """Which of them a search of all scans examines too. A smaller search looks further down its lists."""
    proposed: dict[str, tuple[np.ndarray, np.ndarray]]
    """Under each searched scan's key, the places that the index proposed, and their votes."""


@dataclass(frozen=True)
class Searcher:
    """All that a worker needs, here or on another machine that sees the same folder."""

    folder: Path
    method: DuplicateMethod
    index: Files
    features: Entries[Features | None]
    top: int
    depth: int

    @classmethod
    def of(cls, collection: Collection, indexed: IndexedScans, top: int, query_points: int) -> "Searcher":
        """Prepare a search whose queries have so many keypoints in all."""
        assert indexed.files
        folder, features = collection.folder.absolute(), indexed.results.entries(indexed.features)
        top, depth = max(top, SHORTEST_SHORTLIST), examined_depth(query_points)
        return cls(folder, indexed.method, indexed.files, features, top, depth)

    def retrieve(self, features: Features, siblings: Sequence[int]) -> Shortlist:
        """List the scans that the index proposes, but for those in the places `siblings`."""
        index = open_index(self.index)
        allowed = np.ones(len(index.ends), bool)
        allowed[list(siblings)] = False
        return retrieve(self.method, index, features, allowed, self.top)

    def verify(
        self,
        key: Key,
        features: Callable[[], Features],
        shortlist: Shortlist,
        earlier: Sequence[Examined] = (),
    ) -> list[Examined]:
        """Examine the head of the shortlist of the features with that `key`, reusing `earlier` matches."""
        matches = {one.stamp: one.match for one in earlier}

        def examined(row: int, partner: Key) -> Examined:
            stamp = short_hash(key.stamp, partner.stamp, guess := shortlist.guess(row))
            if stamp in matches:
                return Examined(row, stamp, matches[stamp])
            other = self.features.get_many([partner]).get(partner.subject) or self._describe_again(partner)
            first = key.subject < partner.subject
            match = examine_in_order(self.method, features(), other, guess, a_first=first)
            return Examined(row, stamp, match.to_numbers() if match else None)

        partners = enumerate(feature_keys(self.index, shortlist.scans.tolist()))
        return worth_examining(starmap(examined, partners), self.depth, Examined.unpacked)

    def _describe_again(self, key: Key) -> Features:
        """Compute the features of an indexed scan whose entry was damaged."""
        with Collection(self.folder) as collection:
            scan, stage = collection.scan(key.subject), features_stage(self.method)
            if stage.stamps(collection, [scan]) != dict([key]) or not (
                found := stage.value(collection, scan)
            ):
                raise EstampageError(
                    tr("{scan} was edited during the search. Search again.", scan=scan.label)
                )
            return found


def search_scans(
    collection: Collection,
    method: DuplicateMethod,
    wanted: Container[str] | None,
    top: int,
    scheduler: str,
    progress: Progress,
) -> tuple[IndexedScans, Partners]:
    """Index all scans, and search those with the `wanted` keys, or all."""
    # Every core already has a worker, and the matrices are small: more threads only wait for each other.
    with threadpool_limits(1, "blas"):
        indexed = index_scans(collection, method, scheduler=scheduler, progress=progress)
        places = np.flatnonzero(indexed.point_counts).tolist()
        places = [place for place in places if wanted is None or indexed.scans[place].key in wanted]
        return indexed, _search_places(collection, indexed, places, top, scheduler, progress)


def _search_places(
    collection: Collection,
    indexed: IndexedScans,
    places: Sequence[int],
    top: int,
    scheduler: str,
    progress: Progress,
) -> Partners:
    """Search the scans in these places of the index, none of them blank."""
    pairs, usual, proposed = [np.empty(0, PAIR)], list[bool](), {}
    if places:
        counts, ends = indexed.point_counts, list(pair_keys(collection, indexed.scans).values())
        shortlists, matches = _stages(indexed, Searcher.of(collection, indexed, top, counts[places].sum()))
        results = indexed.results.extended([indexed.scans[place] for place in places], matches)
        results.compute(progress, scheduler)
        usual_depth = examined_depth(counts.sum())
        for place, (scan, shortlist), (_, examined) in zip(
            places, results.sound_values(shortlists), results.sound_values(matches), strict=True
        ):
            found = [one for one in examined if one.match]
            head = len(worth_examining(examined, usual_depth, Examined.unpacked))
            pairs.append(
                np.array([(ends[place], ends[shortlist.scans[one.row]], one.match) for one in found], PAIR)
            )
            usual += [one.row < head for one in found]
            proposed[scan.key] = shortlist.scans.copy(), shortlist.votes.copy()
    return Partners(np.concatenate(pairs), np.array(usual, bool), proposed)


def _stages(indexed: IndexedScans, searcher: Searcher) -> tuple[Stage[Shortlist], Stage[list[Examined]]]:
    """Declare the stages that give a scan's shortlist, and the examined entries of that."""
    features, siblings = indexed.features, defaultdict(list)
    for place, scan in enumerate(indexed.scans):
        siblings[scan.fragment_key].append(place)

    def own_features(job: Job) -> Features:
        found = job.get(features)
        assert found
        return found

    def propose(_: Scan, job: Job) -> Shortlist:
        return searcher.retrieve(own_features(job), job.inputs["siblings"])

    def verify(scan: Scan, job: Job) -> list[Examined]:
        key = Key(scan.key, job.stamp(features))
        return searcher.verify(key, partial(own_features, job), job.get(shortlists), job.previous() or ())

    shortlists = Stage(
        "duplicate-shortlists",
        3,
        propose,
        needs=(features,),
        inputs=lambda _, scans: (
            {"index": searcher.index.stamp, "top": searcher.top, "siblings": siblings[scan.fragment_key]}
            for scan in scans
        ),
        settings=features.settings,
        pack=Shortlist.to_bytes,
        unpack=Shortlist.from_bytes,
        keep=METHODS_KEPT,
    )
    matches = Stage[list[Examined]](
        "duplicate-matches",
        100 + SCORE_VERSION,
        verify,
        title=tr_later("Searching"),
        needs=(features, shortlists),
        inputs=lambda _, scans: [searcher.depth] * len(scans),
        settings=lambda: [searcher.method.key, judge_key()],
        unpack=lambda packed: list(map(Examined._make, json.loads(packed))),
        keep=METHODS_KEPT,
        worth_processes=400,
        # Each process holds its own copy of the index.
        most_processes=INDEX_MEMORY_BYTES // (INDEX_BYTES_PER_POINT * int(indexed.point_counts.sum())),
    )
    return shortlists, matches
