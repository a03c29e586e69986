"""Search a collection's transcriptions and drafts: by a query, or for the parallels of a fragment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np

from estampage.collection import Collection, kinds
from estampage.errors import EstampageError
from estampage.messages import enumeration, listing, tr
from estampage.names import SIDE_SIGNS, Side, book_key, side_or_obverse
from estampage.progress import Progress, silent
from estampage.properties.limits import wanted_values
from estampage.texts import parallels
from estampage.texts.corpus import Corpus
from estampage.texts.formula import PartName
from estampage.texts.language import shipped_language
from estampage.texts.parts import typed_parts
from estampage.texts.phrases import typed_spans
from estampage.texts.queries import EVERYTHING, Found, lines_of_date, lines_of_diviner, parse_query, run_query
from estampage.texts.splicing import SEAM
from estampage.texts.transcription import parse_inscription, split_inscriptions
from estampage.workflows.properties import (
    MANY_FRAGMENTS,
    fragments_having,
    fragments_within,
    properties_stamp,
)
from estampage.workflows.scans.browsing import book_sizes, find_fragments
from estampage.workflows.scans.working_sets import set_keys
from estampage.workflows.signs.results import ScanSign, inscriptions_of
from estampage.workflows.texts.corpus import CollectionTexts, collection_texts, signs_by_place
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
    source: str = ""
    """The editor or edition of a transcription that is not the user's own."""
    keyword: tuple[int, int] = (0, 0)
    """The stretch on which a concordance aligns: the match of the query's first phrase."""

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

    @property
    def aligned(self) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
        """The `parts` before the keyword, and those from it on."""
        parts, ends = self.parts, np.cumsum([len(part) for part, _ in self.parts])
        cut = int(np.searchsorted(ends, self.keyword[0], "right"))
        return parts[:cut], parts[cut:]

    @property
    def formula(self) -> dict[PartName, str]:
        """The date, diviner, charge and other parts that the inscription has, each as typed."""
        return typed_parts(self.text)


class FoundLine(NamedTuple):
    """A line of the corpus, and the runs of its signs that match."""

    line: int
    places: Sequence[Sequence[int]] = ()
    score: float | None = None


@dataclass(frozen=True, eq=False)
class TextHits(Sequence[TextHit]):
    """A list of hits, each of which is made when it is asked for. Read it while the collection is open."""

    title: str
    _count: int
    _make: Callable[[range], list[TextHit]]
    _list_fragments: Callable[[], list[str]]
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

    def fragments(self) -> list[str]:
        """List each fragment that has a hit, by its key or id, as `add_to_set` takes them. No hit is made."""
        return list(dict.fromkeys(self._list_fragments()))

    def write_table(self, path: str | Path) -> None:
        """Write each hit with the wording that matches, what stands around it, and its formula."""
        from estampage.exchange.table_kinds import TEXT_HITS

        rows = (
            {
                "id": hit.id,
                "text": hit.text,
                "score": hit.score,
                "source": "transcription" if hit.typed else "draft",
                "side": hit.side,
                "match": " … ".join(hit.text[start:end] for start, end in hit.marks),
                "text_source": hit.source,
                "before": hit.text[: hit.keyword[0]],
                "keyword": hit.text[slice(*hit.keyword)],
                "after": hit.text[hit.keyword[1] :],
                **hit.formula,
            }
            for hit in self
        )
        left_out = ("before", "keyword", "after") if self._scored else ("score",)
        TEXT_HITS.write(path, rows, [name for name in TEXT_HITS.columns if name not in left_out])

    def write_report(self, path: str | Path) -> None:
        """Each hit in its inscription, as HTML."""
        from estampage.exchange.html import write_report

        write_report(
            Path(path), "text_hits.html", heading=self.title, hits=self[:HITS_AT_ONCE], total=len(self)
        )


