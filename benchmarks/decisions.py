"""How long one decision takes in a large collection: python benchmarks/decisions.py WORK

It makes the collection in WORK once, from records alone but for the few pictures that posed joins need.
The baseline is the same calls on a collection a thousandth of the size.
"""

import argparse
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import estampage
from estampage.collection import Collection, Scan
from estampage.imaging.geometry import Pose
from estampage.parallel import in_blocks
from estampage.workflows.demo import simulate_scans
from estampage.workflows.pairs.verdicts import accept_join
from estampage.workflows.scans import edits


def build(folder: Path, fragments: int, steps: int) -> None:
    chance = random.Random(0)
    with Collection(folder, create=True) as bones:
        simulate_scans(folder.with_name("scans"), bones=1, strays=4, seed=1)
        estampage.add(bones, folder.with_name("scans") / "catalogue.csv")
        model = Scan("", "", "", "", 300, metadata={"組類": "賓組"})
        for block in in_blocks(range(1, fragments + 1), 5000):
            bones.put_scans(
                replace(model, key=f"{n:016x}", fragment=f"合集{n}", aliases=(f"乙{n}",)) for n in block
            )
        for block in in_blocks(range(steps), 1000):
            with bones.gate():
                for number in block:
                    # A third are joins, in groups of four, and the rest rejections across the collection.
                    if number % 3 == 0:
                        first = 1 + number // 9 * 4 + number % 9 // 3
                        estampage.accept(bones, f"合集{first}", f"合集{first + 1}", distant=True)
                    else:
                        a, b = (
                            chance.randrange(1, fragments // 2),
                            chance.randrange(fragments // 2, fragments),
                        )
                        estampage.reject(bones, f"合集{a}", f"合集{b}")


def measure(folder: Path, fragments: int, clock: Callable[[], float]) -> dict[str, list[float]]:
    times = defaultdict(list)

    def timed(name, call, *arguments, **options):
        start = clock()
        call(*arguments, **options)
        times[name].append(1000 * (clock() - start))

    with Collection(folder) as bones:
        pictured = list(bones.scans_by_key(bones.scan_keys()[:4]).values())
        for round_ in range(21):
            a, b = f"合{1 + 4 * (round_ % 2)}", f"合集{fragments}"
            calls = {
                "accept, distant": lambda a=a, b=b: estampage.accept(bones, a, b, distant=True),
                "accept, posed": lambda: accept_join(bones, *pictured[:2], Pose(0, 80, 0)),
                "reject": lambda a=a, b=b: estampage.reject(bones, a, b),
                "rename": lambda a=a: edits.rename(bones, a, "another"),
                "merge": lambda a=a, b=b: edits.merge(bones, [a, b]),
                "remove": lambda a=a: estampage.remove(bones, a),
            }
            for name, call in calls.items():
                timed(name, call)
                timed("undo", bones.undo)
                timed("redo", bones.redo)
                bones.undo()
    return {name: measured[1:] for name, measured in times.items()}  # The first call imports libraries.


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--fragments", type=int, default=160_000)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--cpu", action="store_true", help="count processor time, as on a busy machine")
    options = parser.parse_args()
    results = []
    for fragments, steps in ((options.fragments, options.steps), (160, 20)):
        folder = options.work / f"{fragments}" / "bones"
        if not folder.exists():
            start = time.perf_counter()
            build(folder, fragments, steps)
            print(f"Made {fragments:,} fragments and {steps:,} steps in {time.perf_counter() - start:.0f} s")
        results.append(measure(folder, fragments, time.process_time if options.cpu else time.perf_counter))
    for name, large in results[0].items():
        median, small = statistics.median(large), statistics.median(results[1][name])
        print(f"{name:16} median {median:5.1f} ms, worst {max(large):5.1f} ms, ratio {median / small:.1f}")
