"""Reading the pairs of one medium against its decoys."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from estampage.joins.ranking import calibration
from estampage.joins.ranking.calibration import Decoys
from estampage.joins.ranking.curves import Curve, probability
from estampage.joins.ranking.pairs import own_score
from estampage.joins.ranking.pool import MEDIA, Pool
from estampage.joins.ranking.weights import QUANTILES, ContextWeights

BEST_WRONG_PAIRS = 50
STATED_TOLERANCE = 1.5
LOG_ODDS_KNOTS = np.arange(-30.0, 31, 2)


@dataclass(frozen=True, eq=False)
class Scale:
    """What the evidence of a pair means by itself, in one medium of one collection."""

    surprise: Curve
    """From the pictures' evidence."""
    stated_surprise: Curve
    """The same as it is told to people. With few decoys it keeps to the reference, whatever the size."""
    log_odds: Curve
    """From the surprise with the facts added."""
    rarity: float
    """The log odds that two pieces taken at random join."""
    wrong_evidence: np.ndarray
    """(kinds, `QUANTILES`) of the best wrong pairs."""

    def to_json(self) -> list[Any]:
        curves = [curve.to_json() for curve in (self.surprise, self.stated_surprise, self.log_odds)]
        return [curves, self.rarity, self.wrong_evidence.tolist()]

    @classmethod
    def from_json(cls, parts: list[Any]) -> "Scale":
        surprise, stated, log_odds = map(Curve.from_json, parts[0])
        return cls(surprise, stated, log_odds, parts[1], np.array(parts[2]))


@dataclass(frozen=True, eq=False)
class Calibration:
    """All that a ranking measures on the collection as a whole. With it, any part can be ranked alike."""

    scales: list[Scale]
    """One for each of `MEDIA`."""
    usual_crowds: list[float] = field(default_factory=list)
    """For each round of the contest, the median log odds of the rivals for a stretch of edge."""
    final_curves: list[Curve] = field(default_factory=list)
    """For each of `MEDIA`, from the log odds that come out of the contest to those that its decoys allow."""

    def to_json(self) -> list[Any]:
        scales, curves = ([one.to_json() for one in own] for own in (self.scales, self.final_curves))
        return [scales, self.usual_crowds, curves]

    @classmethod
    def from_json(cls, parts: list[Any]) -> "Calibration":
        scales, crowds, curves = parts
        return cls(list(map(Scale.from_json, scales)), crowds, list(map(Curve.from_json, curves)))


def score_alone(pairs: np.ndarray, media: np.ndarray, scales: Sequence[Scale]) -> np.ndarray:
    """Fill in what the scales say of `PAIR`s, and return their log odds without rivals and loops."""
    log_odds = np.zeros(len(pairs))
    for medium, scale in enumerate(scales):
        own = np.flatnonzero(media == medium)
        scores = own_score(pairs)[own]
        surprise, pairs["surprise"][own] = scale.surprise(scores), scale.stated_surprise(scores)
        log_odds[own] = scale.log_odds(surprise + _facts_as_surprise(pairs)[own])
        pairs["rarity"][own] = scale.rarity
        for kind, quantiles in enumerate(scale.wrong_evidence):
            evidence = pairs["evidence"][own, kind].astype(float)
            # A tie counts as half.
            beaten = np.searchsorted(quantiles, [evidence - 0.02, evidence + 0.02]).mean(axis=0)
            pairs["beaten"][own, kind] = 100 * (beaten - 0.5).clip(0, QUANTILES - 1) / (QUANTILES - 1)
    return log_odds


