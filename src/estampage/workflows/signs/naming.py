"""Name a scan's signs: by shape, with the shipped classes or a catalogue, and then by their neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import scipy

from estampage.parallel import in_blocks
from estampage.signs.classes import load_classes
from estampage.signs.context import Context
from estampage.signs.identification import Candidate, Identifier
from estampage.signs.labels import Lexicon
from estampage.signs.matching import Matches
from estampage.spelling import is_lost, word_key
from estampage.texts.context import LabelContext
from estampage.texts.language import shipped_language
from estampage.workflows.signs.results import NO_EXAMPLE
from estampage.workflows.signs.settings import ReadingSettings, kept_corpus, load_identifier

ALTERNATIVES = 10


@dataclass(frozen=True, eq=False)
class Namer:
    """With no `identifier`, the labels are the shipped classes."""

    labels: tuple[str, ...]
    identifier: Identifier | None
    oracle: LabelContext | None
    """The formula of oracle bones, with the shipped language model unless a corpus gives the context."""
    corpus: Context | None = None
    """A user's corpus, for the shipped classes. A catalogue's is in its identifier."""

    def shapes(self, vectors: np.ndarray, crops: Sequence[np.ndarray]) -> Matches:
        """The shipped classes go by `vectors`, and a catalogue by `crops`."""
        if self.identifier is None:
            scores = load_classes().log_likelihoods(vectors)
            return Matches(scores, -scores, np.full(scores.shape, NO_EXAMPLE), np.zeros(len(scores), bool))
        match, known = self.identifier.method.match, (self.identifier.catalogue, self.identifier.index)
        blocks = [vars(match(*known, block)).values() for block in in_blocks(crops, 48)]
        return Matches(*map(np.concatenate, zip(*blocks, strict=True)))

    @property
    def uses_language_model(self) -> bool:
        return bool(self.oracle and self.oracle.language)

    @property
    def log_prior(self) -> np.ndarray:
        return self.oracle.log_prior if self.oracle else np.zeros(len(self.labels))

    def among_others(self, shapes: Matches, beliefs: np.ndarray) -> Matches:
        """Add to each sign's scores what the rest of the bone says, from all the signs' present beliefs."""
        return (
            replace(shapes, scores=shapes.scores + self.oracle.bone_gains(beliefs)) if self.oracle else shapes
        )

    def in_context(self, shapes: Matches, line: list[int], settled: list[str]) -> np.ndarray:
        """The scores of one inscription's signs. `settled` has each one's certain label, if it has one."""
        scores = shapes.scores[line].astype(float)
        if self.identifier and self.identifier.context:
            own = Matches(*(part[line] for part in vars(shapes).values()))
            scores = self.identifier.in_context(own, slice(None), settled)
        elif self.corpus and self.corpus.covered:
            scores = self.corpus.rescore(scores)
        return self.oracle.rescore(scores, settled) if self.oracle else scores

    def candidates(
        self, scores: np.ndarray, shapes: Matches, line: list[int], is_sign: np.ndarray
    ) -> list[tuple[Candidate, ...]]:
        """List the best labels of each sign of one inscription, from its scores `in_context`.

        A sign's labels share the probability `is_sign`, that its box holds any sign.
        """
        beliefs = scipy.special.log_softmax(scores, axis=1) + np.log(is_sign[line, None])
        last = min(ALTERNATIVES, len(self.labels)) - 1
        bars = -np.partition(-beliefs, last, axis=1)[:, last]
        listed = []
        for sign, own, bar in zip(line, beliefs, bars, strict=True):
            best = np.flatnonzero((own >= bar) & np.isfinite(own))
            best = best[np.argsort(-own[best], kind="stable")[:ALTERNATIVES]]
            by_shape = shapes.scores[sign]
            ranks = len(by_shape) + 1 - np.sort(by_shape).searchsorted(by_shape[best], side="right")
            labels = [self.labels[label] for label in best]
            numbers = own[best].round(4), shapes.examples[sign, best], ranks
            listed.append(tuple(map(Candidate, labels, *(column.tolist() for column in numbers))))
        return listed

    def likeness(self, shapes: Matches) -> np.ndarray:
        """(signs, labels): how much likelier each shape is under each label than under any."""
        scores = scipy.special.log_softmax(shapes.scores + self.log_prior, axis=1)
        return np.exp(scores - scipy.special.log_softmax(self.log_prior))

    @cached_property
    def labels_of_word(self) -> dict[str, list[int]]:
        """The places of the labels that write each `word_key`."""
        places: dict[str, list[int]] = {}
        for place, label in enumerate(self.labels):
            if not is_lost(label):
                places.setdefault(word_key(label), []).append(place)
        return places


@lru_cache(maxsize=4)
def load_namer(folder: Path, settings: ReadingSettings) -> Namer:
    """Context comes from the chosen corpus or the catalogue's texts, or else from the shipped model."""
    identifier = load_identifier(folder, settings) if settings.archive else None
    labels = identifier.catalogue.labels if identifier else load_classes().labels
    if not settings.context or not settings.oracle:
        return Namer(labels, identifier, None)
    if identifier:
        language = None if identifier.context else shipped_language()
        return Namer(labels, identifier, LabelContext(language, labels))
    if settings.corpus:
        texts = map(Lexicon(labels).signs, kept_corpus(folder, settings))
        return Namer(labels, None, LabelContext(None, labels), Context.of(texts, len(labels)))
    classes = load_classes()
    return Namer(
        labels, None, LabelContext(shipped_language(), classes.corpus_labels, classes.log_frequencies)
    )
