"""Take a whole catalogue from files to a ranked queue, and measure each command's time and memory.

python benchmarks/catalogue.py DATA WORK [--scans 1000 10000] [--stages write add duplicates read join]

The scans are the real rubbings, each bent again and again until it is another bone. A stage builds on those
before it, in the folder WORK, which takes about 0.25 MB for each scan.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np
from commands import watched

from estampage.imaging.opening import open_picture
from estampage.parallel import map_blocks

STAGES = ("write", "add", "duplicates", "read", "join")
BEND_PX, BEND_LENGTH_PX = 16, 60


def bent(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bend a picture until it shows another bone of the same size and ink."""
    knots = np.array(grey.shape[::-1]) // BEND_LENGTH_PX + 2
    middles = (
        (np.arange(count) + 0.5) * size / count for count, size in zip(knots, grey.shape[::-1], strict=True)
    )
    grid = np.dstack(np.meshgrid(*middles))
    moved = (grid + rng.normal(0, BEND_PX, grid.shape)).astype(np.float32)
    rough = cv2.resize(moved, (4 * knots).tolist(), interpolation=cv2.INTER_CUBIC)
    return cv2.remap(
        grey, cv2.resize(rough, grey.shape[::-1]), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )


def write_bent(rubbings: list[Path], count: int, folder: Path) -> None:
    """Write so many bent rubbings, of each in turn, into folders of one rubbing's each."""

    def write(first: int) -> None:
        grey = open_picture(rubbings[first]).grey
        (own := folder / str(first)).mkdir(parents=True)
        for number in range(first, count, len(rubbings)):
            jpeg = cv2.imencode(
                ".jpg", bent(grey, np.random.default_rng(number)), [cv2.IMWRITE_JPEG_QUALITY, 80]
            )
            jpeg[1].tofile(own / f"bent{number}.jpg")

    cv2.setNumThreads(1)
    list(map_blocks(write, range(min(count, len(rubbings)))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--scans", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    options = parser.parse_args()
    # A thousand, so that a collection of any number of thousands has pictures of the same sizes.
    rubbings = sorted((options.data / "rubbings").iterdir())[:1000]
    for count in options.scans:
        scans, bones = options.work / f"scans {count}", options.work / f"bones {count}"
        for stage in options.stages:
            if stage == "write":
                write_bent(rubbings, count, scans)
            else:
                print(
                    count, stage, json.dumps(watched(stage, bones, *[scans] * (stage == "add"))), flush=True
                )


if __name__ == "__main__":
    main()
