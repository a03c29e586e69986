"""The runs of one to three signs that each piece of a corpus has, and how rare each run is."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from estampage.spelling import codes_of
from estampage.texts.corpus import GAP_CODE, LOST_CODE, Corpus, coded_signs
from estampage.texts.formula import NEGATIVES
from estampage.texts.language import NEXT, Language

LONGEST_RUN = 3
RESTORED_BELIEF = 0.5
PRIOR_PIECES, SIGNS_A_PIECE = 2000, 8
"""The language model counts as so many more pieces, so that a small collection knows what is common."""


@dataclass(frozen=True, eq=False)
class Wording:
    """Dates and crack numbers are left out. So are 其 and negations, by which a mirrored pair differs."""

    corpus: Corpus
    runs: sparse.csr_array
    """(pieces, runs): how sure it is that a piece has a run. The single signs come first."""
    rarity: np.ndarray
    """For each run, the square of the log of one in how many pieces have it."""
    places: np.ndarray
    """(runs, `LONGEST_RUN`): the signs of one instance of each run, and then -1."""

    @classmethod
    def of(cls, corpus: Corpus, language: Language) -> "Wording":
        kept = np.flatnonzero(~_in_date(corpus) & ~np.isin(corpus.words[1], codes_of(NEGATIVES + "其")))
        lines, beliefs = corpus.line_of_sign[kept], legibility(corpus)[kept]
        vocabulary, words = np.unique(corpus.words[1, kept], return_inverse=True)
        ids = language.ids_of_codes(vocabulary)
        # Each run is numbered among those of its length, and extends one that is a sign shorter.
        starts = np.flatnonzero(beliefs)
        numbers, sure = np.zeros(len(starts), np.int64), beliefs[starts]
        blocks, shares, places = [], [], []
        for last in range(LONGEST_RUN):
            goes_on = starts + last < len(kept)
            ends = (starts + last)[goes_on]
            goes_on[goes_on] = (lines[ends] == lines[ends - last]) & (beliefs[ends] > 0)
            starts = starts[goes_on]
            sure = np.minimum(sure[goes_on], beliefs[starts + last])
            distinct, numbers = np.unique(
                numbers[goes_on] * len(vocabulary) + words[starts + last], return_inverse=True
            )
            examples = np.empty(len(distinct), int)
            examples[numbers] = starts
            signs = examples[:, None] + np.arange(last + 1)
            own = ids[words[signs]]
            steps = language.affinity[NEXT, own[:, :-1], own[:, 1:]].sum(axis=1)
            shares.append(language.shares[own].prod(axis=1) * np.exp(steps))
            places.append(np.pad(kept[signs], ((0, 0), (0, LONGEST_RUN - 1 - last)), constant_values=-1))
            blocks.append(by_piece(corpus, kept[starts], numbers, sure, len(distinct)))
        runs = sparse.hstack(blocks, format="csr")
        expected = PRIOR_PIECES * -np.expm1(-SIGNS_A_PIECE * np.concatenate(shares))
        having = np.bincount(runs.indices, minlength=runs.shape[1]) + expected + 1
        rarity = np.log((np.count_nonzero(corpus.line_counts) + PRIOR_PIECES + 1) / having) ** 2
        return cls(corpus, runs, rarity.astype(np.float32), np.concatenate(places, dtype=np.int32))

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
) -> sparse.csr_array:
    """Add up the beliefs of some signs, to 1 at most, in a (pieces, `width`) matrix."""
    pieces = corpus.piece_of_line[corpus.line_of_sign[signs]]
    matrix = sparse.csr_array((beliefs, (pieces, columns.astype(np.int32))), (len(corpus), width), np.float32)
    np.minimum(matrix.data, 1, out=matrix.data)
    return matrix


def _in_date(corpus: Corpus) -> np.ndarray:
    """Mark the stem and the branch that open a line."""
    lines, marked = corpus.lines, np.zeros(len(corpus.signs) + 2, bool)
    firsts = corpus.first_signs[:-1]
    for start, wanted in ((firsts, lines["stem"] >= 0), (firsts + 1, lines["branch"] >= 0)):
        marked[start[wanted]] = True
    return marked[: len(corpus.signs)]
