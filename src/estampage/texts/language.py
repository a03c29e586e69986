"""The language model: how often each oracle-bone sign occurs, and with which others."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from itertools import combinations, permutations
from pathlib import Path

import numpy as np

from estampage.models import shipped
from estampage.spelling import codes_of, is_lost

LANGUAGE_MODEL = shipped("language.npz")
UNREAD, LOST, RARE, EDGE = range(4)
"""The first entries of the vocabulary: a sign with no label, a lost one, one that the corpus has at most
once, and the start or end of an inscription."""
NEXT, NEXT_BUT_ONE, LATER, SAME_BONE = range(4)
"""The ways in which two signs are counted together."""
SMOOTHING = np.array([2, 2, 2, 4], np.float32)
_LOST_CODE, _GAP_CODE = ord("□"), ord("…")


@dataclass(frozen=True, eq=False)
class Language:
    """Counts from a corpus of inscriptions."""

    codes: np.ndarray
    """The vocabulary after `EDGE` as `codes_of` gives it, the commonest first."""
    pairs: np.ndarray
    """(4, vocabulary, vocabulary): how often the second sign is `NEXT` after the first, and so on."""
    alone: np.ndarray
    """How often each sign is a whole inscription, as a crack number is."""

    @classmethod
    def count(cls, bones: Iterable[Sequence[Sequence[str]]], codes: np.ndarray | None = None) -> "Language":
        """Count bones, each given as the labels of its inscriptions. `codes` fixes the vocabulary."""
        coded = [[[code for label in text for code in _codes(label)] for text in bone] for bone in bones]
        if codes is None:
            counts = Counter(code for bone in coded for text in bone for code in text if code != _LOST_CODE)
            codes = np.array([code for code, count in counts.most_common() if count > 1], np.int32)
        size = EDGE + 1 + len(codes)
        language = cls(codes, np.zeros((4, size, size), np.uint16), np.zeros(size, np.uint16))
        steps: list[tuple[int, int, int]] = []
        for bone in coded:
            texts = [[language._ids.get(code, RARE) for code in text] for text in bone]
            for text in texts:
                ids = [EDGE, *text, EDGE]
                steps += [(gap - 1, *pair) for gap in (1, 2) for pair in zip(ids, ids[gap:], strict=False)]
                steps += {(LATER, *pair) for pair in combinations(text, 2)}
                language.alone[text[0]] += len(text) == 1
            held = Counter(sign for text in texts for sign in text if sign != LOST)
            steps += [(SAME_BONE, *pair) for pair in permutations(held, 2)]
            steps += [
                (SAME_BONE, sign, sign) for sign, count in held.items() for _ in range(min(count - 1, 3))
            ]
        np.add.at(language.pairs, tuple(np.array(steps).T), 1)
        return language

    @classmethod
    def load(cls, path: Path) -> "Language":
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{field.name: getattr(self, field.name) for field in fields(self)})

    @cached_property
    def _ids(self) -> dict[int, int]:
        ids = {code: index for index, code in enumerate(self.codes.tolist(), EDGE + 1)}
        return ids | {0: UNREAD, _LOST_CODE: LOST, _GAP_CODE: LOST}

    def ids_of_codes(self, codes: np.ndarray) -> np.ndarray:
        """Each code's place in the vocabulary."""
        known, ids = np.array(sorted(self._ids.items())).T
        places = np.searchsorted(known, codes).clip(max=len(known) - 1)
        return np.where(known[places] == codes, ids[places], RARE)

    def ends(self, labels: Sequence[str]) -> np.ndarray:
        """(labels, 2): the ids of each label's first and last sign, which differ only in a ligature."""
        ids = [[self._ids.get(codes[end], RARE) for end in (0, -1)] for codes in map(_codes, labels)]
        return np.array(ids, int).reshape(-1, 2)

    @cached_property
    def counts(self) -> np.ndarray:
        return self.pairs[NEXT].sum(axis=1)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each sign's share of the legible text. A rare one counts as seen once."""
        counts = np.where(np.arange(len(self.counts)) <= EDGE, 1, self.counts + 0.5)
        return counts / counts.sum()

    def share_of(self, ids: np.ndarray) -> float:
        """How much of all text starts with this run of signs."""
        steps = self.affinity[NEXT, ids[:-1], ids[1:]]
        return float(self.shares[ids].prod() * np.exp(steps.sum()))

    @cached_property
    def affinity(self) -> np.ndarray:
        """Like `pairs`: the log of how much likelier than chance each pair is, by Witten-Bell smoothing."""
        places = np.flatnonzero(self.pairs > 0)  # Few pairs were seen, and the others of a row are alike.
        way, first, second = np.unravel_index(places, self.pairs.shape)
        share = self.pairs.sum(axis=1, dtype=np.float32) + 1
        share /= share.sum(axis=1, keepdims=True)
        seen = np.bincount(places // share.shape[1], minlength=share.size).reshape(share.shape)
        novelty = SMOOTHING[:, None] * seen.clip(1).astype(np.float32)
        total = self.pairs.sum(axis=2, dtype=np.float32) + novelty
        affinity = np.repeat(np.log(novelty / total)[..., None], share.shape[1], axis=2)
        expected = self.pairs.flat[places] / share[way, second] + novelty[way, first]
        affinity.flat[places] = np.log(expected / total[way, first])
        affinity[:, :, UNREAD] = 0
        return affinity


@cache
def shipped_language() -> Language:
    return Language.load(LANGUAGE_MODEL)


def _codes(label: str) -> tuple[int, ...]:
    return (0,) if not label else (_LOST_CODE,) if is_lost(label) else codes_of(label)
