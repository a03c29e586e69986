"""Whether two half signs make a whole one across the seam.

A look costs a few milliseconds, too much for every ranking. So each piece's search, and each mirror image's,
looks at its own leading candidates, and stores the answer with them.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from estampage.imaging.geometry import Pose
from estampage.joins.edges.library import Library
from estampage.joins.evidence.kind import PairEvidence, Verdict
from estampage.joins.evidence.pair_batch import OnePair, PairBatch
from estampage.joins.seams.completing import CompletedSign, completed_signs
from estampage.joins.seams.query import seam_pose
from estampage.messages import sentences, tr, tr_later

LEADING_CANDIDATES = 3
LEAST_EVIDENCE = 2.0
"""About one wrong pair in 500 reaches this. No sign could bring a weaker pair into a queue."""
WEIGHT, MOST_LOG_ODDS = 0.6, 1.5
"""Among pairs that fit so well, the strokes have already said much of it, and most signs are chance."""
SIGNS_NAMED = 3


def look_at_signs(candidates: np.ndarray, own: Library, row: int, others: Library) -> None:
    """Fill in the `completion` of the leading `CANDIDATE`s of a row of `own`, which stand best first."""
    for candidate in candidates[:LEADING_CANDIDATES]:
        if candidate["evidence"].sum(dtype=np.float32) >= LEAST_EVIDENCE:
            signs = completed_signs(own, row, others, candidate["b"], seam_pose(candidate))
            candidate["completion"] = min(WEIGHT * sum(sign.log_odds for sign in signs), MOST_LOG_ODDS)


def _log_odds(batch: PairBatch) -> np.ndarray:
    log_odds, found = np.zeros(len(batch)), np.flatnonzero(batch.completion)
    is_oracle = batch.facts.in_oracle_script(np.concatenate([batch.a[found], batch.b[found]]).tolist())
    log_odds[found] = batch.completion[found] * np.reshape(is_oracle, (2, -1)).all(axis=0)
    return log_odds


def _details(pair: OnePair, log_odds: float) -> dict[str, Any]:
    return {"completed_signs": partial(_clearest_signs, pair.library, pair.a, pair.b, pair.b_to_a)}


def _clearest_signs(library: Library, a: int, b: int, b_to_a: Pose) -> tuple[CompletedSign, ...]:
    return tuple(completed_signs(library, a, library, b, b_to_a)[:SIGNS_NAMED])


def sign_words(sign: CompletedSign | None) -> str:
    """Say that a sign is completed, and which if the machine can read it."""
    if sign and sign.label:
        return tr("Two half signs seem to make one, probably {label}.", label=sign.label)
    return tr("Two half signs seem to make one.")


def _wording(verdict: Verdict, slots: Mapping[str, Any]) -> str:
    if verdict != "supports":
        return tr("The marks on the two sides may make one sign.")
    signs = slots["completed_signs"]
    return sentences(dict.fromkeys(map(sign_words, [one for one in signs if one.label] or [None])))


HALF_SIGNS = PairEvidence(tr_later("half signs"), _wording, _log_odds, _details, telling_log_odds=0.3)
