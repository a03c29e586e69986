"""Who is who in the join library: which outline each row is, and what the collection says of it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from estampage.cache import Files, pack_json, short_hash
from estampage.collection import Scan
from estampage.joins.groups import connected
from estampage.joins.ranking.pool import MEDIA
from estampage.names import Side
from estampage.properties.numbers import implied_side
from estampage.workflows.scans.browsing import scan_book

SIDES: tuple[Side, ...] = ("", "obverse", "reverse", "socket")
_COLUMN_TYPES = {"scan": "S16", "stamp": "S16", "is_hole": "?", "side": "i1", "medium": "i1"} | dict.fromkeys(
    ("outline", "fragment", "batch", "book"), "<i4"
)
_UNSTATED, _OBVERSE, _REVERSE, _SOCKET, _BACKED_REVERSE = range(len(SIDES) + 1)
"""The faces: a place in `SIDES`, or the reverse of a fragment whose obverse is there too."""
_REVERSES = [_REVERSE, _BACKED_REVERSE]
_FACES_MEET = np.eye(len(SIDES) + 1, dtype=bool)
_FACES_MEET[_UNSTATED] = _FACES_MEET[:, _UNSTATED] = True
_FACES_MEET[_REVERSE, _BACKED_REVERSE] = _FACES_MEET[_BACKED_REVERSE, _REVERSE] = True
_FACES_MEET[_BACKED_REVERSE, _BACKED_REVERSE] = False
"""A reverse's ink often stops short of the bone's edge. So where both pieces have an obverse, it decides."""
_MIRRORED_FACES_MEET = _FACES_MEET.copy()
_MIRRORED_FACES_MEET[_UNSTATED, _REVERSES] = _MIRRORED_FACES_MEET[_REVERSES, _UNSTATED] = False
"""An unstated side is mostly an obverse, whose mirror image truly fits its neighbour's reverse: no decoy."""
_MEETINGS = np.stack([_FACES_MEET, _MIRRORED_FACES_MEET])


def side_of(scan: Scan) -> Side:
    """Return the side that a scan shows: the stated one, or else that which its book implies."""
    return implied_side(scan.fragment, scan.side, scan.book)


def piece_stamp(scan: Scan, edges_stamp: str, number: int) -> bytes:
    """Stamp all that decides a piece, and whom it may meet."""
    return short_hash(edges_stamp, number, scan.fragment_key, side_of(scan), _batch(scan)).encode()


