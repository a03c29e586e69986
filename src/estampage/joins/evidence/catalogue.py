"""Whether the two pieces agree in period, script group and every other property."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from estampage.joins.evidence.kind import PairEvidence, Verdict
from estampage.joins.evidence.pair_batch import OnePair, PairBatch
from estampage.messages import sentences, tr_later
from estampage.properties.weighing import compare_properties, weigh_properties


def _log_odds(batch: PairBatch) -> np.ndarray:
    rows, places = np.unique(np.concatenate([batch.a, batch.b]), return_inverse=True)
    log_odds = weigh_properties(batch.facts.properties(rows.tolist()), *places.reshape(2, -1))
    return np.asarray(np.sum(list(log_odds.values()), axis=0))


def _details(pair: OnePair, log_odds: float) -> dict[str, Any]:
    return {"traits": partial(compare_properties, *pair.facts.properties([pair.a, pair.b]))}


def _wording(verdict: Verdict, slots: Mapping[str, Any]) -> str:
    return sentences(match.sentence for match in slots["traits"])


CATALOGUE = PairEvidence(tr_later("catalogue"), _wording, _log_odds, _details)
