"""Each piece's own list of candidates, and its mirror image's: searched in blocks, and stored at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cache

import numpy as np

from estampage.collection import Collection
from estampage.collection.cache import Key, Shelf, short_hash
from estampage.joins.edges.library import Library
from estampage.joins.paper.search import search_by_paper
from estampage.joins.ranking.pool import MEDIA, mirror_image
from estampage.joins.search import CANDIDATE, search_piece
from estampage.messages import tr
from estampage.parallel import in_blocks, map_on_workers
from estampage.progress import Progress
from estampage.workflows.joins.facts import CollectionFacts
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import Prepared

PIECES_PER_BLOCK = 16
PIECES_WORTH_PROCESSES = 300
ANY_ROTATION_COST = 4
LISTS_READ_AT_ONCE = 2000
INDEX_MEMORY_BYTES = 2 * 10**9
INDEX_BYTES_PER_CODE = 40

ALL_MIRRORED_PIECES = 128
HALF_MIRRORED_PIECES = 768
MOST_MIRRORED = 4000

LISTS = Shelf("join-lists", version=1, pack=bytes, unpack=bytes, keep=4)
"""Under a row, with a minus sign for its mirror image: the epoch of the search, then its `CANDIDATE`s."""


def rows_to_mirror(prepared: Prepared, wanted: np.ndarray) -> np.ndarray:
    """A sample of each medium's `wanted` rows. It stays much the same as the collection grows.

    A wrong pair can be found from either side, so half the pieces show three quarters of the decoys.
    """
    rows, samples = prepared.rows.rows, []
    for medium in range(len(MEDIA)):
        own = np.flatnonzero(wanted & (rows["medium"] == medium))
        count = max(
            ALL_MIRRORED_PIECES, min(len(own), HALF_MIRRORED_PIECES) // 2, min(len(own) // 16, MOST_MIRRORED)
        )
        samples.append(own[np.lexsort((rows["outline"][own], rows["scan"][own]))[:count]])
    return np.sort(np.concatenate(samples))


def search_row(
    prepared: Prepared,
    row: int,
    options: JoinOptions,
    within: np.ndarray,
    *,
    chosen: np.ndarray | None = None,
    suggested: Sequence[int] = (),
) -> np.ndarray:
    """The candidates of a row, or of the mirror image of row n for `~n`. Their `a` is as in a `Pool`."""
    rows, real = prepared.rows, max(row, ~row)
    found = search_outline(
        prepared,
        max(row, 0),
        rows.may_meet(real) & within,
        options,
        MEDIA[rows.rows["medium"][real]],
        own=None if row == real else mirror_image(prepared.library, real, prepared.models),
        chosen=chosen if chosen is None or row == real else chosen[::-1],
        suggested=suggested,
    )
    return _numbered(found, row, len(rows))


def search_outline(
    prepared: Prepared,
    row: int,
    allowed: np.ndarray,
    options: JoinOptions,
    medium: str,
    *,
    own: Library | None = None,
    chosen: np.ndarray | None = None,
    suggested: Sequence[int] = (),
) -> np.ndarray:
    """Search `row` of `own`, or else of the library, by the method that the options name."""
    settings, models = options.settings_for(medium), prepared.models
    if options.paper:
        return search_by_paper(
            prepared.library, row, allowed, settings, options.paper, models, own=own, chosen=chosen
        )
    return search_piece(
        prepared.finder, row, allowed, settings, models, own=own, chosen=chosen, suggested=suggested
    )


def search_cost(prepared: Prepared, rows: Sequence[int], options: JoinOptions) -> int:
    """How many upright searches take about as long as `search_row` for all of these."""
    turning = np.array([options.settings_for(medium).any_rotation for medium in MEDIA])
    media = prepared.rows.rows["medium"][[max(row, ~row) for row in rows]]
    return int(np.where(turning[media], ANY_ROTATION_COST, 1).sum())


def _numbered(candidates: np.ndarray, row: int, rows: int) -> np.ndarray:
    candidates["a"] = row if row >= 0 else rows + ~row
    return candidates


@dataclass(frozen=True)
class _BlockSearch:
    """All that a worker needs, here or on another machine that sees the same folder."""

    prepared: Prepared
    options: JoinOptions
    within: np.ndarray

    def __call__(self, block: Mapping[int, Sequence[int]]) -> list[np.ndarray]:
        prepared = self.prepared
        return [
            search_row(prepared, row, self.options, self.within, suggested=hints)
            for row, hints in block.items()
        ]


class Lists:
    """The stored lists for one way of searching one library. Rows are as for `search_row`."""

    def __init__(
        self,
        collection: Collection,
        prepared: Prepared,
        options: JoinOptions,
        hints: Callable[[int], list[int]],
    ) -> None:
        """`hints` gives the rows that get a close look from a real row, however their edges fit."""
        self._hints = cache(hints)
        self._prepared, self._options, self._within = (
            prepared,
            options,
            CollectionFacts(collection, prepared).within(options.limits),
        )
        self._entries = collection.cache.open(
            LISTS, prepared.models.key, astuple(options.settings), repr(options.paper), options.limits
        )
        # An edit of metadata changes who is within the limits.
        scope = np.flatnonzero(self._within).tolist() if options.limits else []
        self._stamp = short_hash(prepared.rows.generation, scope, CANDIDATE.descr)

    def read(self, rows: Sequence[int]) -> Iterator[np.ndarray]:
        """The candidates of these rows, a block at a time."""
        for block in in_blocks(rows, LISTS_READ_AT_ONCE):
            found = [
                _numbered(np.frombuffer(packed, CANDIDATE, offset=4).copy(), row, len(self._within))
                for row, packed in self._stored(block)
            ]
            yield np.concatenate([np.empty(0, CANDIDATE), *found])

    def outdated(self, wanted: np.ndarray, mirrored: np.ndarray) -> list[int]:
        """The rows to search. A list may lack a newer piece, if that piece's own list is searched."""
        since, asked = (
            self._prepared.rows.rows["since"],
            [*np.flatnonzero(wanted).tolist(), *(~mirrored).tolist()],
        )
        newest = since[self._within & ~wanted].max(initial=1)
        sound = {
            row
            for block in in_blocks(asked, LISTS_READ_AT_ONCE)
            for row, packed in self._stored(block)
            if int.from_bytes(packed[:4]) >= max(newest, since[max(row, ~row)])
        }
        return [row for row in asked if row not in sound]

    def search(self, rows: Sequence[int], scheduler: str, progress: Progress) -> None:
        if not rows:
            return
        prepared, done = self._prepared, 0
        work = _BlockSearch(
            prepared,
            self._options,
            self._within,
        )
        blocks = [
            {row: self._hints(max(row, ~row)) for row in block} for block in in_blocks(rows, PIECES_PER_BLOCK)
        ]
        results = map_on_workers(
            work,
            blocks,
            scheduler=scheduler,
            # Each process holds its own copy of the index.
            most_processes=INDEX_MEMORY_BYTES // (INDEX_BYTES_PER_CODE * len(prepared.library.codes)),
            worth_processes=search_cost(prepared, rows, self._options) >= PIECES_WORTH_PROCESSES,
        )
        epoch = prepared.rows.epoch.to_bytes(4)
        for block, lists in zip(blocks, results, strict=True):
            self._entries.put(
                {self._key(row): epoch + one.tobytes() for row, one in zip(block, lists, strict=True)}
            )
            progress(tr("Searching"), done := done + len(block), len(rows))
        current = np.flatnonzero(prepared.rows.current)
        self._entries.keep_only({str(row) for row in (*current.tolist(), *(~current).tolist())})

    def _key(self, row: int) -> Key:
        return Key.of(str(row), self._stamp, self._hints(max(row, ~row)))

    def _stored(self, rows: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        found = self._entries.get_many(map(self._key, rows))
        return ((row, found[str(row)]) for row in rows if str(row) in found)
