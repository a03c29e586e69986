"""Fitting the weights of rivals and loops, by ranking trials whose truth is known."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from estampage.joins.evidence import QUICK_KINDS, weigh
from estampage.joins.ranking import ContextWeights, Setting, merge_directions, own_score, rank_pairs
from estampage.joins.rarity import partners_per_piece
from estampage.joins.search import JoinModels, SearchSettings, as_candidates
from estampage.training.joins.trials import Proposals, Trial


class _Recording(ContextWeights):
    """Weighs as usual, and keeps each stage's latest features with their truth."""

    def __init__(self, path: Path, trial: Trial) -> None:
        super().__init__(path)
        self.trial = trial
        self.seen: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def weigh(self, stage: str, features: list[np.ndarray], *about: np.ndarray) -> np.ndarray:
        right = np.all([self.trial.is_right(pairs["a"], pairs) for pairs in about], axis=0)
        self.seen[stage] = np.column_stack(features), right
        return super().weigh(stage, features, *about)


def shortlisted(proposals: Proposals, ranker: Path) -> np.ndarray:
    """The candidates that a search with this ranker would have kept."""
    evidence = weigh(proposals.measures, ranker)
    order = np.lexsort((-evidence[:, :QUICK_KINDS].sum(axis=1), proposals.a))
    kept = order[
        np.arange(len(order)) - np.searchsorted(proposals.a[order], proposals.a[order]) < SearchSettings.top
    ]
    return as_candidates(proposals.a[kept], proposals.seams[kept], proposals.measures[kept], evidence[kept])


def rank_trial(
    trial: Trial, candidates: np.ndarray, models: JoinModels, weights: ContextWeights, *, loops: bool = True
) -> np.ndarray:
    """Rank as a collection would be, its rarity estimated and all."""
    rows = np.arange(len(trial.library))
    searched, pool = np.isin(rows, candidates["a"]), round(trial.pool)
    ratios = own_score(candidates) - weights.training_log_odds
    log_odds = float(np.log(partners_per_piece(ratios, searched=searched.sum(), pool=pool) / pool))
    setting = Setting(
        trial.library, models, weights, searched, log_odds, trial.may_join, lambda a, _: np.zeros(len(a))
    )
    return rank_pairs(merge_directions(candidates, rows, trial.library), setting, loops=loops)


def fit_context(trials: Sequence[tuple[Trial, np.ndarray]], models: JoinModels, *, rounds: int = 3) -> None:
    """Rewrite `models.context` from trials and their candidates. Each stage feeds the next, hence the rounds."""
    values = ContextWeights(models.context).values
    found = sum(trial.is_right(candidates["a"], candidates).sum() for trial, candidates in trials)
    pairs = sum(len(np.unique(candidates["a"])) * trial.pool for trial, candidates in trials)
    values["training_log_odds"] = [round(float(np.log(found / pairs)), 3)]
    for _ in range(rounds):
        models.context.write_text(json.dumps(values) + "\n")
        seen = defaultdict(list)
        for trial, candidates in trials:
            recording = _Recording(models.context, trial)
            rank_trial(trial, candidates, models, recording)
            for stage, examples in recording.seen.items():
                seen[stage].append(examples)
        for stage, parts in seen.items():
            features, right = (np.concatenate(part) for part in zip(*parts, strict=True))
            fit = LogisticRegression(solver="newton-cholesky").fit(features, right)
            values[stage] = np.round([*fit.coef_[0], *fit.intercept_], 3).tolist()
    models.context.write_text(json.dumps(values) + "\n")
