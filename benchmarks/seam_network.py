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

from estampage.joins.models import SHIPPED
from estampage.joins.paper.isn import PATCH_PX
from estampage.training.joins.datasets import read_bones
from estampage.training.joins.isn import SLIM, SeamNetwork
from estampage.training.joins.judging import train_judge
from estampage.training.joins.remaking import Remake, Remaker
from estampage.training.joins.trials import Proposals, Trial, for_judges
from estampage.training.loop import Schedule, seeded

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
    with seeded():
        network = SeamNetwork(VARIANTS[name])
    train_judge(network, examples.pictures, examples.right, Schedule(steps, 4e-3))
    with torch.no_grad():
        batches = torch.tensor(unseen.pictures).split(64)
        scores = torch.cat([network(batch.float()) for batch in batches]).numpy()
    ranks = [
        np.sum(scores[(unseen.a == a) & ~unseen.right] >= score)
        for a, score in zip(unseen.a[unseen.right], scores[unseen.right], strict=True)
    ]
    return f"| {name} | {roc_auc_score(unseen.right, scores):.3f} | {np.mean(np.equal(ranks, 0)):.3f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=300)
    options = parser.parse_args()
    bones, aside = read_bones(options.data).split()
    broken = Remaker(bones.shells)(bones.shells, Remake("breaks"))
    examples = Proposals.joined(
        [
            Trial(shells, SHIPPED, indexed=False).proposals(for_judges, patch_px=PATCH_PX)
            for shells in (bones.shells, broken)
        ]
    )
    unseen = Trial(aside.shells, SHIPPED, indexed=False).proposals(
        lambda right, _: right | (np.arange(len(right)) < 20), patch_px=PATCH_PX
    )
    print(f"{unseen.right.sum()} right among {len(unseen.right)} candidates\n| Network | AUC | R@1 |")
    print(
        *Parallel(-1)(delayed(measure)(name, examples, unseen, options.steps) for name in VARIANTS), sep="\n"
    )


if __name__ == "__main__":
    main()
