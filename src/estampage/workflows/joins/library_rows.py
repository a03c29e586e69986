"""Who is who in the join library: which outline each row is, and what the collection says of it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from estampage.collection import Collection, Scan, kinds
from estampage.collection.cache import short_hash
from estampage.collection.outlines import outline_stamps
from estampage.joins.edges.library import ITEM_TYPES
from estampage.joins.groups import connected
from estampage.joins.ranking.pool import MEDIA
from estampage.names import Side, book_key, book_of
from estampage.properties.numbers import implied_side

SIDES: tuple[Side, ...] = ("", "obverse", "reverse", "socket")
ROW = np.dtype(
    [
        ("source", "S16"),  # A hash of all that the piece was made from.
        ("scan", "S16"),
        ("stamp", "S16"),  # Of all that the collection said of the scan when the row was described.
        ("outline", "<i4"),
        ("items", "<i8", len(ITEM_TYPES)),  # How much of each of the library's arrays is this piece's.
        ("since", "<i4"),  # The epoch since which the row has been current; 0 while it is not.
        ("side", "i1"),
        ("medium", "i1"),
        # Positions among the texts, of which the first is empty.
        ("fragment", "<i4"),  # Its key. They are numbered in the order of the ids.
        ("batch", "<i4"),  # Only of photographs without a scale.
        ("book", "<i4"),
    ]
)


def side_of(scan: Scan) -> Side:
    return implied_side(scan.fragment, scan.side, scan.book)


def scan_stamps(collection: Collection) -> dict[str, tuple[str, bytes]]:
    """Under each scan's key, in order of id: its fragment's key, and a hash of all that is said of it."""
    drawn: dict[str, str] = defaultdict(str)
    for one in (*collection.decisions(kinds.OUTLINE), *collection.decisions(kinds.RIM)):
        drawn[one.subject] += short_hash(one.kind, one.value)
    return {
        key: (fragment, hashlib.sha256((record + drawn.get(key, "")).encode()).hexdigest()[:16].encode())
        for key, fragment, record in collection.scan_records()
    }


def scan_sources(collection: Collection, scans: Sequence[Scan]) -> dict[str, bytes]:
    """Under each scan's key, a hash of all that decides its pieces and whom they may meet."""
    stamps = outline_stamps(collection, scans)
    rims = {one.subject: one.value for one in collection.log.about(stamps, [kinds.RIM])}
    return {
        scan.key: short_hash(
            [scan.key, stamps[scan.key], rims.get(scan.key)],
            [scan.fragment_key, side_of(scan), scan.unscaled and scan.batch],
        ).encode()
        for scan in scans
    }