def find_phrase(
    collection: Collection,
    phrase: str = "",
    *,
    diviner: str = "",
    date: str = "",
    book: str = "",
    working_set: str = "",
    progress: Progress = silent,
    **limits: str,
) -> TextHits:
    """Find the inscriptions that answer a query: the typed, then the drafts, then those across seams.

    `?` is any one sign, `*` any run of signs, `^` the start and `$` the end. AND, OR, NOT and brackets
    combine phrases. `limits` are properties, such as `period="1"`. With a filter, the query may be empty.
    Raises `EstampageError`, with the cause, if the query or a filter is wrong.
    """
    filters = [text.strip() for text in (diviner, date, book, working_set, *limits.values()) if text.strip()]
    query = EVERYTHING if filters and not phrase.strip() else parse_query(phrase)
    texts, seams = collection_texts(collection, progress), seam_texts(collection)

    def search(corpus: Corpus) -> tuple[Found, np.ndarray]:
        found = run_query(corpus, query)
        wanted = found.lines & (lines_of_diviner(corpus, diviner) if diviner.strip() else True)
        return found, np.flatnonzero(wanted & (lines_of_date(corpus, date) if date.strip() else True))

    def owners(lines: np.ndarray) -> list[str]:
        return [texts.owners[piece] for piece in texts.corpus.piece_of_line[lines].tolist()]

    found, lines = search(texts.corpus)
    lines = lines[_are_within(collection, texts, texts.corpus.piece_of_line[lines], book, limits)]
    members = set_keys(collection, working_set) if working_set.strip() else None
    if members is not None:
        lines = lines[np.array([key in members for key in owners(lines)], bool)]
    lines = lines[np.argsort(~texts.corpus.lines["typed"][lines], kind="stable")]
    across, (found_across, seam_lines) = [], search(replace(seams.corpus, variants=texts.corpus.variants))
    for line in seam_lines.tolist():
        marks, keyword = _marks(text := seams.corpus.text(line), found_across.places(line))
        if marks and SEAM in text[marks[0][0] : marks[-1][1]]:
            typed, ids = bool(seams.corpus.lines["typed"][line]), tuple(seams.ids[line])
            across.append(TextHit(ids, text, typed, marks, side=seams.sides[line], keyword=keyword))
    if across and (book.strip() or wanted_values(limits) or members is not None):
        keys = {id_: collection.fragment(id_).key for hit in across for id_ in hit.ids}
        kept = _fragments_within(collection, set(keys.values()), book, tuple(limits.items()))
        kept = kept if members is None else kept & members
        across = [hit for hit in across if any(keys[id_] in kept for id_ in hit.ids)]

    def make(chosen: range) -> list[TextHit]:
        wanted = lines[[place for place in chosen if place < len(lines)]].tolist()
        own = iter(line_hits(collection, texts, [FoundLine(line, found.places(line)) for line in wanted]))
        return [next(own) if place < len(lines) else across[place - len(lines)] for place in chosen]

    title = tr("Inscriptions with {phrase}", phrase=enumeration(filter(None, [phrase.strip(), *filters])))
    return TextHits(
        title,
        len(lines) + len(across),
        make,
        lambda: owners(lines) + [id_ for hit in across for id_ in hit.ids],
    )


def find_parallels(
    collection: Collection, id_: str, *, top: int = 50, progress: Progress = silent
) -> TextHits:
    """Find the fragments that share rare wording with one, best first, each with its likest inscription.

    A name such as `合5549反` asks for one side. Raises `EstampageError` if there is no text.
    """
    (fragment, side), texts = collection.fragment_and_side(id_), collection_texts(collection, progress)
    best: dict[str, FoundLine] = {}
    for one in parallels.find_parallels(
        texts.corpus, texts.pieces_of(fragment, side), shipped_language(), 3 * top
    ):
        if (owner := texts.owners[one.piece]) != fragment.key:
            best.setdefault(owner, FoundLine(one.line, [one.shared], round(one.score, 4)))
    hits, title = (
        line_hits(collection, texts, list(best.values())[:top]),
        tr("Parallels of {id}", id=fragment.id),
    )
    return TextHits(
        title, len(hits), lambda chosen: [hits[place] for place in chosen], lambda: list(best)[:top], True
    )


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
    return list(dict.fromkeys(own[place] for own in drafts for place in places if place in own))


