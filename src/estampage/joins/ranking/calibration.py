"""What scores mean in one collection, as its decoys show.

A decoy is a candidate of a piece's mirror image. It has the edges, ink and wear of the real material and
cannot be right, so the decoys' scores are a sample of the wrong candidates' scores. What the real candidates
have in excess of them is true joins.

The *surprise* of a score is minus the logarithm of the share of all wrong pairs that reach it.
"""

from dataclasses import dataclass

import numpy as np

from estampage.joins.ranking.curves import Curve, probability

USUAL_PARTNERS = 0.02
"""Of an average piece among `ORDINARY_PIECES` catalogue rubbings, going by the excess over their decoys."""
EXPECTED_PARTNERS, PARTNERS_SPREAD = 0.15, 1.7
"""Expected of any collection before its scores are seen, and the spread of the logarithm between them."""
FADING, FADING_SPREAD = 0.3, 0.09
"""How fast true joins grow fewer with each unit of surprise. Wrong pairs do so at the rate 1."""
LEAST_SURPRISE = 5.0
"""From which true joins begin to grow fewer."""
ORDINARY_PIECES = 1000
"""The size of the collection in which the pairs of a small one are judged."""
SMALL_PIECES, LARGE_PIECES = 60, 140
"""Between these sizes, a collection earns the right to speak for its own joins."""

ALL_MIRRORED_PIECES, HALF_MIRRORED_PIECES, MOST_MIRRORED = 128, 768, 4000
LEADING_DECOYS = 250
FEWEST_DECOYS = 4
USUAL_SLOPE_DECOYS = 15
"""How many decoys it takes to outweigh the usual rate at which they thin out."""
LAST_RISE = 0.5
"""The least log odds for each unit of surprise far beyond every decoy."""
LAST_BIN_SHARES = (0.3, 0.55, 1.0)
INDEPENDENT_SHARE = 0.6
"""Decoys come in clusters, such as the two directions of one pair, so they tell less than their number."""
MIRROR_SPREAD = 0.1
"""How far the logarithm of the number of wrong pairs may lie from the decoys', however many those are.

Material has a handedness of its own. An excess that is as large among poor scores as among good ones shows
that, and no joins. On bones set aside, the two numbers differ by about this much.
"""
POSE_DOUBT = np.array([0.09, 0.09, 0.17])
"""For each medium: of true pairs with the probability p, about p to this power are in the right pose.

They were measured on the bones that are set aside, and copies take the rubbings'.
"""