@dataclass(frozen=True, eq=False)
class LibraryRows:
    """Columns with one item for each piece of a library, which is known by its row."""

    scan: np.ndarray
    """The scan's key, as bytes."""
    outline: np.ndarray
    """Which of the scan's outlines it is, or is a hole in. The largest is 0."""
    is_hole: np.ndarray
    """The holes of an outline follow it."""
    stamp: np.ndarray
    """The `piece_stamp`, by which a piece is found again in a later library."""
    side: np.ndarray
    """A place in `SIDES`."""
    medium: np.ndarray
    """A place in `MEDIA`."""
    fragment: np.ndarray
    """The place of the fragment's key in `texts`. Fragments are numbered in the order of their ids."""
    batch: np.ndarray
    """A place in `texts`; 0 except for photographs without a scale."""
    book: np.ndarray
    """The place of the book's key in `texts`."""
    texts: Sequence[str]
    """The first is empty."""

    @classmethod
    def from_files(cls, files: Files) -> "LibraryRows":
        """Map the files that `to_files` made."""
        columns = {name: np.frombuffer(files.read(name), kind) for name, kind in _COLUMN_TYPES.items()}
        return cls(**columns, texts=json.loads(bytes(files.read("texts"))))

    def to_files(self) -> dict[str, bytes]:
        """Return the contents of a file for each field."""
        return {name: getattr(self, name).tobytes() for name in _COLUMN_TYPES} | {
            "texts": pack_json(self.texts)
        }

    def __len__(self) -> int:
        return len(self.scan)

    @cached_property
    def ids(self) -> np.ndarray:
        """Each piece's `stamp` as one number, by which stored candidates name it."""
        return np.frombuffer(bytes.fromhex(self.stamp.tobytes().decode()), np.uint64)

    def rows_of_ids(self, ids: np.ndarray) -> np.ndarray:
        """Return the row of each of some `ids`, or -1 for a piece that is gone."""
        if not len(self):
            return np.full(len(ids), -1)
        rows = self._id_order.take(self.ids.searchsorted(ids, sorter=self._id_order), mode="clip")
        return np.where(self.ids[rows] == ids, rows, -1)

    @cached_property
    def _id_order(self) -> np.ndarray:
        return np.argsort(self.ids)

    def of_scans(self, keys: Iterable[str]) -> np.ndarray:
        """Mark the rows of some scans."""
        marked = np.zeros(len(self), bool)
        for rows in map(self.rows_of, keys):
            marked[rows.start : rows.stop] = True
        return marked

    def rows_of(self, scan_key: str) -> range:
        """Return the rows of a scan's outlines and holes."""
        return range(self.scan.searchsorted(key := scan_key.encode()), self.scan.searchsorted(key, "right"))

    def number_of(self, text: str) -> int:
        """Return the place of a text in `texts`, or -1."""
        return self._numbers.get(text, -1)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {text: number for number, text in enumerate(self.texts)}

    def fragments_holding(self, keys: Iterable[str]) -> np.ndarray:
        """Return the number of the fragment of each key of a scan or a fragment, or -1."""
        return np.fromiter(map(self._fragments.get, keys, repeat(-1)), int)

    @cached_property
    def _fragments(self) -> dict[str, int]:
        return self._numbers | dict(zip(self.scan.astype(str).tolist(), self.fragment.tolist(), strict=True))

    def scan_key(self, row: int) -> str:
        """Return the key of a row's scan."""
        return str(self.scan[row].decode())

    def row_of(self, scan_key: str, outline: int = 0) -> int | None:
        """Return the row of one of a scan's outlines, by default the largest, if it has one."""
        return next((row for row in self.rows_of(scan_key) if self.outline[row] == outline), None)

    def where(self, column: str, *texts: str) -> np.ndarray:
        """Mark the rows whose `fragment`, `batch` or `book` is one of these texts."""
        return np.isin(getattr(self, column), [self.number_of(text) for text in texts])

    def may_meet(
        self, a: np.ndarray | int, b: np.ndarray | slice = slice(None), *, mirror: bool = False
    ) -> np.ndarray:
        """Tell whether rows may be proposed together: not in one fragment, or across sides or scales.

        With `mirror`, it is a's mirror image that would meet b.
        """
        fragment, batch, (face, faces_met) = self.fragment, self.batch, self._face_bits
        return np.asarray(
            (fragment[a] != fragment[b]) & (batch[a] == batch[b]) & (faces_met[int(mirror), a] & face[b] > 0)
        )

    @cached_property
    def _face_bits(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, a bit for its face, and bits for those that it and its mirror image meet."""
        faces_met = np.packbits(_MEETINGS, axis=2, bitorder="little")[..., 0]
        return (1 << self._faces).astype(np.uint8), faces_met[:, self._faces]

    def partner_counts(self) -> np.ndarray:
        """Count, as (2 × rows, `MEDIA`), about how many rows each row may meet, and then its mirror image."""
        batches, faces, media = np.unique(self.batch, return_inverse=True)[1], self._faces, self.medium
        shape = batches.max(initial=0) + 1, len(_FACES_MEET), len(MEDIA)
        counts = np.bincount(np.ravel_multi_index((batches, faces, media), shape), minlength=np.prod(shape))
        partners = (_MEETINGS[:, None] @ counts.reshape(shape))[:, batches, faces]
        partners[:, np.arange(len(self)), media] -= _FACES_MEET[faces, faces]
        return np.asarray(partners.reshape(-1, len(MEDIA)))

    @cached_property
    def _faces(self) -> np.ndarray:
        """For each row, its place in `_FACES_MEET`. Beside a reverse, an unstated side is the obverse."""
        has_both = np.isin(self._pictured, self._pictured[self.other_faces >= 0]) & (self.side != _SOCKET)
        return np.where(has_both, np.where(self.side == _REVERSE, _BACKED_REVERSE, _OBVERSE), self.side)

    @cached_property
    def _pictured(self) -> np.ndarray:
        """For each row, a number that it shares with those of its fragment in its medium and scale."""
        numbers = (self.batch.astype(np.int64) * len(self.texts) + self.fragment) * len(MEDIA) + self.medium
        return np.asarray(np.unique(numbers, return_inverse=True)[1])

    @cached_property
    def other_faces(self) -> np.ndarray:
        """For each row, the one that shows its piece turned over, in the same medium and scale; or -1."""
        faces, by_side = np.full(len(self), -1), np.full((len(self), 2), -1)
        whole = np.flatnonzero((self.outline == 0) & ~self.is_hole & (self.side != _SOCKET))
        is_back = (self.side[whole] == _REVERSE).astype(int)
        by_side[self._pictured[whole], is_back] = whole
        faces[whole] = by_side[self._pictured[whole], 1 - is_back]
        return faces

    def bones(self, duplicates: Iterable[tuple[str, str]]) -> np.ndarray:
        """Give each row a number that it shares with its fragment's other rows and those of `duplicates`."""
        numbers = [(self.number_of(a), self.number_of(b)) for a, b in sorted(duplicates)]
        table = np.arange(len(self.texts))
        for number, bone in connected(pair for pair in numbers if min(pair) > 0).items():
            table[number] = bone
        return np.asarray(table[self.fragment])


def describe_rows(origins: np.ndarray, is_hole: np.ndarray, scans: Sequence[Scan]) -> LibraryRows:
    """Describe the pieces of a library, from their `ORIGIN`s and the collection's scans in order of id."""
    by_key = {scan.key.encode(): scan for scan in scans}
    own = [by_key[key] for key in origins["scan"].tolist()]
    batches, books = list(map(_batch, own)), list(map(scan_book, own))
    texts = list(dict.fromkeys(["", *(scan.fragment_key for scan in scans), *batches, *books]))
    numbers = {text: number for number, text in enumerate(texts)}
    outlines = np.cumsum(~is_hole)
    columns = {
        "scan": origins["scan"],
        "outline": outlines - outlines[np.arange(len(origins)) - origins["piece"]],
        "is_hole": is_hole,
        "stamp": list(
            map(piece_stamp, own, origins["stamp"].astype(str).tolist(), origins["piece"].tolist())
        ),
        "side": [SIDES.index(side_of(scan)) for scan in own],
        "medium": [MEDIA.index(scan.medium) for scan in own],
        "fragment": [numbers[scan.fragment_key] for scan in own],
        "batch": [numbers[batch] for batch in batches],
        "book": [numbers[book] for book in books],
    }
    return LibraryRows(
        **{name: np.array(columns[name], kind) for name, kind in _COLUMN_TYPES.items()}, texts=texts
    )


def _batch(scan: Scan) -> str:
    """Name the photographs that share a scan's assumed scale; empty if its scale is known."""
    return f"batch {scan.batch}" if scan.unscaled else ""
