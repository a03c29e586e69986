"""What completed signs and stopping strokes say on one set of joins, and how a half sign finds its partner.

python benchmarks/half_signs.py DATA worn
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np
from joins import LONG_SEAM_MM, TestSet, matrix

import estampage
from estampage.joins.evidence.half_signs import HALF_SIGNS
from estampage.joins.seams.completing import meeting_marks_mm
from estampage.workflows.joins.preparing import prepare

LISTED = 8
MOST_CLICKS = 30


def as_row(join: estampage.Join) -> dict[str, str]:
    return {"a": join.a.fragment, "b": join.b.fragment, "b_to_a": json.dumps(join.b_to_a_px)}


def evidence_figures(results: estampage.JoinResults, test_set: TestSet) -> dict[str, object]:
    """Count who gets each finding, and take R@1 with the completed signs' term and with it subtracted."""
    long = {pair for pair, row in test_set.truth.items() if float(row["seam_mm"]) >= LONG_SEAM_MM}
    lists, right, wrong = defaultdict(list), [], []
    for join in results.lists():
        pair = frozenset((join.a.fragment, join.b.fragment))
        if pair not in test_set.truth or (pair in long and test_set.is_right(as_row(join))):
            lists[join.a.fragment].append((join, pair in long))
            (right if pair in long else wrong).append(join)

    def firsts(weight: float) -> float:
        count = 0
        for own in lists.values():
            scores = np.array([join.score - weight * join.evidence["half signs"] for join, _ in own])
            is_right = np.array([is_right for _, is_right in own])
            count += np.sum(scores[is_right] > scores[~is_right].max(initial=-np.inf))
        return round(float(count) / (2 * len(long)), 3)

    def shares(joins: list[estampage.Join]) -> dict[str, float]:
        stops = [one.measures["strokes_stopping"] > one.measures["strokes_crossing"] for one in joins]
        signs = [one.evidence["half signs"] > HALF_SIGNS.telling_log_odds for one in joins]
        return {"pairs": len(joins), "a sign": round(fmean(signs), 3), "more stop": round(fmean(stops), 3)}

    return {"R@1": firsts(0), "R@1 without": firsts(1), "right": shares(right), "wrong": shares(wrong)}


def click_figures(bones: estampage.Collection, test_set: TestSet) -> dict[str, int]:
    """Click where carving meets across each true seam, and count how often the partner is listed."""
    prepared, ranks = prepare(bones), []
    for true in test_set.truth.values():
        a, b = (bones.scans_named(true[end])[0] for end in "ab")
        rows = [prepared.rows.row_of(one.key) for one in (a, b)]
        if None in rows or float(true["seam_mm"]) < LONG_SEAM_MM or len(ranks) == MOST_CLICKS:
            continue
        pose = estampage.Pose.from_pixels(matrix(true)[:2].ravel().tolist(), a.mm_per_px)
        if len(meeting := meeting_marks_mm(prepared.library, rows[0], prepared.library, rows[1], pose)):
            point_px = meeting[len(meeting) // 2] / a.mm_per_px
            _, partners = estampage.find_other_halves(bones, a, point_px, pictures_only=True)
            found = [one.join.b == b and test_set.is_right(as_row(one.join)) for one in partners]
            ranks.append(found.index(True) + 1 if any(found) else np.inf)
    return {"clicks": len(ranks)} | {f"within {k}": int(np.sum(np.array(ranks) <= k)) for k in (1, 5, 20)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", help="a folder of DATA/joins")
    options = parser.parse_args()
    source = options.data / "joins" / options.set
    test_set = TestSet(source)
    with tempfile.TemporaryDirectory() as folder, estampage.Collection(Path(folder), create=True) as bones:
        estampage.add(bones, source / "catalogue.csv")
        print(
            evidence_figures(estampage.find_joins(bones, pictures_only=True, top=LISTED), test_set),
            flush=True,
        )
        print(click_figures(bones, test_set))


if __name__ == "__main__":
    main()
