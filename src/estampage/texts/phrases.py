"""Find a phrase in a corpus, in any spelling and with gaps."""

import re
from collections.abc import Sequence

import numpy as np

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.texts.corpus import GAP_CODE, Corpus, as_words, coded_signs

ANY = -1
LONGEST_PHRASE = 200


def parse_phrase(phrase: str) -> list[list[int]]:
    """The words of each stretch between two `*`. Raises `EstampageError` if the phrase names no sign."""
    if len(phrase) > LONGEST_PHRASE:
        raise EstampageError(tr("A phrase may have {most} characters at most.", most=LONGEST_PHRASE))
    stretches: list[list[int]] = [[]]
    for part in re.split("([?？*＊])", phrase):
        if part in ("?", "？"):
            codes = [ANY]
        else:
            codes = [GAP_CODE] if part in ("*", "＊") else [code for code, _, _ in coded_signs(part)]
        for word in as_words(np.array(codes, int)).tolist():
            if word == GAP_CODE:
                stretches.append([])
            else:
                stretches[-1].append(word)
    if all(word == ANY for stretch in stretches for word in stretch):
        raise EstampageError(tr("The phrase needs at least one sign besides ? and *."))
    return [stretch for stretch in stretches if stretch]


def find_phrase(corpus: Corpus, phrase: str) -> np.ndarray:
    """(hits, 3): each line that has the phrase, with the first sign of its first match and the one after.

    `?` is any one sign, lost or not, and `*` any run of signs or none. A sign also matches by its gloss.
    """
    first, *others = parse_phrase(phrase)
    starts = occurrences(corpus, first)
    lines, earliest = np.unique(corpus.line_of_sign[starts], return_index=True)
    starts, ends = starts[earliest], starts[earliest] + len(first)
    for stretch in others:
        places = np.append(occurrences(corpus, stretch), len(corpus.signs))
        ends = places[np.searchsorted(places, ends)] + len(stretch)
        within = ends <= corpus.first_signs[lines + 1]
        lines, starts, ends = lines[within], starts[within], ends[within]
    return np.column_stack([lines, starts - corpus.first_signs[lines], ends - corpus.first_signs[lines]])


def occurrences(corpus: Corpus, words: Sequence[int], *, among: np.ndarray | None = None) -> np.ndarray:
    """Where these words start in a row, among all the signs of the searched lines or some of them."""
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


def typed_span(text: str, first: int, after: int) -> tuple[int, int]:
    """Where a run of a line's signs stands in its text."""
    signs = coded_signs(text)
    return signs[first][2].start, signs[after - 1][2].end
