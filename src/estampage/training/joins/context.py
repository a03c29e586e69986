"""Fitting the weights of rivals and loops, by ranking trials whose truth is known."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np
from sklearn.linear_model import LogisticRegression

from estampage.joins.ranking.pairs import (
    ContextWeights,
    RankingContext,
    merge_directions,
    own_score,
    rank_pairs,
)
from estampage.joins.ranking.rarity import STRONG_LOG_RATIO
from estampage.joins.seams.evidence import QUICK_KINDS, weigh
from estampage.joins.search import JoinModels, SearchSettings, as_candidates, unexamined
from estampage.training.joins.trials import Proposals, Trial


class _Fitting(ContextWeights):
    """For trials that are ranked side by side: each stage is fitted to them all when they reach it."""

    def __init__(
        self,
        values: dict[str, list[float]],
        trial: Trial,
        examples: list[tuple[str, np.ndarray, np.ndarray]],
        barrier: Barrier,
    ) -> None:
        super().__init__(values)
        self._trial, self._examples, self._barrier = trial, examples, barrier

    def weigh(self, stage: str, features: list[np.ndarray], *about: np.ndarray) -> np.ndarray:
        right = np.all([self._trial.is_right(pairs["a"], pairs) for pairs in about], axis=0)
        self._examples.append((stage, np.column_stack(features), right))
        self._barrier.wait()
        return super().weigh(stage, features, *about)


def shortlisted(proposals: Proposals, ranker: Path) -> np.ndarray:
    """The candidates that a search with this ranker would have kept."""
    evidence = weigh(proposals.measures, ranker)
    order = np.lexsort((-evidence[:, :QUICK_KINDS].sum(axis=1), proposals.a))
    candidates = as_candidates(proposals.a, proposals.seams, proposals.measures, evidence)[order]
    kept, top = [], SearchSettings.top
    for own in np.split(np.arange(len(order)), np.flatnonzero(np.diff(candidates["a"])) + 1):
        weights = proposals.weights[order[own]]
        rank = np.cumsum(weights) - weights
        leading, rest = candidates[own[rank < top // 2]], candidates[own[(rank >= top // 2) & (rank < top)]]
        kept += [leading, unexamined(rest, leading)]
    return np.concatenate(kept)


def rank_trial(
    trial: Trial, candidates: np.ndarray, models: JoinModels, weights: ContextWeights, *, loops: bool = True
) -> np.ndarray:
    """Rank as a collection would be, its rarity estimated and all."""
    rows = np.arange(len(trial.library))
    searched, pool = np.isin(rows, candidates["a"]), round(trial.pool)
    log_odds = float(np.log(weights.partners(candidates, searched=searched.sum(), pool=pool) / pool))
    setting = RankingContext(
        trial.library,
        models,
        weights,
        searched,
        searched,
        log_odds,
        trial.may_join,
        lambda a, _: np.zeros(len(a)),
    )
    return rank_pairs(merge_directions(candidates, rows, trial.library), setting, loops=loops)


def fit_context(trials: Sequence[tuple[Trial, np.ndarray]], models: JoinModels) -> None:
    """Write `models.context` from trials and their candidates."""
    found = np.concatenate([own_score(own[trial.is_right(own["a"], own)]) for trial, own in trials])
    log_odds = float(np.log(len(found) / sum(len(trial.library) * trial.pool for trial, _ in trials)))
    strong_share = float(np.mean(found - log_odds > STRONG_LOG_RATIO))
    values = {"training_log_odds": [round(log_odds, 3)], "strong_share": [round(strong_share, 3)]}
    examples: list[tuple[str, np.ndarray, np.ndarray]] = []

    def fit_stage() -> None:
        stages, features, right = zip(*examples, strict=True)
        fit = LogisticRegression(solver="newton-cholesky").fit(np.vstack(features), np.concatenate(right))
        values[stages[0]] = np.round([*fit.coef_[0], *fit.intercept_], 3).tolist()
        examples.clear()

    barrier = Barrier(len(trials), fit_stage, timeout=3600)
    with ThreadPoolExecutor(len(trials)) as pool:
        list(
            pool.map(
                lambda one: rank_trial(one[0], one[1], models, _Fitting(values, one[0], examples, barrier)),
                trials,
            )
        )
    models.context.write_text(json.dumps(values) + "\n")
