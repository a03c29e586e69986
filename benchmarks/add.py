"""Time `estampage add` of the real rubbings, against merely decoding them on one core.

python benchmarks/add.py DATA
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from estampage.collection import Collection
from estampage.imaging.folders import find_pictures
from estampage.imaging.opening import open_picture


def seconds_to_add(folder: Path, rubbings: Path) -> dict[str, float]:
    start, used = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(
        [sys.executable, "-m", "estampage", "add", folder, rubbings], check=True, stdout=sys.stderr
    )
    return {"wall": round(time.perf_counter() - start, 1), "processor": round(sum(os.times()[2:4]) - used, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rubbings = parser.parse_args().data / "rubbings"

    start = time.perf_counter()
    for path in find_pictures(rubbings):
        open_picture(path)
    decoding_s = round(time.perf_counter() - start, 1)
    with tempfile.TemporaryDirectory() as folder:
        first_s, again_s = (seconds_to_add(Path(folder), rubbings) for _ in range(2))
        with Collection(folder) as collection:
            scales = Counter(scan.dpi for scan in collection.scans())
    figures = {"add_s": first_s, "again_s": again_s, "decoding_s": decoding_s, "scans_by_dpi": scales}
    print(json.dumps(figures | {"add_over_decoding": round(first_s["wall"] / decoding_s, 1)}))


if __name__ == "__main__":
    main()
