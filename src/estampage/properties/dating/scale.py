"""Finding the true scale of a batch from its writing, where nobody has given one."""

from collections.abc import Iterable

import numpy as np

from estampage.properties.clues import Writing
from estampage.properties.dating.model import load_dating
from estampage.properties.dating.size import Size

FEWEST_PIECES = 10
TOLERANCE = 0.2
"""In the logarithm. A book of one hand may differ so much from its group, at the right scale."""
_LOG_FACTORS = np.linspace(-1.5, 1.5, 61)


def scale_factor(pieces: Iterable[Writing]) -> float:
    """Return the factor by which the sizes best fit the groups that the wording and the forms suggest.

    It is 1 if the sizes fit well enough as they are, or if there are too few to tell.
    """
    model, fits = load_dating(), []
    for writing in pieces:
        size, scores = model.size.measure(writing.signs), model.scores(writing, with_size=False)
        if size and scores is not None:
            scaled = Size(size.log_mm + _LOG_FACTORS[:, None], size.signs)
            fits.append(np.log(model.size.densities(scaled) @ np.exp(scores - scores.max())))
    if len(fits) < FEWEST_PIECES:
        return 1.0
    best = _LOG_FACTORS[np.sum(fits, axis=0).argmax()]
    return round(float(np.exp(best)), 2) if abs(best) > TOLERANCE else 1.0
