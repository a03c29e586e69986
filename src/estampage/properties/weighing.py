"""What the values of two pieces add to the log odds that they join."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from estampage.messages import tr, tr_later
from estampage.properties import PROPERTIES
from estampage.properties.property import Property, Value
from estampage.properties.values import Values, property_of

FAINT_LOG_ODDS = 0.1
"""Less than this counts as 0, so that two plastrons are not said to agree in position."""
CLEAR_LOG_ODDS = 0.3
"""From this on, a property overrules the one that it refines."""
UNLIKELIEST = 0.005
"""A class so unlikely cannot be the best explanation of a pair."""


class PropertyMatch(NamedTuple):
    """One property of two pieces: its name, their values in words, and the log odds that it adds."""

    trait: str
    a: str
    b: str
    log_odds: float
    alike: bool = True
    """False where an estimate's likeliest class is not one of the other piece's."""
    seeming: str = ""
    """The likeliest class of two estimates, in words, if it is the same."""
    estimated: bool = False
    """Whether either value is the machine's."""

    @property
    def is_clear(self) -> bool:
        """Whether the likeliest classes point the way that the log odds do. Else it is no reason to give."""
        return not self.estimated or self.alike == (self.log_odds > 0)

    @property
    def sentence(self) -> str:
        prop = property_of(self.trait)
        assert prop
        if self.log_odds > 0 and not self.alike:
            words = tr_later("{property}: {a} and {b} are unsure enough to be the same.")
            return tr(words, property=tr(prop.label), a=self.a, b=self.b)
        if self.log_odds > 0 and self.seeming:
            return tr(prop.both_seem, property=tr(prop.label), value=self.seeming)
        if self.log_odds > 0 and self.a == self.b:
            return tr("{property}: both are {value}.", property=tr(prop.label), value=self.a)
        if self.log_odds < 0 and self.alike and self.estimated:
            words = tr_later("{property}: {a} and {b} are unsure enough to differ.")
            return tr(words, property=tr(prop.label), a=self.a, b=self.b)
        return tr(prop.differs if self.log_odds < 0 else prop.agrees, a=self.a, b=self.b)


def weigh_properties(pieces: Sequence[Values], a: np.ndarray, b: np.ndarray) -> dict[str, np.ndarray]:
    """Weigh pairs, given as positions among `pieces`. Return the log odds that each property adds."""
    log_odds = {prop.name: _weigh(prop, [own.get(prop.name) for own in pieces], a, b) for prop in PROPERTIES}
    for prop in PROPERTIES:
        if prop.refines:
            # The two say one thing, so it counts once: by the stronger, or by the finer if they disagree.
            fine, coarse = log_odds[prop.name], log_odds[prop.refines]
            overrules = (fine * coarse < 0) & (np.abs(fine) >= CLEAR_LOG_ODDS)
            fine_counts = overrules | (np.abs(fine) >= np.abs(coarse))
            coarse[fine_counts], fine[~fine_counts] = 0, 0
    return log_odds


def compare_properties(a: Values, b: Values) -> tuple[PropertyMatch, ...]:
    """List the properties that bear on the join of two pieces."""
    log_odds = weigh_properties([a, b], np.array([0]), np.array([1]))
    return tuple(
        _match(prop, a[prop.name], b[prop.name], weight)
        for prop in PROPERTIES
        if (weight := float(log_odds[prop.name][0]))
    )


def _match(prop: Property, a: Value, b: Value, log_odds: float) -> PropertyMatch:
    """Put one property of two pieces into words."""
    one, other = (set(prop.likeliest(own)[0] if own.source == "machine" else own.classes) for own in (a, b))
    estimated = "machine" in (a.source, b.source)
    alike = not estimated or bool(one & other)
    seeming = prop.class_names(sorted(one)) if one == other and a.source == b.source == "machine" else ""
    if not estimated and one == other and prop.spelling(a) == prop.spelling(b):
        b = replace(b, text=a.text)  # 1 and 第一期 would read as two values.
    return PropertyMatch(prop.name, prop.words(a), prop.words(b), log_odds, alike, seeming, estimated)


