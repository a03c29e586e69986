"""The join search as it would run if nobody had ever recorded a join."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from estampage.collection import Collection, kinds
from estampage.collection.database import AMONG, Database, listed
from estampage.collection.log import Log
from estampage.joins.ranking.pairs import best_first, not_among
from estampage.joins.search import SearchSettings, turned_round
from estampage.progress import Progress
from estampage.workflows.estimates.asking import read_and_estimate
from estampage.workflows.estimates.requested import own_groups, record_estimates
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import Prepared
from estampage.workflows.joins.scopes import Scope
from estampage.workflows.joins.searcher import Searcher

_JOIN_KINDS = kinds.JOIN.name, kinds.JOIN_SOURCE.name


@contextmanager
def without_joins(collection: Collection) -> Iterator[Collection]:
    """Open the same scans and cache with a passing copy of the decisions, in which no join was decided.

    Whatever reads it cannot learn of a join by any route, and whatever it records is thrown away.
    """
    with TemporaryDirectory() as folder, Collection(collection.folder) as blind:
        original, copy = blind.database, Database(Path(folder) / "blind.sqlite")
        original.connection.backup(copy.connection)
        original.close()
        blind.database, blind.log = copy, Log(copy)
        with copy.transaction():
            for table in ("standing", "decisions"):
                copy.query(f"DELETE FROM {table} WHERE kind {AMONG}", [listed(_JOIN_KINDS)])
        if own_groups(blind):  # They were learnt from values that joins had passed on, too.
            record_estimates(blind, own_groups={})
        yield blind


def blind_lists(
    collection: Collection,
    prepared: Prepared,
    fragment_keys: Sequence[str],
    *,
    any_rotation: bool,
    pictures_only: bool,
    progress: Progress,
) -> tuple[dict[int, np.ndarray], np.ndarray]:
    """Search some fragments against the collection `without_joins`.

    Returns the `PAIR`s of each one's best partners under the number of its bone, and every row's bone.
    """
    if not fragment_keys:
        return {}, prepared.rows.bones([])
    with without_joins(collection) as blind, threadpool_limits(1, "blas"):
        if not pictures_only:
            read_and_estimate(blind, progress=progress)
        searcher = Searcher(blind, prepared, JoinOptions(any_rotation, blind=True), progress)
        bones, top = searcher.ranker.bones, SearchSettings.top
        wanted = np.isin(bones, bones[prepared.rows.where("fragment", *fragment_keys)])
        ranking = searcher.rank_part(wanted)
        pairs = ranking.pairs
        pairs = np.concatenate([pairs[wanted[pairs["a"]]], turned_round(pairs[wanted[pairs["b"]]])])
        if read_weak := searcher.weak_pairs_reader(ranking, Scope(wanted, np.ones_like(wanted)), top):
            pairs = np.concatenate([pairs, not_among(read_weak(np.flatnonzero(wanted)), pairs, bones)])
    return _best_partners(best_first(pairs), bones, top), bones


def _best_partners(pairs: np.ndarray, bones: np.ndarray, top: int) -> dict[int, np.ndarray]:
    """Part ranked pairs by a's bone, and keep the best pair with each of its `top` partners."""
    pairs = pairs[np.argsort(bones[pairs["a"]], kind="stable")]
    firsts = np.unique(bones[pairs["a"]], return_index=True)
    lists = np.split(pairs, firsts[1])[1:]
    return {
        bone: own[np.sort(np.unique(bones[own["b"]], return_index=True)[1])[:top]]
        for bone, own in zip(firsts[0].tolist(), lists, strict=True)
    }
