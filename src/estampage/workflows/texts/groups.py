"""One transcription for a group of joined fragments, running across its seams."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from estampage.cache import Key, Shelf, pack_json, short_hash
from estampage.collection import Collection, Fragment, Scan, kinds
from estampage.collection.assemblies import Assembler
from estampage.collection.verdicts import JoinRecord
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.models import fingerprint
from estampage.names import Side, side_or_obverse
from estampage.texts.corpus import Box, Corpus, Line
from estampage.texts.language import shipped_language
from estampage.texts.order import ORDER_MODEL
from estampage.texts.splicing import SEAM, PieceSign, piece_signs, splice, spliced_text
from estampage.workflows.signs.requested import readers_stamp
from estampage.workflows.signs.results import ScanSign
from estampage.workflows.texts.corpus import (
    collection_texts,
    piece_keys,
    scan_lines,
    texts_stamp,
    typed_lines,
)

SEAM_LINES = Shelf[list[Any]]("texts-across-seams", 2, pack_json, json.loads, flushed=False)
ALL_SEAM_LINES = Shelf[list[Any]]("all-texts-across-seams", 2, pack_json, json.loads, flushed=False)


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

    @property
    def by_place(self) -> bool:
        """Whether the places of the signs carry it over each seam, rather than the wording alone."""
        seen = [sign for sign in self.signs if sign.is_seen and sign.state != "crack"]
        return all(a.box_mm and b.box_mm for a, b in pairwise(seen) if a.piece != b.piece)


@dataclass(frozen=True)
class GroupText:
    """The inscriptions on one side of a group."""

    ids: tuple[str, ...]
    inscriptions: tuple[JoinedInscription, ...]
    """Those that cross a seam come first."""
    side: Side = "obverse"

    def __str__(self) -> str:
        return "\n".join(one.text for one in self.inscriptions)


@dataclass(frozen=True, eq=False)
class SeamTexts:
    """The inscriptions that cross a seam, of all groups: each as a piece of the corpus, and its ids."""

    corpus: Corpus
    ids: list[list[str]]
    sides: list[Side]


_seam_texts: WeakKeyDictionary[Collection, tuple[tuple[int, str], str, SeamTexts]] = WeakKeyDictionary()


def group_text(collection: Collection, id_: str) -> GroupText:
    """Give the transcription of the group that a fragment is in, or of the fragment alone.

    It is of the side that the name gives, as in `合5549反`, or else of the fragment's `main_side`. Texts run
    on by the places of their signs where the scans were read, and otherwise by their wording alone.
    """
    fragment, side = collection.fragment_and_side(id_)
    return _side_text(collection, *_group_of(collection, fragment), side or fragment.main_side)


def group_texts(collection: Collection, id_: str) -> list[GroupText]:
    """Give the `group_text` of each side that has inscriptions, or of just the side that the name gives."""
    fragment, named = collection.fragment_and_side(id_)
    record, members = _group_of(collection, fragment)
    sides = [named] if named else sorted({one.side for member in members for one in member.sides})
    texts = (_side_text(collection, record, members, side) for side in sides)
    return [text for text in texts if text.inscriptions]


def _group_of(collection: Collection, fragment: Fragment) -> tuple[JoinRecord, list[Fragment]]:
    """Return the verdicts around a fragment, and the members of its group."""
    record = JoinRecord(collection, [fragment.key])
    ids = next((ids for ids in record.groups() if fragment.id in ids), None)
    return record, [collection.fragment(id_) for id_ in ids] if ids else [fragment]


def _side_text(
    collection: Collection, record: JoinRecord, members: Sequence[Fragment], side: Side
) -> GroupText:
    """Join one side's texts. Each bone counts once, and has a pose if it is in that side's largest layout."""
    assembler = Assembler(collection)
    layouts = (assembler.placements(layout) for layout in assembler.layouts(record.verdicts).all())
    on_side = ([one for one in layout if side_or_obverse(one.scan.side) == side] for layout in layouts)
    laid: dict[str, tuple[Scan, Pose | None]] = {}
    for one in max(on_side, key=len, default=[]):
        laid.setdefault(record.bones.get(one.scan.fragment, one.scan.fragment), (one.scan, one.pose))
    bones = [(record.bones.get(member.id, member.id), member) for member in members]
    for bone, member in bones:
        for scan in member.scans_of(side):
            laid.setdefault(bone, (scan, None))
    unpictured = {
        bone: member for bone, member in bones if bone not in laid and member.side(side).transcription
    }
    lines, texts = _posed(collection, sorted(laid.values(), key=lambda one: one[0].fragment))
    for member in unpictured.values():
        for line in typed_lines(member.side(side).transcription):
            if signs := _piece_signs(line, member.id, None):
                lines.append(signs)
                texts.append(line.text)
    return GroupText(tuple(member.id for member in members), _spliced(lines, texts), side)


def joined_text(
    collection: Collection, scans: Sequence[tuple[Scan, Pose | None]]
) -> tuple[JoinedInscription, ...]:
    """Give the inscriptions of scans that are laid together, each by a pose in millimetres if it has one."""
    return _spliced(*_posed(collection, scans))


def _spliced(lines: list[list[PieceSign]], texts: list[str]) -> tuple[JoinedInscription, ...]:
    """Run the pieces' inscriptions, given as signs and as text, on across the seams."""
    as_typed = {tuple(line): text for line, text in zip(lines, texts, strict=True)}
    joined = [
        JoinedInscription(signs, as_typed.get(signs) or spliced_text(signs))
        for signs in map(tuple, splice(lines, shipped_language()))
    ]
    return tuple(sorted(joined, key=lambda one: len(one.ids) == 1))


