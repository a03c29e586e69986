"""Weighing the candidates of a search by every `PairEvidence`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from estampage.joins.edges.library import Library
from estampage.joins.evidence import PAIR_KINDS, SEAM_EVIDENCE
from estampage.joins.evidence.pair_batch import Facts, PairBatch, SettledPairs
from estampage.joins.models import JoinModels
from estampage.joins.seams.query import seam_points
from estampage.joins.search import CANDIDATE, settle


def weigh_pairs(
    candidates: np.ndarray,
    library: Library,
    models: JoinModels,
    facts: Facts,
    mirror_images: Callable[[np.ndarray], Library],
) -> np.ndarray:
    """Return the (candidates, `PAIR_KINDS`) log odds of posed `CANDIDATE`s.

    An `a` of `len(library) + n` is the mirror image of row n, which `mirror_images` makes.
    """
    log_odds, settle_pairs = np.zeros((len(candidates), len(PAIR_KINDS))), partial(_settle, models)
    for mirrored in (False, True):
        places = np.flatnonzero((candidates["a"] >= len(library)) == mirrored)
        if len(places):
            a, b, turn, shift = (candidates[name][places] for name in ("a", "b", "turn", "shift"))
            batch = PairBatch(
                a % len(library),
                b,
                turn,
                shift,
                seam_points(candidates[places], library),
                candidates["completion"][places],
                mirrored,
                library,
                facts,
                mirror_images,
                settle_pairs,
            )
            log_odds[places] = np.column_stack([kind.log_odds(batch) for kind in PAIR_KINDS])
    return log_odds


def _settle(models: JoinModels, batch: PairBatch) -> SettledPairs:
    """Move a batch's pairs to the nearest fit, and measure their quick evidence there."""
    library, posed = batch.library, np.zeros(len(batch), CANDIDATE)
    own, posed["a"] = batch.library_of(batch.a)
    posed["b"], posed["turn"], posed["shift"] = batch.b, batch.turn, batch.shift
    settled, possible = settle(posed, library, models, own=own)
    point = seam_points(settled, library)[:, 1]
    drift_mm = np.abs(point * (settled["turn"] - posed["turn"]) + settled["shift"] - posed["shift"])
    log_odds = dict(zip(SEAM_EVIDENCE, settled["evidence"].astype(np.float32).T, strict=True))
    return SettledPairs(possible, drift_mm, log_odds)
