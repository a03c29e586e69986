"""Retrieve, then verify: from many scans' features to the few pairs worth laying on each other."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np

from estampage.duplicates.features import DuplicateMethod, Features
from estampage.duplicates.index import PointIndex, Quantiser, Shortlist, index_files
from estampage.duplicates.scoring import Match, examine, examine_in_order
from estampage.parallel import map_blocks

EXAMINED = (4, 50)
"""After how many misses a shortlist is given up, in the largest search and in the smallest."""
POINTS_TO_EXAMINE = 800_000
"""A few seconds' work, which a small search spends on looking further down its lists."""
SHORTEST_SHORTLIST = 50
"""A smaller `top` shortens the lists that are shown, never the search."""
POINTS_SAMPLED_PER_SCAN = 100
INDEXED, ASKING = (0.5, 200), (0.4, 150)
"""The share of a scan's points, and the fewest, that are in the index and that ask it. The weaker ones add
mostly chance votes, and serve only to lay two scans on each other."""
Entry = TypeVar("Entry")


def train_quantiser(method: DuplicateMethod, sample: Iterable[Features], scans: int) -> Quantiser:
    """For an index of about so many scans like those of the sample, which must not be empty."""
    rng, taken, counts = np.random.default_rng(0), [], []
    for features in (one.strongest(*INDEXED) for one in sample):
        taken.append(rng.permutation(method.vectors(features)[0])[:POINTS_SAMPLED_PER_SCAN].copy())
        counts.append(len(features.points))
    points = int(np.mean(counts) * scans)
    vectors = rng.permutation(np.concatenate(taken))[: Quantiser.sample_size(points)]
    return Quantiser.train(vectors, points=points)


def encode(method: DuplicateMethod, quantiser: Quantiser, features: Features) -> bytes:
    """A scan as the index holds it."""
    indexed = features.strongest(*INDEXED)
    return quantiser.encode(indexed.points, method.vectors(indexed)[0])


def retrieve(
    method: DuplicateMethod, index: PointIndex, features: Features, allowed: np.ndarray, top: int
) -> Shortlist:
    """List the `top` scans that the index proposes, among those `allowed`."""
    asking = features.strongest(*ASKING)
    return index.search(asking.points, method.vectors(asking), allowed, top=top)


def examined_depth(points: int) -> int:
    """How far down its shortlists a search looks whose queries have so many points in all."""
    return int(np.clip(POINTS_TO_EXAMINE // max(1, points), *EXAMINED))


def worth_examining(
    entries: Iterable[Entry], depth: int, match: Callable[[Entry], Match | None]
) -> list[Entry]:
    """Draw a shortlist's entries until `depth` of them have proved no duplicate: one bone may hold many."""
    drawn = []
    for entry in islice(entries, 2 * SHORTEST_SHORTLIST):
        drawn.append(entry)
        found = match(entry)
        if not (depth := depth - (not (found and found.relation))):
            break
    return drawn


def search_in_memory(method: DuplicateMethod, scans: Sequence[Features]) -> dict[tuple[int, int], Match]:
    """Search every scan among the others. Each examined pair of places stands once."""
    index = _index_of(method, scans)
    depth = examined_depth(len(index.points))

    def search(a: int) -> list[tuple[int, int, Match | None]]:
        others = np.arange(len(scans)) != a
        shortlist = retrieve(method, index, scans[a], others, SHORTEST_SHORTLIST)
        entries = (
            (a, b, examine_in_order(method, scans[a], scans[b], shortlist.guess(place), a_first=a < b))
            for place, b in enumerate(shortlist.scans.tolist())
        )
        return worth_examining(entries, depth, lambda entry: entry[2])

    found = [(a, b, match) for some in map_blocks(search, range(len(scans))) for a, b, match in some if match]
    return {
        (min(a, b), max(a, b)): match if a < b else match.swapped()
        for a, b, match in sorted(found, key=lambda one: one[2].score)
    }


def examine_alone(method: DuplicateMethod, a: Features, b: Features) -> Match | None:
    """Examine two scans that no search has brought together. None if they cannot be laid on each other."""
    shortlist = retrieve(method, _index_of(method, [b]), a, np.array([True]), 1)
    return examine(method, a, b, map(shortlist.guess, range(len(shortlist.votes))))


def _index_of(method: DuplicateMethod, scans: Sequence[Features]) -> PointIndex:
    quantiser = train_quantiser(method, scans, len(scans))
    return PointIndex.from_files(index_files(quantiser, (encode(method, quantiser, one) for one in scans)))
