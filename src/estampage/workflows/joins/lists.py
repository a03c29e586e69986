"""The one store of each piece's own candidates, and of its mirror image's.

A piece's candidates depend on the other pieces. So a ledger counts the pieces that come and go, and a list is
searched again once too many have, or once a newer piece's list names its piece. Whatever the order of adding,
the lists are then those of a fresh search, or differ from them in a few weak candidates.
"""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from estampage.cache import Job, Key, Results, Shelf, Stage, short_hash
from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.evidence.half_signs import look_at_signs
from estampage.joins.paper.search import search_by_paper
from estampage.joins.ranking.pool import MEDIA, mirror_image
from estampage.joins.search import CANDIDATE, SearchSettings, search_piece
from estampage.messages import tr_later
from estampage.parallel import in_blocks
from estampage.progress import Progress
from estampage.workflows.joins.hints import HintedList, TextHints
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import Prepared

EXACT_PIECES = 500
"""Up to so many pieces, every list is searched again after any change."""
TOLERATED_CHANGE = 0.02
"""Among more, a list lasts until this share of the pieces has come or gone."""
TOLERATED_CHANGE_OF_DECOYS = 0.005
"""A mirror image's list lasts less long: no newcomer names it, and every probability rests on it."""
ANY_ROTATION_COST = 4
SEARCHES_WORTH_PROCESSES = 300
LISTS_READ_AT_ONCE = 2000
UNINDEXED_PIECES = 500
"""Up to so many allowed partners, each is compared point by point, since the index would pass over most."""
INDEX_MEMORY_BYTES = 2 * 10**9
INDEX_BYTES_PER_CODE = 40

_LISTED = np.dtype([("partner", "<u8"), ("candidate", CANDIDATE)])
"""Rows change with the library, so a stored candidate names its partner by the piece's id."""
_LEDGER = np.dtype([("piece", "<u8"), ("arrived", "<i8"), ("own", "<i8"), ("mirror", "<i8")])
"""How many changes had been counted when a piece arrived, and when its two lists were searched; else 0."""
_LEDGER_KEY = Key("ledger", "")


def search_row(
    prepared: Prepared,
    row: int,
    options: JoinOptions,
    *,
    allowed: np.ndarray | bool = True,
    top: int = SearchSettings.top,
    mirror: bool = False,
    own: Library | None = None,
    chosen: np.ndarray | None = None,
    hints: Sequence[int] = (),
) -> np.ndarray:
    """Search a row, its `mirror` image, or an `own` piece in its place, and return the `CANDIDATE`s.

    `chosen` limits it to some points of the ring. `hints` are rows that get a close look however they fit.
    """
    rows, models = prepared.rows, prepared.models
    are_few = allowed is not True and np.count_nonzero(allowed) <= UNINDEXED_PIECES
    settings = options.settings_for(MEDIA[rows.medium[row]], top)
    meets = rows.may_meet(row, mirror=mirror)
    allowed = meets if allowed is True else meets & allowed
    if mirror:
        own, chosen = mirror_image(prepared.library, row, models), None if chosen is None else chosen[::-1]
    at = 0 if own else row
    if paper := options.paper:
        found = search_by_paper(
            prepared.library, at, allowed, settings, paper, models, own=own, chosen=chosen
        )
    else:
        finder = Finder(prepared.library) if are_few else prepared.finder
        found = search_piece(finder, at, allowed, settings, models, own=own, chosen=chosen, suggested=hints)
        look_at_signs(found, own or prepared.library, at, prepared.library)
    found["a"] = row + mirror * len(rows)
    return found


class _Query(NamedTuple):
    key: str
    row: int
    mirror: bool


def _search_query(
    prepared: Prepared, options: JoinOptions, top: int, allowed: np.ndarray | bool, query: _Query, job: Job
) -> bytes:
    """Search one piece or mirror image, in any process, and pack its list."""
    hints = prepared.rows.rows_of_ids(np.array(job.inputs["hints"], np.uint64))
    hints = hints[hints >= 0].tolist()
    found = search_row(
        prepared, query.row, options, allowed=allowed, top=top, mirror=query.mirror, hints=hints
    )
    listed = np.empty(len(found), _LISTED)
    listed["partner"], listed["candidate"] = prepared.rows.ids[found["b"]], found
    return listed.tobytes()


