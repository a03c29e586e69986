"""Sum up the encoder's vectors of many examples as a few forms of each sign."""

from collections import Counter
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from estampage.exchange.atomic import replacing
from estampage.signs.classes import SignClasses
from estampage.signs.encoder import whitening_within
from estampage.signs.matching import unit
from estampage.training.signs.naming import SHAPED_AS, SHOWN_AS

SHARPNESS = 15.0
"""Makes the mean belief equal the share read rightly, on the rubbings set aside."""
MOST_FORMS = 8
FORM_SPREAD = 1.0
"""Ward's distance above which two groups of examples stay apart."""


def fit_classes(
    vectors: np.ndarray, names: np.ndarray, weights: np.ndarray, frequency: Counter[str]
) -> SignClasses:
    """`weights` say how much each example counts within its class."""
    labels, classes = np.unique(names, return_inverse=True)
    whitening = whitening_within(vectors, classes)
    whitened = unit(vectors @ whitening)
    forms, owners, shares = [], [], []
    for owner in range(len(labels)):
        own, weight = whitened[classes == owner], weights[classes == owner]
        weight = weight / weight.sum()
        groups = _groups(own)
        if (twin := names == SHAPED_AS.get(labels[owner], "")).any():
            own, weight = (
                np.vstack([own, whitened[twin]]),
                np.append(weight, weights[twin] / weights[twin].sum()),
            )
            groups = np.append(groups, -_groups(whitened[twin]))
        for group in np.unique(groups):
            forms.append(weight[groups == group] @ own[groups == group])
            owners.append(owner)
            shares.append(weight[groups == group].sum() / weight.sum())
    return SignClasses(
        tuple(SHOWN_AS.get(label, label) for label in labels.tolist()),
        tuple(labels.tolist()),
        whitening,
        unit(np.array(forms, np.float32)),
        np.array(owners, np.int16),
        np.array(shares, np.float32),
        SHARPNESS,
        np.log([(frequency[label] + 0.5) / frequency.total() for label in labels], dtype=np.float32),
    )


def _groups(vectors: np.ndarray) -> np.ndarray:
    if len(vectors) == 1:
        return np.ones(1)
    tree = ward(vectors)
    return fcluster(tree, max([FORM_SPREAD, *tree[-MOST_FORMS : -MOST_FORMS + 1, 2]]), "distance")


def write_classes(classes: SignClasses, path: Path) -> None:
    """Write what `load_classes` reads. Forms are stored as bytes."""
    arrays = {name: np.asarray(getattr(classes, name)) for name in classes.__dataclass_fields__}
    arrays["whitening"] = (classes.whitening / np.abs(classes.whitening).max()).astype(np.float16)
    arrays["forms"] = np.round(127 * classes.forms / np.abs(classes.forms).max(axis=1, keepdims=True)).astype(
        "i1"
    )
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
