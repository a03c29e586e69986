"""What the forms of common signs say, such as 王 with or without its top stroke."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from estampage.messages import tr_later
from estampage.properties.clues import SeenSign
from estampage.properties.dating.cues import Cue
from estampage.spelling import sign_key

MISTAKEN = 0.06
"""The least share of signs whose form says nothing, because they are damaged or misread."""
REPEAT_POWER = 0.4
"""One carver writes a sign one way, so n examples count as n to this power."""
SHOWN = 3
FORM_NAMES = {
    "plain": tr_later("{sign} in its plain form"),
    "no top stroke": tr_later("{sign} without a top stroke"),
    "top stroke": tr_later("{sign} with a top stroke"),
    "one stem": tr_later("{sign} with a single upright"),
    "crossed ends": tr_later("{sign} with crossed ends"),
    "foot": tr_later("{sign} with 止 below"),
    "square ears": tr_later("{sign} with square ears"),
    "further strokes": tr_later("{sign} with further strokes"),
    "loops": tr_later("{sign} with loops"),
    "dog": tr_later("{sign} with 犬 beside it"),
}


@dataclass(frozen=True, eq=False)
class FormModel:
    """One row for each form. The forms of a sign are told apart by a logistic regression on its vector."""

    signs: Sequence[str]
    """The `sign_key` of each form's sign."""
    names: Sequence[str]
    """Keys of `FORM_NAMES`."""
    weights: np.ndarray
    """(forms, vector + 1), with the intercept last. They take a sign's forms as equally common."""
    usage: np.ndarray
    """(forms, groups): how often a group writes the sign in this form."""

    @cached_property
    def _rows(self) -> dict[str, np.ndarray]:
        return {sign: np.flatnonzero(np.array(self.signs) == sign) for sign in self.signs}

    def shares(self, key: str, vectors: np.ndarray) -> np.ndarray:
        """Return the probability of each form of a sign for some of its vectors, as (vectors, forms)."""
        weights = self.weights[self._rows[key]]
        odds = np.exp(vectors.astype(np.float32) @ weights[:, :-1].T + weights[:, -1])
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def cues(self, signs: Sequence[SeenSign]) -> list[Cue]:
        """Give a cue for each sign with several forms that a piece has."""
        examples = defaultdict(list)
        for sign in signs:
            if sign.belief and (key := sign_key(sign.label)) in self._rows:
                examples[key].append(sign)
        return [self._cue(key, own) for key, own in examples.items()]

    def _cue(self, key: str, examples: Sequence[SeenSign]) -> Cue:
        rows, shares = self._rows[key], self.shares(key, np.array([one.vector for one in examples]))
        trust = (1 - MISTAKEN) * np.array([[one.belief] for one in examples])
        likelihoods = shares @ self.usage[rows]
        ratios = trust * likelihoods / likelihoods.mean(axis=1, keepdims=True) + 1 - trust
        scores = np.log(ratios).sum(axis=0) / max(1.0, trust.sum()) ** (1 - REPEAT_POWER)
        form = int((trust * shares).sum(axis=0).argmax())
        clearest = np.argsort(-trust[:, 0] * shares[:, form])[:SHOWN]
        excerpts = tuple(examples[at].excerpt for at in clearest if shares[at].argmax() == form)
        return Cue("form", scores, examples[0].label, excerpts, self.names[rows[form]])
