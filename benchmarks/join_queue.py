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

import estampage
from estampage.collection import Collection
from estampage.collection.outlines import OUTLINES
from estampage.collection.verdicts import read_verdicts
from estampage.imaging.geometry import Outline
from estampage.joins.edges.library import Library
from estampage.joins.pieces import cut_pieces
from estampage.joins.ranking.pairs import as_pairs
from estampage.joins.search import CANDIDATE, SHIPPED
from estampage.workflows.joins import library_files
from estampage.workflows.joins.library_rows import ROW, describe, scan_sources, scan_stamps
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import as_last_prepared
from estampage.workflows.joins.ranking import MOST_CANDIDATES, Ranking
from estampage.workflows.joins.stored import Rankings, Search


def make_up_search(bones: Collection) -> None:
    square = Outline(np.array([[2.0, 2], [6, 2], [6, 6], [2, 6]]))
    piece = Library.of(cut_pieces(np.full((40, 40), 128, np.uint8), 127, [square])[0], SHIPPED)
    everything = bones.scans()
    scans = dict(zip(scan_sources(bones, everything).values(), everything, strict=True))
    rows = np.zeros(len(scans), ROW)
    rows["source"], rows["scan"], rows["since"] = list(scans), [scan.key for scan in everything], 1
    shelf = bones.cache.open_files(library_files.LIBRARY, SHIPPED.library_key, OUTLINES.version)
    files = library_files.append_pieces(shelf, library_files.start_library(shelf), [piece] * len(rows), rows)
    state = library_files.LibraryState(bones.revision)
    library_files.finish_library(
        shelf,
        library_files.open_library(files),
        rows,
        describe(bones, rows, [""], scan_stamps(bones), scans),
        state,
    )

    prepared = as_last_prepared(bones)
    pairs = as_pairs(np.zeros(MOST_CANDIDATES, CANDIDATE))
    pairs["a"], pairs["b"] = np.random.default_rng(0).integers(len(rows), size=(2, len(pairs)))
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