def line_hits(collection: Collection, texts: CollectionTexts, found: Sequence[FoundLine]) -> list[TextHit]:
    """Describe lines of the collection's corpus as hits."""
    corpus, hits = texts.corpus, []
    pieces = corpus.piece_of_line[[one.line for one in found]].tolist()
    fragments = {one.key: one for one in collection.fragments({texts.owners[piece] for piece in pieces})}
    scans = collection.scans_by_key((texts.keys[piece] for piece in pieces), removed=True)
    for piece, (line, places, score) in zip(pieces, found, strict=True):
        key, owner, text = texts.keys[piece], texts.owners[piece], corpus.text(line)
        scan, typed = scans.get(key), bool(corpus.lines["typed"][line])
        side, source = (
            (side_or_obverse(scan.side), "") if scan else kinds.side_and_item(key.partition(" ")[2])
        )
        if fragment := fragments.get(owner):
            source = source or next(iter(fragment.side(side).transcriptions), "") * typed
        id_, (marks, keyword) = fragment.id if fragment else collection.own_id(owner), _marks(text, places)
        hits.append(TextHit((id_,), text, typed, marks, key if scan else "", score, side, source, keyword))
    return hits


def _marks(text: str, places: Sequence[Sequence[int]]) -> tuple[tuple[tuple[int, int], ...], tuple[int, int]]:
    """Find where runs of a line's signs stand in its text, and the stretch that holds the first run."""
    marks = typed_spans(text, [place for run in places for place in run])
    first = typed_spans(text, places[0])[0][0] if len(marks) > 1 else 0
    return marks, next((mark for mark in marks if mark[1] > first), (0, 0))


def _are_within(
    collection: Collection, texts: CollectionTexts, pieces: np.ndarray, book: str, limits: dict[str, str]
) -> np.ndarray:
    """Tell which pieces are of a book and have some properties."""
    if not (wanted_values(limits) or book.strip()):
        return np.ones(len(pieces), bool)
    if len(pieces) > MANY_FRAGMENTS:
        return _all_within(collection, texts, properties_stamp(collection), book, tuple(limits.items()))[
            pieces
        ]
    owners = [texts.owners[piece] for piece in pieces.tolist()]
    kept = _fragments_within(collection, set(owners), book, tuple(limits.items()))
    return np.array([owner in kept for owner in owners], bool)


@lru_cache(maxsize=1)
def _all_within(
    collection: Collection, texts: CollectionTexts, stamp: str, book: str, limits: tuple[tuple[str, str], ...]
) -> np.ndarray:
    kept = _fragments_within(collection, None, book, limits)
    return np.array([owner in kept for owner in texts.owners], bool)


def _fragments_within(
    collection: Collection, keys: set[str] | None, book: str, limits: tuple[tuple[str, str], ...]
) -> set[str]:
    """Choose among some fragments, or all. Raises `EstampageError` for a book or a value that none has."""
    if book.strip():
        keys = set(find_fragments(collection, book=book, only=keys).keys)
        if not keys and book_key(book) not in (books := book_sizes(collection)):
            known = listing([one for one in books if one]) or "-"
            raise EstampageError(
                tr("No fragment is of the book {book}. The books are: {known}.", book=book, known=known)
            )
    if wanted := wanted_values(dict(limits)):
        keys = fragments_having(collection, dict(limits), keys)
        if not (keys or all(value.understood for _, value in wanted)):
            fragments_within(collection, dict(limits))  # It names a value that is not understood.
    return keys or set()
