"""Whether an older scan shows the two pieces side by side, before they broke apart."""

from typing import Any

import numpy as np

from estampage.joins.evidence.kind import PairEvidence
from estampage.joins.evidence.pair_batch import OnePair, PairBatch
from estampage.messages import tr, tr_later

LOG_ODDS = 14.0
"""Set by judgement, not measured: enough to bring a pair with a middling seam to the top of the list."""


def _log_odds(batch: PairBatch) -> np.ndarray:
    if batch.mirrored:
        return np.zeros(len(batch))
    count = len(batch.library)
    codes = np.minimum(batch.a, batch.b).astype(np.int64) * count + np.maximum(batch.a, batch.b)
    return LOG_ODDS * np.isin(codes, [a * count + b for a, b in batch.facts.older_scans])


def _details(pair: OnePair, log_odds: float) -> dict[str, Any]:
    return {"witness": pair.facts.older_scans.get((min(pair.a, pair.b), max(pair.a, pair.b)), "")}


OLDER_SCAN = PairEvidence(
    tr_later("older scan"),
    lambda verdict, slots: tr("Both lie side by side in {scan}.", scan=slots["witness"]),
    _log_odds,
    _details,
)