@dataclass(eq=False)
class CandidateLists:
    """The lists of one way of searching. Longer or limited ones are kept apart from those that are ranked."""

    collection: Collection
    prepared: Prepared
    options: JoinOptions
    hints: TextHints | None
    progress: Progress
    scheduler: str
    top: int = SearchSettings.top
    allowed: np.ndarray | bool = True
    searched: int = field(default=0, init=False)
    """How many pieces `update` has searched, not counting holes and mirror images."""

    def __post_init__(self) -> None:
        ids, options, allowed = self.prepared.rows.ids, self.options, self.allowed
        is_ranked = self.top == SearchSettings.top and allowed is True
        name = "join-candidates" if is_ranked else "join-more-candidates"
        limit = allowed is True or ids[allowed].tolist()
        settings = short_hash(options.search_stamp(self.prepared.models), self.top, limit)
        self._settings = settings
        self.costs = np.take(
            [ANY_ROTATION_COST if options.settings_for(one).any_rotation else 1 for one in MEDIA],
            self.prepared.rows.medium,
        )
        """For each row, as how many upright searches its own counts."""
        self._stage = Stage(
            name,
            3,
            partial(_search_query, self.prepared, options, self.top, allowed),
            title=tr_later("Searching"),
            inputs=self._inputs,
            settings=lambda: settings,
            pack=bytes,
            unpack=bytes,
            per_scan=False,
            keep=4,
            worth_processes=SEARCHES_WORTH_PROCESSES // int(self.costs.max(initial=1)),
            # Each process holds its own copy of the index.
            most_processes=INDEX_MEMORY_BYTES
            // (INDEX_BYTES_PER_CODE * len(self.prepared.library.codes) + 1),
        )
        self._ledgers = self.collection.cache.open(Shelf(f"{name}-ledger", 1, bytes, bytes, keep=4), settings)
        self._changes, self._ledger = _ledger_now(self._ledgers.get(_LEDGER_KEY), self.prepared)

    def update(self, rows: np.ndarray, mirrored: Sequence[int] = (), *, exact: bool = False) -> None:
        """Search those of the rows, and of the `mirrored` rows' images, whose lists are missing or too old.

        With `exact`, a list is too old after any change.
        """
        self._search(self._due(rows, mirrored, exact))
        ledger, newest = self._ledger, np.zeros(len(self._ledger), int)
        newcomers = (ledger["arrived"] > ledger["own"][rows].min(initial=self._changes)) & (ledger["own"] > 0)
        for found in self.read(np.flatnonzero(newcomers)):
            np.maximum.at(newest, found["b"], ledger["arrived"][found["a"]])
        if len(named := rows[newest[rows] > ledger["own"][rows]]):
            self._search(self._due(named, (), exact=True))

    def cost(self, rows: np.ndarray, mirrored: Sequence[int]) -> int:
        """Estimate the work of `update`, in searches of an upright piece."""
        results = replace(self)._due(rows, mirrored, exact=False)
        missing = results.missing(self._stage)
        return int(self.costs[[one.row for one in results.subjects if one.key in missing]].sum())

    def read(self, rows: Sequence[int] | np.ndarray, *, mirror: bool = False) -> Iterator[np.ndarray]:
        """Yield the `CANDIDATE`s of updated rows, or of their `mirror` images, many rows at a time."""
        for queries in in_blocks(self._queries(rows, mirror), LISTS_READ_AT_ONCE):
            packed = []
            for _, value in Results(self.collection, queries, self._stage).values(self._stage):
                if isinstance(value, EstampageError):
                    raise value
                packed.append(value)
            listed = np.frombuffer(b"".join(packed), _LISTED)
            found, lengths = listed["candidate"].copy(), [len(one) // _LISTED.itemsize for one in packed]
            found["a"] = np.repeat([one.row + mirror * len(self._ledger) for one in queries], lengths)
            found["b"] = self.prepared.rows.rows_of_ids(listed["partner"])
            yield found[found["b"] >= 0]

    def drop_departed(self) -> None:
        """Delete the lists of pieces that are no longer in the collection."""
        rows = range(len(self._ledger))
        keys = {one.key for mirror in (False, True) for one in self._queries(rows, mirror)}
        Results(self.collection, [], self._stage).entries(self._stage).keep_only(keys)

    def _queries(self, rows: Sequence[int] | np.ndarray, mirror: bool) -> list[_Query]:
        ids = self.prepared.rows.ids
        return [_Query(f"{ids[row]}{' mirror' * mirror}", int(row), mirror) for row in rows]

    def _due(self, rows: np.ndarray, mirrored: Sequence[int], exact: bool) -> Results[_Query]:
        """Date the lists that are too old to now, which makes the stored ones stale, and plan all of them."""
        count = len(self._ledger)
        for dates, asked, share in (
            (self._ledger["own"], rows, TOLERATED_CHANGE),
            (self._ledger["mirror"], np.array(mirrored, int), TOLERATED_CHANGE_OF_DECOYS),
        ):
            oldest = self._changes - (0 if exact or count <= EXACT_PIECES else int(share * count))
            dates[asked[dates[asked] < oldest]] = self._changes
        queries = [*self._queries(rows, False), *self._queries(mirrored, True)]
        return Results(self.collection, queries, self._stage)

    def _search(self, results: Results[_Query]) -> None:
        if missing := results.missing(self._stage):
            self._ledgers.put({_LEDGER_KEY: self._changes.to_bytes(8) + self._ledger.tobytes()})
            results.compute(self.progress, self.scheduler)
            rows = [one.row for one in results.subjects if one.key in missing and not one.mirror]
            self.searched += int(np.count_nonzero(~self.prepared.rows.is_hole[rows]))

    def _inputs(self, _: Collection, queries: Sequence[_Query]) -> Iterator[dict[str, object]]:
        """Give what each list's stamp is made of: its date, and the ids of the pieces that texts suggest."""
        dates = self._ledger["own"], self._ledger["mirror"]
        lists = [HintedList(query.key, query.row, int(dates[query.mirror][query.row])) for query in queries]
        hints = self.hints.of_lists(lists, self._settings) if self.hints else [[] for _ in lists]
        return ({"date": one.date, "hints": own} for one, own in zip(lists, hints, strict=True))


def _ledger_now(stored: bytes | None, prepared: Prepared) -> tuple[int, np.ndarray]:
    """Carry a stored ledger over to the present rows. Returns the count of all changes so far, and it."""
    # A new count starts at random, so that no list of a lost ledger passes for one of this.
    stored = stored or (2**32 + secrets.randbits(48)).to_bytes(8)
    earlier = np.frombuffer(stored, _LEDGER, offset=8)
    rows, ledger = prepared.rows.rows_of_ids(earlier["piece"]), np.zeros(len(prepared.rows), _LEDGER)
    changes = int.from_bytes(stored[:8]) + len(earlier) + len(ledger) - 2 * int(np.count_nonzero(rows >= 0))
    ledger["piece"], ledger["arrived"] = prepared.rows.ids, changes
    ledger[rows[rows >= 0]] = earlier[rows >= 0]
    return changes, ledger
