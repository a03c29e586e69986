"""The text of every scan of a collection, as one corpus: typed where it was typed, and otherwise drafted."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from weakref import WeakKeyDictionary

import numpy as np

from estampage.cache import Files, Index, pack_json, short_hash
from estampage.collection import Collection, Fragment, FragmentSide, Scan, kinds
from estampage.errors import EstampageError
from estampage.names import Side
from estampage.progress import Progress, silent
from estampage.texts.corpus import Box, Corpus, Line
from estampage.texts.transcription import parse_inscription, split_inscriptions
from estampage.workflows.signs.requested import reading_state
from estampage.workflows.signs.results import Inscription, ScanSign, inscriptions_of

CORPUS = Index("texts", 3)
_ARRAYS = ("line_counts", "lines", "signs", "utf8")


@dataclass(frozen=True, eq=False)
class CollectionTexts:
    """A corpus with a piece for each scan, and for each side that has only a text, in order of id."""

    files: dict[str, bytes]
    """Copies, since Windows cannot move a collection while a file of it is mapped."""

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.from_buffers(self.files[name] for name in _ARRAYS)

    @cached_property
    def keys(self) -> list[str]:
        """Each piece's key. See `piece_keys`."""
        return self.files["keys"].decode().splitlines()

    @cached_property
    def pieces(self) -> dict[str, int]:
        return {key: piece for piece, key in enumerate(self.keys)}

    @cached_property
    def stamps(self) -> list[str]:
        """The stamp of what each piece was made from."""
        return self.files["stamps"].decode().splitlines()

    @cached_property
    def inputs(self) -> "_Inputs":
        return _Inputs(**json.loads(self.files["inputs"]))


@dataclass(frozen=True)
class _Inputs:
    """All that the texts depend on, in a form that is quick to get."""

    shared: str
    """The stamp of the scans, the transcriptions, the choices of catalogue, and what was read and how."""
    corrected: dict[str, int]
    """For each scan whose signs people have touched, a number that changes with those decisions."""
    stamp: str
    """Of both; empty if there is no text."""


_opened: WeakKeyDictionary[Collection, CollectionTexts] = WeakKeyDictionary()


def texts_stamp(collection: Collection) -> str:
    """Return a stamp that changes whenever any text may, or "" if there is none. No scan is read."""
    return _inputs(collection).stamp


def collection_texts(collection: Collection, progress: Progress = silent) -> CollectionTexts:
    """Return the present texts. A scan that nobody asked to read is not read."""
    inputs, texts = _inputs(collection), _opened.get(collection)
    if texts is None or texts.inputs != inputs:
        index = collection.cache.index(CORPUS)

        def build() -> list[dict[str, bytes]]:
            last = index.last()
            return [_updated(collection, _copied(last) if last else None, inputs, progress)]

        texts = _opened[collection] = _copied(index.fetch([inputs.shared, inputs.stamp], build))
    return texts


def _copied(files: Files) -> CollectionTexts:
    return CollectionTexts({one.name: bytes(files.read(one.name)) for one in files.stored})


def obverses(fragment: Fragment) -> list[Scan]:
    """Return the scans of a fragment's obverse, or else its first scan, if it has any."""
    return fragment.scans_of("obverse") or list(fragment.scans[:1])


def unpictured_sides(fragment: Fragment) -> dict[str, FragmentSide]:
    """Return the sides that have a text and no scan, by the keys of their pieces in the corpus."""
    return {
        kinds.side_subject(fragment.key, one.side): one
        for one in fragment.sides
        if one.transcription and not fragment.scans_of(one.side)
    }


def piece_keys(fragment: Fragment, side: Side = "") -> list[str]:
    """Return the keys in the corpus of a fragment, or of one side: its scans, then its `unpictured_sides`."""
    scans = fragment.scans_of(side) if side else fragment.scans
    unpictured = (key for key, one in unpictured_sides(fragment).items() if side in ("", one.side))
    return [*(scan.key for scan in scans), *unpictured]


def typed_lines(side: FragmentSide) -> list[Line]:
    """Return the text of a side that has no scan."""
    return [Line(text, True) for text in split_inscriptions(side.transcription)]


