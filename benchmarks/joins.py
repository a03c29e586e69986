"""Accuracy, confidence and speed of the join search on one test set.

python benchmarks/joins.py DATA shells-test --picks --without-loops
"""

import argparse
import json
import resource
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from commands import estampage

from estampage.exchange.tables import read_table, write_table
from estampage.imaging.geometry import MM_PER_INCH

LONG_SEAM_MM = 20
POSE_TOLERANCE_MM = 3
PICKED_PAIRS = 6


def peak_gb() -> float:
    """Of the largest command so far."""
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return round(largest / (1e9 if sys.platform == "darwin" else 1e6), 2)


def pair(row) -> frozenset[str]:
    return frozenset((row["a"], row["b"]))


def matrix(row) -> np.ndarray:
    return np.array([*json.loads(row["b_to_a"]), 0, 0, 1]).reshape(3, 3)


class TestSet:
    """A folder with `catalogue.csv` and the true `joins.csv`."""

    def __init__(self, folder: Path, prefix: str = "") -> None:
        """Every id gets the `prefix`."""
        self.pieces = {prefix + row["id"]: row for row in read_table(folder / "catalogue.csv")}
        joins = (
            {**row, "a": prefix + row["a"], "b": prefix + row["b"]}
            for row in read_table(folder / "joins.csv")
        )
        self.truth = {pair(row): row for row in joins}

    def is_right(self, row) -> bool:
        """Whether a row of the search's table names a true pair, and puts its seam in the true place."""
        if (true := self.truth.get(pair(row))) is None:
            return False
        pose = matrix(row) if row["a"] == true["a"] else np.linalg.inv(matrix(row))
        seam_px = np.array([[x, y, 1] for x, y in json.loads(true["seam_in_a"])]).T
        error_px = np.linalg.norm(pose @ np.linalg.solve(matrix(true), seam_px) - seam_px, axis=0).mean()
        error_mm = error_px * MM_PER_INCH / float(self.pieces[true["a"]]["dpi"])
        return bool(error_mm <= float(true.get("tolerance_mm") or POSE_TOLERANCE_MM))

    def score(self, table: Path) -> dict[str, float]:
        rows = best_first(table)
        lists = defaultdict(dict)
        for row in rows:
            lists[row["a"]].setdefault(row["b"], row)
        long = [true for true in self.truth.values() if float(true["seam_mm"]) >= LONG_SEAM_MM]
        ranks = np.array([self._rank(lists[true[a]], true[b]) for true in long for a, b in ("ab", "ba")])
        pairs = each_once(rows)
        right = np.array([self.is_right(row) for row in pairs])
        claimed, chance = (
            np.array([float(row[name]) for row in pairs]) for name in ("probability", "chance")
        )
        strangers = np.array([pair(row) not in self.truth for row in pairs])
        all_strangers = len(self.pieces) * (len(self.pieces) - 1) / 2 - len(self.truth)
        figures = {
            **{f"R@{k}": np.mean(ranks <= k) for k in (1, 10, 50)},
            "P@200": right[:200].sum() / 200,
            "claimed@200": claimed[:200].sum() / 200,
            "sure": np.sum(claimed >= 0.9),
            "sure and wrong": np.sum((claimed >= 0.9) & ~right),
            "wrong pairs in 1,000 with a chance under 1 in 1,000": 1000
            * np.sum(strangers & (chance <= 1e-3))
            / all_strangers,
        }
        return {"queries": len(ranks)} | {name: round(float(value), 3) for name, value in figures.items()}

    def _rank(self, own: dict, partner: str) -> float:
        """Among the wrong candidates of one piece. A tie counts against the partner."""
        if partner not in own or not self.is_right(own[partner]):
            return np.inf
        wrong = (float(row["score"]) for row in own.values() if pair(row) not in self.truth)
        return 1 + sum(score >= float(own[partner]["score"]) for score in wrong)


def best_first(table: Path) -> list:
    return sorted(read_table(table), key=lambda row: -float(row["score"]))


def each_once(rows: list) -> list:
    firsts = {}
    for row in rows:
        firsts.setdefault(pair(row), row)
    return list(firsts.values())


def picked(test_set: TestSet, folder: Path) -> list[dict]:
    """The best wrong pairs, as they stood in the whole set and among only their own scans."""
    wrong = [row for row in each_once(best_first(folder / "joins.csv"))[:2000] if not test_set.is_right(row)]
    pieces = [test_set.pieces[id_] for id_ in sorted(set().union(*map(pair, wrong[:PICKED_PAIRS])))]
    listed = [[one.path("file").resolve(), one["id"], one["dpi"]] for one in pieces]
    write_table(folder / "picks.csv", ["file", "id", "dpi"], listed)
    estampage("add", folder / "picks", folder / "picks.csv")
    estampage("join", folder / "picks", "--pictures-only", "--csv", folder / "picked.csv")
    after = {pair(row): row for row in best_first(folder / "picked.csv")}
    return [
        {name: f"{row[name]} -> {after[pair(row)][name]}" for name in ("probability", "chance")}
        for row in wrong[:PICKED_PAIRS]
        if pair(row) in after
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", help="a folder of DATA/joins")
    parser.add_argument("--picks", action="store_true", help="also search the best wrong pairs by themselves")
    parser.add_argument("--without-loops", action="store_true", help="also rank with --no-loops")
    parser.add_argument("--eem", action="store_true", help="also search with --method eem, which is slow")
    parser.add_argument("--whole-job", action="store_true", help="also search without --pictures-only")
    parser.add_argument("--keep", type=Path, help="leave the collection and tables in this folder")
    options = parser.parse_args()
    source = options.data / "joins" / options.set
    test_set = TestSet(source)

    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        bones = folder / "bones"
        figures: dict[str, object] = {"add_s": estampage("add", bones, source / "catalogue.csv")}
        figures["join_s"] = estampage("join", bones, "--pictures-only", "--csv", folder / "joins.csv")
        figures["peak_gb"] = peak_gb()
        figures["table_again_s"] = estampage("join", bones, "--pictures-only", "--csv", folder / "joins.csv")
        figures["pictures only"] = test_set.score(folder / "joins.csv")
        if options.picks:
            figures["picks"] = picked(test_set, folder)
        for name, asked, flags in (
            ("no-loops", options.without_loops, ["--no-loops"]),
            ("eem", options.eem, ["--method", "eem"]),
        ):
            if asked:
                seconds = estampage("join", bones, "--pictures-only", *flags, "--csv", folder / f"{name}.csv")
                figures[name] = test_set.score(folder / f"{name}.csv") | {"join_s": seconds}
        if options.whole_job:
            seconds = estampage("join", bones, "--csv", folder / "whole.csv")
            figures["whole job"] = test_set.score(folder / "whole.csv") | {"join_s": seconds}
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
