"""What a fragment's inscriptions may have lost, with the grounds for each proposal."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from estampage.collection import Collection
from estampage.messages import tr, tr_later
from estampage.progress import Progress, silent
from estampage.spelling import codes_of
from estampage.texts.corpus import Corpus, coded_signs
from estampage.texts.formula import PartName
from estampage.texts.language import shipped_language
from estampage.texts.restoring import LIKELY, GroundName, Proposal, Restorer
from estampage.workflows.texts.corpus import collection_texts
from estampage.workflows.texts.search import FoundLine, TextHit, line_hits

WORTH_NAMING = 0.1
"""The least probability of a sign that is offered."""
_GROUNDS: dict[GroundName, str] = {
    "parallel": tr_later("The parallel {id} has {text}"),
    "mirror": tr_later("Its mirrored pair has {text}"),
    "repeat": tr_later("The same bone has {text}"),
    "cycle": tr_later("In the cycle of sixty days it is near {text}"),
    "series": tr_later("In the series of ten-day weeks it is next to {text}"),
}
_UNCITED_GROUNDS: dict[GroundName, str] = {
    "cycle": tr_later("It fits the cycle of sixty days."),
    "series": tr_later("The coming week (旬) is asked about on a 癸 day."),
    "usage": tr_later("It is usual beside its neighbours."),
}


@dataclass(frozen=True)
class RestoredSign:
    """The proposals for one lost sign, or for one of the signs in a gap."""

    start: int
    """Where the mark of the loss stands in the inscription's text."""
    context: str
    """That mark with the signs around it, as in `旬□禍`."""
    candidates: tuple[tuple[str, float], ...]
    """Signs with their probabilities, the likeliest first."""
    grounds: tuple[str, ...]
    """Sentences on the first."""
    cited: tuple[str, ...]
    """The ids of the other fragments that they cite."""


@dataclass(frozen=True)
class RestoredInscription:
    """One inscription, and the machine's proposals for it."""

    label: str
    """The fragment's id, with its side and the source of its text where needed."""
    text: str
    restored: str
    """The text with each likely proposal written in, between `⟦⟧`."""
    formula: dict[PartName, str]
    signs: tuple[RestoredSign, ...]


def restore_text(
    collection: Collection, id_: str, *, progress: Progress = silent
) -> list[RestoredInscription]:
    """Propose what each inscription of a fragment, or of one side, has lost. Nothing is changed.

    Raises `EstampageError` if there is no text.
    """
    (fragment, side), texts = collection.fragment_and_side(id_), collection_texts(collection, progress)
    corpus, pieces = texts.corpus, texts.pieces_of(fragment, side)
    further, whole = texts.further_editors, texts.pieces_of(fragment)
    # Two editors' texts of one inscription are one witness, and no repeat on the bone.
    restorers = {
        editor: Restorer(
            corpus,
            [one for one in whole if further.get(one) == editor],
            shipped_language(),
            [*further, *whole],
        )
        for editor in set(map(further.get, pieces))
    }
    proposals = {
        line: [
            one
            for one in restorers[further.get(piece)].propose(line)
            if one.candidates[0].probability >= WORTH_NAMING
        ]
        for piece in pieces
        for line in corpus.lines_of(piece)
        if corpus.lines["searched"][line]
    }
    every = [one for own in proposals.values() for one in own]
    cited = [*proposals, *(ground.line for one in every for ground in one.grounds if ground.line >= 0)]
    hits = dict(zip(cited, line_hits(collection, texts, list(map(FoundLine, cited))), strict=True))
    labels = _labels(corpus, {candidate.word for one in every for candidate in one.candidates})
    return [_described(hits[line], own, hits, labels) for line, own in proposals.items()]


def _described(
    hit: TextHit, proposals: list[Proposal], hits: dict[int, TextHit], labels: dict[int, str]
) -> RestoredInscription:
    """Put an inscription's proposals into its text, and into words."""
    marks, restored, signs = [sign.typed for sign in coded_signs(hit.text)], hit.text, []
    likely = [one for one in proposals if one.candidates[0].probability >= LIKELY]
    for place, own in reversed([(place, list(own)) for place, own in groupby(likely, lambda one: one.place)]):
        mark = marks[place]
        before, after = (
            "".join(f"⟦{labels[one.candidates[0].word]}⟧" for one in own if (one.offset < 0) == from_end)
            for from_end in (False, True)
        )
        kept = hit.text[mark.start : mark.end] * (mark.state == "gap")
        restored = restored[: mark.start] + before + kept + after + restored[mark.end :]
    for proposal in proposals:
        offered = [one for one in proposal.candidates if one.probability >= WORTH_NAMING]
        grounds = (
            tr(_GROUNDS[name], id=hits[line].label, text=hits[line].text)
            if line >= 0
            else tr(_UNCITED_GROUNDS[name])
            for name, line in proposal.grounds
        )
        signs.append(
            RestoredSign(
                marks[proposal.place].start,
                "".join(
                    one.gloss or one.label for one in marks[max(proposal.place - 1, 0) : proposal.place + 2]
                ),
                tuple((labels[one.word], round(min(one.probability, 0.99), 2)) for one in offered),
                tuple(grounds),
                tuple(hits[line].id for name, line in proposal.grounds if name == "parallel"),
            )
        )
    label = f"{hit.label} [{hit.source}]" if hit.source else hit.label
    return RestoredInscription(label, hit.text, restored.replace("⟧⟦", ""), hit.formula, tuple(signs))


def _labels(corpus: Corpus, words: set[int]) -> dict[int, str]:
    """Spell each word as the collection first does, or else as the shipped classes of signs do."""
    labels = {}
    for word in words:
        for place in np.flatnonzero(corpus.words[1] == word)[:1].tolist():
            line = corpus.line_of_sign[place]
            sign = coded_signs(corpus.text(line))[place - corpus.first_signs[line]]
            label = sign.typed.gloss or sign.typed.label
            labels[word] = label if len(codes_of(label)) == 1 else chr(word)
    if missing := words - labels.keys():
        from estampage.signs.classes import load_classes

        classes = load_classes()
        shipped = dict(zip(map(codes_of, classes.corpus_labels), classes.labels, strict=True))
        labels |= {word: shipped.get((word,)) or (chr(word) if word < 0x110000 else "〓") for word in missing}
    return labels
