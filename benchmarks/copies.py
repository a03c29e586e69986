"""Measure the tracer: `python benchmarks/copies.py DATA OUT [aside|test|speed]`.

`aside` and `test` trace plates into OUT, and score them with the `score_copies.py` beside DATA.
"""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from estampage import trace_pictures
from estampage.training.copies.material import copied_plates

PLATE_DPI, RUBBING_DPI = 120, 300


def score(data: Path, out: Path, plates: list[Path]) -> None:
    (out / "truth").mkdir(parents=True, exist_ok=True)
    for plate in plates:
        for path in (plate, plate.with_suffix(".copy.png")):
            shutil.copyfile(path, out / "truth" / path.name)
    start = time.process_time()
    trace_pictures(plates, out / "drawn", dpi=PLATE_DPI)
    print(
        f"{len(plates)} plates, {(time.process_time() - start) / len(plates):.2f} CPU seconds each",
        flush=True,
    )
    subprocess.run(
        [sys.executable, data.parent / "score_copies.py", out / "truth", out / "drawn"], check=True
    )


def speed(data: Path, out: Path) -> None:
    """Time each rubbing from its file to its SVG and PNG. The first loads the libraries, and is left out."""
    seconds = []
    for path in sorted((data / "rubbings").glob("*.jpg"))[::17]:
        start = time.process_time()
        trace_pictures(path, out, dpi=RUBBING_DPI)
        seconds.append(time.process_time() - start)
    median, slow, slowest = np.percentile(seconds[1:], (50, 90, 100))
    print(f"{len(seconds) - 1} rubbings, CPU s: median {median:.2f}, 90% {slow:.2f}, most {slowest:.2f}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    data, out, part = Path(sys.argv[1]).resolve(), Path(sys.argv[2]), [*sys.argv, "aside"][3]
    if part == "speed":
        speed(data, out / part)
    else:
        tested = sorted((data / "plastrons/test").glob("*.jpg"))
        score(data, out / part, {"aside": copied_plates(data, aside=True), "test": tested}[part])
