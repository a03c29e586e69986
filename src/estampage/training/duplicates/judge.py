"""Fitting the weights that turn evidence into a score, on the pairs that a real search proposes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from estampage.duplicates.evidence import Agreement
from estampage.duplicates.features import DuplicateMethod, Features
from estampage.duplicates.scoring import MOST_STRETCH, Match, terms
from estampage.duplicates.search import search_in_memory
from estampage.duplicates.tracing import crop_bone
from estampage.parallel import map_blocks
from estampage.training.duplicates.sources import look_alike, three_prints

RIGHT_POSE_PX = 15
STEP_PX = 4


@dataclass(frozen=True, eq=False)
class _Print:
    bone: str
    features: Features
    source: np.ndarray | None
    """For every `STEP_PX`th pixel of a simulated print, its place in the original."""


def examined_pairs(
    method: DuplicateMethod, rubbings: Sequence[np.ndarray], signs: np.ndarray
) -> list[tuple[Agreement, bool]]:
    """Search a collection made of these rubbings, and say of each pair examined whether it is one bone.

    Every other rubbing stands as it is. The rest are printed three times, and lend their outline to a
    look-alike with other writing.
    """

    def prints_of(number: int) -> list[_Print]:
        rubbing, name, rng = rubbings[number], str(number), np.random.default_rng([1, number])
        made: list[tuple[str, np.ndarray, np.ndarray | None]] = [(name, rubbing, None)]
        if number % 2:
            made = [
                (name, one.grey, one.source[::STEP_PX, ::STEP_PX].copy())
                for one in three_prints(rubbing, rng, signs)
            ]
            made += [(f"like {name}", one.grey, None) for one in look_alike(rubbing, rng, signs)]
        return [
            _Print(bone, method.describe(crop), source)
            for bone, grey, source in made
            if (crop := crop_bone(grey))
        ]

    prints = [one for some in map_blocks(prints_of, range(len(rubbings))) for one in some]
    return [
        (match.evidence, prints[a].bone == prints[b].bone)
        for (a, b), match in search_in_memory(method, [one.features for one in prints]).items()
        if prints[a].bone != prints[b].bone or _rightly_posed(prints[a], prints[b], match)
    ]


def fit_judge(pairs: Sequence[tuple[Agreement, bool]], target: Path) -> None:
    """Write each term's weight in a logistic regression."""
    # A few shells stand twice in the data, each time sheared differently. They would pass for wrong pairs.
    pairs = [pair for pair in pairs if pair[0].stretch < MOST_STRETCH]
    rows = [terms(evidence) for evidence, _ in pairs]
    model = LogisticRegression(C=3, max_iter=2000).fit(
        [list(row.values()) for row in rows], [right for _, right in pairs]
    )
    weights = dict(zip(rows[0], model.coef_[0].round(3).tolist(), strict=True))
    target.write_text(
        json.dumps(weights | {"intercept": round(model.intercept_[0], 3)}, indent=2) + "\n", encoding="utf-8"
    )


def _rightly_posed(a: _Print, b: _Print, match: Match) -> bool:
    in_b = cv2.transform(b.features.points[None, :, :2], b.features.tracing.to_original[:2])
    in_a = cv2.transform(in_b, match.b_to_a[:2])
    one, other = (
        cv2.remap(print_.source, places / STEP_PX, None, cv2.INTER_LINEAR, borderValue=(np.nan, np.nan))
        for print_, places in ((a, in_a), (b, in_b))
    )
    apart = np.linalg.norm(one - other, axis=2)
    return bool((apart < RIGHT_POSE_PX).sum() > (apart >= RIGHT_POSE_PX).sum())
