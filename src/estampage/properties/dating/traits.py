"""A piece's writing as a few numbers, from which other groups than the shipped ones can be learnt."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction import FeatureHasher
from sklearn.utils.extmath import randomized_svd

from estampage.properties.clues import Writing
from estampage.properties.dating.cut import cut_signs, piece_manner
from estampage.properties.dating.groups import GROUPS
from estampage.properties.dating.model import group_probabilities, load_dating
from estampage.properties.dating.wording import run_values, runs_of
from estampage.signs.encoder import EMBEDDING

WORDING_AXES, MANNER_AXES = 20, 16
USUAL_LOG_MM = 1.85
_HASHER = FeatureHasher(1 << 14, input_type="pair")


class WritingTraits:
    """The shipped model's opinion, the size, and the main axes of the wording and of the signs' manner."""

    def __init__(self, examples: Sequence[Writing]) -> None:
        """Find the axes along which some pieces differ most. No label plays a part."""
        self._wording_axes = _axes(_wording(examples), WORDING_AXES)
        self._manner_axes = _axes(_manners(examples), MANNER_AXES)

    def of(self, pieces: Sequence[Writing]) -> np.ndarray:
        """Return the traits of some pieces, as (pieces, traits)."""
        shares = (group_probabilities(one) for one in pieces)
        opinions = [np.zeros(len(GROUPS)) if own is None else np.log(own + 0.005) for own in shares]
        sizes = (load_dating().size.measure(one.signs) for one in pieces)
        log_mm = [one.log_mm if one else USUAL_LOG_MM for one in sizes]
        wording, manners = _wording(pieces) @ self._wording_axes, _manners(pieces) @ self._manner_axes
        return np.column_stack([opinions, log_mm, wording, manners])


def _wording(pieces: Sequence[Writing]) -> Any:
    """Hash the runs of each piece's text into a sparse row."""
    found = (runs_of([line for _, own in load_dating().texts(one) for line in own]) for one in pieces)
    return _HASHER.transform(zip(runs, run_values(runs.values()), strict=True) for runs in found)


def _manners(pieces: Sequence[Writing]) -> np.ndarray:
    signs = (cut_signs(one.signs) for one in pieces)
    return np.array([piece_manner(own) if own else np.zeros(EMBEDDING) for own in signs])


def _axes(rows: Any, count: int) -> np.ndarray:
    """Return at most so many main axes of some rows, as columns. Those with no spread are left out."""
    _, spreads, axes = randomized_svd(rows, min(count, rows.shape[0] // 3), random_state=0)
    return np.asarray(axes[spreads > 1e-6].T)
