"""One transcription for a group of joined fragments, running across its seams."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from estampage.collection import Collection, Fragment, Scan, kinds
from estampage.collection.assemblies import Assembler
from estampage.collection.cache import Key, Shelf, pack_json, short_hash
from estampage.collection.verdicts import JoinRecord
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.models import fingerprint
from estampage.texts.corpus import Box, Corpus, Line
from estampage.texts.language import shipped_language
from estampage.texts.order import ORDER_MODEL
from estampage.texts.splicing import SEAM, PieceSign, splice, spliced_text
from estampage.texts.transcription import parse_inscription
from estampage.workflows.signs.marks import readers_key
from estampage.workflows.texts.corpus import collection_texts, obverses, scan_lines, texts_digest

SEAM_LINES = Shelf[list[Any]]("texts-across-seams", 1, pack_json, json.loads, flushed=False)
ALL_SEAM_LINES = Shelf[list[Any]]("all-texts-across-seams", 1, pack_json, json.loads, flushed=False)


@dataclass(frozen=True)
class JoinedInscription:
    """One inscription of a group. Each sign's `piece` is its fragment's id."""

    signs: tuple[PieceSign, ...]
    text: str
    """As typed or drafted, if it is on one piece. Else `｜` marks a seam and `⟦⟧` a completed sign."""

    @property
    def typed(self) -> bool:
        """False if any of it is a draft."""
        return all(sign.typed for sign in self.signs)

    @property
    def ids(self) -> tuple[str, ...]:
        """The fragments that it runs over, in reading order."""
        return tuple(dict.fromkeys(sign.piece for sign in self.signs))


@dataclass(frozen=True)
class GroupText:
    ids: tuple[str, ...]
    inscriptions: tuple[JoinedInscription, ...]
    """Those that cross a seam come first."""

    def __str__(self) -> str:
        return "\n".join(one.text for one in self.inscriptions)


@dataclass(frozen=True, eq=False)
class SeamTexts:
    """The inscriptions that cross a seam, of all groups: each as a piece of the corpus, and its ids."""

    corpus: Corpus
    ids: list[list[str]]


_seam_texts: WeakKeyDictionary[Collection, tuple[tuple[int, str], str, SeamTexts]] = WeakKeyDictionary()


def group_text(collection: Collection, id_: str) -> GroupText:
    """The transcription of the group that a fragment is in, or of the fragment alone.

    Texts run on by the places of their signs where the scans were read, and otherwise by their wording alone.
    """
    fragment = collection.fragment(id_)
    record = JoinRecord(collection, [fragment.key])
    ids = next((ids for ids in record.groups() if fragment.id in ids), [fragment.id])
    return GroupText(tuple(ids), joined_text(collection, _lay_out(collection, record, ids)))


def joined_text(
    collection: Collection, scans: Sequence[tuple[Scan, Pose | None]]
) -> tuple[JoinedInscription, ...]:
    """The inscriptions of scans that are laid together, each by a pose in millimetres if it has one."""
    lines, texts = _posed(collection, scans)
    as_typed = {tuple(line): text for line, text in zip(lines, texts, strict=True)}
    joined = [
        JoinedInscription(signs, as_typed.get(signs) or spliced_text(signs))
        for signs in map(tuple, splice(lines, shipped_language()))
    ]
    return tuple(sorted(joined, key=lambda one: len(one.ids) == 1))


def posed_lines(collection: Collection, scans: Sequence[tuple[Scan, Pose | None]]) -> list[list[PieceSign]]:
    """The scans' own inscriptions, with their boxes in the frame that the poses lead to."""
    return _posed(collection, scans)[0]


def seam_texts(collection: Collection) -> SeamTexts:
    """Only groups whose texts or joins have changed are spliced anew."""
    moment, known = (collection.clock, texts_digest(collection)), _seam_texts.get(collection)
    if known and known[0] == moment:
        return known[2]
    verdicts = [one.id for one in collection.log.latest([kinds.JOIN, kinds.DUPLICATE])]
    key = Key.of("all", moment[1], verdicts, verdicts and fingerprint(ORDER_MODEL))
    if known and known[1] == key.stamp:
        texts = known[2]
    else:
        lines = collection.cache.open(ALL_SEAM_LINES).fetch(key, lambda: _seam_lines(collection))
        corpus = Corpus.of([Line(text, typed)] for text, typed, _ in lines)
        texts = SeamTexts(corpus, [ids for _, _, ids in lines])
    _seam_texts[collection] = moment, key.stamp, texts
    return texts


