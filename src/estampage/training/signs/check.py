"""Fit the weights that tell whole signs from broken ones and from flakes, on rubbings set aside."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from estampage.exchange.json_files import write_json
from estampage.signs.checking import MEASURES, STATES
from estampage.signs.detection import overlaps
from estampage.signs.finding import SignModels, propose_signs
from estampage.training.signs.real import Rubbing


def true_states(rubbing: Rubbing, boxes_px: np.ndarray) -> list[str]:
    """The state of each box that the detector found. One that fits a sign badly is `unsure`."""
    states = []
    for box in boxes_px:
        overlap = overlaps(box, rubbing.boxes_px)[0]
        state, best = str(rubbing.states[overlap.argmax()]), overlap.max()
        states.append("none" if best < 0.25 or state == "none" else state if best >= 0.5 else "unsure")
    return states


def fit_check(rubbings: Sequence[Rubbing], models: SignModels) -> None:
    """Write `models.check`, for the other three models."""
    outlined = [(one, outlines_px) for one in rubbings if (outlines_px := one.outlines_px())]
    proposed = [(one, *propose_signs(one.grey, one.dpi, rings, models)) for one, rings in outlined]
    states = np.concatenate([true_states(one, found.boxes_px) for one, found, _, _ in proposed])
    measures, states = np.vstack([p[3] for p in proposed])[states != "unsure"], states[states != "unsure"]
    mean, spread = measures.mean(axis=0), measures.std(axis=0) + 1e-6
    fit = LogisticRegression().fit((measures - mean) / spread, [STATES.index(state) for state in states])
    weights = fit.coef_ / spread
    table = np.vstack([weights.T, fit.intercept_ - weights @ mean]).round(3).tolist()
    write_json(models.check, dict(zip((*MEASURES, "intercept"), table, strict=True)))
