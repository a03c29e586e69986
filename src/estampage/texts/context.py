"""Weigh the readings of an inscription's signs by the language, the calendar and the formula."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property

import numpy as np

from estampage.signs.context import OPEN, neighbour_gains
from estampage.spelling import is_lost, sign_key
from estampage.texts.formula import BRANCHES, STEMS
from estampage.texts.language import EDGE, LOST, NEXT, NEXT_BUT_ONE, SAME_BONE, Language

WIDTH = 10
DISTRUST = 0.25
"""The share of neighbours taken to be out of order, or parted by a sign that was missed."""
FREQUENCY_WEIGHT, SKIP_WEIGHT, END_WEIGHT, BONE_WEIGHT = 0.8, 0.25, 0.5, 0.5
IMPOSSIBLE, UNDATED, CRACK_NUMBER = 1e-9, 0.005, 5.0
"""Factors on a day that no calendar has, on 巳 outside a date, and on a numeral that stands alone."""


class Role(IntEnum):
    """What the formula makes of a sign. Odd stems (甲, 丙) pair only with odd branches (子, 寅)."""

    OTHER = 0
    ODD_STEM = 1
    EVEN_STEM = 2
    ODD_BRANCH = 3
    EVEN_BRANCH = 4
    SI = 5
    """巳, an even branch. Outside a date the same shape is the word 子."""
    AFTER_DATE = 6
    KIN = 7
    """A stem after it is an ancestor's name, as in 父乙, and no part of a date."""
    NUMERAL = 8
    LOST = 9
    EDGE = 10


_SIGNS_OF_ROLE = {
    Role.ODD_STEM: STEMS[::2],
    Role.EVEN_STEM: STEMS[1::2],
    Role.ODD_BRANCH: BRANCHES[::2],
    Role.EVEN_BRANCH: BRANCHES[1::2],
    Role.SI: "巳",
    Role.AFTER_DATE: "卜貞王",
    Role.KIN: "祖妣父母晦兄",
    Role.NUMERAL: "一二三四五六七八九十",
}


def role_of(label: str) -> Role:
    """Give the role of a label in any spelling. A ligature has none."""
    return Role.LOST if is_lost(label) else _roles().get(sign_key(label), Role.OTHER)


@cache
def _roles() -> dict[str, Role]:
    return {sign_key(sign): role for role, signs in _SIGNS_OF_ROLE.items() for sign in signs}


@cache
def _formula() -> np.ndarray:
    """Make the factor on each three roles in a row."""
    factors, unseen = np.ones((len(Role),) * 3, np.float32), [Role.LOST, Role.EDGE]
    factors[:, Role.SI] = UNDATED
    factors[Role.EVEN_STEM, Role.SI] = factors[np.ix_(unseen, [Role.SI], [Role.AFTER_DATE, *unseen])] = 1
    factors[Role.KIN, Role.EVEN_STEM, Role.SI] = UNDATED
    dated = np.arange(len(Role)) != Role.KIN
    factors[dated, Role.EVEN_STEM, Role.ODD_BRANCH] = IMPOSSIBLE
    factors[dated, Role.ODD_STEM, Role.EVEN_BRANCH] = factors[:, Role.ODD_STEM, Role.SI] = IMPOSSIBLE
    factors[Role.EVEN_STEM, Role.ODD_BRANCH, Role.AFTER_DATE] *= UNDATED
    factors[Role.ODD_STEM, Role.EVEN_BRANCH, Role.AFTER_DATE] *= UNDATED
    factors[Role.EDGE, Role.NUMERAL, Role.EDGE] = CRACK_NUMBER
    return factors


