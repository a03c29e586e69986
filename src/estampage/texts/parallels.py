"""Find the pieces that share rare wording with one: its parallels (同文)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from estampage.spelling import codes_of
from estampage.texts.corpus import GAP_CODE, LOST_CODE, Corpus
from estampage.texts.language import Language
from estampage.texts.phrases import occurrences

LONGEST_RUN = 3
PRIOR_SIGNS = 20_000
"""The language model counts as so many more signs, so that a small collection knows what is common."""
COMMONPLACE = 5.0
"""Wording that makes up more than e^-5 of all text says nothing."""
FORMULA_WEIGHT = 0.1
FORMULA = frozenset(codes_of("甲乙丙丁戊己庚辛壬癸子丑寅卯辰巳午未申酉戌亥卜貞一二三四五六七八九十月告"))
_CRACKING, _ASKING = codes_of("卜貞")


@dataclass(frozen=True)
class Parallel:
    """`score` runs from 0 to 1: the share of the rare wording that the two texts have in common."""

    piece: int
    score: float
    line: int
    """The piece's line that shares most."""
    shared: tuple[int, ...]
    """The places in that line of the shared signs."""


def run_weight(share: np.ndarray | float, length: int) -> np.ndarray:
    """Say how telling it is to share a run of some signs, given how much of all text starts with it."""
    return np.asarray(np.maximum(-np.log(share) - COMMONPLACE, 0) ** 1.5 / length**0.5)


def find_parallels(corpus: Corpus, own: Sequence[int], language: Language, top: int) -> list[Parallel]:
    """The best `top` parallels of the pieces `own`, which are one fragment's."""
    runs = _runs(corpus, own)
    ids = language.ids_of_codes(np.array([word for run in runs for word in run], int))
    of_lines, of_pieces = np.zeros(len(corpus.lines)), np.zeros(len(corpus))
    marked, whole, used = np.zeros(len(corpus.signs), bool), 0.0, 0
    for (run, own_weight), starts in zip(runs.items(), _occurrences(corpus, runs), strict=True):
        expected = PRIOR_SIGNS * language.share_of(ids[used : (used := used + len(run))])
        share = (len(starts) + expected) / (len(corpus.signs) + PRIOR_SIGNS)
        weight = own_weight * float(run_weight(share, len(run)))
        if weight == 0:
            continue
        whole += weight
        # A restored sign was supplied from a parallel, and a machine's may be wrong: both count for less.
        beliefs = np.maximum(corpus.signs["belief"][starts[:, None] + range(len(run))], 0.5).min(axis=1)
        lines = corpus.line_of_sign[starts]
        of_lines[lines] += weight * beliefs
        of_pieces[corpus.piece_of_line[lines]] += weight * beliefs
        marked[starts[:, None] + range(len(run))] = True
    # A long text shares something with any other by chance.
    lengths = np.bincount(corpus.piece_of_line, corpus.lines["signs"], len(corpus))
    scores = of_pieces / max(whole, 1e-9) / np.maximum(lengths / max(lengths[list(own)].sum(), 8), 1) ** 0.2
    scores[list(own)] = 0
    found = []
    for piece in np.argsort(-scores, kind="stable")[: min(top, np.count_nonzero(scores))].tolist():
        first = corpus.first_lines[piece]
        line = int(first + of_lines[first : corpus.first_lines[piece + 1]].argmax())
        shared = np.flatnonzero(marked[corpus.first_signs[line] : corpus.first_signs[line + 1]])
        found.append(Parallel(piece, float(scores[piece]), line, tuple(shared.tolist())))
    return found


def _occurrences(corpus: Corpus, runs: dict[tuple[int, ...], float]) -> Iterator[np.ndarray]:
    """Each run's `occurrences`. A run is looked for only where it was found without its last word."""
    found: dict[tuple[int, ...], np.ndarray] = {}
    for run in runs:
        found[run] = occurrences(corpus, run, among=found.get(run[:-1]))
        yield found[run]


def _runs(corpus: Corpus, pieces: Sequence[int]) -> dict[tuple[int, ...], float]:
    """Each run of a few legible words, with how far it is sure and is no formula."""
    runs: dict[tuple[int, ...], float] = {}
    for line in (line for piece in pieces for line in range(*corpus.first_lines[piece : piece + 2])):
        signs = slice(*corpus.first_signs[line : line + 2])
        words, beliefs = corpus.words[0, signs].tolist(), corpus.signs["belief"][signs].clip(0.5)
        # Dates, numbers, and the diviner's name between 卜 and 貞.
        formula = [
            word in FORMULA or words[max(place - 1, 0) : place + 2 : 2] == [_CRACKING, _ASKING]
            for place, word in enumerate(words)
        ]
        for start in range(len(words) if corpus.lines["searched"][line] else 0):
            for end in range(start + 1, min(start + LONGEST_RUN, len(words)) + 1):
                if words[end - 1] in (LOST_CODE, GAP_CODE):
                    break
                weight = beliefs[start:end].min() * max(1 - np.mean(formula[start:end]), FORMULA_WEIGHT)
                run = tuple(words[start:end])
                runs[run] = max(runs.get(run, 0), float(weight))
    return runs
