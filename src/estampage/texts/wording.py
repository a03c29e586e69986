"""The runs of one to three signs that each piece of a corpus has, and how telling each run is."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from estampage.texts.corpus import GAP_CODE, LOST_CODE, Corpus, coded_signs
from estampage.texts.language import NEXT, Language
from estampage.texts.parallels import FORMULA, FORMULA_WEIGHT, LONGEST_RUN, run_weight

RESTORED_BELIEF = 0.5
PRIOR_PIECES, SIGNS_A_PIECE = 2000, 10
"""The language model counts as so many more pieces, so that a small collection knows what is common."""


@dataclass(frozen=True, eq=False)
class Wording:
    """Runs are weighed as for parallels, but for all pieces at once. Crack numbers are left out."""

    corpus: Corpus
    runs: scipy.sparse.csr_array
    """(pieces, runs): how sure it is that a piece has a run."""
    weights: np.ndarray
    """What it says that two pieces share each run."""
    places: np.ndarray
    """(runs, `LONGEST_RUN`): the signs of one instance of each run, and then -1."""

    @classmethod
    def of(cls, corpus: Corpus, language: Language) -> Wording:
        beliefs, lines = legibility(corpus), corpus.line_of_sign
        vocabulary, words = np.unique(corpus.words[1], return_inverse=True)
        ids, is_formula = language.ids_of_codes(vocabulary), np.isin(vocabulary, list(FORMULA))
        pieces = np.count_nonzero(corpus.line_counts) + PRIOR_PIECES
        # Each run is numbered among those of its length, and extends one that is a sign shorter.
        starts = np.flatnonzero(beliefs)
        numbers, sure = np.zeros(len(starts), np.int64), beliefs[starts]
        blocks, weights, places = [], [], []
        for last in range(LONGEST_RUN):
            ends = (starts + last).clip(max=len(words) - 1)
            goes_on = (ends == starts + last) & (lines[ends] == lines[starts]) & (beliefs[ends] > 0)
            starts, ends = starts[goes_on], ends[goes_on]
            sure = np.minimum(sure[goes_on], beliefs[ends])
            distinct, numbers = np.unique(
                numbers[goes_on] * len(vocabulary) + words[ends], return_inverse=True
            )
            blocks.append(by_piece(corpus, starts, numbers, sure, len(distinct)))
            examples = np.empty(len(distinct), np.int32)
            examples[numbers] = starts
            signs: np.ndarray = examples[:, None] + np.arange(last + 1, dtype=np.int32)
            places.append(np.pad(signs, ((0, 0), (0, LONGEST_RUN - 1 - last)), constant_values=-1))
            own = ids[words[signs]]
            steps = language.affinity[NEXT, own[:, :-1], own[:, 1:]].sum(axis=1)
            expected = PRIOR_PIECES * SIGNS_A_PIECE * language.shares[own].prod(axis=1) * np.exp(steps)
            having = np.bincount(blocks[-1].indices, minlength=len(distinct)) + expected + 1
            unformulaic = (1 - is_formula[words[signs]].mean(axis=1)).clip(FORMULA_WEIGHT)
            weights.append(unformulaic * run_weight(having / (pieces * SIGNS_A_PIECE), last + 1))
        runs = scipy.sparse.hstack(blocks, format="csr")
        return cls(corpus, runs, np.concatenate(weights, dtype=np.float32), np.concatenate(places))

    def written(self, run: int) -> str:
        """Spell a run as one of the pieces that have it does."""
        places = self.places[run][self.places[run] >= 0]
        line = self.corpus.line_of_sign[places[0]]
        signs = coded_signs(self.corpus.text(line))
        typed = dict.fromkeys(signs[place].typed for place in places - self.corpus.first_signs[line])
        return "".join(sign.gloss or sign.label for sign in typed)


def legibility(corpus: Corpus) -> np.ndarray:
    """Say how far each sign counts as wording: a lost one or a crack number not at all."""
    words, beliefs = corpus.words[1], corpus.signs["belief"]
    is_legible = corpus.in_sentence & (words != LOST_CODE) & (words != GAP_CODE)
    restored = RESTORED_BELIEF * corpus.lines["typed"].astype(np.float32)[corpus.line_of_sign]
    return np.where(beliefs > 0, beliefs, restored) * is_legible


def by_piece(
    corpus: Corpus, signs: np.ndarray, columns: np.ndarray, beliefs: np.ndarray, width: int
) -> scipy.sparse.csr_array:
    """Add up the beliefs of some signs, to 1 at most, in a (pieces, `width`) matrix."""
    pieces = corpus.piece_of_line[corpus.line_of_sign[signs]]
    matrix = scipy.sparse.csr_array(
        (beliefs, (pieces, columns.astype(np.int32))), (len(corpus), width), np.float32
    )
    np.minimum(matrix.data, 1, out=matrix.data)
    return matrix


def in_date(corpus: Corpus) -> np.ndarray:
    """Mark the stem and the branch that open a line."""
    lines, marked = corpus.lines, np.zeros(len(corpus.signs) + 2, bool)
    firsts = corpus.first_signs[:-1]
    for start, wanted in ((firsts, lines["stem"] >= 0), (firsts + 1, lines["branch"] >= 0)):
        marked[start[wanted]] = True
    return marked[: len(corpus.signs)]
