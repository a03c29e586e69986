"""Why the search misses true seams between two rubbings, and whether a better retrieval would find them.

python benchmarks/join_misses.py OUT

OUT is the folder that `python -m estampage.training.joins DATA OUT` filled.
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from estampage.joins.models import JoinModels
from estampage.joins.seams.query import Query
from estampage.joins.search import SearchSettings, best_for_each, measure_quickly, propose, quick_scores
from estampage.training.joins.storage import load_bones
from estampage.training.joins.trials import Trial

SHORTEST_SEAM_MM = 20
LISTED = 10
CUTS = 2


def outcomes(trial: Trial, row: int) -> list[tuple[str, bool]]:
    """Say what becomes of each long seam of a row, and whether it would be listed in its true pose."""
    true, score = trial.seam_lengths_mm, partial(quick_scores, trial.models)
    partners = np.array([b for (a, b), mm in true.items() if a == row and mm >= SHORTEST_SEAM_MM])
    query, allowed = Query(trial.library, row, trial.models), trial.may_join(row, np.arange(len(trial.bone)))
    seams, measures = propose(query, trial.finder, allowed, SearchSettings(), score)
    scores, right = score(measures), trial.is_right(np.full(len(seams), row), seams)
    best = {int(seams["b"][place]): place for place in best_for_each(seams["b"], scores)}
    wrong = [scores[place] for partner, place in best.items() if (row, partner) not in true]
    floor = wrong[LISTED - 1] if len(wrong) >= LISTED else -np.inf
    ideal = score(measure_quickly(query, query.settle(partners, *trial.true_poses(row, partners))))

    def outcome(partner: int) -> str:
        if partner not in best:
            return "not proposed"
        if not right[best[partner]]:
            return "proposed, but its best pose is wrong"
        return "listed" if scores[best[partner]] > floor else "rightly posed, but outranked"

    return list(zip(map(outcome, partners.tolist()), ideal > floor, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out, found = parser.parse_args().out, defaultdict(list)
    for cut in range(CUTS):
        bones = [bone for name in ("shells", "strays") for bone in load_bones(out / f"twice/{name}-{cut}")]
        trial = Trial(bones, JoinModels.within(out))
        for row in sorted({a for (a, _), mm in trial.seam_lengths_mm.items() if mm >= SHORTEST_SEAM_MM}):
            for outcome, would_be_listed in outcomes(trial, row):
                found[outcome].append(would_be_listed)
    queries = sum(map(len, found.values()))
    print(f"| The partner is | Of {queries} queries | Of those, listed if given the true pose |")
    for outcome, own in sorted(found.items()):
        print(f"| {outcome} | {len(own) / queries:.2f} | {np.mean(own):.2f} |")


if __name__ == "__main__":
    main()
