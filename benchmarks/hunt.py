"""How many of a piece's true neighbours the hunt lists by script group and place alone.

python benchmarks/hunt.py DATA [--shells 8] [--keep FOLDER]
"""

import argparse
import json
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

import estampage
from estampage.exchange.tables import read_table

LISTED = 20


def measure(data: Path, folder: Path, shell_count: int) -> dict:
    """Classify the pieces of some test shells, and hunt from each."""
    source, touching, shell_of = data / "joins" / "shells-test", defaultdict(set), {}
    contacts = read_table(source / "joins.csv").rows
    shells = sorted({row["source"] for row in contacts})[:shell_count]
    for row in (row for row in contacts if row["source"] in shells):
        for a, b in ((row["a"], row["b"]), (row["b"], row["a"])):
            touching[a].add(b)
            shell_of[a] = row["source"]
    with estampage.Collection(folder, create=True) as bones:
        estampage.add(bones, [source / "images" / f"{id_}.jpg" for id_ in touching], dpi=120)
        estampage.classify(bones)
        lists = {a: [] for a in touching}
        for a, listed in lists.items():
            with suppress(estampage.EstampageError):  # Of some pieces the machine can tell nothing.
                listed += [one.fragment.id for one in estampage.hunt(bones, a, "neighbours", top=LISTED)]
    same_shell = [(a, b) for a in touching for b in touching if a != b and shell_of[a] == shell_of[b]]
    return {
        "pieces": len(touching),
        "with no list": np.mean([not one for one in lists.values()]),
        "listed, of those that touch": np.mean([b in lists[a] for a, b in same_shell if b in touching[a]]),
        "listed, of the shell's others": np.mean(
            [b in lists[a] for a, b in same_shell if b not in touching[a]]
        ),
        "listed, of all": np.mean(list(map(len, lists.values()))) / (len(touching) - 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--shells", type=int, default=8)
    parser.add_argument("--keep", type=Path, help="make the collection here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        figures = measure(options.data, options.keep or Path(temporary), options.shells)
    print(json.dumps({name: round(float(one), 3) for name, one in figures.items()}, indent=1))
