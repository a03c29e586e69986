"""Whether the two pieces are written in one size, which a specialist sees at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from estampage.joins.evidence.kind import PairEvidence, Verdict
from estampage.joins.evidence.pair_batch import OnePair, PairBatch
from estampage.messages import tr, tr_later

SIGN_SPREAD, ONE_BONE_SPREAD, ANY_BONES_SPREAD = 0.2, 0.1, 0.42
"""Of log heights: among the signs of a piece, between two parts of one bone, and between any two bones."""
UNRELATED = 0.12
"""The share of bones whose parts are written in unrelated sizes, or were measured wrongly."""
WEIGHT, MOST_LOG_ODDS = 0.7, 0.2
"""The script group says some of the same, above all where two pieces agree."""
FAINT_LOG_ODDS = 0.1


def size_log_odds(difference: np.ndarray, signs_a: np.ndarray, signs_b: np.ndarray) -> np.ndarray:
    """Weigh the difference of two pieces' log heights, each the mean of so many signs."""
    noise = SIGN_SPREAD**2 * (1 / signs_a + 1 / signs_b)
    one, other = (
        np.exp(-(difference**2) / (2 * variance)) / np.sqrt(variance)
        for variance in (ONE_BONE_SPREAD**2 + noise, ANY_BONES_SPREAD**2 + noise)
    )
    return np.asarray(np.log(UNRELATED + (1 - UNRELATED) * one / other))


def _log_odds(batch: PairBatch) -> np.ndarray:
    rows, places = np.unique(np.concatenate([batch.a, batch.b]), return_inverse=True)
    log_mm, signs = np.reshape(batch.facts.writing_sizes(rows.tolist()), (-1, 2)).T
    a, b = places.reshape(2, -1)
    log_odds, known = np.zeros(len(batch)), (signs[a] > 0) & (signs[b] > 0)
    log_odds[known] = WEIGHT * size_log_odds((log_mm[a] - log_mm[b])[known], signs[a[known]], signs[b[known]])
    return np.where(np.abs(log_odds) < FAINT_LOG_ODDS, 0, np.minimum(log_odds, MOST_LOG_ODDS))


def _details(pair: OnePair, log_odds: float) -> dict[str, Any]:
    return {
        "sign_heights_mm": [float(np.exp(one.log_mm)) for one in pair.facts.writing_sizes([pair.a, pair.b])]
    }


def _wording(verdict: Verdict, slots: Mapping[str, Any]) -> str:
    a, b = slots["sign_heights_mm"]
    if verdict == "opposes":
        return tr("The writing differs in size: signs {a:.1f} mm high against {b:.1f} mm.", a=a, b=b)
    return tr("The signs are about {a:.1f} and {b:.1f} mm high.", a=a, b=b)


WRITING_SIZE = PairEvidence(tr_later("size of writing"), _wording, _log_odds, _details, telling_log_odds=0.5)
