"""Ranking candidates in the light of a collection's properties, texts and duplicates.

Verdicts on joins have no part in it. They are laid over a ranking when it is read, so that a verdict costs
no time, and the probabilities stay true of the pairs that are left.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from estampage.cache import short_hash
from estampage.collection import Collection, kinds
from estampage.collection.verdicts import Verdict, of_one_bone, read_verdicts
from estampage.joins.ranking.calibration import in_this_pose
from estampage.joins.ranking.pairs import as_pairs, merge_directions, not_among, own_score, pair_codes
from estampage.joins.ranking.pool import MEDIA, Pool, no_facts
from estampage.joins.ranking.scales import Calibration, score_alone
from estampage.joins.ranking.scoring import rank_pairs
from estampage.joins.ranking.weights import ContextWeights
from estampage.workflows.duplicates.results import verified_duplicates
from estampage.workflows.joins.facts import CollectionFacts
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import Prepared
from estampage.workflows.joins.stored import Ranking

MOST_CANDIDATES = 400_000
"""About so many of the best contend with each other. Any others are scored by themselves when listed."""


def bones_of_rows(collection: Collection, prepared: Prepared) -> np.ndarray:
    """Give each row a number that it shares with its fragment's rows and those of confirmed duplicates."""
    return prepared.rows.bones(_fragment_keys(of_one_bone(read_verdicts(collection, kinds.DUPLICATE))))


def _fragment_keys(verdicts: Iterable[Verdict]) -> list[tuple[str, str]]:
    return sorted((one.a.fragment_key, one.b.fragment_key) for one in verdicts if one.status == "accepted")


class Ranker:
    """Turns candidates into ranked pairs, for the collection as it was when this was made."""

    def __init__(self, collection: Collection, prepared: Prepared, options: JoinOptions) -> None:
        self.prepared, self.options, rows = prepared, options, prepared.rows
        self.facts = CollectionFacts(collection, prepared, older_scans=not options.blind)
        decided = read_verdicts(collection, kinds.DUPLICATE)
        confirmed = _fragment_keys(of_one_bone(decided))
        verified = sorted({*verified_duplicates(collection), *_fragment_keys(decided)})
        self.bones = rows.bones(confirmed)
        self.stamp = short_hash(prepared.stamp, self.facts.stamp, confirmed, verified)
        """Changes with all that a ranking rests on."""
        fragments = rows.fragments_holding(key for pair in verified for key in pair)
        self._verified = pair_codes(fragments[::2], fragments[1::2])
        self.pool = Pool(
            prepared.library,
            np.empty(0, int),
            prepared.models,
            media=rows.medium,
            searched=np.ones(len(rows), bool),
            partners=rows.partner_counts(),
            may_join=self.may_join,
            weigh_facts=self.facts.log_odds if options.weighs_context else no_facts,
            twins=rows.bones(verified) if verified else None,
        )

    def may_join(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Tell which pairs of rows may be proposed: those that may meet, and are not duplicates."""
        rows = self.prepared.rows
        is_verified = np.isin(pair_codes(rows.fragment[a], rows.fragment[b]), self._verified)
        return np.asarray(rows.may_meet(a, b) & (self.bones[a] != self.bones[b]) & ~is_verified)

    def floors(self, decoys: np.ndarray, mirrored: int) -> list[float]:
        """Tell from the decoys of so many pieces what evidence the best `MOST_CANDIDATES` will have."""
        share = MOST_CANDIDATES / max(1.0, len(decoys) * len(self.bones) / max(1, mirrored))
        by_medium = (own_score(decoys[self.pool.medium_of(decoys) == one]) for one in range(len(MEDIA)))
        return [float(np.quantile(own, 1 - share)) if len(own) else -np.inf for own in by_medium if share < 1]

    def leading(self, candidates: np.ndarray, floors: list[float]) -> np.ndarray:
        """Keep the candidates or decoys that may be proposed, and that reach their medium's floor."""
        if floors:
            candidates = candidates[own_score(candidates) >= np.take(floors, self.pool.medium_of(candidates))]
        return np.asarray(candidates[self.may_join(self.pool.real[candidates["a"]], candidates["b"])])

    def merge(self, candidates: np.ndarray, searched: np.ndarray) -> np.ndarray:
        """Make `PAIR`s of the `searched` rows' candidates, and of the joins that older scans show of them."""
        seen = self.facts.older_scan_candidates[: None if self.options.weighs_context else 0]
        seen = self.leading(seen[searched[seen["a"]] | searched[seen["b"]]], [])
        seen = self.pool.examine(seen)
        candidates = np.concatenate([not_among(candidates, seen), seen[seen["points_a"] > 0]])
        return merge_directions(candidates, self.bones, self.prepared.library)

    def rank(
        self,
        pairs: np.ndarray,
        searched: np.ndarray,
        *,
        like: Ranking | None = None,
        mirrored: np.ndarray | None = None,
        loops: bool = True,
    ) -> Ranking:
        """Rank the `PAIR`s of the `searched` rows, calibrated `like` another ranking or else by decoys.

        The decoys stand among the pairs, and come from the `mirrored` rows.
        """
        pool = replace(
            self.pool, searched=searched, mirrored=self.pool.mirrored if mirrored is None else mirrored
        )
        pairs, calibration = rank_pairs(
            pairs,
            pool,
            ContextWeights.read(self.prepared.models.context),
            like.calibration if like else None,
            rivals=self.options.weighs_context,
            loops=loops and self.options.loops,
        )
        return (
            replace(like, pairs=pairs)
            if like
            else Ranking(pairs[~pool.is_mirror(pairs["a"])], calibration, [])
        )

    def score_alone(self, candidates: np.ndarray, calibration: Calibration) -> np.ndarray:
        """Score further candidates as `PAIR`s, by a ranking's scales but without its rivals and loops."""
        pairs = as_pairs(self.leading(candidates, []))
        pairs["facts"], media = self.pool.weigh_facts(pairs, self.pool), self.pool.medium_of(pairs)
        pairs["score"] = in_this_pose(score_alone(pairs, media, calibration.scales), media)
        return pairs
