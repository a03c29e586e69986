"""Fitting `join_context.json`.

The references say how wrong pairs score with the present networks, and need only mirrored pieces. The weights
of rivals and loops hold for any networks, and are fitted only on request, on shells rubbed twice.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from estampage.exchange.json_files import write_json
from estampage.joins.evidence import SEAM_EVIDENCE
from estampage.joins.ranking.pairs import as_pairs, merge_directions, own_score
from estampage.joins.ranking.pool import MEDIA, Pool, mirror_image
from estampage.joins.ranking.scales import wrong_evidence
from estampage.joins.ranking.scoring import rank_pairs
from estampage.joins.ranking.weights import ContextWeights, Stage
from estampage.joins.search import JoinModels, SearchSettings, search_piece
from estampage.parallel import map_blocks
from estampage.training.joins.datasets import Bones
from estampage.training.joins.searching import Config, all_real_bones
from estampage.training.joins.storage import load_bones
from estampage.training.joins.trials import Trial
from estampage.training.stages import Run

FAINTEST_EXAMPLE = -7.0
FEWEST_DECOYS_AT_KNOT = 40
ROUNDS = 3
MIRRORS = 250


@dataclass(frozen=True, eq=False)
class SearchedTrial:
    """A trial with the candidates of its pieces, and of the mirror images of some."""

    trial: Trial
    medium: str
    candidates: np.ndarray
    decoys: np.ndarray
    mirrored: np.ndarray

    @classmethod
    def of(
        cls, trial: Trial, models: JoinModels, medium: str, *, mirrors: int, real: bool
    ) -> "SearchedTrial":
        """Search so many mirror images, and if `real` every piece itself."""
        finder, rows = trial.finder, np.arange(len(trial.library))
        settings = SearchSettings(any_rotation=medium == "photograph")

        def search(row: int) -> np.ndarray:
            own = mirror_image(trial.library, row - len(rows), models) if row >= len(rows) else None
            allowed = trial.may_join(np.array(row % len(rows)), rows)
            found = search_piece(finder, 0 if own else row, allowed, settings, models, own=own)
            found["a"] = row
            return found

        mirrored = np.sort(np.random.default_rng(0).permutation(rows)[:mirrors])
        found = np.concatenate(list(map_blocks(search, [*(rows if real else ()), *(len(rows) + mirrored)])))
        return cls(trial, medium, found[found["a"] < len(rows)], found[found["a"] >= len(rows)], mirrored)

    def rank(self, models: JoinModels, weights: ContextWeights, *, loops: bool = True) -> np.ndarray:
        """Its `PAIR`s and decoys, ranked as a collection's would be."""
        library, rows = self.trial.library, np.arange(len(self.trial.library))
        media = np.full(len(rows), MEDIA.index(self.medium))
        pool = Pool(
            library,
            self.mirrored,
            models,
            media,
            searched=np.isin(rows, self.candidates["a"]),
            partners=self.trial.pool * np.eye(len(MEDIA))[np.tile(media, 2)],
            may_join=self.trial.may_join,
        )
        pairs = np.concatenate([merge_directions(self.candidates, rows, library), as_pairs(self.decoys)])
        return rank_pairs(pairs, pool, weights, loops=loops)[0]


def references(trials: Sequence[SearchedTrial], values: dict[str, Any]) -> dict[str, Any]:
    """The `values` with, for each trial's medium, its decoys' curve of surprise and the evidence of the best.

    A medium with too few decoys for a curve keeps what it had.
    """
    curves, tables = dict(values["surprise"]), dict(values["wrong evidence"])
    for one in (one for one in trials if len(one.decoys) >= 10 * FEWEST_DECOYS_AT_KNOT):
        scores, comparisons = np.sort(own_score(one.decoys))[::-1], len(one.mirrored) * one.trial.pool
        counts = np.geomspace(len(scores) / 3, FEWEST_DECOYS_AT_KNOT, 5).astype(int)
        x, y = scores[counts].astype(float), np.log(comparisons / counts)
        # Past the last knot, the best decoys thin out at one rate.
        x, y = np.append(x, scores[: counts[-1]].mean()), np.append(y, y[-1] + 1)
        curves[one.medium] = np.round([x, y], 3).tolist()
        tables[one.medium] = dict(
            zip(SEAM_EVIDENCE, wrong_evidence(one.decoys).round(2).tolist(), strict=True)
        )
    return values | {"surprise": curves, "wrong evidence": tables}


