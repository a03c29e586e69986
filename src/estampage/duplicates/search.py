"""Retrieve, then verify: from many scans' features to the few pairs worth laying on each other."""

from collections.abc import Iterable, Sequence

import numpy as np

from estampage.duplicates.features import DuplicateMethod, Features
from estampage.duplicates.index import PointIndex, Quantiser, Shortlist, index_files
from estampage.duplicates.scoring import Match, examine, examine_in_order
from estampage.parallel import map_blocks

EXAMINED = (4, 50)
"""How many of each shortlist's head are examined, in the largest search and in the smallest."""
POINTS_TO_EXAMINE = 1_700_000
"""A few seconds' work, which a small search spends on looking further down its lists."""
CONVINCING_VOTES = 0.008
"""For each point. A scan with so many is examined however many stand before it: one bone may hold many."""
SHORTEST_SHORTLIST = 50
"""A smaller `top` shortens the lists that are shown, never the search."""
POINTS_SAMPLED_PER_SCAN = 100


def train_quantiser(method: DuplicateMethod, sample: Iterable[Features], scans: int) -> Quantiser:
    """For an index of about so many scans like those of the sample, which must not be empty."""
    rng, taken, counts = np.random.default_rng(0), [], []
    for features in sample:
        taken.append(rng.permutation(method.vectors(features)[0])[:POINTS_SAMPLED_PER_SCAN].copy())
        counts.append(len(features.points))
    points = int(np.mean(counts) * scans)
    vectors = rng.permutation(np.concatenate(taken))[: Quantiser.sample_size(points)]
    return Quantiser.train(vectors, points=points)


def encode(method: DuplicateMethod, quantiser: Quantiser, features: Features) -> bytes:
    """A scan as the index holds it."""
    return quantiser.encode(features.points, method.vectors(features)[0])


def examined_depth(points: int) -> int:
    """How far down its shortlists a search looks whose queries have so many points in all."""
    return int(np.clip(POINTS_TO_EXAMINE // max(1, points), *EXAMINED))


def worth_examining(shortlist: Shortlist, depth: int) -> list[int]:
    """The places in a shortlist of its head, and of any other entry with many votes."""
    convincing = (shortlist.votes > CONVINCING_VOTES * shortlist.sizes)[: 2 * SHORTEST_SHORTLIST]
    return np.flatnonzero(convincing | (np.arange(len(convincing)) < depth)).tolist()


def search_in_memory(method: DuplicateMethod, scans: Sequence[Features]) -> dict[tuple[int, int], Match]:
    """Search every scan among the others. Each examined pair of places stands once."""
    index = _index_of(method, scans)
    depth = examined_depth(len(index.points))

    def search(a: int) -> list[tuple[int, int, Match | None]]:
        others = np.arange(len(scans)) != a
        shortlist = index.search(scans[a].points, method.vectors(scans[a]), others, top=SHORTEST_SHORTLIST)
        entries = (
            (int(shortlist.scans[place]), shortlist.guess(place))
            for place in worth_examining(shortlist, depth)
        )
        return [
            (a, b, examine_in_order(method, scans[a], scans[b], guess, a_first=a < b)) for b, guess in entries
        ]

    found = [(a, b, match) for some in map_blocks(search, range(len(scans))) for a, b, match in some if match]
    return {
        (min(a, b), max(a, b)): match if a < b else match.swapped()
        for a, b, match in sorted(found, key=lambda one: one[2].score)
    }


def examine_alone(method: DuplicateMethod, a: Features, b: Features) -> Match | None:
    """Examine two scans that no search has brought together. None if they cannot be laid on each other."""
    shortlist = _index_of(method, [b]).search(a.points, method.vectors(a), np.array([True]), top=1)
    return examine(method, a, b, map(shortlist.guess, range(len(shortlist.votes))))


def _index_of(method: DuplicateMethod, scans: Sequence[Features]) -> PointIndex:
    quantiser = train_quantiser(method, scans, len(scans))
    return PointIndex.from_files(index_files(quantiser, (encode(method, quantiser, one) for one in scans)))
