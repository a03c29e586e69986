"""How often the best pose of a true pair is right, and whether its probability can be trusted.

python benchmarks/join_poses.py DATA rerubbed
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from joins import LONG_SEAM_MM, TestSet

import estampage
from estampage.collection import Collection
from estampage.joins.best_pose import best_pose
from estampage.joins.seams.query import seam_pose
from estampage.workflows.joins.preparing import prepare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", help="a folder of DATA/joins")
    options = parser.parse_args()
    source = options.data / "joins" / options.set
    test_set, right, claimed = TestSet(source), [], []
    contacts = [true for true in test_set.truth.values() if float(true["seam_mm"]) >= LONG_SEAM_MM]

    with tempfile.TemporaryDirectory() as folder, Collection(Path(folder), create=True) as bones:
        estampage.add(bones, source / "catalogue.csv")
        prepared, start = prepare(bones), time.process_time()
        for true in contacts:
            a, b = (bones.scans_of(true[end])[0] for end in "ab")
            rows = (prepared.rows.row_of(scan.key) for scan in (a, b))
            found = best_pose(prepared.library, *rows, prepared.models, any_rotation=a.medium == "photograph")
            b_to_a = found and json.dumps(seam_pose(found.candidate).to_pixels(b.mm_per_px, a.mm_per_px))
            right.append(bool(found) and test_set.is_right(true | {"b_to_a": b_to_a}))
            claimed.append(found.probability if found else 0)
    right, sure = np.array(right), np.array(claimed) >= 0.9
    figures = {
        "contacts": len(contacts),
        "right": right.mean(),
        "claimed": np.mean(claimed),
        "sure": sure.sum(),
        "sure and wrong": np.sum(sure & ~right),
        "cpu_s_per_pair": (time.process_time() - start) / len(contacts),
    }
    print(json.dumps({name: round(float(value), 3) for name, value in figures.items()}, indent=1))


if __name__ == "__main__":
    main()
