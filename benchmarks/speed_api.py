"""The API's part of `speed.py`. It runs under each version, so it keeps to the first release's names."""

import json
import sys
import time
from pathlib import Path
from statistics import median

import estampage


def main(folder: Path, scans: Path) -> None:
    pictures = sorted(scans.iterdir())[1:6]
    with estampage.Collection(folder) as bones:
        ids = [fragment.id for fragment in bones.fragments()][1:6]

        def decide(number: int) -> None:
            estampage.reject(bones, ids[number], ids[number - 1])
            bones.undo()

        jobs = {
            "`stored_joins`, the best 200": lambda _: estampage.stored_joins(bones).best(200),
            "`find_joins` of one fragment": lambda n: estampage.find_joins(bones, fragment=ids[n]).best(10),
            "`find_picture`": lambda n: estampage.find_picture(bones, pictures[n]),
            "`reject` and `undo`": decide,
            "`list_scans`": lambda _: estampage.list_scans(bones),
        }
        figures: dict[str, object] = {"scan key": bones.scans()[0].key}
        for name, job in jobs.items():
            seconds = []
            for number in range(len(ids)):
                start = time.perf_counter()
                job(number)
                seconds.append(time.perf_counter() - start)
            figures[name] = median(seconds)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
