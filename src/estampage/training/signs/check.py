"""Fit the weights that tell whole signs from broken ones and from flakes, on rubbings set aside."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from estampage.exchange.json_files import write_json
from estampage.signs.checking import MEASURES, STATES
from estampage.signs.detection import overlaps
from estampage.signs.finding import SignModels, propose_signs
from estampage.training.signs.real import DPI, Rubbing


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
    proposed = [propose_signs(one.grey, DPI, one.outlines_px(), models) for one in rubbings]
    states = np.concatenate(
        [true_states(one, p[0].boxes_px) for one, p in zip(rubbings, proposed, strict=True)]
    )
    measures, states = np.vstack([p[2] for p in proposed])[states != "unsure"], states[states != "unsure"]
    mean, spread = measures.mean(axis=0), measures.std(axis=0) + 1e-6
    fit = LogisticRegression().fit((measures - mean) / spread, [STATES.index(state) for state in states])
    weights = fit.coef_ / spread
    table = np.vstack([weights.T, fit.intercept_ - weights @ mean]).round(3).tolist()
    write_json(models.check, dict(zip((*MEASURES, "intercept"), table, strict=True)))
