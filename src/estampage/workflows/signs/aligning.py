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
    seen = {word_key(sign.confirmed or namer.labels[label]) for sign, label in zip(signs, best, strict=True)}
    confirmed = np.array(["" if is_lost(sign.confirmed) else word_key(sign.confirmed) for sign in signs])

    def likeness_of(wanted: _Wanted) -> np.ndarray:
        words = [word_key(label) for label in (wanted.label, wanted.gloss) if label]
        known = [place for word in words for place in namer.labels_of_word.get(word, ())]
        by_shape = likeness[:, known].max(axis=1) if known else 1.0
        return np.where(confirmed == "", np.maximum(by_shape, 1e-6), CONFIRMED * np.isin(confirmed, words))

    texts = [_wanted(text, seen) for text in typed]
    placed = align(
        boxes_of(signs),
        lines,
        [np.reshape([likeness_of(one) for one in text], (-1, len(signs))) for text in texts],
        [np.array([one.after_gap for one in text], bool) for text in texts],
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