@dataclass(frozen=True, eq=False)
class LibraryRows:
    """Within one `generation` rows are only added, so that stored candidates can name pieces by row."""

    rows: np.ndarray
    texts: Sequence[str]
    generation: str
    epoch: int
    """Rises whenever other rows become current."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def current(self) -> np.ndarray:
        return self.rows["since"] > 0

    def number_of(self, text: str) -> int:
        """The number that stands for a text, or -1."""
        return self._numbers.get(text, -1)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {text: number for number, text in enumerate(self.texts)}

    def fragments_holding(self, keys: Iterable[str]) -> np.ndarray:
        """The number of the fragment of each key of a scan or a fragment, or -1."""
        return np.fromiter(map(self._fragments.get, keys, repeat(-1)), int)

    @cached_property
    def _fragments(self) -> dict[str, int]:
        rows = self.rows[self.current]
        return self._numbers | dict(
            zip(rows["scan"].astype(str).tolist(), rows["fragment"].tolist(), strict=True)
        )

    def scan_key(self, row: int) -> str:
        return str(self.rows["scan"][row].decode())

    def row_of(self, scan_key: str, outline: int = 0) -> int | None:
        """The current row of one of a scan's outlines, by default the largest."""
        return self._by_outline.get((scan_key.encode(), outline))

    @cached_property
    def _by_outline(self) -> dict[tuple[bytes, int], int]:
        current = np.flatnonzero(self.current)
        return dict(zip(self.rows[["scan", "outline"]][current].tolist(), current.tolist(), strict=True))

    def where(self, column: str, *texts: str) -> np.ndarray:
        """Which current rows have one of these values."""
        return np.isin(self.rows[column], [self.number_of(text) for text in texts]) & self.current

    def may_meet(self, a: np.ndarray | int, b: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Whether rows may be proposed for each other: not within a fragment, or across sides or scales."""
        fragment, side, batch = self._meeting_columns
        sides_agree = (side[a] == side[b]) | (side[a] == 0) | (side[b] == 0)
        return np.asarray(
            self.current[b] & (fragment[a] != fragment[b]) & (batch[a] == batch[b]) & sides_agree
        )

    @cached_property
    def _meeting_columns(self) -> list[np.ndarray]:
        """Copies, since every query runs down them, and in `rows` their items lie far apart."""
        return [self.rows[name].copy() for name in ("fragment", "side", "batch")]

    def partner_counts(self, within: np.ndarray) -> np.ndarray:
        """(rows, `MEDIA`): about how many of the rows `within` each may meet."""
        kinds, media = self._kinds, self.rows["medium"]
        shape = kinds.max(initial=0) // len(SIDES) + 1, len(SIDES), len(MEDIA)
        counts = np.bincount((kinds * len(MEDIA) + media)[within], minlength=np.prod(shape)).reshape(shape)
        counts[:, 0], counts[:, 1:] = counts.sum(axis=1), counts[:, 1:] + counts[:, :1]
        partners = counts.reshape(-1, len(MEDIA)).take(kinds, axis=0)
        partners[within, media[within]] -= 1
        return partners

    @cached_property
    def _kinds(self) -> np.ndarray:
        """For each row, a number for its batch and side."""
        _, side, batch = self._meeting_columns
        return np.asarray(np.unique(batch, return_inverse=True)[1] * len(SIDES) + side)

    @cached_property
    def other_faces(self) -> np.ndarray:
        """For each row, the one that shows its piece turned over, in the same medium and scale; or -1.

        Beside a reverse, a scan of no stated side is the obverse.
        """
        rows, faces = self.rows, np.full(len(self), -1)
        whole = np.flatnonzero(
            self.current & (rows["outline"] == 0) & (rows["side"] != SIDES.index("socket"))
        )
        shown = rows[["fragment", "medium", "batch"]][whole].tolist()
        is_back = (rows["side"][whole] == SIDES.index("reverse")).tolist()
        by_face = dict(zip(zip(shown, is_back, strict=True), whole.tolist(), strict=True))
        faces[whole] = [by_face.get((own, not back), -1) for own, back in zip(shown, is_back, strict=True)]
        return faces

    def bones(self, duplicates: Iterable[tuple[str, str]]) -> np.ndarray:
        """For each row, a number that it shares with its fragment's other rows and those of `duplicates`."""
        numbers = [(self.number_of(a), self.number_of(b)) for a, b in sorted(duplicates)]
        table = np.arange(len(self.texts))
        for number, bone in connected(pair for pair in numbers if min(pair) > 0).items():
            table[number] = bone
        return np.asarray(table[self.rows["fragment"]])


def describe(
    collection: Collection,
    rows: np.ndarray,
    texts: Sequence[str],
    stamps: Mapping[str, tuple[str, bytes]],
    changed: Mapping[bytes, Scan],
) -> list[str]:
    """Note in `rows` what the collection says of their scans, and return the new texts.

    The rows of the `changed` sources are described anew. Other current rows keep what their `texts` said.
    """
    numbers = {text: n for n, text in enumerate(dict.fromkeys(["", *(key for key, _ in stamps.values())]))}

    def number(text: str) -> int:
        return numbers.setdefault(text, len(numbers))

    anew = np.array([source in changed for source in rows["source"].tolist()], bool)
    for name in ("fragment", "batch", "book"):
        rows[name][anew | (rows["since"] == 0)] = 0
        old, places = np.unique(rows[name], return_inverse=True)
        rows[name] = np.array([number(texts[n]) for n in old.tolist()], int)[places].reshape(rows[name].shape)

    facts = {}
    for fragment in collection.fragments({scan.fragment_key for scan in changed.values()}):
        for scan in fragment.scans:
            facts[scan.key] = (
                stamps.get(scan.key, ("", b""))[1],
                SIDES.index(side_of(scan)),
                MEDIA.index(scan.medium),
                number(fragment.key),
                number(f"batch {scan.batch}" if scan.unscaled else ""),
                number(book_key(scan.book) or book_of(fragment.id)),
            )
    described, nothing = rows[anew], (b"", 0, 0, 0, 0, 0)
    described[["stamp", "side", "medium", "fragment", "batch", "book"]] = [
        facts.get(key.decode(), nothing) for key in described["scan"].tolist()
    ]
    rows[anew] = described
    return list(numbers)
