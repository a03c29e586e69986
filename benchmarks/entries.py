"""Time entering fragments without pictures: `python benchmarks/entries.py FOLDER [COUNT]`.

FOLDER becomes a collection of invented numbers, each with an alias, two cells and a text. Every tenth has a
reverse with its own.
"""

import random
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from estampage import Collection, FragmentSide, set_transcription
from estampage.messages import Message
from estampage.workflows.scans.browsing import find_fragments
from estampage.workflows.scans.entering import NewFragment, enter_fragments

SIGNS = "甲乙丙丁戊己庚辛壬癸子丑寅卯卜貞王其雨不今日旬亡禍受年于田往來"


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{what}: {time.process_time() - start:.3f} CPU s")


def invented(count: int) -> Iterator[NewFragment]:
    chance = random.Random(0)
    for number in range(1, count + 1):
        front, back = (tuple("".join(chance.choices(SIGNS, k=12)) for _ in range(lines)) for lines in (2, 1))
        sides = [FragmentSide("obverse", {"": front}, {"period": str(1 + number % 5), "group": "賓組"})]
        sides += [FragmentSide("reverse", {"": back})] * (number % 10 == 0)
        yield NewFragment(f"合集{number}", sides, [f"乙{number}"])


def main(folder: str, count: int = 160_000) -> None:
    fragments = list(invented(count))
    with Collection(folder, create=True) as bones:
        with timed(f"Enter {count:,}"), bones.step(Message("Enter")):
            enter_fragments(bones, fragments)
        with timed("Look one up"):
            bones.fragment("乙77")
        with timed("Search the names"):
            find_fragments(bones, "77", count=40)
        with timed("Change one text"):
            set_transcription(bones, "合集77反", "王占曰吉")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