def _seam_lines(collection: Collection) -> list[Any]:
    """For each inscription that crosses a seam: its text, whether that was all typed, and its ids."""
    record, texts = JoinRecord(collection), collection_texts(collection)
    if not record.verdicts:
        return []
    shelf, keys = collection.cache.open(SEAM_LINES, readers_key()), {}
    poses: dict[str, list[object]] = {}
    for one in record.verdicts:
        poses.setdefault(one.a.fragment, []).append([one.a.key, one.b.key, one.status, one.b_to_a_px])
    for ids in record.groups():
        pieces = [texts.pieces[scan.key] for id_ in ids for scan in collection.scans_of(id_)]
        if np.count_nonzero(texts.corpus.line_counts[pieces]) > 1:
            stamps = [texts.stamps[piece] for piece in pieces]
            keys[Key.of(short_hash(ids), stamps, [poses.get(id_) for id_ in ids])] = ids
    shelf.keep_only({key.subject for key in keys})
    lines = shelf.get_many(keys)
    new = {
        key: [
            [one.text, one.typed, one.ids]
            for one in group_text(collection, ids[0]).inscriptions
            if SEAM in one.text
        ]
        for key, ids in keys.items()
        if key.subject not in lines
    }
    shelf.put(new)
    return [line for key in keys for line in (new[key] if key in new else lines[key.subject])]


def _lay_out(
    collection: Collection, record: JoinRecord, ids: Sequence[str]
) -> list[tuple[Scan, Pose | None]]:
    """One scan of each bone of a group, with its pose if it is in the largest layout of obverses."""
    assembler = Assembler(collection)
    layouts = [assembler.placements(layout) for layout in assembler.layouts(record.verdicts).all()]
    largest = max(layouts, key=lambda one: (one[0].scan.side != "reverse", len(one)), default=[])
    laid: dict[str, tuple[Scan, Pose | None]] = {}
    for one in (one for one in largest if one.scan.side != "reverse"):
        laid.setdefault(record.bones.get(one.scan.fragment, one.scan.fragment), (one.scan, one.pose))
    for id_ in ids:
        laid.setdefault(record.bones.get(id_, id_), (obverses(collection.fragment(id_))[0], None))
    return sorted(laid.values(), key=lambda one: one[0].fragment)


def _posed(
    collection: Collection, scans: Sequence[tuple[Scan, Pose | None]]
) -> tuple[list[list[PieceSign]], list[str]]:
    """Each inscription's signs, and its text."""
    from estampage.workflows.signs.reading import Readings

    readings = Readings(collection, [scan for scan, _ in scans])
    fragments: dict[str, Fragment] = {
        one.key: one for one in collection.fragments(s.fragment_key for s, _ in scans)
    }
    lines, texts = [], []
    for scan, pose in scans:
        try:
            signs = readings.of(scan)
        except EstampageError:  # Its original is missing, but its transcription is not.
            signs = []
        for line in scan_lines(fragments[scan.fragment_key], scan, signs):
            boxes = {place: _moved(box, pose) for place, box in (line.boxes_mm or {}).items() if pose}
            parsed = enumerate(parse_inscription(line.text).signs)
            if own := [
                PieceSign(s.label, s.state, scan.fragment, s.gloss, boxes.get(place), line.typed)
                for place, s in parsed
            ]:
                lines.append(own)
                texts.append(line.text)
    return lines, texts


def _moved(box_mm: Box, pose: Pose) -> Box:
    corner, opposite = np.reshape(box_mm, (2, 2))
    middle, half = pose.apply((corner + opposite) / 2), (opposite - corner) / 2
    x1, y1, x2, y2 = map(float, (*(middle - half), *(middle + half)))
    return x1, y1, x2, y2
