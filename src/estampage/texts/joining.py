"""What two pieces' texts say of a join: whether they suit one bone, and run on across the seam."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from estampage.models import shipped
from estampage.texts.corpus import GAP_CODE, Corpus, spans
from estampage.texts.language import EDGE, LOST, NEXT, RARE, Language
from estampage.texts.partners import PartnerTexts

JOIN_MODEL = shipped("text_joins.npz")
REACH = 5.0
"""In sign sizes: two signs further apart than this say nothing of the pose."""
USUAL_SIGN_MM = 5.0
SILENT = 0.1
"""The share of true joins whose texts are taken to be no better matched than any two."""
DRAFT_WEIGHT = 0.4
"""What the log odds of a machine's draft are worth, as fitted on real rubbings that were broken by script.

The networks learnt from a simulated reader, which never boxes a flake or half a sign.
"""
MOST_FOR_DRAFTS, MOST_LOG_ODDS = 3, 8
"""The most that like wording counts, before `DRAFT_WEIGHT`.

A book that is arranged by topic has many more parallels than partners, and drafts cannot tell them apart.
"""
PAIRS_AT_ONCE, LEAST_PAIRS_OF_SIGNS = 200_000, 25
Weights = dict[str, np.ndarray]


@cache
def shipped_weights(path: Path = JOIN_MODEL) -> Weights:
    with np.load(path) as arrays:
        return dict(arrays)


class _Pieces(NamedTuple):
    """What is measured once of each piece."""

    read: np.ndarray
    placed: np.ndarray
    """How many of its signs are read, and how many have a box."""
    oversize: np.ndarray
    """(pieces, 2): the mean `_Signs.oversize`."""
    sign_mm: np.ndarray


@dataclass(frozen=True, eq=False)
class JoinTexts:
    """The texts of a corpus's pieces, as evidence of which of them join."""

    partners: PartnerTexts
    weights: Weights

    @property
    def corpus(self) -> Corpus:
        return self.partners.corpus

    @property
    def language(self) -> Language:
        return self.partners.language

    def __bool__(self) -> bool:
        return bool(len(self.corpus.signs))

    def log_odds(
        self, a: np.ndarray, b: np.ndarray, b_to_a_mm: np.ndarray, mirrored_b: np.ndarray | None = None
    ) -> np.ndarray:
        """For each pair of pieces and (2, 3) pose, the log of how much likelier the texts are if it is true.

        It is 0 where either piece has no text. Where `mirrored_b`, the pose is that of b's (-x, y).
        """
        a, b, poses = np.asarray(a), np.asarray(b), np.array(b_to_a_mm, np.float32).reshape(-1, 2, 3)
        if mirrored_b is not None:
            poses[np.asarray(mirrored_b, bool), :, 0] *= -1
        odds = np.zeros(len(a), np.float32)
        both = np.flatnonzero(self.has_text[a] & self.has_text[b])
        a, b, poses = a[both], b[both], poses[both]
        work = np.maximum(self._lengths(a) * self._lengths(b), LEAST_PAIRS_OF_SIGNS)
        for _, pairs in _grouped(np.cumsum(work) // PAIRS_AT_ONCE):
            wording, general = self.unposed(a[pairs], b[pairs])
            links, owners = self.links(a[pairs], b[pairs], poses[pairs])
            pooled = _pooled(_layers(links, self.weights, "links").clip(0), owners, len(pairs))
            posed = _layers(np.hstack([general, pooled]), self.weights, "posed")[:, 0]
            unposed = wording + _layers(general, self.weights, "general")[:, 0]
            most = np.interp(
                self.trust(a[pairs], b[pairs]), (DRAFT_WEIGHT, 1), (MOST_FOR_DRAFTS, MOST_LOG_ODDS)
            )
            odds[both[pairs]] = np.minimum(unposed, most) + np.where(pooled.any(axis=1), posed, 0)
        odds[both] = _tempered(odds[both]) * self.trust(a, b)
        return odds

    def trust(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Give the share of their log odds that some pairs' texts are worth."""
        return np.asarray(np.minimum(self._trust[a], self._trust[b]))

    @cached_property
    def _trust(self) -> np.ndarray:
        """For each piece: from `DRAFT_WEIGHT` to 1, by the share of its signs that people have read."""
        corpus, lines = self.corpus, self.corpus.line_of_sign
        owners, beliefs = corpus.piece_of_line[lines], corpus.signs["belief"]
        by_people = (beliefs > 0) & (corpus.lines["typed"][lines] | (beliefs == 1))
        given, read = (np.bincount(owners, counted, len(corpus)) for counted in (by_people, beliefs > 0))
        return np.asarray(DRAFT_WEIGHT + (1 - DRAFT_WEIGHT) * given / read.clip(1), np.float32)

    @cached_property
    def _first(self) -> np.ndarray:
        """Where each piece's signs start."""
        return self.corpus.first_signs[self.corpus.first_lines]

    def _lengths(self, pieces: np.ndarray) -> np.ndarray:
        return self._first[pieces + 1] - self._first[pieces]

    @cached_property
    def has_text(self) -> np.ndarray:
        return self._pieces.read + self._pieces.placed > 0

    @cached_property
    def _signs(self) -> "_Signs":
        return _Signs.of(self.corpus, self.language, self.weights["usual_sizes"])

    @cached_property
    def _pieces(self) -> _Pieces:
        signs, owners = self._signs, self.corpus.piece_of_line[self.corpus.line_of_sign]
        whole = signs.placed * np.where(signs.ids == LOST, 0.2, 1)
        size = np.nan_to_num(np.log(signs.sizes / USUAL_SIGN_MM).mean(axis=1))
        columns = (signs.beliefs, whole, whole * size, *(whole * signs.oversize.T))
        read, placed, size, *oversize = (np.bincount(owners, one, len(self.corpus)) for one in columns)
        weight = placed + 0.3
        return _Pieces(read, placed, np.transpose(oversize / weight), USUAL_SIGN_MM * np.exp(size / weight))

    def unposed(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the log odds of `PartnerTexts`, and the (pairs, measures) by which the networks add to them.

        Those are the amount and size of the writing, and what counts for more between pieces that touch.
        """
        wording = self.partners.measures(a, b)
        read, placed, oversize, _ = self._pieces
        sized = np.minimum(placed[a], placed[b])
        measures = [
            4 * wording["topic"],
            wording["completion"],
            *np.log1p([np.minimum(read[a], read[b]), np.maximum(read[a], read[b]), sized]) / 2,
            *(sized > 0) * 4 * np.abs(oversize[a] - oversize[b]).T,
            (sized > 0) * 3 * np.abs((oversize[a] - oversize[b]).sum(axis=1)),
            (sized > 0) * (oversize[a] + oversize[b]).sum(axis=1) / 2,
        ]
        return self.partners.weigh(wording), np.column_stack(measures).clip(-6, 6).astype(np.float32)

    def links(self, a: np.ndarray, b: np.ndarray, b_to_a_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The measures of each step that might lead across the seam, either way, and each one's pair."""
        signs, affinity = self._signs, self.language.affinity
        # The frame is turned half way from a's to b's, so that it makes no difference which is which.
        halfway = np.exp(-0.5j * np.arctan2(-b_to_a_mm[:, 0, 1], b_to_a_mm[:, 1, 1]))
        units = np.sqrt(self._pieces.sign_mm[a] * self._pieces.sign_mm[b])
        to_frame = halfway / units
        x_axis, y_axis, shift = (b_to_a_mm[:, 0] + 1j * b_to_a_mm[:, 1]).T

        def posed(points: np.ndarray, pairs: np.ndarray) -> np.ndarray:
            return points.real * x_axis[pairs] + points.imag * y_axis[pairs]

        own, pairs = spans(self._first, a), np.repeat(np.arange(len(a)), self._lengths(a))
        own, pairs = own[signs.placed[own]], pairs[signs.placed[own]]
        theirs = spans(self._first, b[pairs])
        own, pairs = np.repeat([own, pairs], self._lengths(b[pairs]), axis=1)
        offsets = (posed(signs.middles[theirs], pairs) + shift[pairs] - signs.middles[own]) * to_frame[pairs]
        near = np.hypot(1.6 * offsets.real, offsets.imag) < REACH  # never for an unplaced sign, which is NaN
        own, theirs, pairs, offsets = own[near], theirs[near], pairs[near], offsets[near]

        # Each two signs twice: from a's to b's, and back.
        first, second, owners = np.append(own, theirs), np.append(theirs, own), np.tile(pairs, 2)
        own_steps, their_steps = signs.steps[:, own], posed(signs.steps[:, theirs], pairs)
        onward = np.append(own_steps[0], their_steps[0]) * to_frame[owners]
        hither = np.append(their_steps[1], own_steps[1]) * to_frame[owners]
        dx, dy = np.append(offsets.real, -offsets.real), np.append(offsets.imag, -offsets.imag)
        width, height = (signs.sizes[first] + signs.sizes[second]).T / 2 / units[owners]
        ids, belief = (signs.ids[first], signs.ids[second]), signs.beliefs[first] * signs.beliefs[second]
        side = np.sign(dx)
        measures = [
            *np.arcsinh([np.abs(dx), dy, np.abs(dy) - height]),
            np.arcsinh(np.abs(dx) - width),
            2 * np.exp(-6 * dx**2),
            *np.arcsinh([side * onward.real, onward.imag, side * hither.real, hither.imag]),
            *np.log1p(belief * np.expm1(affinity[:, *ids])) / 2,
            belief,
            (ids[0] == ids[1]) * belief,
            *signs.after[first].T,
            *signs.before[second].T,
            2 * np.abs(signs.oversize[first] - signs.oversize[second]).mean(axis=1),
        ]
        order = np.argsort(owners, kind="stable")
        return np.array(measures, np.float32).T[order], owners[order]


@dataclass(frozen=True, eq=False)
class _Signs:
    """What is measured once of each sign of a corpus. Places are complex millimetres."""

    codes: np.ndarray
    ids: np.ndarray
    beliefs: np.ndarray
    placed: np.ndarray
    middles: np.ndarray
    sizes: np.ndarray
    oversize: np.ndarray
    """The log of its width and height over those usual for such a sign."""
    steps: np.ndarray
    """(2, signs): the way to its next sign, and from its last."""
    after: np.ndarray
    before: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, language: Language, usual_sizes: np.ndarray) -> "_Signs":
        codes, beliefs, boxes = (
            np.ascontiguousarray(corpus.signs[name]) for name in ("code", "belief", "box_mm")
        )
        ids, placed = language.ids_of_codes(codes), ~np.isnan(boxes[:, 0])
        middles, sizes = (
            (boxes[:, :2] + boxes[:, 2:]) @ np.array([0.5, 0.5j], "c8"),
            np.maximum(boxes[:, 2:] - boxes[:, :2], 0.1),
        )
        goes_on = np.diff(corpus.line_of_sign, append=-1) == 0
        affinity = language.affinity[NEXT]
        # From each sign to the next of its line, and so, rolled by one, from the last to it.
        step = np.nan_to_num(np.roll(middles, -1) - middles) * goes_on
        sure = goes_on * beliefs * np.roll(beliefs, -1)
        fit = np.log1p(sure * np.expm1(affinity[ids, np.roll(ids, -1)]))
        sides = []
        for shift, edge in ((0, affinity[ids, EDGE]), (1, affinity[EDGE, ids])):
            linked, own_fit = np.roll(goes_on, shift), np.roll(fit, shift)
            gap = linked & (np.roll(codes, 2 * shift - 1) == GAP_CODE)
            legible = linked & (np.roll(beliefs, 2 * shift - 1) > 0)
            sides.append(np.column_stack([linked, gap, legible, own_fit / 2, beliefs * edge / 2, beliefs]))
        return cls(
            codes,
            ids,
            beliefs,
            placed,
            middles,
            sizes,
            np.nan_to_num(np.log(sizes) - usual_sizes[np.where(beliefs > 0.5, ids, RARE)]),
            np.stack([step, np.roll(step, 1)]),
            *(side.astype(np.float16) for side in sides),
        )


def _grouped(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each key, with the places where it stands."""
    places = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[places], return_index=True)
    return zip(values.tolist(), np.split(places, starts[1:]), strict=False)


def _layers(inputs: np.ndarray, weights: Weights, name: str) -> np.ndarray:
    hidden = (inputs @ weights[f"{name}.0.weight"].T + weights[f"{name}.0.bias"]).clip(0)
    return hidden @ weights[f"{name}.2.weight"].T + weights[f"{name}.2.bias"]


def _pooled(values: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """The log of one more than the sum of each owner's values."""
    sums = np.zeros((count, values.shape[1]), np.float32)
    present, starts = np.unique(owners, return_index=True)
    sums[present] = np.add.reduceat(values, starts) if len(values) else 0
    return np.log1p(sums)


def _tempered(log_odds: np.ndarray) -> np.ndarray:
    return np.logaddexp(np.log(SILENT), np.log(1 - SILENT) + log_odds.clip(max=MOST_LOG_ODDS)).astype(
        np.float32
    )
