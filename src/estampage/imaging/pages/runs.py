"""A catalogue's numbers run on from page to page, so one that does not fit was probably misread."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

SURE_ALONE = 0.9
SURE_IN_RUN = 0.6
"""How sure a reading must be without any support, and next to a sure neighbour."""
FEWEST_IN_RUN = 5

RunDoubt = Literal["", "unclear", "out_of_run", "repeated"]


@dataclass(frozen=True, eq=False)
class NumberReading:
    series: str
    """What stands before the number. Each series has its own run."""
    number: int
    view: str = ""
    """What tells apart the pictures under one number: their part, side and medium."""
    sureness: float = 1.0


def starts_again(page: Sequence[NumberReading], around: Sequence[NumberReading]) -> bool:
    """Whether the pieces are numbered within their page, so that most numbers come again on the next."""
    elsewhere = {(one.series, one.number, one.view) for one in around}
    again = sum((one.series, one.number, one.view) in elsewhere for one in page)
    return 2 * again > len(page) and min(one.number for one in page) <= 2


def check_run(
    page: Sequence[NumberReading], before: Sequence[NumberReading] = (), after: Sequence[NumberReading] = ()
) -> list[tuple[RunDoubt, int]]:
    """For each reading on a page, what is doubtful about it, and the number that it most probably is.

    `before` and `after` are those of the pages around it. Numbers in no order are taken as they were read.
    """
    if not page or starts_again(page, [*before, *after]):
        before = after = ()
    every = [*page, *before, *after]
    gaps = [_gap(one, every) for one in every]
    in_order = len(every) >= FEWEST_IN_RUN and np.median(gaps) <= 2
    widest = 8 + 3 * np.sort(gaps)[int(0.7 * len(gaps))] if in_order else np.inf
    elsewhere = [_belongs_elsewhere(one, before, after) for one in page]
    pages_in_order = in_order and len(page) >= 4 and np.mean(elsewhere) <= 0.25
    checked: list[tuple[RunDoubt, int]] = []
    for one, gap, astray in zip(page, gaps, elsewhere, strict=False):
        doubt: RunDoubt = ""
        if gap > widest or (pages_in_order and astray and _gap(one, page) > widest):
            doubt = "out_of_run"
        elif any(_takes_its_place(other, one) for other in every):
            doubt = "repeated"
        elif one.sureness < (SURE_IN_RUN if gap <= 1 else SURE_ALONE):
            doubt = "unclear"
        misread = in_order and (doubt == "out_of_run" or (doubt == "repeated" and one.sureness < 0.99))
        checked.append((doubt, _likeliest(one, every) if misread else one.number))
    return checked


def _belongs_elsewhere(
    one: NumberReading, before: Sequence[NumberReading], after: Sequence[NumberReading]
) -> bool:
    """Whether the run had passed this number on an earlier page, or reaches it only on a later one."""
    higher = sum(other.series == one.series and other.number > one.number for other in before)
    lower = sum(other.series == one.series and other.number < one.number for other in after)
    return max(higher, lower) >= 2


def _gap(one: NumberReading, every: Sequence[NumberReading]) -> float:
    others = (other for other in every if other is not one and other.series == one.series)
    return min((abs(other.number - one.number) for other in others), default=np.inf)


def _takes_its_place(other: NumberReading, one: NumberReading) -> bool:
    same = other is not one and (other.series, other.number, other.view) == (one.series, one.number, one.view)
    return same and not (other.sureness < SURE_ALONE < 0.99 < one.sureness)


def _likeliest(one: NumberReading, every: Sequence[NumberReading]) -> int:
    """The only number that the run lacks and that differs from the reading by one figure, if there is one."""
    seen = {other.number for other in every if other is not one and other.series == one.series}
    lacking = {number + 1 for number in seen if number + 2 in seen} - seen
    near = [number for number in lacking if _one_figure_apart(str(number), str(one.number))]
    return near[0] if len(near) == 1 else one.number


def _one_figure_apart(a: str, b: str) -> bool:
    if len(a) == len(b):
        return sum(x != y for x, y in zip(a, b, strict=True)) == 1
    short, long = sorted((a, b), key=len)
    return any(long[:place] + long[place + 1 :] == short for place in range(len(long)))
