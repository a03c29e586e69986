"""Whether the texts of the two pieces go together, and read on across the seam."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from estampage.joins.evidence.kind import PairEvidence, Verdict, Wording
from estampage.joins.evidence.pair_batch import OnePair, PairBatch
from estampage.messages import tr, tr_later

_VERDICTS = Wording(
    tr_later("The texts go together."),
    tr_later("The texts do not go together."),
    tr_later("The texts say little."),
)


def _log_odds(batch: PairBatch) -> np.ndarray:
    if not batch.facts.texts:
        return np.zeros(len(batch))
    # The texts take a mirror image only as the piece that moves, so a is laid on b.
    turn = batch.turn.conj()
    shift = -batch.shift * turn
    a_to_b = np.column_stack([turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag])
    mirrored = np.full(len(batch), batch.mirrored)
    return batch.facts.texts.log_odds(batch.b, batch.a, a_to_b.reshape(-1, 2, 3), mirrored)


def _details(pair: OnePair, log_odds: float) -> dict[str, Any]:
    return {"phrase": pair.facts.phrase_across(pair.a, pair.b, pair.b_to_a) if log_odds > 0 else ""}


def _wording(verdict: Verdict, slots: Mapping[str, Any]) -> str:
    if not slots["phrase"]:
        return _VERDICTS(verdict, slots)
    plain = re.sub("[⟦⟧?]", "", slots["phrase"])
    if "?" in slots["phrase"]:
        return tr("As the machine reads it, the text may run on across the seam: {phrase}.", phrase=plain)
    return tr("The text reads on across the seam: {phrase}.", phrase=plain)


TEXT = PairEvidence(tr_later("text"), _wording, _log_odds, _details, telling_log_odds=0.7)
