"""From each piece's own candidates to one calibrated ranking, in which candidates bear on each other."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.joins.edges.library import Library
from estampage.joins.ranking.loops import Loops, close_loops
from estampage.joins.ranking.rarity import partners_per_piece, probability
from estampage.joins.ranking.rivals import rival_odds
from estampage.joins.search import CANDIDATE, NOT_EXAMINED, JoinModels, best_for_each, examine

PAIR = np.dtype(
    [
        *CANDIDATE.descr,
        *((name, "<f4") for name in ("rarity", "outside", "rivals", "loops", "score")),
        ("third", "<i4"),
    ]
)
"""`score` is the log odds of a true join. It includes the context's `log_odds` as `rarity`, its `outside`,
and what `rivals` and `loops` add, the best loop through the row `third`."""
LOOP_ROUNDS = 2
SAME_POSE_MM = 3.0
PIECES_TO_JUDGE_CROWDING = 900
USUAL_CROWDING = -1.8
FAINTEST_THIRD = -6.0


class ContextWeights:
    """The logistic regressions that turn a candidate's context into log odds."""

    def __init__(self, values: dict[str, list[float]]) -> None:
        self.values = values

    @staticmethod
    def read(path: Path) -> "ContextWeights":
        return ContextWeights(json.loads(path.read_bytes()))

    @property
    def training_log_odds(self) -> float:
        """The log odds that a pair joined where the ranker was trained. Its scores include them."""
        return self.values["training_log_odds"][0]

    def partners(self, candidates: np.ndarray, *, searched: int, pool: int) -> float:
        """How many partners an average piece has, by the candidates of `searched` pieces among `pool`."""
        ratios, share = own_score(candidates) - self.training_log_odds, self.values["strong_share"][0]
        return partners_per_piece(ratios, searched=searched, pool=pool, strong_share=share)

    def weigh(self, stage: str, features: list[np.ndarray], *about: np.ndarray) -> np.ndarray:
        """Log odds, from `features`, that all the candidates in `about` are right. Training checks them."""
        *weights, offset = self.values[stage]
        return np.asarray(np.column_stack(features) @ weights + offset)


@dataclass(frozen=True, eq=False)
class RankingContext:
    """The collection in which candidates are ranked."""

    library: Library
    models: JoinModels
    weights: ContextWeights
    searched: np.ndarray
    """For each row: whether its own candidates are among those ranked."""
    wanted: np.ndarray
    """For each row: whether its pairs are asked for."""
    log_odds: float
    """That two pieces taken at random join."""
    may_join: Callable[[np.ndarray, np.ndarray], np.ndarray]
    outside: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """Log odds for pairs of rows, from anything but the pictures."""
    any_rotation: bool = False


def pair_codes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """One number for each pair, whichever way round."""
    return (np.minimum(a, b).astype(np.int64) << 32) + np.maximum(a, b)


def own_score(candidates: np.ndarray) -> np.ndarray:
    return np.asarray(candidates["evidence"].sum(axis=1, dtype=np.float32))


def as_pairs(candidates: np.ndarray) -> np.ndarray:
    pairs = np.zeros(len(candidates), PAIR)
    pairs[list(CANDIDATE.names or ())] = candidates
    pairs["third"] = -1
    return pairs


