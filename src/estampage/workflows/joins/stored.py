"""Rankings in the cache. Each has a name, and lasts while its pieces do, whatever their rows become."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from estampage.cache import Key, Shelf, pack_json
from estampage.collection import Collection
from estampage.joins.ranking.pairs import PAIR, best_first, pair_codes
from estampage.joins.ranking.scales import Calibration
from estampage.models import fingerprint
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import Prepared

ALL_PIECES, ALL_GROUPS, SAMPLE = "all pieces", "all groups", "sample"
"""Names of rankings. What a search of a part showed is named by the scope of its request."""
RANKINGS = Shelf("join-rankings", version=4, pack=bytes, unpack=bytes, keep=8)
REMEMBERED_RANKINGS = 3
_ROW_FIELDS = "a", "b", "third"
_remembered: dict[object, "Ranking"] = {}
"""What was read last, since the queue is read again after every verdict."""


@dataclass(frozen=True, eq=False)
class Ranking:
    pairs: np.ndarray
    """`PAIR`s, best first."""
    calibration: Calibration
    floors: list[float]
    """For each medium, the least evidence with which a candidate was ranked; empty if all were."""
    estimated: bool = False
    """Whether the calibration comes from a sample of the pieces."""


class Origin(NamedTuple):
    """What a stored ranking was made from."""

    stamp: str
    clock: int
    revision: str
    """With `clock`, the collection's at the time."""
    token: str = ""
    """Tells it from any other that was stored under its name."""


class RankingStore:
    """The rankings that were made with some options and the collection's present models."""

    def __init__(self, collection: Collection, prepared: Prepared, options: JoinOptions) -> None:
        self._prepared, models = prepared, prepared.models
        settings = options.search_stamp(models), options.loops, fingerprint(models.context), PAIR.descr
        self._entries = collection.cache.open(RANKINGS, *settings)

    def origins(self, names: Sequence[str]) -> dict[str, Origin]:
        """Return the origins of those of the rankings that are stored, by name. It reads no pairs."""
        found = self._entries.get_many(Key(name, "") for name in names)
        return {name: Origin(*json.loads(found[name])) for name in names if name in found}

    def get(self, name: str, stamp: str) -> Ranking | None:
        """Return a ranking if it is stored with this stamp."""
        origin = self.origins([name]).get(name)
        return self.layered([name]) if origin and origin.stamp == stamp else None

    def layered(self, names: Sequence[str]) -> Ranking | None:
        """Read those of the rankings that are stored as one, in which the first to have a pair wins it."""
        keys = [Key(f"{name} pairs", origin.token) for name, origin in self.origins(names).items()]
        memory = *keys, self._prepared.stamp
        if (ranking := _remembered.pop(memory, None)) is None:
            found = self._entries.get_many(keys)
            if not keys or len(found) < len(keys):
                return None
            ranking = layer([self._unpack(found[key.subject]) for key in keys])
        _remembered[memory] = ranking
        for old in list(_remembered)[:-REMEMBERED_RANKINGS]:
            _remembered.pop(old, None)
        return ranking

    def put(self, name: str, ranking: Ranking, origin: Origin) -> None:
        """Store a ranking in place of any of that name, with the ids of the pieces that it names."""
        pairs, origin = ranking.pairs.copy(), origin._replace(token=secrets.token_hex(8))
        named = np.union1d([pairs[field] for field in _ROW_FIELDS], [-1])
        for field in _ROW_FIELDS:
            pairs[field] = np.searchsorted(named, pairs[field])
        facts = pack_json([len(named) - 1, ranking.calibration.to_json(), ranking.floors, ranking.estimated])
        packed = b"".join([facts, b"\n", self._prepared.rows.ids[named[1:]].tobytes(), pairs.tobytes()])
        self._entries.put({Key(name, ""): pack_json(origin), Key(f"{name} pairs", origin.token): packed})

    def keep_only(self, scopes: Sequence[str]) -> None:
        """Delete what the searches of all other scopes showed."""
        names = ALL_PIECES, ALL_GROUPS, SAMPLE, *scopes
        self._entries.keep_only({*names, *(f"{name} pairs" for name in names)})

    def _unpack(self, packed: bytes) -> Ranking:
        """Read a ranking by the present rows, without the pairs of pieces that have gone or changed."""
        start = packed.index(b"\n") + 1
        count, calibration, *facts = json.loads(packed[:start])
        ids = np.frombuffer(packed, np.uint64, count, start)
        rows = np.append(-1, self._prepared.rows.rows_of_ids(ids))
        pairs = np.frombuffer(packed, PAIR, offset=start + ids.nbytes).copy()
        for field in _ROW_FIELDS:
            pairs[field] = rows[pairs[field]]
        present = (pairs["a"] >= 0) & (pairs["b"] >= 0)
        return Ranking(pairs.compress(present), Calibration.from_json(calibration), *facts)


def layer(rankings: Sequence[Ranking]) -> Ranking:
    """Make one ranking of several, in which the first to have a pair, or a group's fit to it, wins it."""
    if len(filled := [one for one in rankings if len(one.pairs)] or rankings[:1]) == 1:
        return replace(rankings[0], pairs=filled[0].pairs)
    pairs = np.concatenate([one.pairs for one in rankings])
    layers = np.repeat(np.arange(len(rankings)), [len(one.pairs) for one in rankings])
    codes = 2 * pair_codes(pairs["a"], pairs["b"]) + (pairs["group"] != 0)
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    return replace(rankings[0], pairs=best_first(pairs.compress(layers == layers[firsts[places]])))
