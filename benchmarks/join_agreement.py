"""Whether a pair has one probability, however its collection came about and was searched.

python benchmarks/join_agreement.py DATA worn --added 172 10 --sample 250

Each way is held against a fresh search of all, on that search's best 100 pairs.
"""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

import estampage
from estampage.exchange.tables import read_table, write_table
from estampage.workflows.joins import searcher

BEST = 100
AGREED = 0.05


def probabilities(joins) -> dict[frozenset[str], float]:
    return {frozenset((join.a.fragment, join.b.fragment)): join.probability for join in joins}


def search(collection, **scope) -> dict[frozenset[str], float]:
    return probabilities(estampage.find_joins(collection, pictures_only=True, **scope).best(20 * BEST))


def report(way: str, fresh: dict, found: dict) -> None:
    """A pair that was not found counts as having the probability 0."""
    apart = np.array([abs(found.get(pair, 0) - expected) for pair, expected in fresh.items()])
    figures = {"pairs": len(apart), f"over {AGREED}": int(np.sum(apart > AGREED))}
    figures["not found"] = len(fresh.keys() - found.keys())
    if len(apart):
        figures |= {"median": round(float(np.median(apart)), 3), "most": round(float(apart.max()), 3)}
    print(f"{way}: {json.dumps(figures)}", flush=True)


def add(folder: Path, rows: list, book: str) -> estampage.Collection:
    listing = folder.with_suffix(".csv")
    cells = [[row.path("file").resolve(), row.line, row["dpi"]] for row in rows]
    write_table(listing, ["file", "id", "dpi"], cells)
    collection = estampage.Collection(folder, create=True)
    estampage.add(collection, [listing], book=book)
    return collection


def copy(collection: estampage.Collection, name: str, *, searched: bool) -> estampage.Collection:
    left_out = shutil.ignore_patterns(*([] if searched else ["join-rankings"]))
    return estampage.Collection(
        shutil.copytree(collection.folder, collection.folder.parent / name, ignore=left_out)
    )


def compare_parts(
    way: str, collection: estampage.Collection, fresh: dict, new: set[str], fragments: int
) -> None:
    """Search one piece of each of some of the best pairs, and then the book of the new pieces."""
    chosen, found, seconds = dict(list(fresh.items())[:: max(1, len(fresh) // fragments)]), {}, []
    for pair in chosen:
        start = time.process_time()
        own = estampage.find_joins(collection, fragment=min(pair), pictures_only=True)
        seconds.append(time.process_time() - start)
        found |= probabilities(filter(None, [own.between(*pair)]))
    report(f"{way}, a fragment (median {np.median(seconds):.2f} s)", chosen, found)
    report(
        f"{way}, a book",
        {pair: one for pair, one in fresh.items() if pair & new},
        search(collection, book="new"),
    )


def compare(folder: Path, rows: list, added: int, options: argparse.Namespace) -> None:
    """Search all but so many pieces, add those as a book, and search in each way."""
    search(add(folder / "grown", rows[added:], "old"))
    grown = add(folder / "grown", rows[:added], "new")
    new = {scan.fragment for scan in grown.scans() if scan.book == "new"}
    stale, found = copy(grown, "stale", searched=True), search(grown)
    whole = copy(grown, "fresh", searched=False)
    shutil.rmtree(whole.folder / "cache" / "entries")
    fresh = dict(list(search(whole).items())[options.skip :][:BEST])
    print(f"{added} added; probabilities from {min(fresh.values()):.2f} to {max(fresh.values()):.2f}")
    report("grown", fresh, found)
    compare_parts("never searched", copy(whole, "never", searched=False), fresh, new, options.fragments)
    if options.sample:
        with patch.object(searcher, "SAMPLE_PIECES", options.sample):
            if added <= searcher.CALIBRATION_LASTS * len(rows):
                compare_parts("many pieces, searched before", stale, fresh, new, options.fragments)
            sampled = copy(whole, "sampled", searched=False)
            compare_parts("many pieces, never searched", sampled, fresh, new, options.fragments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", help="a folder of DATA/joins")
    parser.add_argument("--added", type=int, nargs="+", default=[172], help="pieces that come after a search")
    parser.add_argument("--sample", type=int, help="also search parts as if more pieces than this were many")
    parser.add_argument("--fragments", type=int, default=25, help="searched one by one")
    parser.add_argument("--skip", type=int, default=0, help="compare the pairs after so many of the best")
    parser.add_argument("--pieces", type=int, help="take only the first so many")
    options = parser.parse_args()
    rows = read_table(options.data / "joins" / options.set / "catalogue.csv").rows[: options.pieces]
    rows = [rows[place] for place in np.random.default_rng(0).permutation(len(rows))]
    for added in options.added:
        with tempfile.TemporaryDirectory() as temporary:
            compare(Path(temporary), rows, added, options)


if __name__ == "__main__":
    main()
