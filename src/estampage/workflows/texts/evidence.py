"""What the texts say of a join, for the join search and its reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from estampage.cache import short_hash
from estampage.collection import Collection, Scan
from estampage.imaging.geometry import Pose
from estampage.models import fingerprint
from estampage.texts.corpus import Corpus
from estampage.texts.joining import JOIN_MODEL, JoinTexts, shipped_weights
from estampage.texts.language import LANGUAGE_MODEL, shipped_language
from estampage.texts.splicing import PieceSign, fit, splice, spliced_text
from estampage.workflows.texts import corpus
from estampage.workflows.texts.groups import posed_lines

QUOTED = 4
"""Signs on each side of the seam."""
WORTH_QUOTING = 0.7
"""The least log of how much likelier than chance the two signs at the seam are in a row."""


@dataclass(frozen=True, eq=False)
class ScanTexts:
    """`JoinTexts` for a list of scans, known by their places in it. It is false if none has a text."""

    digest: str
    _texts: JoinTexts
    _pieces: np.ndarray

    def __bool__(self) -> bool:
        return bool(self._texts) and bool(self._texts.has_text[self._pieces].any())

    def log_odds(
        self, a: np.ndarray, b: np.ndarray, b_to_a_mm: np.ndarray, mirrored_b: np.ndarray | None = None
    ) -> np.ndarray:
        """Return a log likelihood ratio for each pair and (2, 3) pose in the originals' millimetres.

        It is 0 where either has no text. Where `mirrored_b`, the pose is that of b's (-x, y).
        """
        if not self._texts:
            return np.zeros(len(a), np.float32)
        return self._texts.log_odds(self._pieces[a], self._pieces[b], b_to_a_mm, mirrored_b)

    def partners(self, a: int, top: int) -> tuple[np.ndarray, np.ndarray]:
        """Find the scans that the text alone speaks for, best first, and their log odds."""
        if not self._texts:
            return np.zeros(0, int), np.zeros(0, np.float32)
        others, pieces = self._with_text
        odds = np.where(others == a, 0, self._texts.unposed_log_odds(self._pieces[a], pieces))
        best = np.flatnonzero(odds > 0)
        best = best[np.argsort(-odds[best], kind="stable")[:top]]
        return others[best], odds[best]

    @cached_property
    def _with_text(self) -> tuple[np.ndarray, np.ndarray]:
        places = np.flatnonzero(self._texts.has_text[self._pieces])
        return places, self._pieces[places]


@dataclass(frozen=True)
class SeamPhrase:
    """A few signs on each side of a seam, in reading order. It prints as 癸巳卜｜賓貞."""

    signs: tuple[PieceSign, ...]

    def __str__(self) -> str:
        return spliced_text(self.signs)


def texts_stamp(collection: Collection) -> str:
    """Changes whenever the evidence of the texts may. It is empty if there is no text, and reads no scan."""
    digest = corpus.texts_stamp(collection)
    return digest and short_hash(digest, fingerprint(JOIN_MODEL), fingerprint(LANGUAGE_MODEL))


def join_texts(collection: Collection, scans: Sequence[Scan | str]) -> ScanTexts:
    """Gather the texts of some scans, or scans' keys. A scan that was never read or typed has none."""
    if not (digest := texts_stamp(collection)):
        return ScanTexts("", _weighed(None), np.zeros(0, int))
    texts = corpus.collection_texts(collection)
    pieces = [texts.pieces.get(scan if isinstance(scan, str) else scan.key, -1) for scan in scans]
    return ScanTexts(digest, _weighed(texts), np.array(pieces, int))


def phrase_across(collection: Collection, a: Scan, b: Scan, b_to_a_px: Sequence[float]) -> SeamPhrase | None:
    """Find the wording that best runs across the seam, if any. Six numbers lay b's pixels on a's."""
    if not corpus.texts_stamp(collection):
        return None
    lines = posed_lines(collection, [(a, Pose()), (b, Pose.from_pixels(list(b_to_a_px), a.mm_per_px))])
    best: tuple[float, SeamPhrase | None] = WORTH_QUOTING, None
    language = shipped_language()
    for signs in splice(lines, language, by_text=False):
        for place, (first, second) in enumerate(pairwise(signs), 1):
            if first.piece != second.piece and first.is_seen and second.is_seen:
                phrase = SeamPhrase(tuple(signs[max(place - QUOTED, 0) : place + QUOTED]))
                best = max(best, (fit(first, second, language), phrase), key=lambda one: one[0])
    return best[1]


@lru_cache(maxsize=1)
def _weighed(texts: corpus.CollectionTexts | None) -> JoinTexts:
    # The last piece, which has no text, stands for any scan that is no longer there.
    pieces = texts.corpus.with_empty_piece() if texts else Corpus.of([[]])
    return JoinTexts(pieces, shipped_language(), shipped_weights())
