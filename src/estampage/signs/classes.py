"""The shipped classes of oracle-bone script, which name a sign without a catalogue."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from estampage.models import shipped
from estampage.signs.matching import unit
from estampage.spelling import label_key, sign_key

CLASSES = shipped("sign_classes.npz")
FEW_SIGNS = 8
"""Up to so many are compared with the forms one by one: a product of matrices first copies all the forms."""


@dataclass(frozen=True, eq=False)
class SignClasses:
    """Each class is a mixture of forms, and each form is a direction among the shipped encoder's vectors."""

    labels: tuple[str, ...]
    """In traditional characters. A ligature has several."""
    corpus_labels: tuple[str, ...]
    """The same classes as OBIMD's transcriptions spell them."""
    whitening: np.ndarray
    """Makes the ways in which examples of one sign differ count for less."""
    forms: np.ndarray
    """Unit vectors after whitening, those of one class together."""
    form_classes: np.ndarray
    form_shares: np.ndarray
    """How much of its class each form stands for."""
    sharpness: float
    log_frequencies: np.ndarray
    """How common each class is in the transcriptions."""

    @cached_property
    def _first_forms(self) -> np.ndarray:
        return np.searchsorted(self.form_classes, np.arange(len(self.labels)))

    def find(self, labels: Sequence[str]) -> np.ndarray:
        """The class of each label, in any spelling, or -1. Of several that fit, the commonest is taken."""
        rarest_first = np.argsort(self.log_frequencies, kind="stable")
        exact, alike = ({key(self.labels[i]): i for i in rarest_first} for key in (label_key, sign_key))
        return np.array([exact.get(label_key(one), alike.get(sign_key(one), -1)) for one in labels])

    def likeness(self, vectors: np.ndarray) -> np.ndarray:
        """(signs, classes): about the cosine to the class's nearest form, less for a rare form."""
        whitened = unit(vectors.astype(np.float32) @ self.whitening)
        is_few = len(vectors) <= FEW_SIGNS
        cosines = (self.forms @ whitened[..., None])[..., 0] if is_few else whitened @ self.forms.T
        shares = np.exp(self.sharpness * (cosines - 1)) * self.form_shares
        return 1 + np.log(np.add.reduceat(shares, self._first_forms, axis=1)) / self.sharpness

    def familiarity(self, vectors: np.ndarray) -> np.ndarray:
        """For each sign, its greatest likeness to any class, less for a rare class."""
        return self.nearest(vectors)["familiarity"]

    def nearest(self, vectors: np.ndarray) -> np.ndarray:
        """Return a record for each sign, with its `vector` and what the classes make of that.

        `label` is the number of the likeliest class, `belief` the probability of that class and `likeness`
        the sign's likeness to it. `familiarity` is that likeness, less for a rare class.
        """
        likeness = self.likeness(vectors)
        scores = likeness + self.log_frequencies / self.sharpness
        numbers = [(name, float) for name in ("belief", "likeness", "familiarity")]
        signs = np.empty(
            len(vectors), [("vector", np.float32, len(self.whitening)), ("label", int), *numbers]
        )
        signs["vector"], signs["label"] = vectors, scores.argmax(axis=1)
        best = np.arange(len(vectors)), signs["label"]
        signs["likeness"], signs["familiarity"] = likeness[best], scores[best]
        signs["belief"] = 1 / np.exp(self.sharpness * (scores - scores[best][:, None])).sum(axis=1)
        return signs

    def log_likelihoods(self, vectors: np.ndarray) -> np.ndarray:
        """(signs, classes) log probabilities if all classes were equally common. Add a log prior to them."""
        scores = self.sharpness * (self.likeness(vectors) - 1)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))


@cache
def load_classes(path: Path = CLASSES) -> SignClasses:
    """The shipped classes, or those in a file that the training recipe wrote."""
    with np.load(path) as stored:
        return SignClasses(
            tuple(stored["labels"].tolist()),
            tuple(stored["corpus_labels"].tolist()),
            stored["whitening"].astype(np.float32),
            unit(stored["forms"].astype(np.float32)),
            stored["form_classes"],
            stored["form_shares"],
            float(stored["sharpness"]),
            stored["log_frequencies"],
        )