def text_as_laid(
    collection: Collection, scans: Sequence[tuple[Scan, Pose | None]]
) -> tuple[JoinedInscription, ...]:
    """Give the `joined_text` of an arrangement. If nothing runs on by place, try the wording alone."""
    joined = joined_text(collection, scans)
    if any(len(one.ids) > 1 for one in joined) or not any(pose for _, pose in scans):
        return joined
    return joined_text(collection, [(scan, None) for scan, _ in scans])


class ScanText(NamedTuple):
    """All that a scan's text is made from."""

    fragment: Fragment
    scan: Scan
    signs: Sequence[ScanSign]

    def posed(self, pose: Pose | None) -> list[tuple[list[PieceSign], str]]:
        """Give each inscription's signs, with their boxes moved by a pose, and its text."""
        lines = scan_lines(self.fragment, self.scan, self.signs)
        return [(own, line.text) for line in lines if (own := _piece_signs(line, self.scan.fragment, pose))]


def scan_texts(collection: Collection, scans: Sequence[Scan]) -> dict[str, ScanText]:
    """Read the texts of some scans, by key. One whose original is missing still has its transcription."""
    from estampage.workflows.signs.reading import Readings

    read = Readings(collection, scans).signs()
    signs = {scan.key: own for scan, own in read if not isinstance(own, EstampageError)}
    fragments = {one.key: one for one in collection.fragments(scan.fragment_key for scan in scans)}
    return {one.key: ScanText(fragments[one.fragment_key], one, signs.get(one.key, ())) for one in scans}


def seam_texts(collection: Collection) -> SeamTexts:
    """Only groups whose texts or joins have changed are spliced anew."""
    moment, known = (collection.clock, texts_stamp(collection)), _seam_texts.get(collection)
    if known and known[0] == moment:
        return known[2]
    verdicts = [one.id for one in collection.log.latest([kinds.JOIN, kinds.DUPLICATE])]
    key = Key.of("all", moment[1], verdicts, verdicts and fingerprint(ORDER_MODEL))
    if known and known[1] == key.stamp:
        texts = known[2]
    else:
        lines = collection.cache.open(ALL_SEAM_LINES).fetch(key, lambda: _seam_lines(collection))
        corpus = Corpus.of([Line(text, typed)] for text, typed, _, _ in lines)
        texts = SeamTexts(corpus, [ids for _, _, ids, _ in lines], [side for *_, side in lines])
    _seam_texts[collection] = moment, key.stamp, texts
    return texts


def _seam_lines(collection: Collection) -> list[Any]:
    """For each inscription that crosses a seam: its text, whether that was all typed, its ids and side."""
    record, texts = JoinRecord(collection), collection_texts(collection)
    if not record.verdicts:
        return []
    shelf, keys = collection.cache.open(SEAM_LINES, readers_stamp()), {}
    poses: dict[str, list[object]] = {}
    for one in record.verdicts:
        poses.setdefault(one.a.fragment, []).append([one.a.key, one.b.key, one.status, one.b_to_a_px])
    for ids in record.groups():
        pieces = [texts.pieces[key] for id_ in ids for key in piece_keys(collection.fragment(id_))]
        if np.count_nonzero(texts.corpus.line_counts[pieces]) > 1:
            stamps = [texts.stamps[piece] for piece in pieces]
            keys[Key.of(short_hash(ids), stamps, [poses.get(id_) for id_ in ids])] = ids
    shelf.keep_only({key.subject for key in keys})
    lines = shelf.get_many(keys)
    new = {
        key: [
            [one.text, one.typed, one.ids, text.side]
            for text in group_texts(collection, ids[0])
            for one in text.inscriptions
            if SEAM in one.text
        ]
        for key, ids in keys.items()
        if key.subject not in lines
    }
    shelf.put(new)
    return [line for key in keys for line in (new[key] if key in new else lines[key.subject])]


def _posed(
    collection: Collection, scans: Sequence[tuple[Scan, Pose | None]]
) -> tuple[list[list[PieceSign]], list[str]]:
    """Each inscription's signs, and its text."""
    texts = scan_texts(collection, [scan for scan, _ in scans])
    lines = [line for scan, pose in scans for line in texts[scan.key].posed(pose)]
    return [signs for signs, _ in lines], [text for _, text in lines]


def _piece_signs(line: Line, id_: str, pose: Pose | None) -> list[PieceSign]:
    """Parse an inscription of one fragment into signs, with their boxes moved by its pose."""
    boxes = {place: _moved(box, pose) for place, box in (line.boxes_mm or {}).items() if pose}
    return piece_signs(line.text, id_, boxes, typed=line.typed)


def _moved(box_mm: Box, pose: Pose) -> Box:
    corner, opposite = np.reshape(box_mm, (2, 2))
    middle, half = pose.apply((corner + opposite) / 2), (opposite - corner) / 2
    x1, y1, x2, y2 = map(float, (*(middle - half), *(middle + half)))
    return x1, y1, x2, y2
