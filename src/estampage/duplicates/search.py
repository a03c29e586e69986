"""Retrieve, then verify: from many scans' features to the few pairs worth laying on each other."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from estampage.duplicates.features import Features, Guess, Method
from estampage.duplicates.index import PointIndex, Shortlist
from estampage.duplicates.scoring import Match, examine
from estampage.parallel import in_blocks, map_blocks
from estampage.progress import Progress, silent

BLOCK = 16
EXAMINED = (4, 50)
"""How many of each shortlist's head are examined, in the largest search and in the smallest."""
POINTS_TO_EXAMINE = 1_700_000
"""About ten seconds' work, which a small search spends on looking further down its lists."""
CONVINCING_VOTES = 0.008
"""For each point. A scan with so many is examined however many stand before it: one bone may hold many."""

Load = Callable[[str], Features]
Guesses = dict[tuple[str, str], list[Guess]]


def new_index(method: Method, keys: Sequence[str], load: Load) -> PointIndex:
    """An empty index, trained on a sample of the scans that it is to hold."""
    rng = np.random.default_rng(0)
    sample: list[np.ndarray] = []
    seen = taken = 0
    for place in rng.permutation(len(keys)):
        vectors = method.vectors(load(keys[place]))[0]
        sample.append(rng.permutation(vectors)[:200])
        seen, taken = seen + len(vectors), taken + len(sample[-1])
        points = seen * len(keys) // len(sample)
        if taken >= PointIndex.sample_size(points):
            break
    return PointIndex.train(np.concatenate(sample), points=points, scans=len(keys))


def extend_index(
    index: PointIndex, method: Method, keys: Sequence[str], load: Load, progress: Progress = silent
) -> None:
    def entries() -> Iterator[tuple[Sequence[str], list[np.ndarray], np.ndarray]]:
        for number, block in enumerate(in_blocks(keys, BLOCK)):
            features = [load(key) for key in block]
            vectors = np.concatenate([method.vectors(one)[0] for one in features])
            yield block, [one.points for one in features], vectors
            progress("Indexing", number * BLOCK + len(block), len(keys))

    index.extend(entries())


def retrieve(
    index: PointIndex,
    method: Method,
    queries: Sequence[str],
    load: Load,
    allowed: Callable[[str], np.ndarray],
    *,
    top: int,
    progress: Progress = silent,
) -> dict[str, Shortlist]:
    """A shortlist for each query, among the indexed scans that its `allowed` mask admits."""

    def ask(key: str) -> Shortlist:
        features = load(key)
        return index.search(features.points, method.vectors(features), allowed(key), top=top)

    shortlists: dict[str, Shortlist] = {}
    for made in map_blocks(lambda block: {key: ask(key) for key in block}, in_blocks(queries, BLOCK)):
        shortlists |= made
        progress("Retrieving", len(shortlists), len(queries))
    return shortlists


def worth_examining(shortlists: Mapping[str, Shortlist], indexed: Sequence[str]) -> Guesses:
    """The head of each shortlist, as sorted pairs of keys, each with its best plain and mirrored guess."""
    points = sum(int(shortlist.sizes.max(initial=0)) for shortlist in shortlists.values())
    head = np.clip(POINTS_TO_EXAMINE // max(1, points), *EXAMINED)
    best: dict[tuple[str, str], dict[bool, tuple[float, Guess]]] = defaultdict(dict)
    for key, shortlist in shortlists.items():
        convincing = shortlist.votes > CONVINCING_VOTES * shortlist.sizes
        for place in np.flatnonzero(convincing | (np.arange(len(convincing)) < head)).tolist():
            other, guess = indexed[shortlist.scans[place]], shortlist.guess(place)
            votes = shortlist.votes[place]
            pair, guess = ((key, other), guess) if key < other else ((other, key), guess.inverse())
            if votes > best[pair].get(guess.mirrored, (0.0,))[0]:
                best[pair][guess.mirrored] = votes, guess
    return {pair: [guess for _, guess in ways.values()] for pair, ways in sorted(best.items())}


def verify(
    method: Method, guesses: Guesses, load: Load, progress: Progress = silent
) -> Iterator[dict[tuple[str, str], Match | None]]:
    """Examine pairs, a block at a time. None where the two cannot be laid on each other at all."""

    def examine_block(pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Match | None]:
        features = {key: load(key) for key in {key for pair in pairs for key in pair}}
        return {(a, b): examine(method, features[a], features[b], guesses[a, b]) for a, b in pairs}

    done = 0
    for findings in map_blocks(examine_block, in_blocks(list(guesses), 4 * BLOCK)):
        yield findings
        done += len(findings)
        progress("Verifying", done, len(guesses))


def examine_alone(method: Method, a: Features, b: Features) -> Match | None:
    """Examine two scans that no search has brought together."""
    index = new_index(method, ["b"], lambda _: b)
    extend_index(index, method, ["b"], lambda _: b)
    shortlist = index.search(a.points, method.vectors(a), np.array([True]), top=1)
    return examine(method, a, b, map(shortlist.guess, range(len(shortlist.votes))))
