"""Find a phrase in a corpus, in any spelling and with gaps."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.texts.corpus import GAP_CODE, Corpus, coded_signs

ANY = -1
MATCH = np.dtype([("line", "<i4"), ("first", "<i4"), ("after", "<i4")])
"""A run of a line's signs, by their places in it."""


class Phrase(NamedTuple):
    """The codes of each stretch between two `*`, and whether it must open or close an inscription."""

    stretches: list[list[int]]
    at_start: bool
    at_end: bool


def parse_phrase(typed: str) -> Phrase:
    """Read a phrase with `?`, `*`, `^` and `$`. Raises `EstampageError` if it names no sign."""
    text = typed.strip().translate(str.maketrans("？＊＾＄", "?*^$"))
    inner = text.removeprefix("^").removesuffix("$")
    if "^" in inner or "$" in inner:
        raise EstampageError(tr("In {phrase}, ^ can only stand first and $ only last.", phrase=typed.strip()))
    stretches: list[list[int]] = [[]]
    for part in re.split("([?*])", inner):
        codes = {"?": [ANY], "*": [GAP_CODE]}.get(part) or [sign.code for sign in coded_signs(part)]
        for code in codes:
            if code == GAP_CODE:
                stretches.append([])
            else:
                stretches[-1].append(code)
    if all(code == ANY for stretch in stretches for code in stretch):
        raise EstampageError(tr("The phrase needs at least one sign besides ? and *."))
    at_start, at_end = text[0] == "^" and bool(stretches[0]), text[-1] == "$" and bool(stretches[-1])
    return Phrase([stretch for stretch in stretches if stretch], at_start, at_end)


def find_phrase(corpus: Corpus, phrase: Phrase) -> np.ndarray:
    """Find the first `MATCH` in each line that has the phrase.

    `?` is any one sign, lost or not, and `*` any run of signs or none. A sign also matches by its gloss.
    An inscription ends both before and after its crack numbers.
    """
    words = corpus.variants.words
    places = [occurrences(corpus, [words.get(code, code) for code in own]) for own in phrase.stretches]
    lengths = [len(stretch) for stretch in phrase.stretches]
    if phrase.at_start:
        places[0] = places[0][places[0] == corpus.first_signs[corpus.line_of_sign[places[0]]]]
    if phrase.at_end:
        lines = corpus.line_of_sign[places[-1]]
        left = corpus.first_signs[lines + 1] - places[-1] - lengths[-1]
        places[-1] = places[-1][(left == 0) | (left == corpus.lines["cracks"][lines])]
    starts = places[0][np.diff(corpus.line_of_sign[places[0]], prepend=-1) > 0]
    lines, ends = corpus.line_of_sign[starts], starts + lengths[0]
    for later, length in zip(places[1:], lengths[1:], strict=True):
        ends = np.append(later, len(corpus.signs))[np.searchsorted(later, ends)] + length
        within = ends <= corpus.first_signs[lines + 1]
        lines, starts, ends = lines[within], starts[within], ends[within]
    found, firsts = np.empty(len(lines), MATCH), corpus.first_signs[lines]
    found["line"], found["first"], found["after"] = lines, starts - firsts, ends - firsts
    return found


def occurrences(corpus: Corpus, words: Sequence[int], *, among: np.ndarray | None = None) -> np.ndarray:
    """Find where these words start in a row, among all the signs of the searched lines or some of them."""
    signs, glosses = corpus.words
    anchor = 0
    if among is None:
        anchor, word = next(((place, word) for place, word in enumerate(words) if word != ANY), (0, ANY))
        among = np.flatnonzero(signs != GAP_CODE if word == ANY else (signs == word) | (glosses == word))
    lines, starts = corpus.line_of_sign[among], among - anchor
    fits = (starts >= corpus.first_signs[lines]) & (starts + len(words) <= corpus.first_signs[lines + 1])
    starts = starts[fits & corpus.lines["searched"][lines]]
    for place, word in enumerate(words):
        found, gloss = signs[starts + place], glosses[starts + place]
        starts = starts[found != GAP_CODE if word == ANY else (found == word) | (gloss == word)]
    return starts


def typed_spans(text: str, places: Sequence[int]) -> tuple[tuple[int, int], ...]:
    """Give the stretches of a line's text at which some of its signs stand, neighbours as one."""
    signs, spans, last = [sign.typed for sign in coded_signs(text)], list[tuple[int, int]](), -2
    for place in sorted(set(places)):
        goes_on = place == last + 1 or (spans and signs[place].start < spans[-1][1])
        spans.append((spans.pop()[0] if goes_on else signs[place].start, signs[place].end))
        last = place
    return tuple(spans)
