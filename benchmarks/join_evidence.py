"""What each kind of evidence adds, by cross-validation over bones that the join networks have not seen.

python benchmarks/join_evidence.py OUT

OUT is the folder that `python -m estampage.training.joins.refit DATA OUT` filled.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from estampage.joins.evidence import SEAM_EVIDENCE
from estampage.joins.models import JoinModels
from estampage.training.joins.ranker import train_ranker
from estampage.training.joins.searching import Config, ranking_trials
from estampage.training.joins.trials import Proposals, trial_of

SHORTEST_SEAM_MM = 20
FOLDS = 7
"""One for each shell that was rubbed twice."""


def fold_rankers(out: Path, trials: dict) -> list:
    """Fit a ranker for each fold, on the saved candidates of the other folds' bones."""
    parts = {name: Proposals.load(out / "trials" / name) for name in trials}
    folds = np.concatenate([trials[name].source[part.a] % FOLDS for name, part in parts.items()])
    every = Proposals.joined(list(parts.values()))
    return [
        train_ranker(every.measures[kept], every.right[kept], every.weights[kept], Config().ranker_steps)
        for kept in (folds != fold for fold in range(FOLDS))
    ]


def ranks_by_kinds(trial, rankers: list) -> dict[str, np.ndarray]:
    """Rank a trial's true seams with all the evidence, with the edges alone, and without each kind."""
    found = trial.proposals(lambda right, _: np.ones(len(right)), close=True)
    evidence = np.zeros((len(found.a), len(SEAM_EVIDENCE)))
    for fold, ranker in enumerate(rankers):
        own = trial.source[found.a] % FOLDS == fold
        with torch.no_grad():
            evidence[own] = ranker(torch.from_numpy(found.measures[own])).numpy()
    kinds = np.array(SEAM_EVIDENCE)
    chosen = {"all": kinds != "", "edges alone": kinds == "edges"}
    return {
        name: trial.ranks(found.a, found.seams, evidence[:, kept].sum(axis=1), SHORTEST_SEAM_MM)
        for name, kept in (chosen | {f"without {kind}": kinds != kind for kind in SEAM_EVIDENCE}).items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", default="", help="the trials whose names start so, such as twice")
    options = parser.parse_args()
    models, indexed = JoinModels.within(options.out), sys.platform != "darwin"
    trials = {
        name: trial_of(versions, models, strays, indexed=indexed)
        for name, (versions, strays) in ranking_trials(options.out, Config().cuts).items()
    }
    asked = [name for name in trials if name.startswith(options.only)]
    if not any(name.startswith("photographs") for name in asked):  # They have weights of their own.
        trials = {name: trial for name, trial in trials.items() if not name.startswith("photographs")}
    rankers, columns = fold_rankers(options.out, trials), defaultdict(lambda: defaultdict(list))
    for name in asked:
        for row, ranks in ranks_by_kinds(trials[name], rankers).items():
            columns[name.rpartition("-")[0]][row].extend(ranks)

    print("| R@1 / R@10 |", " | ".join(columns), "|\n|" + "---|" * (len(columns) + 1))
    print("| queries |", " | ".join(str(len(column["all"])) for column in columns.values()), "|")
    for row in next(iter(columns.values())):
        ranks = (np.array(column[row]) for column in columns.values())
        print(f"| {row} |", " | ".join(f"{np.mean(r <= 1):.3f} / {np.mean(r <= 10):.3f}" for r in ranks), "|")


if __name__ == "__main__":
    main()
