"""What keeping the join library costs in a large collection: python benchmarks/library.py WORK

The collection is that of decisions.py. Every scan has the same made-up piece, whose edge codes are drawn
at random, so no picture is encoded. Times are of the processor.
"""

import argparse
import resource
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from decisions import build

from estampage import remove
from estampage.cache import Results
from estampage.collection import Collection
from estampage.imaging.geometry import Outline
from estampage.joins.edges.library import Library
from estampage.joins.models import SHIPPED
from estampage.joins.pieces import cut_pieces
from estampage.parallel import in_blocks
from estampage.workflows.joins.encoding import edges_stage
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.scans.edits import rename


def make_up_edges(bones: Collection, side_mm: int = 4) -> None:
    """Store a square piece as the encoded edges of every scan."""
    square = Outline(2 + side_mm * np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]))
    grey = np.full((5 * side_mm + 20,) * 2, 128, np.uint8)
    piece, rng = Library.of(cut_pieces(grey, 127, [square])[0], SHIPPED), np.random.default_rng(0)
    edges, scans = edges_stage(SHIPPED), bones.scans()
    results = Results(bones, scans, edges)
    for block in in_blocks(scans, 2000):
        codes = rng.integers(-40, 40, (len(block), *piece.codes.shape), np.int8)
        pieces = (replace(piece, codes=own) for own in codes)
        results.entries(edges).put({results.key(edges, scan): next(pieces) for scan in block})


def timed(name: str, bones: Collection) -> None:
    start = time.process_time()
    prepare(bones)
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{name}: {time.process_time() - start:.2f} s, at most {peak_gb:.1f} GB so far", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--fragments", type=int, default=160_000)
    parser.add_argument("--side-mm", type=int, default=4)
    options = parser.parse_args()
    build(options.work / "bones", options.fragments, 0)
    with Collection(options.work / "bones") as collection:
        make_up_edges(collection, options.side_mm)
        timed("the first build", collection)
        timed("nothing changed", collection)
        ids = [scan.fragment for scan in collection.scans()[:101]]
        rename(collection, ids[0], "a new name")
        timed("after a new name", collection)
        remove(collection, ids[1:])
        timed("after removing 100", collection)
