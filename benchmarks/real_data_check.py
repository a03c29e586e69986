"""A short check on real scans, for CI: outlines and scale of some rubbings, and the joins of a few shells.

python benchmarks/real_data_check.py DATA
"""

import argparse
import tempfile
from pathlib import Path

import estampage
from estampage.exchange.tables import read_table, write_table

SHELLS = 12


def main(data: Path, work: Path) -> None:
    rubbings = sorted((data / "rubbings").iterdir())[::10]
    with estampage.Collection(work / "rubbings", create=True) as collection:
        estampage.add(collection, rubbings)
        rows = estampage.list_scans(collection)
    print(f"{len(rows)} of {len(rubbings)} rubbings outlined, at {sorted({row['dpi'] for row in rows})} dpi")
    assert len(rows) == len(rubbings)
    assert {round(row["dpi"]) for row in rows} == {300}

    folder = data / "joins" / "shells-test"
    joins = read_table(folder / "joins.csv").rows
    sources = sorted({row["source"] for row in joins})[:SHELLS]
    truth = {frozenset((row["a"], row["b"])) for row in joins if row["source"] in sources}
    ids = set().union(*truth)
    pieces = [
        [row.path("file").resolve(), row["id"], row["dpi"]]
        for row in read_table(folder / "catalogue.csv")
        if row["id"] in ids
    ]
    write_table(work / "shells.csv", ["file", "id", "dpi"], pieces)
    with estampage.Collection(work / "shells", create=True) as collection:
        estampage.add(collection, [work / "shells.csv"])
        best = estampage.find_joins(collection).best(50)
    right = sum({join.a.fragment, join.b.fragment} in truth for join in best)
    print(f"{right} of the best 50 candidates among {len(ids)} pieces of shell are true joins")
    assert right >= 40


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as temporary:
        main(parser.parse_args().data, Path(temporary))