def scan_lines(fragment: Fragment, scan: Scan, signs: Sequence[ScanSign]) -> list[Line]:
    """Return a scan's text, with its boxes: the transcription of its side, or else its own draft.

    A transcription is searched on the first scan of its side. Beside it, a draft is searched only where a
    person has read some of it.
    """
    typed, drafts = split_inscriptions(fragment.side(scan.side).transcription), inscriptions_of(signs)
    if not typed:
        return [_draft_line(one, scan, searched=True) for one in drafts]
    boxes: list[dict[int, Box]] = [{} for _ in typed]
    for sign in (sign for sign in signs if sign.typed):
        boxes[sign.typed_at[0]].update(dict.fromkeys(sign.typed_at[1:], _box_mm(sign, scan)))
    is_first = scan.key == fragment.scans_of(scan.side)[0].key
    lines = [
        Line(text, True, is_first, None if scan.unscaled else own)
        for text, own in zip(typed, boxes, strict=True)
    ]
    read = {one.number for one in drafts if any(sign.confirmed and not sign.typed for sign in one.signs)}
    return lines + [_draft_line(one, scan, searched=True) for one in drafts if one.number in read]


def signs_by_place(inscription: Inscription) -> list[ScanSign]:
    """For each parsed sign of a draft's text, the sign that wrote it. A label may parse as several."""
    ends = list(accumulate(len(sign.written) + 1 for sign in inscription.signs))
    return [
        inscription.signs[bisect_right(ends, one.start)] for one in parse_inscription(inscription.text).signs
    ]


def _draft_line(inscription: Inscription, scan: Scan, searched: bool) -> Line:
    own = signs_by_place(inscription)
    boxes = None if scan.unscaled else {place: _box_mm(sign, scan) for place, sign in enumerate(own)}
    return Line(
        inscription.text, False, searched, boxes, {place: sign.belief for place, sign in enumerate(own)}
    )


def _box_mm(sign: ScanSign, scan: Scan) -> Box:
    x1, y1, x2, y2 = (corner * scan.mm_per_px for corner in sign.box_px)
    return x1, y1, x2, y2


def _inputs(collection: Collection) -> _Inputs:
    """Gather what the texts depend on."""
    state = reading_state(collection)
    shared = short_hash(collection.revision, state.requests, state.method)
    has_text = state.requests or state.corrected or collection.log.count([kinds.TRANSCRIPTION])
    stamp = short_hash(CORPUS.version, shared, state.corrected) if has_text else ""
    return _Inputs(shared, state.corrected, stamp)


def _updated(
    collection: Collection, old: CollectionTexts | None, inputs: _Inputs, progress: Progress
) -> dict[str, bytes]:
    """Return the contents of the corpus's files. Pieces whose stamps are as before are taken from `old`."""
    from estampage.workflows.signs.reading import Readings

    stamps = dict(zip(old.keys, old.stamps, strict=True)) if old else {}
    if old and old.inputs.shared == inputs.shared:
        touched = {key for key, _ in old.inputs.corrected.items() ^ inputs.corrected.items()}
        fragments, keys = collection.fragments(set(collection.holders(touched).values())), old.keys
    else:
        fragments = collection.fragments()
        keys = [key for fragment in fragments for key in piece_keys(fragment)]
    readings = Readings(collection, [scan for fragment in fragments for scan in fragment.scans])
    readings.compute(progress)
    changed, unpictured = [], {}
    for fragment in fragments:
        shared = [
            [(one.side, one.transcription) for one in fragment.sides],
            [(scan.key, scan.side) for scan in fragment.scans],
        ]
        for scan in fragment.scans:
            stamp = short_hash(shared, scan.dpi, scan.unscaled, readings.stamps.get(scan.key))
            if stamps.get(scan.key) != stamp:
                stamps[scan.key] = stamp
                changed.append((fragment, scan))
        for piece, side in unpictured_sides(fragment).items():
            if stamps.get(piece) != (stamp := short_hash(side.transcription)):
                stamps[piece], unpictured[piece] = stamp, side

    def pieces() -> Iterable[list[Line]]:
        read = readings.signs([scan for _, scan in changed if scan.key in readings.stamps])
        for fragment, scan in changed:
            signs = next(read)[1] if scan.key in readings.stamps else []
            if isinstance(signs, EstampageError):  # One missing original must not stop every search.
                signs, stamps[scan.key] = [], "unread"
            yield scan_lines(fragment, scan, signs)
        yield from map(typed_lines, unpictured.values())

    corpus, made = Corpus.of(pieces()), [*(scan.key for _, scan in changed), *unpictured]
    if old:
        corpus, made = old.corpus + corpus, [*old.keys, *made]
    if made != keys:
        places = {key: place for place, key in enumerate(made)}
        corpus = corpus.take(np.array([places[key] for key in keys], int))
    return {name: array.tobytes() for name, array in corpus.arrays().items()} | {
        "keys": "\n".join(keys).encode(),
        "stamps": "\n".join(stamps[key] for key in keys).encode(),
        "inputs": pack_json(vars(inputs)),
    }
