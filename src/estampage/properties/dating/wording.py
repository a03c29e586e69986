"""What the wording says: diviners, ancestors and formulas, as weighted runs of one to three signs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from estampage.properties.clues import Excerpt, SeenSign
from estampage.properties.dating.cues import Cue
from estampage.spelling import sign_key, single_signs
from estampage.texts.transcription import LOST_SIGN, parse_inscription

STEMS, BRANCHES = frozenset("甲乙丙丁戊己庚辛壬癸"), frozenset("子丑寅卯辰巳午未申酉戌亥")
NUMERALS = frozenset("一二三四五六七八九十")
LENGTH_POWER = 0.25
"""A long text repeats itself, so each run counts for less in it."""
_TELLING = "㞢弜"
"""These say more than the words that they write."""
_NUMBERING = re.compile(r"^\s*\d+[正反臼]?-?\d*\s*[:：]")


class Word(NamedTuple):
    """One sign of a text. A ligature gives several."""

    key: str
    """Its `sign_key`, or `LOST_SIGN`."""
    shown: str = ""
    belief: float = 1.0
    excerpt: Excerpt | None = None


Line = Sequence[Word]


class Run(NamedTuple):
    """Where a run of signs stands, and how sure it is that it was read rightly."""

    line: int
    start: int
    end: int
    belief: float


def typed_line(text: str, aliases: Mapping[str, str]) -> list[Word]:
    """Parse a typed inscription. A gloss counts in place of its sign, as in 鼎（貞）."""
    words, in_crack_note = [], False
    for sign in parse_inscription(_NUMBERING.sub("", text)).signs:
        if sign.state == "crack" and not in_crack_note:
            words.append(Word(LOST_SIGN))
        in_crack_note = sign.state == "crack"
        label = sign.label if sign.label in _TELLING else sign.gloss or sign.label
        words += words_of("" if sign.state in ("lost", "gap") else label, aliases)
    return words


def read_line(signs: Iterable[SeenSign], aliases: Mapping[str, str]) -> list[Word]:
    """Turn an inscription as it was read into words."""
    return [
        word._replace(belief=sign.belief, excerpt=sign.excerpt)
        for sign in signs
        for word in words_of(sign.label, aliases)
    ]


def words_of(label: str, aliases: Mapping[str, str]) -> list[Word]:
    """Spell a label as the model does. An empty one is a lost sign."""
    keys = single_signs(aliases.get(key := sign_key(label), key) or LOST_SIGN)
    return [Word(key, "" if place else label) for place, key in enumerate(keys)]


def runs_of(lines: Sequence[Line]) -> dict[str, Run]:
    """Find each distinct run of a text, where it is surest."""
    found: dict[str, Run] = {}
    for number, line in enumerate(lines):
        if any(word.key not in NUMERALS for word in line):  # Some editors leave crack numbers out.
            for name, start, end, belief in _runs_in(line):
                if name not in found or belief > found[name].belief:
                    found[name] = Run(number, start, end, belief)
    return found


def run_values(runs: Iterable[Run]) -> np.ndarray:
    """Return what each of a text's runs counts for."""
    beliefs = np.array([run.belief for run in runs])
    return np.asarray(beliefs / (1 + beliefs.sum()) ** LENGTH_POWER)


def _runs_in(line: Line) -> Iterator[tuple[str, int, int, float]]:
    """Yield a line's single signs, pairs and triples, as name, start, end and belief.

    In pairs and triples all days are alike. `^` and `$` are the line's ends, and `*` is any sign.
    """
    keys = ["^", *(word.key for word in line), "$"]
    beliefs = [1.0, *(1.0 if word.key == LOST_SIGN else word.belief for word in line), 1.0]
    general = keys.copy()
    for at in range(1, len(keys) - 1):
        if keys[at] in STEMS and keys[at + 1] in BRANCHES:
            general[at : at + 2] = "干", "支"
        elif keys[at] in BRANCHES and keys[at + 1] == "卜":
            general[at] = "支"
    for at, key in enumerate(keys):
        if key == LOST_SIGN:
            continue
        if 0 < at < len(keys) - 1 and key not in NUMERALS:
            yield key, at - 1, at, beliefs[at]
        for last in range(at + 1, min(at + 3, len(keys))):
            if keys[last] != LOST_SIGN:
                span, ends = (max(at - 1, 0), min(last, len(line))), beliefs[at] * beliefs[last]
                if last == at + 2:
                    yield f"{general[at]} * {general[last]}", *span, ends
                if LOST_SIGN not in keys[at:last]:
                    yield (
                        " ".join(general[at : last + 1]),
                        *span,
                        ends * (beliefs[at + 1] if last > at + 1 else 1),
                    )


@dataclass(frozen=True, eq=False)
class WordingModel:
    """A logistic regression on runs."""

    runs: Sequence[str]
    weights: np.ndarray
    """(runs, groups)."""
    base: np.ndarray
    """The score of each group before any run."""

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.runs)}

    def known_belief(self, lines: Sequence[Line]) -> float:
        """Sum the beliefs in those signs of a text that the model knows."""
        return sum(word.belief for line in lines for word in line if word.key in self._rows)

    def scores(self, lines: Sequence[Line]) -> np.ndarray:
        """Return what a text adds to the log probability of each group."""
        return np.asarray(self._weighed(lines)[1].sum(axis=0))

    def cues(self, lines: Sequence[Line]) -> list[Cue]:
        """Share `scores` out among phrases that do not overlap. The most telling are chosen first."""
        runs, scores = self._weighed(lines)
        line, start, end = np.array([run[:3] for run in runs], int).reshape(-1, 3).T
        together = line[:, None] == line
        inside = together & (start[:, None] <= start) & (end <= end[:, None])
        totals, free, cues = inside @ scores, np.ones(len(runs), bool), []
        for row in np.argsort(-totals.std(axis=1), kind="stable"):
            words = lines[line[row]][start[row] : end[row]]
            if free[row] and all(word.key != LOST_SIGN for word in words):
                free &= ~(together[row] & (start < end[row]) & (start[row] < end))
                excerpts = tuple(dict.fromkeys(word.excerpt for word in words if word.excerpt))
                shown = "".join([words[0].shown or words[0].key, *(word.shown for word in words[1:])])
                cues.append(Cue("wording", totals[row], shown, excerpts))
        return cues

    def _weighed(self, lines: Sequence[Line]) -> tuple[list[Run], np.ndarray]:
        """Return the known runs of a text, and each one's scores as (runs, groups)."""
        known = {self._rows[name]: run for name, run in runs_of(lines).items() if name in self._rows}
        return list(known.values()), self.weights[list(known)] * run_values(known.values())[:, None]
