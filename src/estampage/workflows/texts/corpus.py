"""The text of every scan of a collection, as one corpus: typed where it was typed, and otherwise drafted."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from weakref import WeakKeyDictionary

import numpy as np

from estampage.cache import Index, pack_json, short_hash
from estampage.collection import Collection, Fragment, Scan, kinds
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.names import Side
from estampage.parallel import in_blocks
from estampage.progress import Progress, silent
from estampage.spelling import Variants
from estampage.texts.corpus import ARRAYS, Box, Corpus, Line
from estampage.texts.transcription import parse_inscription, split_inscriptions
from estampage.workflows.signs.requested import reading_state
from estampage.workflows.signs.results import Inscription, ScanSign, inscriptions_of
from estampage.workflows.signs.variants import variant_groups

CORPUS = Index("texts", 5)
FRAGMENTS_AT_ONCE = 5000


@dataclass(frozen=True, eq=False)
class CollectionTexts:
    """A corpus with a piece for each scan, and for each text that no scan stands for, in order of id."""

    files: dict[str, bytes]

    @cached_property
    def corpus(self) -> Corpus:
        corpus = Corpus.from_buffers(self.files[name] for name in ARRAYS)
        return replace(corpus, variants=Variants(self.inputs.variants))

    @cached_property
    def keys(self) -> list[str]:
        """Each piece's key. See `piece_keys`."""
        return self.files["keys"].decode().splitlines()

    @cached_property
    def pieces(self) -> dict[str, int]:
        return {key: piece for piece, key in enumerate(self.keys)}

    @cached_property
    def owners(self) -> list[str]:
        """The key of each piece's fragment."""
        return self.files["owners"].decode().splitlines()

    @cached_property
    def further_editors(self) -> dict[int, str]:
        """The editor of each piece that is a further transcription of a side."""
        items = ((piece, key.partition(" ")[2]) for piece, key in enumerate(self.keys) if key.count(" ") > 1)
        return {piece: kinds.side_and_item(item)[1] for piece, item in items}

    def pieces_of(self, fragment: Fragment, side: Side = "") -> list[int]:
        """Find the pieces of a fragment, or of one side. Raises `EstampageError` if they have no text."""
        pieces = [self.pieces[key] for key in piece_keys(fragment, side)]
        if not self.corpus.line_counts[pieces].any():
            label = fragment.label(side) if side else fragment.id
            raise EstampageError(
                tr("{id} has no text: it has no transcription, and no sign is read.", id=label)
            )
        return pieces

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
    variants: list[list[str]]
    stamp: str
    """Of all three; empty if there is no text."""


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
            old = texts or (CollectionTexts(last.copies()) if (last := index.last()) else None)
            return [_updated(collection, old, inputs, progress)]

        texts = _opened[collection] = CollectionTexts(
            index.fetch([inputs.shared, inputs.stamp], build).copies()
        )
    return texts


def obverses(fragment: Fragment) -> list[Scan]:
    """Return the scans of a fragment's obverse, or else its first scan, if it has any."""
    return fragment.scans_of("obverse") or list(fragment.scans[:1])


def piece_keys(fragment: Fragment, side: Side = "") -> list[str]:
    """Return the keys in the corpus of a fragment, or of one side: its scans, then its other texts."""
    scans = fragment.scans_of(side) if side else fragment.scans
    return [*(scan.key for scan in scans), *_texts_without_scan(fragment, side)]


def _texts_without_scan(fragment: Fragment, side: Side = "") -> dict[str, Sequence[str]]:
    """Return, by the keys of their pieces, the texts of sides with no scan and those of further editors."""
    return {
        kinds.side_subject(fragment.key, one.side, source if place else ""): lines
        for one in fragment.sides
        for place, (source, lines) in enumerate(one.transcriptions.items())
        if side in ("", one.side) and (place or not fragment.scans_of(one.side))
    }


def typed_lines(transcription: Sequence[str]) -> list[Line]:
    """Return a text that has no boxes."""
    return [Line(text, True) for text in split_inscriptions(transcription)]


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


def signs_by_place(inscription: Inscription) -> dict[int, ScanSign]:
    """Give the sign that wrote each parsed sign of a draft. A label may parse as several; a gap has none."""
    words, signs = zip(*inscription.words, strict=True)
    ends, parsed = (
        list(accumulate(len(word) + 1 for word in words)),
        parse_inscription(inscription.text).signs,
    )
    return {place: sign for place, one in enumerate(parsed) if (sign := signs[bisect_right(ends, one.start)])}


