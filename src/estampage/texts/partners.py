"""How likely two pieces are to be of one bone, by their texts alone.

A bone has a few questions, asked again and again: in mirrored pairs, on days that follow each other, and
mostly by one diviner. So its pieces repeat each other's rare wording more often than they complete it.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import scipy

from estampage.models import shipped
from estampage.texts.corpus import Corpus
from estampage.texts.formula import CYCLE
from estampage.texts.language import NEXT, SAME_BONE, Language
from estampage.texts.profiles import Profiles
from estampage.texts.wording import Wording

PARTNER_MODEL = shipped("text_partners.json")
RARE_RUN, COMMON_RUN = 6.0, 0.2
"""The weight of a sign that one piece in 400 has, and the least that any run counts towards a shortlist."""
SHORTEST_TEXT = 5.0
"""The weights were fitted on texts of at least this length."""
DAYS_APART = {"next_days": range(1, 3), "same_week": range(3, 7), "near_weeks": range(7, 13)}
PAIRS_AT_ONCE, SCORES_AT_ONCE = 8000, 2_000_000
_LAST_DAYS = np.uint64(sum(1 << day for day in range(9, CYCLE, 10)))
"""The 癸 days, which end a week. A bone that asks about each coming week has each of them once."""


@cache
def shipped_partner_weights() -> dict[str, float]:
    return dict(json.loads(PARTNER_MODEL.read_bytes()))


class Candidates(NamedTuple):
    """Pairs of pieces with their log odds. Those of one `a` stand together."""

    a: np.ndarray
    b: np.ndarray
    log_odds: np.ndarray


@dataclass(frozen=True, eq=False)
class PartnerTexts:
    """The texts of a corpus's pieces, prepared for comparing. Pairs are given as two arrays of pieces."""

    corpus: Corpus
    language: Language
    weights: Mapping[str, float] = field(default_factory=shipped_partner_weights)
    """Of each of the `measures`."""
    read_profiles: Callable[[Corpus, Language], Profiles] = Profiles.of
    """Called once, when they are first needed. It may take them from a cache."""

    def log_odds(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Give the log of how much likelier two texts are on one bone than on two; 0 if either is blank."""
        odds = np.zeros(len(a), np.float32)
        for start in range(0, len(a), PAIRS_AT_ONCE):
            pairs = slice(start, start + PAIRS_AT_ONCE)
            odds[pairs] = self.weigh(self.measures(a[pairs], b[pairs]))
        return odds

    def weigh(self, measures: Mapping[str, np.ndarray]) -> np.ndarray:
        """Turn the `measures` of some pairs into their `log_odds`."""
        return np.asarray(sum(self.weights[name] * own for name, own in measures.items()), np.float32)

    def measures(self, a: np.ndarray, b: np.ndarray) -> dict[str, np.ndarray]:
        """Measure what two texts have in common. Each is the same either way round, and 0 for a blank."""
        wording, profiles, lengths = self.wording, self._profiles, self._lengths
        signs, opening, closing = profiles.signs, profiles.opening, profiles.closing
        followed = _bilinear(closing, self._following, opening, a, b)
        followed += _bilinear(opening, self._following.T, closing, a, b)
        opened, closed = self._open_ends
        measures = {
            "constant": np.ones(len(a)),
            "length": self._log_lengths[a] + self._log_lengths[b],
            "shared_runs": np.log1p((wording.runs[a] * wording.runs[b]) @ wording.weights / RARE_RUN),
            "topic": _bilinear(signs, self._topics, signs, a, b) / (lengths[a] * lengths[b]),
            "completion": np.log((followed + 2) / (closed[a] * opened[b] + opened[a] * closed[b] + 2)),
            **self._heading_measures(a, b),
        }
        both = self.has_text[a] & self.has_text[b]
        return {name: own * both for name, own in measures.items()}

    def _shortlists(self, pieces: np.ndarray, among: np.ndarray, count: int) -> Iterator[np.ndarray]:
        """Yield for each piece the `count` of those marked `among` that are best worth measuring."""
        wording, weights, days = self.wording, self.weights, self._profiles.days & ~_LAST_DAYS
        base = np.where(among & self.has_text, weights["length"] * self._log_lengths, -np.inf).astype("f4")
        run_weights = self._shortlist_weights
        count, at_once = min(count, int(np.isfinite(base).sum())), max(SCORES_AT_ONCE // len(base), 1)
        for start in range(0, len(pieces), at_once):
            block = pieces[start : start + at_once]
            own = wording.runs[block]
            # Nearly every piece shares some common run, so a dense product is far quicker than a sparse one.
            used = np.unique(own.indices)
            shared = self._profiles.pieces_of_runs[used].T @ (own[:, used].toarray() * run_weights[used]).T
            for piece, rough in zip(block, np.ascontiguousarray(shared.T), strict=True):
                rough = base + weights["shared_runs"] * np.log(rough + 1)
                if days[piece]:
                    rough += np.float32(weights["same_day"] + weights["dated"]) * (days[piece] & days > 0)
                yield np.argpartition(-rough, count - 1)[:count].copy()

    def candidates(self, pieces: np.ndarray, among: np.ndarray, count: int) -> Candidates:
        """Score `count` likely partners, `among` the marked pieces, for each of some that have a text."""
        b = np.concatenate([np.zeros(0, int), *self._shortlists(pieces, among, count)])
        a = np.repeat(pieces, len(b) // max(len(pieces), 1))
        return Candidates(a, b, self.log_odds(a, b))

    def rarest_shared(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Find for each pair the most telling run of `wording` that both have, or -1."""
        shared = (self.wording.runs[a] * self.wording.runs[b] * self.wording.weights).tocoo()
        order, runs = np.argsort(shared.data, kind="stable"), np.full(len(a), -1)
        order = order[shared.data[order] > 0]
        runs[shared.row[order]] = shared.col[order]
        return runs

    @cached_property
    def _profiles(self) -> Profiles:
        return self.read_profiles(self.corpus, self.language)

    @cached_property
    def wording(self) -> Wording:
        return Wording(
            self.corpus, self._profiles.runs, self._profiles.run_weights, self._profiles.run_places
        )

    @cached_property
    def has_text(self) -> np.ndarray:
        return np.diff(self.wording.runs.indptr) > 0

    def _heading_measures(self, a: np.ndarray, b: np.ndarray) -> dict[str, np.ndarray]:
        """Compare the dates, months and diviners. One diviner is shared wording already."""
        days, months, diviners = self._profiles.days, self._profiles.months, self._profiles.diviners
        own, theirs = days[a], days[b]
        date_pairs = np.bitwise_count(own).astype(int) * np.bitwise_count(theirs)

        def apart(distances: range) -> np.ndarray:
            turned = (_turned(theirs, way, CYCLE) for one in distances for way in (one, CYCLE - one))
            return sum(np.bitwise_count(own & one).astype(int) for one in turned) / np.sqrt(
                date_pairs.clip(1)
            )

        near_months = months[b] | _turned(months[b], 1, 12) | _turned(months[b], 11, 12)
        is_named = np.diff(diviners.indptr) > 0
        same_diviner = (diviners[a] * diviners[b]).sum(axis=1) > 0
        return {
            "dated": date_pairs > 0,
            "same_day": np.bitwise_count(own & theirs & ~_LAST_DAYS) / np.sqrt(date_pairs.clip(1)),
            **{name: apart(distances) for name, distances in DAYS_APART.items()},
            "other_month": (months[a] > 0) & (months[b] > 0) & (months[a] & near_months == 0),
            "other_diviner": is_named[a] & is_named[b] & ~same_diviner,
        }

    @cached_property
    def _open_ends(self) -> list[np.ndarray]:
        return [own.sum(axis=1) for own in (self._profiles.opening, self._profiles.closing)]

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.asarray(self._profiles.signs.sum(axis=1) + 1)

    @cached_property
    def _log_lengths(self) -> np.ndarray:
        return np.log(self._lengths.clip(SHORTEST_TEXT))

    @cached_property
    def _shortlist_weights(self) -> np.ndarray:
        return self.wording.weights.clip(COMMON_RUN) / RARE_RUN

    @cached_property
    def _topics(self) -> np.ndarray:
        """How much each two signs tend to stand on one bone."""
        return np.asarray(self.language.affinity[SAME_BONE] + self.language.affinity[SAME_BONE].T) / 2

    @cached_property
    def _following(self) -> np.ndarray:
        return np.exp(self.language.affinity[NEXT])


def _bilinear(
    left: scipy.sparse.csr_array,
    table: np.ndarray,
    right: scipy.sparse.csr_array,
    a: np.ndarray,
    b: np.ndarray,
) -> np.ndarray:
    """Compute `left[a] @ table @ right[b]` for each pair."""
    distinct, places = np.unique(a, return_inverse=True)
    own, theirs = left[distinct], right[b].tocoo()
    used = np.unique(own.indices)
    suits = own[:, used] @ table[used]
    return np.bincount(theirs.row, suits[places[theirs.row], theirs.col] * theirs.data, len(a)).astype(float)


def _turned(bits: np.ndarray, places: int, width: int) -> np.ndarray:
    """Move sets of days or months, given as bits, on round their cycle."""
    return np.asarray(((bits << places) | (bits >> (width - places))) & ((1 << width) - 1))