@dataclass(frozen=True, eq=False)
class LabelContext:
    """The formula, as it bears on the labels of one catalogue, and the language model if there is one."""

    language: Language | None
    labels: Sequence[str]
    log_frequencies: np.ndarray | None = None
    """Those of the labels themselves, if known. The language model counts 醜 as 丑, and 祖乙 as two signs."""

    @cached_property
    def _roles(self) -> np.ndarray:
        return np.array([role_of(label) for label in self.labels])

    @cached_property
    def _ends(self) -> np.ndarray:
        return self.language.ends(self.labels) if self.language else np.empty((0, 2), int)

    @cached_property
    def log_prior(self) -> np.ndarray:
        """How common each label is. A ligature is as common as its signs are in a row."""
        if not self.language:
            return np.zeros(len(self.labels))
        if self.log_frequencies is not None:
            return FREQUENCY_WEIGHT * self.log_frequencies
        first, last = self._ends.T
        shares, affinity = self.language.shares, self.language.affinity[NEXT, first, last]
        share = shares[first] * np.where(first == last, 1, shares[last] * np.exp(affinity) / 2)
        return FREQUENCY_WEIGHT * np.log(np.maximum(share, shares.min()))

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        """The language model's factors on two signs in a row, and on two with one between them."""
        assert self.language
        following, skipping = DISTRUST + (1 - DISTRUST) * np.exp(self.language.affinity[[NEXT, NEXT_BUT_ONE]])
        # A draft often starts or ends only because the bone does.
        following[EDGE] **= END_WEIGHT
        following[:, EDGE] **= END_WEIGHT
        following[LOST] = following[:, LOST] = 1
        skipping[[LOST, EDGE]] = skipping[:, [LOST, EDGE]] = 1
        return following, skipping**SKIP_WEIGHT

    def bone_gains(self, beliefs: np.ndarray) -> np.ndarray:
        """Return what the other signs of a bone add to each sign's log scores, from (signs, labels) beliefs.

        Signs keep company by period and topic, and paired inscriptions repeat each other.
        """
        if not self.language:
            return np.zeros(beliefs.shape)
        first, belief = self._ends[:, 0], beliefs.max(axis=1, keepdims=True)
        company = np.exp(self.language.affinity[SAME_BONE][first[beliefs.argmax(axis=1)]][:, first])
        votes = np.log(1 + belief * (1 - DISTRUST) * (company - 1))
        return BONE_WEIGHT * (votes.sum(axis=0) - votes) / np.sqrt(max(len(votes) - 1, 1))

    def rescore(self, scores: np.ndarray, settled: Sequence[str]) -> np.ndarray:
        """Add frequency, neighbours and the formula to one inscription's (signs, labels) log likelihoods.

        `settled` has, for each sign, the label that is beyond doubt, a mark of loss, or nothing.
        The best labels never make an impossible day, unless settled ones do.
        """
        # The settled labels follow the catalogue's, and the edge comes last.
        roles = np.append(self._roles, [*map(role_of, settled), Role.EDGE])
        certain = np.where(list(map(bool, settled)), len(self.labels) + np.arange(len(settled)), OPEN)
        if self.language:
            first, last = np.vstack([self._ends, self.language.ends(settled), [EDGE, EDGE]]).T

        def weigh(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
            factors = _formula().take((roles[a] * len(Role) + roles[b]) * len(Role) + roles[c])
            if not self.language:
                return factors
            following, skipping = self._factors
            return factors * following[last[b], first[c]] * skipping[last[a], first[c]]

        scores = scores + self.log_prior
        return _without_impossible_days(
            scores + neighbour_gains(scores, weigh, WIDTH, certain), roles, certain
        )


def _without_impossible_days(scores: np.ndarray, roles: np.ndarray, certain: np.ndarray) -> np.ndarray:
    """Where two doubtful signs' best labels still make no day, rule out the less sure one's half of it."""
    own, place = roles[: scores.shape[1]], 1
    while place < len(scores):
        near = slice(max(place - 2, 0), place + 1)
        chosen = np.where(certain[near] == OPEN, scores[near].argmax(axis=1), certain[near])
        before, stem, branch = [Role.EDGE, *roles[chosen]][-3:]
        doubtful = [at for at in (place - 1, place) if certain[at] == OPEN]
        if _formula()[before, stem, branch] <= IMPOSSIBLE and doubtful:
            weaker = max(doubtful, key=lambda at: np.exp(scores[at] - scores[at].max()).sum())
            barred = _formula()[before, stem, own] if weaker == place else _formula()[before, own, branch]
            if (barred > IMPOSSIBLE).any() and np.isfinite(scores[weaker, barred > IMPOSSIBLE]).any():
                scores[weaker, barred <= IMPOSSIBLE] = -np.inf
                place = max(weaker - 1, 0)
        place += 1
    return scores
