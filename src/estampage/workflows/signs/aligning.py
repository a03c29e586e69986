"""Lay a fragment's typed transcription over the signs that were found on one of its scans."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from estampage.signs.matching import Matches
from estampage.spelling import is_lost, word_key
from estampage.texts.alignment import align
from estampage.texts.transcription import parse_inscription
from estampage.workflows.signs.naming import Namer
from estampage.workflows.signs.results import ScanSign, boxes_of

CONFIRMED = 500.0
"""The likeness of a typed sign to one that a person labelled so."""
RELABELLED = 50.0
"""The most likeness to one that a person labelled as another of the typed signs."""


@dataclass(frozen=True)
class _Wanted:
    """A typed sign, or a run of them that is carved as one ligature, which should have a box."""

    label: str
    gloss: str
    places: tuple[int, ...]
    after_gap: bool


def with_typed(
    signs: Sequence[ScanSign], lines: list[list[int]], typed: Sequence[str], namer: Namer, shapes: Matches
) -> list[ScanSign]:
    """The signs, with the typed label of each that aligns. `lines` is their order so far."""
    likeness = namer.likeness(shapes)
    likeness[[sign.broken for sign in signs]] **= 0.5
    best = (shapes.scores + namer.log_prior).argmax(axis=1)
    seen = {word_key(namer.labels[label]) for label in best} | {word_key(sign.confirmed) for sign in signs}
    confirmed = np.array(["" if is_lost(sign.confirmed) else word_key(sign.confirmed) for sign in signs])

    def words_of(wanted: _Wanted) -> list[str]:
        return [word_key(label) for label in (wanted.label, wanted.gloss) if label]

    def by_shape(wanted: _Wanted) -> np.ndarray:
        known = [place for word in words_of(wanted) for place in namer.labels_of_word.get(word, ())]
        return np.maximum(likeness[:, known].max(axis=1) if known else np.ones(len(signs)), 1e-6)

    def boxes_for(likenesses: list[list[np.ndarray]]) -> list[np.ndarray]:
        tables = [np.reshape(rows, (-1, len(signs))) for rows in likenesses]
        return align(
            boxes_of(signs),
            lines,
            tables,
            [np.array([one.after_gap for one in text], bool) for text in texts],
        )

    def by_label(wanted: _Wanted, holder: int) -> np.ndarray:
        """Let people's labels count. A sign that has a place ousts no `holder` that its shape put here."""
        claims = np.isin(confirmed, words_of(wanted))
        if holder >= 0 and not confirmed[holder]:
            claims &= ~has_place
        return np.where(
            claims, CONFIRMED, np.minimum(by_shape(wanted), np.where(is_in_text, RELABELLED, np.inf))
        )

    texts = [_wanted(text, seen) for text in typed]
    placed = boxes_for([[by_shape(one) for one in text] for text in texts])
    if (confirmed != "").any():
        is_in_text = np.isin(confirmed, [word for text in texts for one in text for word in words_of(one)])
        has_place = np.isin(np.arange(len(signs)), np.concatenate(placed))
        placed = boxes_for(
            [list(map(by_label, text, boxes)) for text, boxes in zip(texts, placed, strict=True)]
        )
    aligned = list(signs)
    for number, (text, boxes) in enumerate(zip(texts, placed, strict=True)):
        for one, box in zip(text, boxes, strict=True):
            if box >= 0:
                aligned[box] = replace(signs[box], typed=one.label, typed_at=(number, *one.places))
    return aligned


def typed_order(signs: Sequence[ScanSign], lines: list[list[int]]) -> list[list[int]]:
    """The machine's lines, rearranged as the transcription has them. The typed inscriptions come first.

    A sign with no typed label stays where it stands between two of one typed inscription.
    """
    following: dict[int, list[int]] = {}
    others = []
    for line in lines:
        runs = [list(run) for _, run in groupby(line, key=lambda sign: bool(signs[sign].typed))]
        for place, run in enumerate(runs):
            if signs[run[0]].typed:
                continue
            beside = (runs[place - 1][-1], runs[place + 1][0]) if 0 < place < len(runs) - 1 else ()
            if beside and signs[beside[0]].typed_at[0] == signs[beside[1]].typed_at[0]:
                following[beside[0]] = run
            else:
                others.append(run)
    placed = sorted((signs[sign].typed_at, sign) for line in lines for sign in line if signs[sign].typed)
    inscriptions = groupby(placed, key=lambda one: one[0][0])
    return [
        [i for _, sign in own for i in (sign, *following.get(sign, ()))] for _, own in inscriptions
    ] + others


def _wanted(text: str, seen: set[str]) -> list[_Wanted]:
    """`seen` has the words that the boxes look like, some of which may be ligatures."""
    signs, wanted, place = parse_inscription(text).signs, [], 0
    while place < len(signs):
        length = 1
        for longer in (2, 3):
            run = signs[place : place + longer]
            if len(run) == longer and word_key("".join(sign.label for sign in run)) in seen:
                length = longer
        if signs[place].is_on_bone:
            label = "".join(sign.label for sign in signs[place : place + length])
            after_gap = place > 0 and (not signs[place - 1].is_on_bone or signs[place].state == "crack")
            gloss = signs[place].gloss if length == 1 else ""
            wanted.append(_Wanted(label, gloss, tuple(range(place, place + length)), after_gap))
        place += length
    return wanted
