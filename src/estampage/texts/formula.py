"""The formula of a divination: date, diviner, charge, prognostication, outcome, month and crack numbers.

An inscription is given as `words`: one character for each sign, spelled as `sign_key` does.
"""

import re
from itertools import groupby
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from estampage.texts.transcription import CRACK_NOTE

PartName = Literal[
    "date",
    "preface",
    "diviner",
    "place",
    "charge",
    "prognostication",
    "outcome",
    "month",
    "postscript",
    "cracks",
]
"""`preface` is 卜, 貞 and what is lost around them. `postscript` is whatever follows the month."""
Number = TypeVar("Number", int, np.ndarray)

STEMS, BRANCHES = "甲乙丙丁戊己庚辛壬癸", "子丑寅卯辰巳午未申酉戌亥"
CYCLE = 60
NEGATIVES = "不弗勿弜亡毋非"
_MONTHS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二", "十三", "十四")

_DAY = f"[{STEMS}][{BRANCHES}]"
_PREFACE = re.compile(
    rf"""…?(?P<date>[{STEMS}][{BRANCHES}□]|□[{BRANCHES}]|□□(?=王?卜|.{{0,2}}贞)|□(?=王?卜)
        |[{STEMS}{BRANCHES}](?=…?(?:王?卜|贞)))?
    (?:…?(?P<cracker>[王子])?卜)?
    (?:…?(?:□(?=.贞))?(?:在(?P<place>[^贞]{{1,4}}))?(?P<diviner>[^贞…卜])?…?贞)?""",
    re.VERBOSE,
)
_PROGNOSTICATION = re.compile("[王子□]?[占固]曰|王[占固]|王□曰")
_OUTCOME = re.compile(
    f"(?:之[日夕]|{_DAY})?允|之[日夕]|(?<![今自至于])(?:旬[又㞢])?[一二三四五六七八九十]日{_DAY}|兹不?[用御]"
)
# The last kings wrote 月 as the first wrote 夕. After 今, 于 and the like a month is part of the question.
_MONTH = re.compile("(?<![今生来兹于自至十在])在?(?:(?P<number>十?[一二三四五六七八九]|十|正)[月夕]|□月)")
_ONLY_CRACKS = re.compile(f"[…□]*(?:(?:{CRACK_NOTE})[…□]*)+")


class Part(NamedTuple):
    """A run of signs, from `first` up to `after`."""

    name: PartName
    first: int
    after: int


class Heading(NamedTuple):
    """What filters and comparisons need of an inscription. A number is -1 where the text does not say."""

    stem: int
    branch: int
    diviner: int
    """The place of the name among the signs."""
    month: int
    """From 0, for the first."""
    cracks: int
    """How many signs at the end are crack numbers and notes."""


def day_number(stem: Number, branch: Number) -> Number:
    """Give a day's place in the cycle, from 0 for 甲子. Its stem and branch are both odd or both even."""
    return (6 * stem - 5 * branch) % CYCLE


def parts_of(words: str, cracks: int = 0) -> list[Part]:
    """Part an inscription, whose last `cracks` signs the editor set apart, by the formula."""
    end = len(words) - _count_cracks(words, cracks)
    names: list[PartName] = ["charge"] * end
    names += ["cracks"] * (len(words) - end)

    def mark(name: PartName, first: int, after: int) -> None:
        names[first:after] = [name] * (after - first)

    preface = _preface(words[:end])
    mark("preface", 0, start := preface.end() if preface.group().strip("…") else 0)
    mark("date", *preface.span("date"))
    mark("place", *preface.span("place"))
    mark("diviner", *preface.span("diviner" if preface["diviner"] else "cracker"))
    if reading := _PROGNOSTICATION.search(words, start, end):
        mark("prognostication", reading.start(), end)
    if outcome := _OUTCOME.search(words, reading.end() if reading else start, end):
        mark("outcome", outcome.start(), end)
    if month := _MONTH.search(words, start, end):
        later = [found.start() for found in (reading, outcome) if found and found.start() >= month.end()]
        mark("postscript", month.end(), min(later, default=end))
        mark("month", *month.span())
    runs = [(name, list(places)) for name, places in groupby(range(len(words)), names.__getitem__)]
    return [Part(name, places[0], places[-1] + 1) for name, places in runs]


def heading_of(words: str, cracks: int = 0) -> Heading:
    """Read the date, the diviner and the month of an inscription, as `parts_of` finds them."""
    cracks = _count_cracks(words, cracks)
    preface = _preface(words[: len(words) - cracks])
    date, month = preface["date"] or "□", _MONTH.search(words, preface.end(), len(words) - cracks)
    diviner = preface.start("diviner" if preface["diviner"] else "cracker")
    number = month["number"].replace("正", "一") if month and month["number"] else ""
    return Heading(
        STEMS.find(date[0]),
        BRANCHES.find(date[-1]),
        -1 if words[diviner : diviner + 1] == "□" else diviner,
        _MONTHS.index(number) if number in _MONTHS else -1,
        cracks,
    )


def _preface(words: str) -> re.Match[str]:
    preface = _PREFACE.match(words)
    assert preface  # Every part of it may be missing.
    return preface


def _count_cracks(words: str, cracks: int) -> int:
    """Count a whole line as cracks if it has nothing else."""
    return len(words) if _ONLY_CRACKS.fullmatch(words) else cracks
