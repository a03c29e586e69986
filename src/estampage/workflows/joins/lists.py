"""Each piece's own list of candidates: searched in blocks, stored at once, and not searched twice."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from estampage.collection import Collection
from estampage.collection.cache import short_hash
from estampage.joins.ranking.traits import TRAITS, read_trait
from estampage.joins.search import CANDIDATE, SHIPPED, JoinModels, SearchSettings, search_piece
from estampage.models import fingerprint
from estampage.parallel import in_blocks, map_blocks, map_on_workers
from estampage.progress import Progress
from estampage.workflows.joins.library_files import open_library
from estampage.workflows.joins.library_rows import LibraryRows
from estampage.workflows.joins.preparing import Prepared

PIECES_PER_BLOCK = 16
PIECES_WORTH_PROCESSES = 300
INDEX_MEMORY_BYTES = 2 * 10**9
INDEX_BYTES_PER_POINT = 20


def rows_within(roster: LibraryRows, limits: Mapping[str, str]) -> np.ndarray:
    """Which current rows have the wanted material, period and findspot, or none on record."""
    within = roster.current
    for trait, wanted in limits.items():
        values = roster.rows["traits"][:, TRAITS.index(trait)]
        within &= (values == 0) | (values == roster.number_of(read_trait(trait, wanted)))
    return within


@dataclass(frozen=True)
class _BlockSearch:
    """All that a worker needs, here or on another machine that sees the same folder."""

    folder: Path
    token: str
    epoch: int
    settings: SearchSettings
    limits: Mapping[str, str]
    tuned: JoinModels | None
    """None for the shipped models, of which a worker has its own copy."""

    def __call__(self, rows: Sequence[int]) -> list[np.ndarray]:
        roster, finder = open_library(self.folder, self.token, self.epoch)
        within, models = rows_within(roster, self.limits), self.tuned or SHIPPED
        return [
            search_piece(finder, row, roster.partners_of(row) & within, self.settings, models) for row in rows
        ]


class Lists:
    """The stored lists for one way of searching one library. Each is stamped with its roster's epoch."""

    def __init__(
        self, collection: Collection, prepared: Prepared, settings: SearchSettings, limits: Mapping[str, str]
    ) -> None:
        roster, models = prepared.roster, prepared.models
        tuned = None if models == SHIPPED else models
        self._cache, self._roster = collection.cache, roster
        self._search = _BlockSearch(
            prepared.folder, str(roster.token), int(roster.epoch), settings, limits, tuned
        )
        # An edit of metadata changes who is within the limits, so limited lists last for one revision.
        scope = [sorted(limits.items()), str(roster.revision)] if limits else []
        networks = [fingerprint(path) for path in (models.seam, models.strip, models.ranker)]
        self._shelf = f"join lists {short_hash(str(roster.token), astuple(settings), scope, networks)}"
        self.found: dict[int, np.ndarray] = {}
        self._epochs = np.zeros(len(roster.rows), int)

    def load(self, rows: Iterable[int]) -> None:
        """Read what is stored for rows that have been searchable ever since."""
        for block in in_blocks([str(row) for row in rows if row not in self.found], 5000):
            for key, stored in self._cache.get_many(self._shelf, block).items():
                row, epoch = int(key), int.from_bytes(stored[:4])
                if epoch >= self._roster.rows["since"][row]:
                    self.found[row], self._epochs[row] = np.frombuffer(stored, CANDIDATE, offset=4), epoch

    def outdated(self, wanted: np.ndarray, within: np.ndarray) -> list[int]:
        """The `wanted` rows to search. A newer piece that is searched itself spares the older ones."""
        unsearched = within & ~wanted & (self._epochs == 0)
        newest = self._roster.rows["since"][unsearched].max(initial=1)
        return np.flatnonzero(wanted & (self._epochs < newest)).tolist()

    def search(self, rows: Sequence[int], scheduler: str, progress: Progress) -> None:
        blocks, stamp, done = in_blocks(rows, PIECES_PER_BLOCK), self._search.epoch.to_bytes(4), 0
        if scheduler or len(rows) >= PIECES_WORTH_PROCESSES:
            # Each process holds its own copy of the index.
            processes = INDEX_MEMORY_BYTES // (INDEX_BYTES_PER_POINT * int(self._roster.lengths[1]))
            results = map_on_workers(self._search, blocks, scheduler=scheduler, most_processes=processes)
        else:
            results = (map_blocks if len(blocks) > 1 else map)(self._search, blocks)
        for block, lists in zip(blocks, results, strict=True):
            self._cache.put(
                self._shelf, {str(row): stamp + one.tobytes() for row, one in zip(block, lists, strict=True)}
            )
            self.found.update(zip(block, lists, strict=True))
            progress("Searching", done := done + len(block), len(rows))