def _draft_line(inscription: Inscription, scan: Scan, searched: bool) -> Line:
    own = signs_by_place(inscription)
    boxes = None if scan.unscaled else {place: _box_mm(sign, scan) for place, sign in own.items()}
    return Line(inscription.text, False, searched, boxes, {place: sign.belief for place, sign in own.items()})


def _box_mm(sign: ScanSign, scan: Scan) -> Box:
    x1, y1, x2, y2 = (corner * scan.mm_per_px for corner in sign.box_px)
    return x1, y1, x2, y2


def _inputs(collection: Collection) -> _Inputs:
    """Gather what the texts depend on."""
    state = reading_state(collection)
    shared = short_hash(collection.revision, state.requests, state.method)
    has_text = state.requests or state.corrected or collection.log.count([kinds.TRANSCRIPTION], most=1)
    variants = variant_groups(collection)
    stamp = short_hash(CORPUS.version, shared, state.corrected, variants) if has_text else ""
    return _Inputs(shared, state.corrected, variants, stamp)


def _updated(
    collection: Collection, old: CollectionTexts | None, inputs: _Inputs, progress: Progress
) -> dict[str, bytes]:
    """Return the contents of the corpus's files. Pieces whose stamps are as before are taken from `old`."""
    stamps = dict(zip(old.keys, old.stamps, strict=True)) if old else {}
    pieces: dict[str, list[str]] = defaultdict(list)
    for owner, key in zip(old.owners, old.keys, strict=True) if old else ():
        pieces[owner].append(key)
    if old and old.inputs.shared == inputs.shared:
        touched = {key for key, _ in old.inputs.corrected.items() ^ inputs.corrected.items()}
        order, due = list(pieces), dict.fromkeys(set(collection.holders(touched).values()), "")
    else:
        order, due = [], {}
        for key, stamp, has_scans in collection.fragment_stamps():
            order.append(key)
            if has_scans or {stamps[piece] for piece in pieces[key]} != {stamp}:
                due[key] = stamp
    made = list(old.keys) if old else []

    def changed_pieces() -> Iterator[list[Line]]:
        for done, block in enumerate(in_blocks(list(due), FRAGMENTS_AT_ONCE)):
            progress(tr("Gathering the texts"), done * FRAGMENTS_AT_ONCE, len(due))
            fragments = collection.fragments(block)
            for key, lines in _changed_scans(collection, fragments, stamps, progress):
                made.append(key)
                yield lines
            for fragment in fragments:
                texts = _texts_without_scan(fragment)
                pieces[fragment.key] = [*(scan.key for scan in fragment.scans), *texts]
                for key, transcription in texts.items():
                    if (stamp := due[fragment.key]) and stamps.get(key) != stamp:
                        stamps[key] = stamp
                        made.append(key)
                        yield typed_lines(transcription)

    corpus = Corpus.of(changed_pieces())
    corpus, keys = old.corpus + corpus if old else corpus, [key for owner in order for key in pieces[owner]]
    if made != keys:
        places = {key: place for place, key in enumerate(made)}
        corpus = corpus.take(np.array([places[key] for key in keys], int))
    return {name: array.tobytes() for name, array in corpus.arrays().items()} | {
        "keys": "\n".join(keys).encode(),
        "owners": "\n".join(owner for owner in order for _ in pieces[owner]).encode(),
        "stamps": "\n".join(stamps[key] for key in keys).encode(),
        "inputs": pack_json(vars(inputs)),
    }


def _changed_scans(
    collection: Collection, fragments: Sequence[Fragment], stamps: dict[str, str], progress: Progress
) -> Iterable[tuple[str, list[Line]]]:
    """Yield the key and the text of each scan whose stamp is not as in `stamps`, and put that right."""
    if not (scans := [scan for fragment in fragments for scan in fragment.scans]):
        return
    from estampage.workflows.signs.reading import Readings

    readings, changed = Readings(collection, scans), []
    readings.compute(progress)
    for fragment in fragments:
        shared = [
            [(one.side, one.transcription) for one in fragment.sides],
            [(scan.key, scan.view) for scan in fragment.scans],
        ]
        for scan in fragment.scans:
            stamp = short_hash(shared, scan.dpi, scan.unscaled, readings.stamps.get(scan.key))
            if stamps.get(scan.key) != stamp:
                stamps[scan.key] = stamp
                changed.append((fragment, scan))
    read = readings.signs([scan for _, scan in changed if scan.key in readings.stamps])
    for fragment, scan in changed:
        signs = next(read)[1] if scan.key in readings.stamps else []
        if isinstance(signs, EstampageError):  # One missing original must not stop every search.
            signs, stamps[scan.key] = [], "unread"
        yield scan.key, scan_lines(fragment, scan, signs)
