"""How long the queue of joins takes to read in a large collection: python benchmarks/join_queue.py WORK

The collection is that of decisions.py. Its library and ranking are made up, with the largest number of pairs
that a ranking holds, and with every decided pair at the head of the queue. Times are of the processor.
"""

import argparse
import statistics
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from decisions import build
from library import make_up_edges

import estampage
from estampage.collection import Collection
from estampage.collection.verdicts import read_verdicts
from estampage.joins.ranking.pairs import as_pairs
from estampage.joins.search import CANDIDATE
from estampage.workflows.joins import library_files
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import as_last_prepared, prepare
from estampage.workflows.joins.ranking import MOST_CANDIDATES, Ranking
from estampage.workflows.joins.stored import Rankings, Search


def make_up_search(bones: Collection) -> None:
    make_up_edges(bones)
    prepared = prepare(bones)
    pairs = as_pairs(np.zeros(MOST_CANDIDATES, CANDIDATE))
    pairs["a"], pairs["b"] = np.random.default_rng(0).integers(len(prepared.rows), size=(2, len(pairs)))
    decided = [[prepared.rows.row_of(scan.key) for scan in (one.a, one.b)] for one in read_verdicts(bones)]
    pairs["a"][: len(decided)], pairs["b"][: len(decided)] = np.transpose(decided)
    pairs["turn"], pairs["points_a"], pairs["score"] = 1, 4, np.linspace(5, -8, len(pairs))
    search, rankings = Search(JoinOptions(), bones.revision, ("made up",)), Rankings(bones, prepared)
    rankings.entries.put({search.keys[0]: Ranking.of(pairs[pairs["a"] != pairs["b"]], [], prepared.rows)})
    rankings.note(search)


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
        estampage.reject(bones, join.a.key, join.b.key)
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
