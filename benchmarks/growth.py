"""How `duplicates` and `read` grow when a collection grows tenfold.

python benchmarks/growth.py DATA [--scans 1000] [--smallest 100]
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
from commands import estampage

from estampage.imaging.opening import open_picture
from estampage.imaging.simulate.noise import noise_field
from estampage.parallel import map_blocks


def write_bent(rubbings: list[Path], count: int, folder: Path) -> None:
    """Copies of the rubbings, each bent until it is another bone of the same size and ink."""
    greys = [open_picture(path).grey for path in rubbings]

    def write(number: int) -> None:
        rng, grey = np.random.default_rng(number), greys[number % len(greys)]
        grid = np.dstack(np.meshgrid(*(np.arange(size, dtype=np.float32) for size in grey.shape[::-1])))
        drift = 16 * np.dstack([noise_field(rng, grey.shape, 60) for _ in "xy"])
        bent = cv2.remap(grey, grid + drift, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        cv2.imencode(".jpg", bent)[1].tofile(folder / f"bent{number}.jpg")

    folder.mkdir()
    list(map_blocks(write, range(count)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scans", type=int, default=1000, help="in the smaller collection")
    parser.add_argument("--smallest", type=int, help="bend only so many of the smallest rubbings")
    options = parser.parse_args()
    rubbings = sorted((options.data / "rubbings").iterdir(), key=lambda path: path.stat().st_size)
    with tempfile.TemporaryDirectory() as temporary:
        for count in (options.scans, 10 * options.scans):
            scans, bones = Path(temporary, f"scans {count}"), Path(temporary, f"bones {count}")
            write_bent(rubbings[: options.smallest][: options.scans], count, scans)
            estampage("add", bones, scans)
            for command in ("duplicates", "read"):
                before = sum(os.times()[2:4])
                seconds = {
                    "wall_s": estampage(command, bones),
                    "processor_s": round(sum(os.times()[2:4]) - before),
                }
                print(count, command, json.dumps(seconds), flush=True)


if __name__ == "__main__":
    main()
