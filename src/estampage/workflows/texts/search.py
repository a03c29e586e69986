"""Search a collection's transcriptions and drafts: for a phrase, or for the parallels of a fragment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import overload

import numpy as np

from estampage.collection import Collection, kinds
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.names import SIDE_SIGNS, Side, side_or_obverse
from estampage.progress import Progress, silent
from estampage.texts import parallels, phrases
from estampage.texts.corpus import coded_signs
from estampage.texts.language import shipped_language
from estampage.texts.splicing import SEAM
from estampage.texts.transcription import parse_inscription, split_inscriptions
from estampage.workflows.signs.results import ScanSign, inscriptions_of
from estampage.workflows.texts.corpus import CollectionTexts, collection_texts, piece_keys, signs_by_place
from estampage.workflows.texts.groups import seam_texts

HITS_AT_ONCE = 2000


@dataclass(frozen=True)
class TextHit:
    """An inscription that was found."""

    ids: tuple[str, ...]
    """Its fragment; or several, if the phrase runs across a seam of their group."""
    text: str
    typed: bool
    """False for a draft."""
    marks: tuple[tuple[int, int], ...]
    """The stretches of `text` that match."""
    scan_key: str = ""
    """Empty across a seam, and for a side that has no scan."""
    score: float | None = None
    """For a parallel, from 0 to 1."""
    side: Side = "obverse"

    @property
    def id(self) -> str:
        return "+".join(self.ids)

    @property
    def label(self) -> str:
        """The id, marked as in a caption if the inscription is not on the obverse."""
        return self.id + ("" if self.side == "obverse" else SIDE_SIGNS[self.side])

    @property
    def parts(self) -> list[tuple[str, bool]]:
        """The whole text in stretches, each with whether it matches."""
        edges = [0, *(edge for mark in self.marks for edge in mark), len(self.text)]
        stretches = (self.text[start:end] for start, end in pairwise(edges))
        return [(part, bool(place % 2)) for place, part in enumerate(stretches) if part]


@dataclass(frozen=True, eq=False)
class TextHits(Sequence[TextHit]):
    """A list of hits, each of which is made when it is asked for. Read it while the collection is open."""

    title: str
    _count: int
    _make: Callable[[range], list[TextHit]]
    _scored: bool = False

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> TextHit: ...
    @overload
    def __getitem__(self, index: slice) -> list[TextHit]: ...
    def __getitem__(self, index: int | slice) -> TextHit | list[TextHit]:
        chosen = range(self._count)[index]
        return self._make(chosen) if isinstance(chosen, range) else self._make(range(chosen, chosen + 1))[0]

    def __iter__(self) -> Iterator[TextHit]:
        for start in range(0, self._count, HITS_AT_ONCE):
            yield from self[start : start + HITS_AT_ONCE]

    def write_table(self, path: str | Path) -> None:
        """`id`, `text`, for parallels `score`, then `source`, the wording that matches, and the `side`."""
        from estampage.exchange.table_kinds import TEXT_HITS

        rows = (
            {
                "id": hit.id,
                "text": hit.text,
                "score": hit.score,
                "source": "transcription" if hit.typed else "draft",
                "side": hit.side,
                "match": " … ".join(hit.text[start:end] for start, end in hit.marks),
            }
            for hit in self
        )
        TEXT_HITS.write(path, rows, [name for name in TEXT_HITS.columns if self._scored or name != "score"])

    def write_report(self, path: str | Path) -> None:
        """Each hit in its inscription, as HTML."""
        from estampage.exchange.html import write_report

        write_report(
            Path(path), "text_hits.html", heading=self.title, hits=self[:HITS_AT_ONCE], total=len(self)
        )


def find_phrase(collection: Collection, phrase: str, *, progress: Progress = silent) -> TextHits:
    """Each inscription that has the phrase in any spelling: the typed, then the drafts, then across seams.

    `?` is any one sign and `*` any run of signs. Raises `EstampageError` if the phrase names no sign.
    """
    phrases.parse_phrase(phrase)
    texts, seams = collection_texts(collection, progress), seam_texts(collection)
    found = phrases.find_phrase(texts.corpus, phrase)
    found = found[np.argsort(~texts.corpus.lines["typed"][found[:, 0]], kind="stable")]
    across = []
    for line, first, after in phrases.find_phrase(seams.corpus, phrase).tolist():
        start, end = phrases.typed_span(text := seams.corpus.text(line), first, after)
        if SEAM in text[start:end]:
            typed = bool(seams.corpus.lines["typed"][line])
            across.append(
                TextHit(tuple(seams.ids[line]), text, typed, ((start, end),), side=seams.sides[line])
            )

    def make(chosen: range) -> list[TextHit]:
        rows = found[[place for place in chosen if place < len(found)]].tolist()
        own = iter(
            _hits(collection, texts, [(line, range(first, after), None) for line, first, after in rows])
        )
        return [next(own) if place < len(found) else across[place - len(found)] for place in chosen]

    return TextHits(tr("Inscriptions with {phrase}", phrase=phrase), len(found) + len(across), make)


def find_parallels(
    collection: Collection, id_: str, *, top: int = 50, progress: Progress = silent
) -> TextHits:
    """The fragments that share rare wording with one, best first, each with the inscription that shares most.

    A name such as `合5549反` asks for one side. Raises `EstampageError` if there is no text.
    """
    (fragment, side), texts = collection.fragment_and_side(id_), collection_texts(collection, progress)
    own = [texts.pieces[key] for key in piece_keys(fragment, side)]
    if not texts.corpus.line_counts[own].any():
        raise EstampageError(
            tr("{id} has no text: it has no transcription, and no sign is read.", id=fragment.id)
        )
    found = parallels.find_parallels(texts.corpus, own, shipped_language(), 3 * top)
    best: dict[str, TextHit] = {}
    for hit in _hits(collection, texts, [(one.line, one.shared, round(one.score, 4)) for one in found]):
        if hit.id != fragment.id:
            best.setdefault(hit.id, hit)
    hits, title = list(best.values())[:top], tr("Parallels of {id}", id=fragment.id)
    return TextHits(title, len(hits), lambda chosen: [hits[place] for place in chosen], True)


def signs_of_hit(collection: Collection, hit: TextHit) -> list[ScanSign]:
    """The signs on the scan `hit.scan_key` that match, as far as they have boxes."""
    from estampage.workflows.signs.reading import scan_signs

    if not hit.scan_key:
        return []
    signs = scan_signs(collection, scan := collection.scan(hit.scan_key))
    parsed = enumerate(parse_inscription(hit.text).signs)
    places = [place for place, sign in parsed if any(start <= sign.start < end for start, end in hit.marks)]
    if hit.typed:
        typed = split_inscriptions(collection.fragment(scan.key).side(scan.side).transcription)
        own = (sign for sign in signs if sign.typed and typed[sign.typed_at[0]] == hit.text)
        return [sign for sign in own if set(sign.typed_at[1:]) & set(places)]
    drafts = (signs_by_place(one) for one in inscriptions_of(signs) if one.text == hit.text)
    return list(dict.fromkeys(own[place] for own in drafts for place in places))


def _hits(
    collection: Collection, texts: CollectionTexts, found: Sequence[tuple[int, Sequence[int], float | None]]
) -> list[TextHit]:
    """From each hit's line, the places there of the signs that match, and its score."""
    corpus = texts.corpus
    keys = [texts.keys[corpus.piece_of_line[line]] for line, _, _ in found]
    scans, hits = collection.scans_by_key(keys, removed=True), []
    for key, (line, places, score) in zip(keys, found, strict=True):
        text = corpus.text(line)
        signs = [sign for _, _, sign in coded_signs(text)]
        runs = (
            [place for _, place in run] for _, run in groupby(enumerate(places), lambda one: one[1] - one[0])
        )
        marks = tuple((signs[run[0]].start, signs[run[-1]].end) for run in runs)
        if scan := scans.get(key):
            id_, side = scan.fragment, side_or_obverse(scan.side)
        else:
            fragment_key, _, item = key.partition(" ")
            id_, side = collection.own_id(fragment_key), kinds.side_and_item(item)[0]
        typed = bool(corpus.lines["typed"][line])
        hits.append(TextHit((id_,), text, typed, marks, key if scan else "", score, side))
    return hits
