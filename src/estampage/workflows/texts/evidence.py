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
from estampage.parallel import in_blocks, map_blocks
from estampage.texts.corpus import Corpus, spans
from estampage.texts.joining import JOIN_MODEL, JoinTexts, shipped_weights
from estampage.texts.language import LANGUAGE_MODEL, shipped_language
from estampage.texts.partners import PARTNER_MODEL, Candidates, PartnerTexts
from estampage.texts.splicing import PieceSign, fit, splice, spliced_text
from estampage.workflows.texts import corpus
from estampage.workflows.texts.groups import ScanText
from estampage.workflows.texts.partners import compared_texts

SHORTLISTED, SCANS_AT_ONCE = 5, 1000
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
    _stamps: Sequence[str] = ()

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

    def partners(self, scans: Sequence[int], top: int) -> Candidates:
        """Find for some scans the `top` texts that best suit theirs, as pairs of scans with log odds.

        A draft counts for less, as it does in `log_odds`.
        """
        wanted = np.array(scans if self._texts else [], int)
        wanted = wanted[self._among[self._pieces[wanted]]] if len(wanted) else wanted

        def best(block: Sequence[int]) -> Candidates:
            a, b, log_odds = self._texts.partners.candidates(
                self._pieces[block], self._among, SHORTLISTED * top
            )
            log_odds = np.where(a == b, -np.inf, log_odds * self._texts.trust(a, b)).reshape(len(block), -1)
            places = np.argsort(-log_odds, axis=1, kind="stable")[:, :top]
            rows, ranks = np.nonzero(np.take_along_axis(log_odds, places, axis=1) > 0)
            pieces = b.reshape(len(block), -1)[rows, places[rows, ranks]]
            # A scan stands in the list once for each of its outlines.
            order, starts = self._scans_by_piece
            counts = starts[pieces + 1] - starts[pieces]
            own, log_odds = np.take(block, rows), log_odds[rows, places[rows, ranks]]
            return Candidates(own.repeat(counts), order[spans(starts, pieces)], log_odds.repeat(counts))

        blocks = map_blocks(best, in_blocks(wanted.tolist(), SCANS_AT_ONCE))
        nothing = Candidates(np.zeros(0, int), np.zeros(0, int), np.zeros(0))
        return Candidates(*map(np.concatenate, zip(nothing, *blocks, strict=True)))

    def stamp_of(self, scan: int) -> str:
        """Return a stamp that changes with one scan's text."""
        return self._stamps[self._pieces[scan]] if self._pieces[scan] >= 0 else ""

    @cached_property
    def _among(self) -> np.ndarray:
        """Marks the pieces of the corpus that are these scans', and have a text."""
        has_text = self._texts.partners.has_text
        return has_text & np.isin(np.arange(len(has_text)), self._pieces)

    @cached_property
    def _scans_by_piece(self) -> tuple[np.ndarray, np.ndarray]:
        """The scans in order of their pieces, and where among them each piece's start."""
        order = np.argsort(self._pieces, kind="stable")
        return order, np.searchsorted(self._pieces[order], np.arange(len(self._among) + 1))


def texts_stamp(collection: Collection) -> str:
    """Return a stamp that changes with the texts' evidence, or "" if there is none. No scan is read."""
    digest = corpus.texts_stamp(collection)
    return digest and short_hash(digest, *map(fingerprint, (JOIN_MODEL, PARTNER_MODEL, LANGUAGE_MODEL)))


def join_texts(collection: Collection, scans: Sequence[Scan | str]) -> ScanTexts:
    """Gather the texts of some scans, or scans' keys. A scan that was never read or typed has none."""
    if not (digest := texts_stamp(collection)):
        return ScanTexts("", _weighed(collection, None), np.zeros(0, int))
    texts = corpus.collection_texts(collection)
    pieces = [texts.pieces.get(scan if isinstance(scan, str) else scan.key, -1) for scan in scans]
    return ScanTexts(digest, _weighed(collection, texts), np.array(pieces, int), texts.stamps)


def phrase_across(a: ScanText | None, b: ScanText | None, b_to_a: Pose) -> str:
    """Find the few signs on each side of a seam that best read across it, as 癸巳卜｜賓貞; else ""."""
    if not (a and b):
        return ""
    lines = [signs for text, pose in ((a, Pose()), (b, b_to_a)) for signs, _ in text.posed(pose)]
    best: tuple[float, Sequence[PieceSign]] = WORTH_QUOTING, ()
    language = shipped_language()
    for signs in splice(lines, language, by_text=False):
        for place, (first, second) in enumerate(pairwise(signs), 1):
            if first.piece != second.piece and first.is_seen and second.is_seen:
                phrase = signs[max(place - QUOTED, 0) : place + QUOTED]
                best = max(best, (fit(first, second, language), phrase), key=lambda one: one[0])
    return spliced_text(best[1]).rstrip("，。：；、？！ ")


@lru_cache(maxsize=1)
def _weighed(collection: Collection, texts: corpus.CollectionTexts | None) -> JoinTexts:
    partners = (
        compared_texts(collection, texts) if texts else PartnerTexts(Corpus.of([[]]), shipped_language())
    )
    return JoinTexts(partners, shipped_weights())