Example = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Features, the log odds that they add to, and which are right."""


class _Recording(ContextWeights):
    """Keeps what each stage was asked about real pairs, with the truth."""

    def __init__(self, values: dict[str, Any], trial: Trial, examples: dict[Stage, list[Example]]) -> None:
        super().__init__(values)
        self._trial, self._examples = trial, examples

    def weigh(
        self, stage: Stage, features: list[np.ndarray], base: np.ndarray, *about: np.ndarray
    ) -> np.ndarray:
        added = super().weigh(stage, features, base, *about)
        kept = np.all([pairs["a"] < len(self._trial.library) for pairs in about], axis=0)
        kept &= (stage == "loop") | (np.maximum(base, base + added) > FAINTEST_EXAMPLE)
        right = np.all([self._trial.is_right(pairs["a"][kept], pairs[kept]) for pairs in about], axis=0)
        self._examples[stage].append((np.column_stack(features)[kept], base[kept], right))
        return added


def fit_stages(trials: Sequence[SearchedTrial], models: JoinModels, values: dict[str, Any]) -> dict[str, Any]:
    """The `values` with new weights for rivals and loops. The stages feed each other, hence the rounds."""
    for _ in range(ROUNDS):
        examples: dict[Stage, list[Example]] = defaultdict(list)
        for one in trials:
            one.rank(models, _Recording(values, one.trial, examples))
        values = values | {"stages": {stage: _regression(stage, own) for stage, own in examples.items()}}
    return values


def _regression(stage: Stage, examples: Sequence[Example]) -> list[float]:
    features, base, right = (np.concatenate(part) for part in zip(*examples, strict=True))
    if stage == "loop":
        fit = LogisticRegression(solver="newton-cholesky").fit(features[:, :-1], right)
        return [round(float(weight), 3) for weight in (*fit.coef_[0], *fit.intercept_)]
    # The decoys set each collection's own offset and slope afterwards, so only the ratios are kept.
    offsets = np.repeat(np.eye(len(examples)), [len(one[2]) for one in examples], axis=0)
    weights = (
        LogisticRegression(solver="newton-cholesky")
        .fit(np.column_stack([base, features, offsets]), right)
        .coef_[0]
    )
    return [round(float(weight / weights[0]), 3) for weight in weights[1 : 1 + features.shape[1]]]


def ordinary_trials(bones: Bones, models: JoinModels) -> list[SearchedTrial]:
    """The decoys of real rubbings and real photographs."""
    return [
        SearchedTrial.of(Trial(list(filter(None, own)), models), models, medium, mirrors=MIRRORS, real=False)
        for medium, own in (("rubbing", bones.rubbings), ("photograph", bones.photographs))
    ]


def shell_trials(out: Path, numbers: Sequence[int], models: JoinModels) -> list[SearchedTrial]:
    """Search some of the sets that were dealt from the shells rubbed twice, each among its strays."""
    trials = (
        Trial([*load_bones(out / f"twice/dealt-{n}"), *load_bones(out / f"twice/strays-{n // 2}")], models)
        for n in numbers
    )
    return [SearchedTrial.of(trial, models, "rubbing", mirrors=MIRRORS, real=True) for trial in trials]


def decoy_references(run: Run[Config]) -> None:
    """Note how wrong pairs score with the networks in OUT."""
    models = JoinModels.within(run.out)
    trials = ordinary_trials(all_real_bones(run.out), models)
    write_json(models.context, references(trials, ContextWeights.read(models.context).values))


def loop_weights(run: Run[Config]) -> None:
    """Fit the weights of rivals and loops on the shells rubbed twice, if the configuration asks for it."""
    if run.config.fit_loops:
        models = JoinModels.within(run.out)
        trials = shell_trials(run.out, range(0, 2 * run.config.cuts, 2), models)
        write_json(models.context, fit_stages(trials, models, ContextWeights.read(models.context).values))
