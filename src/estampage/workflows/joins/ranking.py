"""Ranking a collection's candidates in the light of its metadata, texts and duplicates.

Verdicts on joins have no part in it. They are laid over a ranking when it is read, so that a verdict costs
no time, and the probabilities stay true of the pairs that are left.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from estampage.collection import Collection, kinds
from estampage.collection.cache import pack_json, short_hash
from estampage.collection.verdicts import read_verdicts
from estampage.joins.ranking.calibration import in_this_pose
from estampage.joins.ranking.pairs import PAIR, as_pairs, merge_directions, own_score, pair_codes
from estampage.joins.ranking.pool import MEDIA, Pool, no_facts
from estampage.joins.ranking.scales import Scale, score_alone
from estampage.joins.ranking.scoring import rank_pairs
from estampage.joins.ranking.weights import ContextWeights
from estampage.workflows.joins.facts import CollectionFacts
from estampage.workflows.joins.library_rows import LibraryRows
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import Prepared

HINTS = 10
MOST_CANDIDATES = 400_000
"""About so many of the best contend with each other. Any others are scored by themselves when listed."""
PART = np.dtype([("row", "<i4"), ("source", "S16"), ("outline", "<i4")])


@dataclass(frozen=True, eq=False)
class Ranking:
    """`PAIR`s, best first."""

    pairs: np.ndarray
    scales: list[Scale]
    """One for each of `MEDIA`."""
    parts: np.ndarray
    """The `PART`s that the pairs name, by which they are found again in a later generation of the library."""
    generation: str
    witnesses: dict[str, str] = field(default_factory=dict)
    complete: bool = True
    """Whether every candidate of the search is among the pairs."""

    @classmethod
    def of(cls, pairs: np.ndarray, scales: list[Scale], rows: LibraryRows) -> "Ranking":
        named = np.setdiff1d([pairs["a"], pairs["b"], pairs["third"]], [-1])
        parts = np.zeros(len(named), PART)
        parts["row"], parts[["source", "outline"]] = named, rows.rows[["source", "outline"]][named]
        return cls(pairs[np.argsort(-pairs["score"], kind="stable")], scales, parts, rows.generation)

    def pairs_in(self, rows: LibraryRows) -> np.ndarray:
        """The pairs whose pieces are still in the library, by their rows there."""
        if self.generation == rows.generation:
            return self.pairs
        present = {part: row for row, part in enumerate(rows.rows[["source", "outline"]].tolist())}
        now = np.full(self.parts["row"].max(initial=0) + 2, -1)
        now[self.parts["row"]] = [
            present.get(part, -1) for part in self.parts[["source", "outline"]].tolist()
        ]
        pairs = self.pairs.copy()
        for name in ("a", "b", "third"):
            pairs[name] = now[pairs[name]]
        return pairs[(pairs["a"] >= 0) & (pairs["b"] >= 0)]

    def pack(self) -> bytes:
        scales = [scale.to_json() for scale in self.scales]
        facts = pack_json([len(self.parts), scales, self.generation, self.witnesses, self.complete])
        return b"".join([facts, b"\n", self.parts.tobytes(), self.pairs.tobytes()])

    @classmethod
    def unpack(cls, packed: bytes) -> "Ranking":
        start = packed.index(b"\n") + 1
        count, scales, *facts = json.loads(packed[:start])
        parts = np.frombuffer(packed, PART, count, start)
        pairs = np.frombuffer(packed, PAIR, offset=start + parts.nbytes)
        return cls(pairs, [Scale.from_json(scale) for scale in scales], parts, *facts)


def confirmed_duplicates(collection: Collection) -> list[tuple[str, str]]:
    """The keys of the fragments of each pair."""
    verdicts = read_verdicts(collection, kinds.DUPLICATE)
    return sorted((one.a.fragment_key, one.b.fragment_key) for one in verdicts if one.status == "accepted")


class Ranker:
    """Ranks the candidates of the `wanted` rows of a collection as it now is."""

    def __init__(
        self, collection: Collection, prepared: Prepared, options: JoinOptions, wanted: np.ndarray
    ) -> None:
        self.prepared, self.options = prepared, options
        self.given = CollectionFacts(collection, prepared)
        self._duplicates = confirmed_duplicates(collection)
        self.bones = prepared.rows.bones(self._duplicates)
        # A fragment's joins are its duplicates' too.
        self.wanted = np.isin(self.bones, self.bones[wanted]) & prepared.rows.current
        self.within = self.given.within(options.limits)

    @cached_property
    def stamp(self) -> str:
        """Changes with all that a ranking rests on."""
        return short_hash(
            [self.prepared.revision, self.prepared.stamp, self.prepared.models.key],
            [self.options.to_json(), self._duplicates, self.given.stamp],
        )

    def rank(self, lists: Iterable[np.ndarray], decoys: np.ndarray, mirrored: np.ndarray) -> Ranking:
        """Rank the wanted rows' `lists` of candidates, with the `decoys` that the `mirrored` rows found."""
        pool, library = self.pool(mirrored), self.prepared.library
        decoys = decoys[pool.may_join(pool.real[decoys["a"]], decoys["b"])]
        # Each decoy stands for several candidates, so the decoys tell in advance which will be the best.
        floors = np.full(len(MEDIA), -np.inf)
        share = MOST_CANDIDATES / max(1.0, len(decoys) * self.wanted.sum() / max(1, len(mirrored)))
        for medium in np.unique(pool.medium_of(decoys)) if share < 1 else ():
            floors[medium] = np.quantile(own_score(decoys[pool.medium_of(decoys) == medium]), 1 - share)

        def leading(block: np.ndarray) -> np.ndarray:
            return np.asarray(block[own_score(block) >= floors[pool.medium_of(block)]])

        found = np.concatenate([decoys[:0], *map(leading, lists)])
        witnessed = self.given.older_scan_candidates[: 0 if self.options.is_paper else None]
        witnessed = witnessed[self.wanted[witnessed["a"]] | self.wanted[witnessed["b"]]]
        found = found[
            ~np.isin(pair_codes(found["a"], found["b"]), pair_codes(witnessed["a"], witnessed["b"]))
        ]
        witnessed = replace(pool, any_rotation=np.ones_like(pool.any_rotation)).examine(witnessed)
        found = np.concatenate([found, witnessed[witnessed["points_a"] > 0]])
        pairs = merge_directions(found[pool.may_join(found["a"], found["b"])], self.bones, library)

        pairs, calibration = rank_pairs(
            np.concatenate([pairs, as_pairs(leading(decoys))]),
            pool,
            ContextWeights.read(self.prepared.models.context),
            rivals=not self.options.is_paper,
            loops=self.options.loops,
        )
        pairs = pairs[~pool.is_mirror(pairs["a"])]
        ranking = Ranking.of(
            pairs[self.wanted[pairs["a"]] | self.wanted[pairs["b"]]], calibration.scales, self.prepared.rows
        )
        return replace(ranking, complete=bool(share >= 1))

    def score_alone(self, candidates: np.ndarray, scales: list[Scale]) -> np.ndarray:
        """Further candidates as `PAIR`s, by a ranking's scales but without its rivals and loops."""
        pool = self._plain_pool
        pairs = as_pairs(candidates[pool.may_join(candidates["a"], candidates["b"])])
        pairs["facts"] = pool.weigh_facts(pairs, pool)
        media = pool.medium_of(pairs)
        pairs["score"] = in_this_pose(score_alone(pairs, media, scales), media)
        return pairs

    def hints(self, row: int) -> list[int]:
        """The rows whose texts earn them a close look from this one, however their edges fit."""
        return [] if self.options.is_paper else sorted(self.given.text_partners(row, HINTS))

    def examine(self, posed: np.ndarray) -> np.ndarray:
        return self._plain_pool.examine(posed)

    def pool(self, mirrored: np.ndarray) -> Pool:
        rows, eligible = self.prepared.rows, self.within | self.wanted

        def may_join(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            return np.asarray(
                rows.may_meet(a, b) & (self.bones[a] != self.bones[b]) & eligible[a] & eligible[b]
            )

        turning = np.array([self.options.settings_for(medium).any_rotation for medium in MEDIA])
        media = rows.rows["medium"]
        partners = rows.partner_counts(self.within)
        prepared = self.prepared
        return Pool(
            prepared.library,
            mirrored,
            prepared.models,
            media,
            turning[media],
            self.wanted,
            partners,
            may_join,
            no_facts if self.options.is_paper else self.given.log_odds,
        )

    @cached_property
    def _plain_pool(self) -> Pool:
        return self.pool(np.empty(0, int))
