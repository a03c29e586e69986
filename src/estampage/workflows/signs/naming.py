"""Name a scan's signs: by shape, with the shipped classes or a catalogue, and then by their neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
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
    language: LabelContext | None
    """The shipped language model, if it gives the context."""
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
    def log_prior(self) -> np.ndarray:
        return self.language.log_prior if self.language else np.zeros(len(self.labels))

    def in_context(self, shapes: Matches, line: list[int], settled: list[str]) -> np.ndarray:
        """The scores of one inscription's signs. `settled` has each one's certain label, if it has one."""
        scores = shapes.scores[line].astype(float)
        if self.language:
            return self.language.rescore(scores, settled)
        if self.identifier:
            own = Matches(*(part[line] for part in vars(shapes).values()))
            return self.identifier.in_context(own, slice(None), settled)
        return self.corpus.rescore(scores) if self.corpus and self.corpus.covered else scores

    def candidates(self, scores: np.ndarray, shapes: Matches, sign: int) -> tuple[Candidate, ...]:
        beliefs, by_shape = scipy.special.log_softmax(scores), shapes.scores[sign]
        return tuple(
            Candidate(
                self.labels[i],
                round(float(beliefs[i]), 4),
                int(shapes.examples[sign, i]),
                int(np.count_nonzero(by_shape > by_shape[i])) + 1,
            )
            for i in np.argsort(-beliefs, kind="stable")[:ALTERNATIVES]
        )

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
    if not settings.context or not settings.oracle or (identifier and identifier.context):
        return Namer(labels, identifier, None)
    if settings.corpus:
        texts = map(Lexicon(labels).signs, kept_corpus(folder, settings))
        return Namer(labels, None, None, Context.of(texts, len(labels)))
    spelled = labels if identifier else load_classes().corpus_labels
    return Namer(labels, identifier, LabelContext(shipped_language(), spelled))
