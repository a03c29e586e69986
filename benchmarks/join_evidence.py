"""What each kind of evidence adds, on seams that the join networks have not seen.

python benchmarks/join_evidence.py DATA
"""

import argparse
from pathlib import Path

import numpy as np

from estampage.joins.evidence import SEAM_EVIDENCE
from estampage.joins.models import SHIPPED, JoinModels
from estampage.training.joins.datasets import Bones, read_bones
from estampage.training.joins.remaking import Remake, Remaker
from estampage.training.joins.trials import Trial, trial_of

SHORTEST_SEAM_MM = 20
FIRST_VERSION = 50
"""The ranker was fitted to lower versions of the same bones."""


def held_out_trials(bones: Bones, models: JoinModels) -> dict[str, Trial]:
    training, aside = bones.split()
    inked, photographed = Remaker([*aside.shells, *aside.rubbings]), Remaker(aside.photographs)

    def rubbings(how: Remake, count: int) -> Trial:
        versions = [inked(aside.rubbings, how, FIRST_VERSION + number) for number in range(count)]
        return trial_of(versions, models, training.rubbings[-200:])

    broken = [
        photographed(aside.photographs, Remake("breaks", worn=True), FIRST_VERSION + number)
        for number in range(3)
    ]
    return {
        "real shells": Trial(aside.shells, models),
        "straight breaks": rubbings(Remake("straight"), 2),
        "rubbed apart": rubbings(Remake("breaks", worn=True), 1),
        "photographs": trial_of(broken, models),
    }


def recalls(trial: Trial) -> dict[str, str]:
    """R@1 and R@10 with all the evidence, with the edges alone, and without each kind in turn."""
    found = trial.search(SHORTEST_SEAM_MM)
    evidence, kinds = found["evidence"].astype(float), np.array(SEAM_EVIDENCE)
    chosen = {"all": kinds != "", "edges alone": kinds == "edges"}
    cells = {}
    for name, kept in (chosen | {f"without {kind}": kinds != kind for kind in SEAM_EVIDENCE}).items():
        ranks = trial.ranks(found["a"], found, evidence[:, kept].sum(axis=1), SHORTEST_SEAM_MM)
        cells[name] = f"{np.mean(ranks <= 1):.2f} / {np.mean(ranks <= 10):.2f}"
    return {
        "queries, pieces": f"{len(ranks)}, {len(trial.library)}",
        "R@50": f"{np.isfinite(ranks).mean():.2f}",
    } | cells


def print_table(trials: dict[str, Trial]) -> None:
    columns = [recalls(trial) for trial in trials.values()]
    print("| R@1 / R@10 |", " | ".join(trials), "|\n|" + "---|" * (len(trials) + 1))
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, help="a folder of join models; default: the shipped ones")
    options = parser.parse_args()
    models = JoinModels.within(options.models) if options.models else SHIPPED
    print_table(held_out_trials(read_bones(options.data), models))


if __name__ == "__main__":
    main()
