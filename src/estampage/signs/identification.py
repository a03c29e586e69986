"""Rank a catalogue's labels for each sign, by shape and then by context."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
import scipy

from estampage.messages import tr
from estampage.parallel import in_blocks, map_blocks
from estampage.progress import Progress, silent
from estampage.signs.catalogue import Catalogue, Sign, texts_of
from estampage.signs.context import Context
from estampage.signs.framing import is_blank
from estampage.signs.labels import Lexicon
from estampage.signs.matching import Index, Matches, Method

BLOCK = 48
LONGEST_RUN = 512  # signs of one text that are scored together


@dataclass(frozen=True)
class Candidate:
    label: str
    score: float
    """The log of the label's share of the belief: 0 at best."""
    example: int
    """The catalogue's sign of this label that is most like the query."""
    shape_rank: int
    """Where shape alone ranks the label, from 1."""


@dataclass(frozen=True)
class Reading:
    """The likeliest labels first. A blank picture has none."""

    candidates: tuple[Candidate, ...] = ()
    unfamiliar: bool = False
    """The sign is unlike anything in the catalogue, and the candidates are only the least unlike."""
    expected_rank: int | None = None
    """Where the query's `expected` label stands among all the catalogue's, from 1, if it is one of them."""


@dataclass(frozen=True)
class Accuracy:
    """How well the `queries` that expect one of the catalogue's labels were identified."""

    queries: int
    first: float
    """The share whose label came first."""
    first_ten: float
    mean_rank: float


def identification_accuracy(readings: Sequence[Reading]) -> Accuracy | None:
    """Score the readings of labelled queries. Return None if no query has a label of the catalogue."""
    ranks = np.array([reading.expected_rank for reading in readings if reading.expected_rank])
    if not len(ranks):
        return None
    return Accuracy(len(ranks), float(np.mean(ranks == 1)), float(np.mean(ranks <= 10)), float(ranks.mean()))


@dataclass(frozen=True, eq=False)
class Identifier:
    """A catalogue made ready for queries. With `alpha`, context follows the attested-or-not model."""

    catalogue: Catalogue
    method: Method
    index: Index
    context: Context | None = None
    alpha: float | None = None

    def identify(self, signs: Sequence[Sign], *, top: int = 10, progress: Progress = silent) -> list[Reading]:
        """A reading for each sign. One that has a label already lends it to its neighbours' context."""
        readings = [Reading()] * len(signs)
        done = 0
        for block in map_blocks(lambda runs: self._read(signs, runs, top), _blocks(signs)):
            for place, reading in block.items():
                readings[place] = reading
            progress(tr("Identifying signs"), done := done + len(block), len(signs))
        return readings

    def _read(self, signs: Sequence[Sign], runs: list[list[int]], top: int) -> dict[int, Reading]:
        places = [place for run in runs for place in run]
        shapes = self.method.match(self.catalogue, self.index, [signs[place].image for place in places])
        scores, start = shapes.scores.astype(float), 0
        for run in runs:
            rows = slice(start, start := start + len(run))
            scores[rows] = self.in_context(shapes, rows, [signs[place].label for place in run])
        scores = scipy.special.log_softmax(scores, axis=1)
        return {
            place: self._reading(signs[place], scores[row], shapes, row, top)
            for row, place in enumerate(places)
        }

    def in_context(self, shapes: Matches, rows: slice, given: list[str]) -> np.ndarray:
        """The scores of one run of neighbours, given the labels that some of them have already."""
        if self.context is None or not self.context.covered:
            return shapes.scores[rows]
        own = shapes.scores[rows] if self.alpha is None else shapes.distances[rows]
        evidence = own.astype(float)
        for row, label in enumerate(given):
            if label in self.catalogue.labels:
                evidence[row] = -50 if self.alpha is None else 1
                evidence[row, self.catalogue.labels.index(label)] = 0
        if self.alpha is None:
            return own + self.context.rescore(evidence) - evidence
        return self.context.rescore_attested(evidence, self.alpha)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.catalogue.labels)

    def _reading(self, sign: Sign, scores: np.ndarray, shapes: Matches, row: int, top: int) -> Reading:
        by_shape = np.argsort(np.argsort(-shapes.scores[row], kind="stable"))
        order = np.lexsort((by_shape, -scores))
        candidates = (
            Candidate(
                self.catalogue.labels[i], float(scores[i]), int(shapes.examples[row, i]), int(by_shape[i]) + 1
            )
            for i in order[:top]
        )
        right = [
            i for label in filter(None, sign.expected.split("|")) for i in self._lexicon.find(label.strip())
        ]
        rank = int(np.isin(order, right).argmax()) + 1 if right else None
        return Reading(tuple(candidates), bool(shapes.unfamiliar[row]), rank)


def _blocks(signs: Sequence[Sign]) -> Iterator[list[list[int]]]:
    """Runs of neighbours, gathered into blocks of work. A blank sign is lost, and ends its run."""
    block: list[list[int]] = []
    for text in texts_of(signs):
        for stretch in in_blocks(text, LONGEST_RUN):
            for blank, run in groupby(stretch, key=lambda place: is_blank(signs[place].image)):
                if not blank:
                    block.append(list(run))
            if sum(map(len, block)) >= BLOCK:
                yield block
                block = []
    if block:
        yield block