def _weigh(prop: Property, values: Sequence[Value | None], a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Weigh pairs of positions among `values`."""
    estimated = np.array([bool(one and one.prior) for one in values], bool)
    stated = [None if flag else one for one, flag in zip(values, estimated, strict=True)]
    log_odds = _weigh_stated(prop, stated, a, b)
    if len(pairs := np.flatnonzero(estimated[a] | estimated[b])):
        log_odds[pairs] = _weigh_estimates(prop, values, a[pairs], b[pairs])
    return log_odds


def _weigh_estimates(
    prop: Property, values: Sequence[Value | None], a: np.ndarray, b: np.ndarray
) -> np.ndarray:
    """Weigh pairs with an estimate by their expected odds, over all the classes that the two may have.

    Agreement counts by how rare the class is in the collection. So an estimate that says no more than the
    collection's shares adds nothing, and nor does the one group of a collection that has no other.
    """
    prior = dict(next(one.prior for one in values if one and one.prior))
    shares = np.array(list(prior.values())) / sum(prior.values())
    table = np.array([[prop.log_odds(one, other) for other in prior] for one in prior])
    odds = np.exp(table) * (1 - np.eye(len(prior)))
    odds += np.diag((1 - odds @ shares) / shares)
    distributions = (dict(one.probabilities if one else ()) or prior for one in values)
    chances = np.array([[own.get(name, 0.0) for name in prior] for own in distributions])
    chances /= chances.sum(axis=1, keepdims=True)
    expected = sum(first[a] * second[b] for first, second in zip((chances @ odds).T, chances.T, strict=True))
    log_odds = np.minimum(np.log(expected), table.max()).round(4)
    return np.where(np.abs(log_odds) < FAINT_LOG_ODDS, 0, log_odds)


def _weigh_stated(prop: Property, values: Sequence[Value | None], a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Weigh pairs of positions among `values`, each distinct pair of distributions once."""
    numbers: dict[tuple[tuple[str, float], ...], int] = {(): 0}
    own = np.array(
        [numbers.setdefault(one.probabilities if one else (), len(numbers)) for one in values], int
    )
    log_odds, known = np.zeros(len(a)), (own[a] > 0) & (own[b] > 0)
    if not prop.weighs_two_estimates:
        on_record = np.array([bool(one and one.source != "machine") for one in values], bool)
        known &= on_record[a] | on_record[b]
    if known.any():
        codes, places = np.unique(own[a[known]] * len(numbers) + own[b[known]], return_inverse=True)
        log_odds[known] = _weigh_distributions(prop, list(numbers), *np.divmod(codes, len(numbers)))[places]
    return log_odds


def _weigh_distributions(
    prop: Property, distributions: Sequence[Sequence[tuple[str, float]]], a: np.ndarray, b: np.ndarray
) -> np.ndarray:
    """Weigh pairs of distributions by the two classes that best explain a join.

    A class costs the log of how much less likely it is than its distribution's best. So sets that overlap
    never count against a join, and a doubtful estimate counts little. Agreement counts as far as it is sure.
    """
    likely = [[one for one in own if one[1] >= UNLIKELIEST] for own in distributions]
    names = sorted({name for own in likely for name, _ in own})
    numbers, width = {name: number for number, name in enumerate(names)}, max(map(len, likely))
    classes, shares = np.zeros((width, len(likely)), int), np.zeros((width, len(likely)))
    for column, own in enumerate(likely):
        for rank, (name, probability) in enumerate(own):
            classes[rank, column], shares[rank, column] = numbers[name], probability

    table = np.full((len(names), len(names)), np.nan, np.float32)
    best, agreeing, top = np.full(len(a), -np.inf), np.zeros(len(a)), shares[0, a] * shares[0, b]
    for rank_a, rank_b in product(range(width), repeat=2):
        joint = shares[rank_a, a] * shares[rank_b, b]
        pairs = np.flatnonzero(joint)
        one, other = classes[rank_a, a[pairs]], classes[rank_b, b[pairs]]
        new = np.isnan(table[one, other])
        for i, j in set(zip(one[new].tolist(), other[new].tolist(), strict=True)):
            table[i, j] = prop.log_odds(names[i], names[j])
        best[pairs] = np.maximum(best[pairs], table[one, other] + np.log(joint[pairs] / top[pairs]))
        agreeing[pairs] += joint[pairs] * (table[one, other] > 0)
    log_odds = np.where(best > 0, best * agreeing, best).round(4)
    return np.where(np.abs(log_odds) < FAINT_LOG_ODDS, 0, log_odds)