def same_pose(one: np.ndarray, other: np.ndarray, library: Library) -> np.ndarray:
    """For candidates of the same two pieces, either way round: whether they lay the seam alike."""
    middle = (one["at_b"] + one["points_b"] // 2) % library.pieces["points"][one["b"]]
    in_b = library.rings_mm[library.starts[one["b"]] + middle] @ [1, 1j]
    alike = one["a"] == other["a"]
    by_other = np.where(
        alike, in_b * other["turn"] + other["shift"], (in_b - other["shift"]) * other["turn"].conj()
    )
    return np.asarray(np.abs(in_b * one["turn"] + one["shift"] - by_other) <= SAME_POSE_MM)


def merge_directions(candidates: np.ndarray, owners: np.ndarray, library: Library) -> np.ndarray:
    """One `PAIR` for each two owners of rows. Found alike from both sides, it has the mean evidence."""
    codes = pair_codes(owners[candidates["a"]], owners[candidates["b"]])
    order = np.lexsort((-own_score(candidates), candidates["strokes_crossing"] == NOT_EXAMINED, codes))
    firsts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    pairs, seconds = as_pairs(candidates[order[firsts]]), candidates[order[(firsts + 1) % max(1, len(order))]]
    mutual = np.flatnonzero((pairs["a"] == seconds["b"]) & (pairs["b"] == seconds["a"]))
    mutual = mutual[seconds["strokes_crossing"][mutual] != NOT_EXAMINED]
    mutual = mutual[same_pose(pairs[mutual], seconds[mutual], library)]
    pairs["evidence"][mutual] = (pairs["evidence"][mutual] + seconds["evidence"][mutual]) / 2
    return pairs


def rank_pairs(pairs: np.ndarray, setting: RankingContext, *, loops: bool = True) -> np.ndarray:
    """Score `PAIR`s, add those that loops imply, and sort them best first."""
    pairs["outside"] = setting.outside(pairs["a"], pairs["b"])
    pairs["score"] = unaided = _against_rivals("rivals", pairs, _alone(pairs, setting), setting)
    supports = _Supports.of([(np.empty(0, int), np.empty(0, int))], np.empty(0), len(pairs))
    for turn in range(1, LOOP_ROUNDS + 1 if loops else 0):
        found = close_loops(
            pairs,
            probability(pairs["score"]),
            setting.library,
            setting.models,
            setting.may_join,
            setting.wanted,
            any_rotation=setting.any_rotation,
        )
        sides = [np.maximum(unaided[side], supports.besides(side, third)) for side, third in _thirds(found)]
        loop_odds = _weigh_loops(f"loop {turn}", found, pairs, sides, setting)
        pairs, places = _with_thirds(pairs, found, loop_odds, setting)
        supports = _Supports.of([*_thirds(found), (places, found.centre)], loop_odds, len(pairs))
        unaided = _against_rivals(
            f"rivals {turn}", pairs, np.maximum(_alone(pairs, setting), supports.best), setting
        )
        features = [
            unaided,
            *(np.logaddexp(0, support - unaided) for support in (supports.best, supports.second)),
            np.logaddexp(0, supports.best),
            np.pad(np.log1p(-0.99 * found.blocked), (0, len(pairs) - len(found.blocked))),
        ]
        pairs["score"] = setting.weights.weigh(f"pair {turn}", features, pairs)
        pairs["loops"] = np.column_stack(features[1:]) @ setting.weights.values[f"pair {turn}"][1:-1]
        pairs["third"] = supports.third
    pairs["rarity"] = setting.log_odds
    return pairs[np.argsort(-pairs["score"], kind="stable")]


def _alone(pairs: np.ndarray, setting: RankingContext) -> np.ndarray:
    return np.asarray(
        own_score(pairs) + pairs["outside"] + setting.log_odds - setting.weights.training_log_odds
    )


def _against_rivals(stage: str, pairs: np.ndarray, claims: np.ndarray, setting: RankingContext) -> np.ndarray:
    """Each pair's log odds, given what the others claim. Their part in it is noted in `pairs`."""
    rivals = rival_odds(pairs, claims, setting.library)
    # The rivals for a side that was not searched are unknown; the other side's stand in for them.
    crowd = np.where(setting.searched[np.stack([pairs["a"], pairs["b"]])], rivals, rivals[::-1])
    partners = np.exp(setting.log_odds) * len(setting.library)
    alone, outbid = _alone(pairs, setting), np.log1p(rivals)
    # In a small collection even a common shape has few rivals, so their absence says little.
    trust = min(1.0, len(setting.library) / PIECES_TO_JUDGE_CROWDING)
    crowding = trust * np.log(crowd / partners + 0.01).clip(None, 0) + (1 - trust) * USUAL_CROWDING
    features = [alone, outbid.max(axis=0), outbid.min(axis=0), crowding.sum(axis=0) - 2 * USUAL_CROWDING]
    log_odds = setting.weights.weigh(stage, features, pairs)
    pairs["rivals"] = np.column_stack(features[1:]) @ setting.weights.values[stage][1:-1]
    return log_odds


def _thirds(loops: Loops) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each known side of the loops: its position among the pairs, and the row opposite it."""
    return [(loops.sides[:, 0], loops.third["b"]), (loops.sides[:, 1], loops.third["a"])]


def _weigh_loops(
    stage: str, loops: Loops, pairs: np.ndarray, sides: list[np.ndarray], setting: RankingContext
) -> np.ndarray:
    """The log odds that all three joins of each loop are right."""
    third = loops.third
    doubt = -np.logaddexp(0, -np.stack(sides))
    features = [
        doubt.min(axis=0),
        doubt.max(axis=0),
        np.minimum(*sides).clip(0, 6),
        own_score(third) + setting.outside(third["a"], third["b"]),
        np.log(third["length_mm"].astype(float)),
        loops.drift_mm,
    ]
    return setting.weights.weigh(stage, features, pairs[loops.sides[:, 0]], pairs[loops.sides[:, 1]])


def _with_thirds(
    pairs: np.ndarray, loops: Loops, loop_odds: np.ndarray, setting: RankingContext
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs with the loops' third sides added, and where each third stands: -1 if its pose lost."""
    codes = pair_codes(loops.third["a"], loops.third["b"])
    best = best_for_each(codes, loop_odds)
    best = best[loop_odds[best] > FAINTEST_THIRD]
    known = pair_codes(pairs["a"], pairs["b"])
    unlisted = loops.third[best[~np.isin(codes[best], known)]]
    new = as_pairs(examine(unlisted, setting.library, setting.models, any_rotation=setting.any_rotation))
    new["outside"] = setting.outside(new["a"], new["b"])
    pairs, known = np.concatenate([pairs, new]), np.concatenate([known, pair_codes(new["a"], new["b"])])
    order = np.argsort(known)
    places = order[np.searchsorted(known, codes, sorter=order).clip(None, len(known) - 1)]
    listed = known[places] == codes
    agreed = listed & same_pose(loops.third, pairs[places], setting.library)
    return pairs, np.where(agreed, places, -1)


@dataclass(frozen=True, eq=False)
class _Supports:
    """For each pair, the log odds of its two best loops through different third pieces."""

    best: np.ndarray
    second: np.ndarray
    third: np.ndarray

    @classmethod
    def of(cls, sides: list[tuple[np.ndarray, np.ndarray]], loop_odds: np.ndarray, count: int) -> "_Supports":
        places, thirds = (np.concatenate(part) for part in zip(*sides, strict=True))
        odds = np.tile(loop_odds, len(sides))
        # The extra last element takes the loops whose place is -1.
        best, second, third = np.full(count + 1, -30.0), np.full(count + 1, -30.0), np.full(count + 1, -1)
        winners = best_for_each(places, odds)
        best[places[winners]], third[places[winners]] = odds[winners], thirds[winners]
        others = thirds != third[places]
        np.maximum.at(second, places[others], odds[others])
        return cls(best[:-1], second[:-1], third[:-1])

    def besides(self, places: np.ndarray, thirds: np.ndarray) -> np.ndarray:
        """The best support that does not come through `thirds`, so that no loop vouches for itself."""
        return np.where(self.third[places] == thirds, self.second[places], self.best[places])
