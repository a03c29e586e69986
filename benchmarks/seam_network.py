"""What CFGM and ISP add: the slim seam network with and without them, trained alike. Needs the extra `train`.

python benchmarks/seam_network.py DATA
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

from estampage.joins.search import SHIPPED
from estampage.training.joins import recipe
from estampage.training.joins.datasets import read_bones
from estampage.training.joins.isn import SLIM, SeamNetwork, train_seam_network
from estampage.training.joins.trials import Proposals, untrained_score

VARIANTS = {
    "CFGM and ISP": SLIM,
    "ISP keeps the largest similarity": replace(SLIM, pooling="similarity"),
    "second-order CFGM": replace(SLIM, gradient_order=2),
    "without CFGM": replace(SLIM, gradient_order=0),
    "without ISP": replace(SLIM, pooling="average"),
    "neither": replace(SLIM, gradient_order=0, pooling="average"),
}


def measure(name: str, examples: Proposals, unseen: Proposals, steps: int) -> str:
    """Judged by ranking, since nearly all candidates are wrong and accuracy would flatter."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = SeamNetwork(VARIANTS[name])
    train_seam_network(network, np.array(examples.patches), np.array(examples.right), steps)
    with torch.no_grad():
        scores = torch.cat(
            [network(batch.float()) for batch in torch.tensor(unseen.patches).split(64)]
        ).numpy()
    ranks = [
        np.sum(scores[(unseen.a == a) & ~unseen.right] >= score)
        for a, score in zip(unseen.a[unseen.right], scores[unseen.right], strict=True)
    ]
    return f"| {name} | {roc_auc_score(unseen.right, scores):.3f} | {np.mean(np.equal(ranks, 0)):.3f} |"


def compare(examples: Proposals, unseen: Proposals, steps: int) -> None:
    print(f"{unseen.right.sum()} right among {len(unseen.right)} candidates\n| Network | AUC | R@1 |")
    print(*Parallel(-1)(delayed(measure)(name, examples, unseen, steps) for name in VARIANTS), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=300)
    options = parser.parse_args()
    bones, aside = read_bones(options.data).split()
    trial = recipe.trial_of([aside.shells], SHIPPED.encoder)
    unseen = trial.proposals(range(len(trial.library)), untrained_score, 20)
    compare(recipe.seam_examples(bones, SHIPPED.encoder), unseen, options.steps)


if __name__ == "__main__":
    main()
