"""Learning the weights of the wording."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from estampage.properties.dating.groups import GROUPS, PERIOD_OF
from estampage.properties.dating.wording import WordingModel, run_values, runs_of
from estampage.training.periods.material import Misreader, Text, formula_texts, period_priors, weights_of
from estampage.training.periods.regression import fit_sharpening, fit_softmax

RIDGE = 0.5
BAYES_WEIGHT, BAYES_SMOOTHING = 0.13, 3.6
"""A little of naive Bayes is mixed in: it lets a rare name count."""
REGRESSION_WEIGHT = 0.75
IN_PERIOD = np.array([[PERIOD_OF[group] == period for period in "12345"] for group in GROUPS], float)


class WordingTable:
    """The runs of some texts, from which models are fitted on any part of them."""

    def __init__(self, texts: Sequence[Text], weights: np.ndarray, fewest_texts: int) -> None:
        found = [runs_of(text.lines) for text in texts]
        counts = Counter(name for runs in found for name in runs)
        self.texts, self.runs = texts, sorted(name for name, count in counts.items() if count >= fewest_texts)
        columns = {name: column for column, name in enumerate(self.runs)}
        known = [{columns[name]: run for name, run in runs.items() if name in columns} for runs in found]
        values = np.concatenate([run_values(own.values()) for own in known])
        starts = np.cumsum([0, *map(len, known)])
        self.values = sparse.csr_array((values, [column for own in known for column in own], starts))
        self.targets = np.array([text.groups for text in texts]) * weights[:, None]
        self.folds = np.array([text.fold for text in texts])

    def fit(self, held_out: int | None = None) -> WordingModel:
        """Fit a model on all the texts, or on all but one fold."""
        rows = np.flatnonzero(self.folds != held_out)
        values, targets = self.values[rows], self.targets[rows]
        weights, base = fit_softmax(values, targets, RIDGE)
        priors = (targets.sum(axis=0) + 1) / (targets.sum(axis=0) + 1).sum()
        counts = (values > 0).T @ targets
        bayes = np.log((counts / priors + BAYES_SMOOTHING) / (counts.sum(axis=1)[:, None] + BAYES_SMOOTHING))
        return WordingModel(
            self.runs,
            REGRESSION_WEIGHT * weights + BAYES_WEIGHT * (bayes - bayes.mean(axis=1, keepdims=True)),
            REGRESSION_WEIGHT * base + (1 - REGRESSION_WEIGHT) * np.log(priors),
        )

    @cached_property
    def held_out_scores(self) -> np.ndarray:
        """Each real text's scores by a model that has not seen its fold, as (real texts, groups)."""
        scores = np.zeros(self.targets.shape)
        for fold in set(self.folds[self.folds >= 0].tolist()):
            model, rows = self.fit(held_out=fold), np.flatnonzero(self.folds == fold)
            scores[rows] = self.values[rows] @ model.weights + model.base
        return scores[self.folds >= 0]

    @cached_property
    def sharpening(self) -> float:
        """The factor that calibrates the held-out periods. Most labels of groups are too unsure for it."""
        return fit_sharpening(self.held_out_scores, self.targets[self.folds >= 0], IN_PERIOD)

    def fit_calibrated(self) -> WordingModel:
        """Fit a model on all the texts, and sharpen it as far as cross-validation bears out."""
        model = self.fit()
        return WordingModel(model.runs, self.sharpening * model.weights, self.sharpening * model.base)


def wording_tables(
    folder: Path, real: Sequence[Text], aliases: Mapping[str, str], misreadings: int
) -> dict[str, WordingTable]:
    """Add the formulas to the real texts, and make the tables `typed` and `drafted`."""
    rng = np.random.default_rng(0)
    texts = [*real, *formula_texts(aliases, rng)]
    weights, misread = weights_of(texts, period_priors(folder)), Misreader(aliases, rng)
    drafts = list(map(misread, texts * misreadings))
    return {
        "typed": WordingTable(texts, weights, 2),
        "drafted": WordingTable(drafts, np.tile(weights, misreadings) / misreadings, misreadings + 2),
    }