def fit_scale(pairs: np.ndarray, medium: int, pool: Pool, weights: ContextWeights) -> Scale:
    """Fit the scale of one medium to `PAIR`s and decoys whose facts have been weighed."""
    sample = _Sample(pairs, medium, pool)
    decoys, reference = sample.decoys(own_score(pairs)), weights.reference(MEDIA[medium])
    surprise = calibration.surprise_curve(decoys, reference)
    if sample.trust < 1:
        # A few decoys may lower the surprise, but not raise it.
        knots = np.union1d(surprise.x, [*reference.x, reference.x[-1] + 50])
        surprise = Curve(knots, calibration.temper(surprise(knots), reference(knots), sample.trust))
    scores = surprise(own_score(pairs)) + _facts_as_surprise(pairs)
    log_odds = calibration.cautious_curve(scores[sample.real])
    if own := sample.calibrate(scores):
        log_odds = Curve(log_odds.x, calibration.temper(own(log_odds.x), log_odds.y, sample.trust))

    found = probability(log_odds(scores[sample.real])).sum() / max(
        1.0, sample.comparisons / sample.directions
    )
    usual = calibration.USUAL_PARTNERS / calibration.ORDINARY_PIECES
    rarity = calibration.temper(np.log(max(found, 1e-12)), np.log(usual), sample.trust)
    many = sample.trust == 1 and len(sample.decoy) >= BEST_WRONG_PAIRS
    wrong = wrong_evidence(pairs[sample.decoy]) if many else weights.wrong_evidence(MEDIA[medium])
    stated = surprise if many else calibration.surprise_curve(decoys, reference, tolerance=STATED_TOLERANCE)
    return Scale(surprise, stated, log_odds, float(rarity), wrong)


def wrong_evidence(decoys: np.ndarray) -> np.ndarray:
    """Return the (kinds, `QUANTILES`) of the evidence of the best decoys."""
    best = decoys["evidence"][np.argsort(-own_score(decoys), kind="stable")[:BEST_WRONG_PAIRS]]
    return np.asarray(np.quantile(best.astype(float), np.linspace(0, 1, QUANTILES), axis=0).T)


def fit_final_curve(pairs: np.ndarray, medium: int, pool: Pool) -> Curve:
    """Fit the curve that takes back from one medium's scores what the contest also did for its decoys."""
    sample = _Sample(pairs, medium, pool)
    if (curve := sample.calibrate(pairs["score"].astype(float))) is None:
        return Curve(LOG_ODDS_KNOTS, LOG_ODDS_KNOTS)
    knots = np.union1d(curve.x, LOG_ODDS_KNOTS)
    return Curve(knots, calibration.temper(curve(knots), knots, sample.trust))


class _Sample:
    """The positions of one medium's real pairs and decoys, and how the one kind stands for the other."""

    def __init__(self, pairs: np.ndarray, medium: int, pool: Pool) -> None:
        mirror, own = pool.is_mirror(pairs["a"]), pool.medium_of(pairs) == medium
        self.real, self.decoy = np.flatnonzero(own & ~mirror), np.flatnonzero(own & mirror)
        searched = np.flatnonzero(pool.searched)
        compared = pool.comparisons(searched, medium)
        mirrored = pool.comparisons(len(pool.library) + pool.mirrored, medium)
        self.comparisons, self._mirrored = float(compared.sum()), float(mirrored.sum())
        self.trust = calibration.trust_in(
            min(int(np.count_nonzero(compared)), float(compared.max(initial=0)))
        )

        self.directions = _findings_per_pair(pairs[self.real])
        # Either piece of a wrong pair may fit a corner between two others, but of a decoy only the mirror.
        by_loops = -np.expm1(-2 * pairs["loops"][self.decoy].astype(float).clip(0))
        each = max(1.0, self.comparisons) / max(1.0, self._mirrored)
        self._weights = each / self.directions * (1 + (self.directions - 1) * by_loops)
        self._pieces = np.sum(compared / pool.partners[searched].sum(axis=1).clip(1)) / self.directions

    def decoys(self, scores: np.ndarray) -> Decoys:
        return Decoys(scores[self.decoy], self._weights, self._mirrored)

    def calibrate(self, scores: np.ndarray) -> Curve | None:
        return calibration.calibrate(scores[self.real], self.decoys(scores), pieces=float(self._pieces))


def _facts_as_surprise(pairs: np.ndarray) -> np.ndarray:
    """Return the surprise that is usually worth as much as the log odds of each pair's facts."""
    return np.asarray(pairs["facts"].sum(axis=1, dtype=float) / (1 - calibration.FADING))


def _findings_per_pair(pairs: np.ndarray) -> float:
    """Count how many findings from one side reach a leading score, for each merged pair that does.

    A decoy is such a finding, where a real pair is mostly the mean of two.
    """
    if not len(pairs):
        return 1.0
    scores, spread = own_score(pairs), pairs["spread"]
    floor = np.sort(scores)[-min(len(scores), max(2 * calibration.LEADING_DECOYS, len(scores) // 50))]
    findings = np.sum(scores + spread >= floor) + np.sum(
        (scores - spread >= floor) & (pairs["directions"] == 2)
    )
    return float(findings / np.sum(scores >= floor))
