"""Ranking a collection's candidates in the light of its decisions and metadata, and keeping the result."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from estampage.collection import Collection
from estampage.collection.cache import short_hash
from estampage.imaging.geometry import Pose
from estampage.joins.edges.index import Finder
from estampage.joins.ranking import traits
from estampage.joins.ranking.pairs import (
    PAIR,
    ContextWeights,
    RankingContext,
    merge_directions,
    pair_codes,
    rank_pairs,
)
from estampage.joins.search import CANDIDATE, SearchSettings, best_for_each, examine
from estampage.workflows.duplicates.links import side_by_side
from estampage.workflows.joins.library_files import map_library
from estampage.workflows.joins.library_rows import LibraryRows
from estampage.workflows.joins.preparing import Prepared, collection_models, library_folder
from estampage.workflows.joins.verdicts import JoinRecord

SHELF = f"join ranking {short_hash(PAIR.descr)}"
PAIRS_STORED = 50_000
OLDER_SCAN_LOG_ODDS = 14.0
"""Set by judgement, not measured: enough to bring a pair with a middling seam to the top of the list."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """`PAIR`s, best first."""

    pairs: np.ndarray
    partners: float
    """The estimated number of findable partners of an average piece."""
    witnesses: dict[str, str]
    """Under a pair's code: the key of an older scan that shows the two side by side."""


def rank_lists(
    collection: Collection,
    prepared: Prepared,
    lists: Mapping[int, np.ndarray],
    wanted: np.ndarray,
    within: np.ndarray,
    settings: SearchSettings,
    *,
    loops: bool,
    whole: bool,
) -> Ranking:
    """Rank the pairs of the `wanted` rows. Only a `whole` search shows how rare joins are."""
    roster, library = prepared.roster, prepared.finder.library
    rows, weights = roster.rows, ContextWeights.read(prepared.models.context)
    bones, joined, rejected = _relations(roster, JoinRecord(collection))

    def may_join(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        sides = (rows["side"][a] == rows["side"][b]) | (rows["side"][a] * rows["side"][b] == 0)
        free = (joined[a] != joined[b]) & ~np.isin(pair_codes(bones[a], bones[b]), rejected)
        return np.asarray(sides & free & within[a] & within[b])

    witnessed, witnesses = _side_by_side(collection, prepared, within)
    witnessed_codes = np.array(list(witnesses), np.int64)

    def outside(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        catalogue = traits.conflicts(rows["traits"][a], rows["traits"][b]) @ traits.CONFLICT_LOG_ODDS
        return np.asarray(catalogue + OLDER_SCAN_LOG_ODDS * np.isin(pair_codes(a, b), witnessed_codes))

    candidates = np.concatenate([np.empty(0, CANDIDATE), *(lists[row] for row in sorted(lists))])
    keep = may_join(candidates["a"], candidates["b"]) & ~np.isin(
        pair_codes(candidates["a"], candidates["b"]), witnessed_codes
    )
    candidates = np.concatenate([candidates[keep], witnessed[may_join(witnessed["a"], witnessed["b"])]])
    # Letting a piece turn all round offers nine times the poses by which to fit by chance.
    pool = max(1, int(within.sum()) - 1) * (9 if settings.any_rotation else 1)
    if not whole and (stored := load_ranking(collection)):
        partners = stored[1].partners
    else:
        partners = weights.partners(
            candidates[wanted[candidates["a"]]], searched=int(wanted.sum()), pool=pool
        )

    searched = np.isin(np.arange(len(rows)), list(lists))
    log_odds = float(np.log(partners / pool))
    setting = RankingContext(
        library,
        prepared.models,
        weights,
        searched,
        wanted,
        log_odds,
        may_join,
        outside,
        settings.any_rotation,
    )
    pairs = rank_pairs(merge_directions(candidates, bones, library), setting, loops=loops)
    pairs = pairs[wanted[pairs["a"]] | wanted[pairs["b"]]]
    return Ranking(pairs, partners, {str(code): key for code, key in witnesses.items()})


def _relations(roster: LibraryRows, standing: JoinRecord) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row a number that its duplicates share and one that its group shares; the rejected pairs."""
    bones, fragments = roster.shared_numbers(standing.bones), roster.rows["fragment"]
    pairs = [(one.a, one.b) for one in standing.verdicts if one.status == "rejected"]
    numbers = np.array([[roster.number_of(scan.fragment) for scan in pair] for pair in pairs], int)
    rejected = bones[numbers.reshape(-1, 2).clip(0)]
    # A group's row is a bone of its own: a partner rejected for one member may still fit another.
    own = np.where(roster.rows["outline"] < 0, len(bones) + np.arange(len(fragments)), bones[fragments])
    return own, roster.shared_numbers(standing.accepted)[fragments], pair_codes(*rejected.T)


def _side_by_side(
    collection: Collection, prepared: Prepared, within: np.ndarray
) -> tuple[np.ndarray, dict[int, str]]:
    """Candidates for the pairs that an older scan shows in place, and each one's witness."""
    roster, posed, witnesses = prepared.roster, [], {}
    for seen in side_by_side(collection):
        places = [roster.place_of(key) for key in (seen.a, seen.b)]
        if places[0] is None or places[1] is None or not within[[places[0][0], places[1][0]]].all():
            continue
        (row_a, in_a), (row_b, in_b) = places[0], places[1]
        pose = in_a @ Pose.from_pixels(seen.b_to_a, collection.scan(seen.a).mm_per_px) @ in_b.inverse()
        posed.append((row_a, row_b, np.exp(1j * pose.angle), complex(pose.x_mm, pose.y_mm)))
        witnesses[int(pair_codes(np.array(row_a), np.array(row_b)))] = seen.witness
    candidates = np.zeros(len(posed), CANDIDATE)
    candidates[["a", "b", "turn", "shift"]] = posed
    candidates = examine(candidates, prepared.finder.library, prepared.models, any_rotation=True)
    return candidates[candidates["points_a"] > 0], witnesses


def store_ranking(collection: Collection, prepared: Prepared, ranking: Ranking, replaced: np.ndarray) -> None:
    """Keep the best pairs, in place of the earlier ones of the `replaced` rows."""
    pairs, witnesses = ranking.pairs[:PAIRS_STORED], ranking.witnesses
    with collection.cache.database.transaction():
        if stored := load_ranking(collection):
            old, current = stored[1].pairs, prepared.roster.current
            stands = ~replaced[old["a"]] & ~replaced[old["b"]] & current[old["a"]] & current[old["b"]]
            pairs = np.concatenate([pairs, old[stands]])
            pairs = pairs[best_for_each(pair_codes(pairs["a"], pairs["b"]), pairs["score"])[:PAIRS_STORED]]
        facts = json.dumps([str(prepared.roster.token), ranking.partners, witnesses]).encode()
        collection.cache.put(SHELF, {"facts": facts, "pairs": pairs.tobytes()})


def load_ranking(collection: Collection) -> tuple[Prepared, Ranking] | None:
    """The stored pairs, with the library as it last was, which may lag behind the collection."""
    stored = collection.cache.get_many(SHELF, ["facts", "pairs"])
    if not stored:
        return None
    models = collection_models(collection)
    folder = library_folder(collection, models)
    roster = LibraryRows.load(folder)
    token, partners, witnesses = json.loads(stored["facts"])
    if token != str(roster.token):
        return None
    prepared = Prepared(folder, roster, Finder(map_library(folder, roster)), models)
    return prepared, Ranking(np.frombuffer(stored["pairs"], PAIR), partners, witnesses)
