"""Accuracy and speed of the join search on one test set.

python benchmarks/joins.py DATA shells-test --eem 12
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from estampage.collection import Collection
from estampage.joins.edges import eem
from estampage.parallel import map_blocks
from estampage.workflows.joins.preparing import prepare


def estampage(*arguments: object) -> float:
    """Run a command as a user would, and return its seconds."""
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "estampage", *map(str, arguments)], check=True, stdout=sys.stderr)
    return round(time.perf_counter() - start, 2)


def peak_gb() -> float:
    """Of the largest command so far."""
    return round(
        resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6), 2
    )


def score(scorer: Path, test_set: Path, table: Path) -> dict:
    return json.loads(subprocess.check_output([sys.executable, scorer, "joins", test_set, table]))


def eem_seconds(folder: Path, sample: int) -> float:
    """For all pairs, four edges a piece, on every core: measured on a sample of queries and scaled up."""
    with Collection(folder) as collection:
        prepared = prepare(collection)
    library, roster = prepared.finder.library, prepared.roster

    def match(row: int) -> int:
        piece = library.piece(row)
        edges = eem.pick_edges(piece.ring_mm, piece.searchable)
        for edge in edges:
            eem.match_edge(piece.ring_mm, edge, library, roster.partners_of(row))
        return len(edges)

    match(0)  # Compiling is not timed.
    start = time.perf_counter()
    edges = sum(map_blocks(match, np.random.default_rng(0).choice(len(library), sample, replace=False)))
    return round((time.perf_counter() - start) / edges * 4 * len(library), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", help="a folder of DATA/joins")
    parser.add_argument("--scorer", type=Path, help="default: score.py beside DATA")
    parser.add_argument("--eem", type=int, default=0, metavar="N", help="time EEM on N queries")
    parser.add_argument("--keep", type=Path, help="leave the collection and tables in this new folder")
    options = parser.parse_args()
    test_set, scorer = (
        options.data / "joins" / options.set,
        options.scorer or options.data.parent / "score.py",
    )

    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        bones = folder / "bones"
        figures: dict[str, object] = {"add_s": estampage("add", bones, test_set / "catalogue.csv")}
        figures["join_s"] = join_s = estampage("join", bones, "--csv", folder / "joins.csv")
        figures["peak_gb"] = peak_gb()
        if options.eem:
            figures["eem_s"] = eem_s = eem_seconds(bones, options.eem)
            figures["times_faster_than_eem"] = round(eem_s / join_s, 1)
        figures["default"] = score(scorer, test_set, folder / "joins.csv")
        estampage("join", bones, "--no-loops", "--csv", folder / "no-loops.csv")
        figures["without_groups"] = score(scorer, test_set, folder / "no-loops.csv")
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
