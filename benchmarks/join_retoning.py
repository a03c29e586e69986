"""How far a re-toning moves the real joins between two rubbings.

python benchmarks/join_retoning.py DATA
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from estampage.joins.models import SHIPPED
from estampage.training.joins.material import piece_of
from estampage.training.joins.plates import shells_rubbed_twice
from estampage.training.joins.rubbed_twice import cut_shell
from estampage.training.joins.trials import Trial

GAMMAS = {"as scanned": 1.0, "thickened": 2.0, "thinned": 0.5}
SHORTEST_SEAM_MM = 20


def retoned(one, gamma: float):
    """Outline a piece again, in its scan with the greys bent between its ink and its paper."""
    black, paper = np.quantile(one.scan.grey, [0.02, 0.9])
    grey = black + (paper - black) * ((one.scan.grey - black) / (paper - black)).clip(0, 1) ** gamma
    return replace(one.placed, piece=piece_of(grey.astype(np.uint8), one.scan.dpi) or one.placed.piece)


def partner_ranks(shells, gamma: float) -> dict[tuple[int, int], float]:
    """Search the shells in one tone, and give the rank of each true pair of rows."""
    trial = Trial([[retoned(one, gamma) for one in shell] for shell in shells], SHIPPED)
    found = trial.search(SHORTEST_SEAM_MM)
    ranks = trial.ranks(found["a"], found, found["evidence"].sum(axis=1, dtype=np.float32), SHORTEST_SEAM_MM)
    pairs = [pair for pair, length_mm in trial.seam_lengths_mm.items() if length_mm >= SHORTEST_SEAM_MM]
    return dict(zip(pairs, ranks, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder, rng = parser.parse_args().data / "plastrons/train", np.random.default_rng(0)
    shells = [cut_shell(shell, rng) for shell in shells_rubbed_twice(folder, later_first=True)]
    by_tone = [partner_ranks(shells, gamma) for gamma in GAMMAS.values()]
    ranks = np.array([[own[pair] for own in by_tone] for pair in set.intersection(*map(set, by_tone))])
    for name, own in zip(GAMMAS, ranks.T, strict=True):
        print(f"{name}: R@1 {np.mean(own <= 1):.3f}, R@10 {np.mean(own <= 10):.3f}")
    worst = ranks[ranks.min(axis=1) == 1].max(axis=1)
    print(f"Of {len(ranks)} queries, {len(worst)} are first in some tone.")
    print(f"In another, {np.sum(worst > 10)} of them are below tenth, and {np.isinf(worst).sum()} unlisted.")


if __name__ == "__main__":
    main()
