"""What is measured once of each text of a corpus, so that any two can be compared quickly."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import scipy

from estampage.texts.corpus import Corpus
from estampage.texts.formula import day_number
from estampage.texts.language import EDGE, Language
from estampage.texts.wording import Wording, by_piece, in_date, legibility

_PARTS_OF_MATRIX = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True, eq=False)
class Profiles:
    """Each has a row for each piece, unless it says otherwise."""

    runs: scipy.sparse.csr_array
    run_weights: np.ndarray
    run_places: np.ndarray
    """The three arrays of a `Wording`."""
    pieces_of_runs: scipy.sparse.csr_array
    """`runs`, transposed."""
    signs: scipy.sparse.csr_array
    opening: scipy.sparse.csr_array
    closing: scipy.sparse.csr_array
    """Over the vocabulary: the signs but the dates; those just after a loss; those just before one."""
    days: np.ndarray
    months: np.ndarray
    """As bits."""
    diviners: scipy.sparse.csr_array

    @classmethod
    def of(cls, corpus: Corpus, language: Language) -> Profiles:
        """Measure every piece of a corpus."""
        wording, beliefs = Wording.of(corpus, language), legibility(corpus)
        return cls(
            wording.runs,
            wording.weights,
            wording.places,
            wording.runs.T.tocsr(),
            *_signs(corpus, language, beliefs),
            *_headings(corpus, beliefs),
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return plain arrays by name, for storing."""
        arrays: dict[str, np.ndarray] = {}
        for name, own in vars(self).items():
            parts = (
                {f"{name}.{part}": getattr(own, part) for part in _PARTS_OF_MATRIX}
                if scipy.sparse.issparse(own)
                else {name: own}
            )
            arrays |= {key: np.asarray(part) for key, part in parts.items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Profiles:
        """Put together what `to_arrays` gave."""

        def read(name: str) -> Any:
            if name in arrays:
                return arrays[name]
            *parts, shape = (arrays[f"{name}.{part}"] for part in _PARTS_OF_MATRIX)
            return scipy.sparse.csr_array(tuple(parts), tuple(shape))

        return cls(*(read(one.name) for one in fields(cls)))


def _signs(
    corpus: Corpus, language: Language, beliefs: np.ndarray
) -> tuple[scipy.sparse.csr_array, scipy.sparse.csr_array, scipy.sparse.csr_array]:
    """Count each piece's `signs`, `opening` and `closing`, given each sign's `legibility`."""
    ids, is_seen = language.ids_of_codes(corpus.words[1]), corpus.signs["belief"] > 0
    goes_on = np.diff(corpus.line_of_sign, append=-1) == 0

    def counted(marked: np.ndarray) -> scipy.sparse.csr_array:
        at = np.flatnonzero(marked & (beliefs > 0))
        return by_piece(corpus, at, ids[at], beliefs[at], len(language.shares))

    return (
        counted((ids > EDGE) & ~in_date(corpus)),
        counted(is_seen & np.roll(goes_on & ~is_seen, 1)),
        counted(is_seen & goes_on & ~np.roll(is_seen, -1)),
    )


def _headings(corpus: Corpus, beliefs: np.ndarray) -> tuple[np.ndarray, np.ndarray, scipy.sparse.csr_array]:
    """Gather the `days`, `months` and `diviners` that each piece names, given each sign's `legibility`."""
    lines, beliefs, firsts = corpus.lines, np.append(beliefs, [0, 0]), corpus.first_signs[:-1]
    is_dated = (np.minimum(lines["stem"], lines["branch"]) >= 0) & (
        (lines["stem"] - lines["branch"]) % 2 == 0
    )
    # A draft's date counts only if it is likelier right than wrong.
    is_dated &= lines["typed"] | (beliefs[firsts] * beliefs[firsts + 1] >= 0.5)
    days, months = np.zeros((2, len(corpus)), np.uint64)
    for bits, known, numbers in (
        (days, is_dated, day_number(lines["stem"], lines["branch"])),
        (months, lines["month"] >= 0, lines["month"].clip(max=11)),
    ):
        np.bitwise_or.at(bits, corpus.piece_of_line[known], np.uint64(1) << numbers[known].astype(np.uint64))
    places = (firsts + lines["diviner"])[lines["diviner"] >= 0]
    places = places[beliefs[places] >= 0.5]
    names, columns = np.unique(corpus.words[1, places], return_inverse=True)
    return days, months, by_piece(corpus, places, columns, beliefs[places], len(names) + 1)
