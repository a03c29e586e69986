"""How long the queue of joins takes to read in a large collection: python benchmarks/join_queue.py WORK

The collection is that of decisions.py. Its library and ranking are made up, with the largest number of pairs
that a ranking holds, and with every decided pair at the head of the queue. Times are of the processor.
"""

import argparse
import statistics
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from decisions import build
from library import make_up_edges

import estampage
from estampage.collection import Collection
from estampage.collection.verdicts import read_verdicts
from estampage.joins.ranking.pairs import as_pairs
from estampage.joins.ranking.pool import no_facts
from estampage.joins.ranking.scoring import rank_pairs
from estampage.joins.ranking.weights import ContextWeights
from estampage.joins.search import CANDIDATE
from estampage.workflows.joins import library_files
from estampage.workflows.joins.options import JoinOptions, JoinRequest
from estampage.workflows.joins.preparing import as_last_prepared, prepare
from estampage.workflows.joins.ranking import MOST_CANDIDATES
from estampage.workflows.joins.searcher import Searcher
from estampage.workflows.joins.stored import ALL_GROUPS, ALL_PIECES, Ranking


def make_up_search(bones: Collection) -> None:
    make_up_edges(bones)
    prepared = prepare(bones)
    searcher = Searcher(bones, prepared, JoinOptions())
    pairs = as_pairs(np.zeros(MOST_CANDIDATES, CANDIDATE))
    pairs["a"], pairs["b"] = np.random.default_rng(0).integers(len(prepared.rows), size=(2, len(pairs)))
    decided = [[prepared.rows.row_of(scan.key) for scan in (one.a, one.b)] for one in read_verdicts(bones)]
    pairs["a"][: len(decided)], pairs["b"][: len(decided)] = np.transpose(decided)
    pairs["turn"], pairs["points_a"], pairs["score"] = 1, 4, np.linspace(5, -8, len(pairs))
    pool = replace(searcher.ranker.pool, weigh_facts=no_facts)
    calibration = rank_pairs(pairs[:0], pool, ContextWeights.read(prepared.models.context))[1]
    ranking = Ranking(pairs[pairs["a"] != pairs["b"]], calibration, [])
    searcher.store.put(ALL_PIECES, ranking, searcher.origin._replace(stamp=searcher.ranker.stamp))
    searcher.store.put(ALL_GROUPS, replace(ranking, pairs=pairs[:0]), searcher.origin)
    JoinRequest(pictures_only=True).record(bones)


def measure(bones: Collection) -> dict[str, list[float]]:
    times = defaultdict(list)

    def timed(name, call):
        start = time.process_time()
        result = call()
        times[name].append(1000 * (time.process_time() - start))
        return result

    library_files.open_library.cache_clear()
    timed("the first read in a process", lambda: estampage.stored_joins(bones).best(1))
    for _ in range(11):
        (join,) = timed("the next pair", lambda: estampage.stored_joins(bones).best(1))
        timed("the next 100", lambda: estampage.stored_joins(bones).best(100))
        timed("one pair by name", lambda j=join: estampage.stored_joins(bones).between(j.a.key, j.b.key))
        timed(
            "one fragment", lambda j=join: estampage.find_joins(bones, fragment=j.a.key, pictures_only=True)
        )
        estampage.reject(bones, join.a.key, join.b.key)
    estampage.rename(bones, join.a.key, f"renamed {bones.clock}")
    timed("preparing after a rename", lambda: prepare(bones))
    timed(
        "one fragment after that",
        lambda: estampage.find_joins(bones, fragment=join.a.key, pictures_only=True),
    )
    return times


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--fragments", type=int, default=160_000)
    parser.add_argument("--steps", type=int, default=20_000)
    options = parser.parse_args()
    folder = options.work / f"{options.fragments}" / "bones"
    if not folder.exists():
        build(folder, options.fragments, options.steps)
    with Collection(folder) as collection:
        if as_last_prepared(collection) is None:
            make_up_search(collection)
        for name, measured in measure(collection).items():
            print(f"{name}: {statistics.median(measured):.0f} ms")
