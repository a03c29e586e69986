"""The Bone2Vec paper's own test: a logistic probe on a 60/40 split, and repeats on random thirds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from estampage.errors import EstampageError
from estampage.hands.bone2vec import Settings, augment, embed
from estampage.hands.design import Design
from estampage.hands.maps import SignMap, draw_map
from estampage.messages import tr
from estampage.progress import Progress, silent

TEST_SHARE = 0.4
REPEAT_SHARE = 1 / 3
_ATTEMPTS = 100


@dataclass(frozen=True)
class GroupScore:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Probe:
    """`accuracy` is the plain share of test samples placed rightly, as in the paper."""

    accuracy: float
    groups: dict[str, GroupScore]
    vectors: np.ndarray = field(repr=False)
    """Of all the pictures that it embedded, copies too."""
    labels: np.ndarray = field(repr=False)

    def map(self, seed: int = 0) -> SignMap:
        return draw_map(self.vectors, self.labels, seed=seed)


def probe(
    squares: Sequence[np.ndarray],
    design: Design,
    settings: Settings,
    *,
    copies: int = 0,
    flips: bool = False,
    share: float = 1.0,
    seed: int = 0,
    progress: Progress = silent,
) -> Probe:
    """Split a random `share` of the pictures, add `copies` of each training one, embed afresh, and test."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import precision_recall_fscore_support

    rng = np.random.default_rng(seed)
    train, test = _split(design, share, rng)
    extra = [augment(squares[at], rng, flips=flips) for _ in range(copies) for at in train]
    pictures = [squares[at] for at in (*test, *train)] + extra
    vectors = embed(pictures, settings, seed=seed, progress=progress)
    model = LogisticRegression(C=10, max_iter=1000)
    labels = np.concatenate([design.labels[test], np.tile(design.labels[train], copies + 1)])
    model.fit(vectors[len(test) :], labels[len(test) :])
    truth, predicted = design.labels[test], model.predict(vectors[: len(test)])
    table = precision_recall_fscore_support(
        truth, predicted, labels=range(len(design.groups)), zero_division=0
    )
    scores = {
        group: GroupScore(float(precision), float(recall), float(f1), int(support))
        for group, precision, recall, f1, support in zip(design.groups, *table, strict=True)
    }
    return Probe(float(np.mean(truth == predicted)), scores, vectors, labels)


def _split(design: Design, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    for _ in range(_ATTEMPTS):
        chosen = rng.permutation(len(design.labels)) < share * len(design.labels)
        train, test = (np.flatnonzero(side & chosen) for side in design.split(TEST_SHARE, rng))
        if len(test) and len(np.unique(design.labels[train])) == len(design.groups):
            return train, test
    raise EstampageError(tr("Too few samples: the probe's split leaves a group with nothing to learn from."))