@dataclass(frozen=True, eq=False)
class Decoys:
    """The scores of some mirrored pieces' candidates."""

    scores: np.ndarray
    weights: np.ndarray
    """How many wrong pairs of the real search each stands for."""
    comparisons: float
    """With how many pieces the mirrored ones were compared, in all."""

    def leading(self) -> tuple[float, np.ndarray]:
        """Return a score that only the best few exceed, and their positions: none if too few are known."""
        count = max(LEADING_DECOYS, len(self.scores) // 100)
        count = min(count, max(FEWEST_DECOYS, int(self.comparisons // 40)), len(self.scores) // 3)
        if count < FEWEST_DECOYS:
            return 0.0, np.empty(0, int)
        order = np.argsort(-self.scores, kind="stable")
        return float(self.scores[order[count]]), order[:count]


def mirrored_count(pieces: int) -> int:
    """Say how many of a medium's pieces get a mirror image.

    A wrong pair can be found from either side, so half the pieces show three quarters of the decoys.
    """
    half = min(pieces, HALF_MIRRORED_PIECES) // 2
    return max(ALL_MIRRORED_PIECES, half, min(pieces // 16, MOST_MIRRORED))


def trust_in(pieces: float) -> float:
    """Return 0 for a handful of pieces, which may have been picked for fitting, up to 1 for many."""
    return float(np.interp(pieces, [SMALL_PIECES, LARGE_PIECES], [0, 1]))


def surprise_curve(decoys: Decoys, reference: Curve, *, tolerance: float = 0.0) -> Curve:
    """Fit the curve from scores to their surprise, by shifting and tilting the `reference` to the decoys.

    With a `tolerance` it is not tilted, and shifted only as far as the decoys differ from it by more.
    """
    floor, leading = decoys.leading()
    if not len(leading):
        return reference
    level = float(np.log(decoys.comparisons / len(leading)))
    # Within the noise of a few decoys, the reference stands.
    noise = tolerance + 4 / len(leading)
    level += float(np.clip(reference(floor) - level, -noise, noise))
    shift = floor - float(reference.inverse()(level))
    slope = 1.0 if tolerance else _slope(reference(decoys.scores[leading] - shift) - level)
    return Curve(reference.x + shift, level + slope * (reference.y - level))


def cautious_curve(surprises: np.ndarray) -> Curve:
    """Return the curve from surprise to log odds that would hold among `ORDINARY_PIECES` with few joins.

    Only those of the `surprises` that would be all but sure even there make the other pairs likelier.
    """
    knots = np.arange(0.0, 25)
    prior = np.log(USUAL_PARTNERS / ORDINARY_PIECES * FADING) + FADING * LEAST_SURPRISE
    ordinary = Curve(knots, prior + (1 - FADING) * knots)
    return Curve(knots, ordinary.y + np.log1p(np.sum(probability(ordinary(surprises)) ** 4)))


def calibrate(scores: np.ndarray, decoys: Decoys, *, pieces: float) -> Curve | None:
    """Fit the curve from scores to the log odds of a true join. None if there are too few decoys to tell.

    `scores` are those of the real pairs that `pieces` searched pieces found. Above the floor of the leading
    decoys, wrong and true pairs both thin out exponentially, each at its own rate. The odds are averaged over
    all the numbers and rates that the counts allow, so that a doubtful excess gives modest odds.
    """
    floor, leading = decoys.leading()
    if not len(leading):
        return None
    weights, excess = decoys.weights[leading], decoys.scores[leading] - floor
    slope, shown = _slope(excess, weights), weights.sum()
    # All that lies beyond the last wrong pair is counted in one bin.
    edges = np.linspace(0, np.log(max(shown, 5)) + 2, 16)
    real = np.histogram(slope * (scores[scores > floor] - floor), [*edges, np.inf])[0]
    mirrored = np.histogram(slope * excess, [*edges, np.inf], weights=weights)[0]

    independent = INDEPENDENT_SHARE * shown**2 / np.sum(weights**2)
    noise = 1 / np.sqrt(independent + 1)
    spread = np.hypot(noise, MIRROR_SPREAD)
    level = np.log(decoys.comparisons / len(leading))
    wrong, wrong_rate, unusual, fading = np.ix_(
        shown * np.exp(spread * np.linspace(-2.5, 2.5, 25)),
        np.exp(noise * np.linspace(-3, 3, 9)),
        np.arange(-2.5, 4, 0.08),
        np.arange(-2, 3),
    )
    true_rate = FADING + FADING_SPREAD * fading
    true = (
        pieces
        * EXPECTED_PARTNERS
        * np.exp(PARTNERS_SPREAD * unusual - true_rate * max(0, level - LEAST_SURPRISE))
    )

    def binned(count: np.ndarray, rate: np.ndarray) -> np.ndarray:
        return np.asarray(-np.diff(count[..., None] * np.exp(-rate[..., None] * edges), append=0), np.float32)

    def fit(counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return np.asarray(
            np.log(expected) @ counts.astype(np.float32) - expected @ np.ones_like(counts, np.float32), float
        )

    chance, joined = binned(wrong, wrong_rate), binned(true, true_rate)
    belief = fit(real[:-1], chance[..., :-1] + joined[..., :-1])
    # The very best joins fade at a rate of their own, so the last bin says only roughly how many there are.
    last = [fit(real[-1:], chance[..., -1:] + share * joined[..., -1:]) for share in LAST_BIN_SHARES]
    belief += np.logaddexp.reduce(last)
    # The decoys tell the rate by their shape, and the number only within `spread`.
    belief += fit(mirrored, binned(np.array(shown), wrong_rate)) * independent / shown
    belief -= (np.log(wrong / shown) / spread) ** 2 / 2
    belief -= (unusual**2 + fading**2 + USUAL_SLOPE_DECOYS * np.log(wrong_rate) ** 2) / 2
    belief = np.exp(belief - belief.max())

    knots = np.arange(-1, edges[-1] + 3)
    middle = np.log(true * true_rate / (wrong * wrong_rate))
    credible = belief > 1e-6
    middle, rise = (np.broadcast_to(one, belief.shape)[credible] for one in (middle, wrong_rate - true_rate))
    odds = np.exp(middle[:, None] + rise[:, None] * knots)
    right, not_right = (belief[credible] @ (share / (1 + odds)) for share in (odds, 1))
    log_odds = np.log(right / not_right)
    rises = np.diff(log_odds).clip(0.1)
    rises[-1] = max(rises[-1], LAST_RISE)
    return Curve(floor + knots / slope, log_odds[0] + np.cumsum([0, *rises]))


def in_this_pose(log_odds: np.ndarray, media: np.ndarray) -> np.ndarray:
    """Lower the log odds that two pieces join, which decoys show, to those that they join as posed."""
    log_right = -(1 + POSE_DOUBT[media]) * np.logaddexp(0, -np.minimum(log_odds, 500, dtype=float))
    return np.asarray(log_right - np.log(-np.expm1(log_right)))


def temper(own: np.ndarray, cautious: np.ndarray, trust: float) -> np.ndarray:
    """Take a collection's `own` values where they are below the `cautious`, else as far as it is trusted."""
    return np.asarray(np.minimum(own, cautious + trust * (own - cautious)))


def _slope(excess: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Estimate the rate at which scores above a floor thin out, drawn towards 1."""
    total = len(excess) * np.average(excess, weights=weights)
    return float((len(excess) + USUAL_SLOPE_DECOYS) / (total + USUAL_SLOPE_DECOYS))
