"""From each piece's own candidates to one calibrated ranking, in which candidates bear on each other.

The decoys go through every step beside the real pairs. They set the odds of each pair by itself, with which
it enters the contest of rivals and loops, and they set the final odds of what comes out.
"""

import numpy as np

from estampage.joins.ranking.calibration import SMALL_PIECES, in_this_pose
from estampage.joins.ranking.curves import probability
from estampage.joins.ranking.loops import Loops, Supports, close_loops
from estampage.joins.ranking.pairs import PairIndex, as_pairs, best_first, pair_codes
from estampage.joins.ranking.pool import MEDIA, Pool
from estampage.joins.ranking.rivals import rival_odds
from estampage.joins.ranking.scales import Calibration, fit_final_curve, fit_scale, score_alone
from estampage.joins.ranking.weights import ContextWeights, Stage
from estampage.joins.search import best_for_each

LOOP_ROUNDS = 2
FAINTEST_THIRD = -6.0
PIECES_TO_JUDGE_CROWDING = 400


def rank_pairs(
    pairs: np.ndarray,
    pool: Pool,
    weights: ContextWeights,
    calibration: Calibration | None = None,
    *,
    rivals: bool = True,
    loops: bool = True,
) -> tuple[np.ndarray, Calibration]:
    """Score `PAIR`s, add those that loops imply, and return them best first with their calibration.

    Without a `calibration`, one is fitted, and the pairs must include decoys. Without `rivals` there are no
    loops either.
    """
    pairs["facts"], media = pool.weigh_facts(pairs, pool), range(len(MEDIA))
    calibration = calibration or Calibration([fit_scale(pairs, medium, pool, weights) for medium in media])
    contest = _Contest(pairs, pool, weights, calibration)
    if rivals:
        contest.meet_rivals()
        for _ in range(LOOP_ROUNDS if loops else 0):
            contest.close_loops()
        curves = calibration.final_curves or [fit_final_curve(contest.pairs, one, pool) for one in media]
        calibration = Calibration(calibration.scales, contest.usual_crowds, curves)
    pairs, pair_media = contest.pairs, pool.medium_of(contest.pairs)
    for medium, curve in enumerate(calibration.final_curves):
        pairs["score"][pair_media == medium] = curve(pairs["score"][pair_media == medium])
    pairs["score"] = in_this_pose(pairs["score"], pair_media)
    return best_first(pairs), calibration


class _Contest:
    """Pairs whose scores are being changed by their rivals and their loops."""

    def __init__(
        self, pairs: np.ndarray, pool: Pool, weights: ContextWeights, calibration: Calibration
    ) -> None:
        self.pairs, self._pool, self._weights, self._scales = pairs, pool, weights, calibration.scales
        self.usual_crowds, self._round = list(calibration.usual_crowds), 0
        pairs["score"] = self._unaided = self._alone = self._score_alone(pairs)
        self._supports = Supports.of(np.empty(0, int), np.empty(0, int), np.empty(0), len(pairs))

    def meet_rivals(self, stage: Stage = "rivals") -> None:
        """Score each pair by itself and what the others claim of its edges."""
        pairs, pool = self.pairs, self._pool
        rivals = rival_odds(pairs, np.maximum(self._alone, self._supports.best), pool)
        # The rivals for a side that was not searched are unknown; the other side's stand in for them.
        searched = pool.searched[pool.real[np.stack([pairs["a"], pairs["b"]])]]
        crowd = np.log(np.where(searched, rivals, rivals[::-1]))
        if self._round == len(self.usual_crowds):
            self.usual_crowds.append(float(np.median(crowd)) if len(pairs) else 0.0)
        crowding = (crowd - self.usual_crowds[self._round]).clip(-3, 0).sum(axis=0)
        self._round += 1
        # In a small collection even a common shape has few rivals, so their absence says little.
        crowding *= np.interp(
            pool.partners.sum(axis=1).max(), [SMALL_PIECES, PIECES_TO_JUDGE_CROWDING], [0, 1]
        )
        outbid = np.log1p(rivals)
        features = [outbid.max(axis=0), outbid.min(axis=0), crowding]
        pairs["rivals"] = against = self._weights.weigh(stage, features, self._alone, pairs)
        pairs["score"] = self._unaided = self._alone + against

    def close_loops(self) -> None:
        """Raise the scores of pairs that a third piece confirms, and add the pairs that this implies."""
        found = close_loops(self.pairs, probability(self.pairs["score"]), self._pool)
        log_odds = self._weigh_loops(found)
        places = np.stack([*found.sides.T, self._add_thirds(found, log_odds)])
        thirds = np.stack([found.third["b"], found.third["a"], found.centre])
        # A loop through a mirror image supports no real pair.
        places[self._pool.is_mirror(thirds)] = -1
        supports = Supports.of(places.ravel(), thirds.ravel(), np.tile(log_odds, 3), len(self.pairs))
        self._supports = supports
        self.meet_rivals("rivals in loops")
        features = [
            *(np.logaddexp(0, support - self._unaided) for support in (supports.best, supports.second)),
            np.logaddexp(0, supports.best),
            np.pad(np.log1p(-0.99 * found.blocked), (0, len(self.pairs) - len(found.blocked))),
        ]
        self.pairs["loops"] = gain = self._weights.weigh("loops", features, self._unaided, self.pairs)
        self.pairs["score"], self.pairs["third"] = self._unaided + gain, supports.third

    def _score_alone(self, pairs: np.ndarray) -> np.ndarray:
        return score_alone(pairs, self._pool.medium_of(pairs), self._scales)

    def _weigh_loops(self, loops: Loops) -> np.ndarray:
        """Return the log odds that all three joins of each loop are right."""
        third = as_pairs(loops.third)
        self._score_alone(third)
        sides = np.stack(
            [
                np.maximum(self._unaided[side], self._supports.besides(side, third[opposite]))
                for side, opposite in zip(loops.sides.T, "ba", strict=True)
            ]
        )
        doubt = -np.logaddexp(0, -sides)
        features = [
            doubt.min(axis=0),
            doubt.max(axis=0),
            sides.min(axis=0).clip(0, 6),
            third["surprise"].astype(float),
            np.log(third["length_mm"].astype(float)),
            loops.drift_mm,
            np.ones(len(third)),
        ]
        return self._weights.weigh("loop", features, np.zeros(len(third)), *self.pairs[loops.sides.T])

    def _add_thirds(self, loops: Loops, log_odds: np.ndarray) -> np.ndarray:
        """Add the third sides that no search found. Returns where each stands, or -1 if its pose lost."""
        pool, codes = self._pool, pair_codes(loops.third["a"], loops.third["b"])
        best = best_for_each(codes, np.where(pool.is_mirror(loops.centre), -np.inf, log_odds))
        best = best[(log_odds[best] > FAINTEST_THIRD) & ~pool.is_mirror(loops.centre[best])]
        best = best[~np.isin(codes[best], pair_codes(self.pairs["a"], self.pairs["b"]))]
        new = as_pairs(pool.examine(loops.third[best]))
        new["facts"], new["directions"] = pool.weigh_facts(new, pool), 0
        self._alone = np.concatenate([self._alone, self._score_alone(new)])
        self.pairs = np.concatenate([self.pairs, new])
        return PairIndex(self.pairs).find(loops.third, pool.library)
