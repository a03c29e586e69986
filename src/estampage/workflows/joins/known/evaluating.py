"""Measuring the search on a collection's own known joins."""

from dataclasses import replace

import numpy as np

from estampage.collection import Collection, kinds
from estampage.collection.join_sources import JoinSources
from estampage.collection.verdicts import JOINED, JoinRecord, Verdict
from estampage.errors import EstampageError
from estampage.joins.groups import connected
from estampage.joins.models import SHIPPED
from estampage.joins.ranking.pairs import PAIR
from estampage.joins.seams.query import seam_pose
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.workflows.joins.known.blind import blind_lists
from estampage.workflows.joins.known.contacts import KnownContacts
from estampage.workflows.joins.known.evaluation import Evaluation, LeftOut, Rival, TestedJoin
from estampage.workflows.joins.known.posing import KnownPose, with_measured_seam
from estampage.workflows.joins.preparing import Prepared, collection_models, prepare


def evaluate(
    collection: Collection,
    *,
    any_rotation: bool = False,
    pictures_only: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Search for the known and accepted joins as if none were on record, and rank each among the wrong pairs.

    The options are those of `find_joins`. No decision and no queue changes. Raises if there is no join.
    """
    contacts, sources = KnownContacts(collection), JoinSources(collection)
    joins = {one.pair: one for one in contacts.record.verdicts if one.status in JOINED} | contacts.confirmed
    if not (joins or contacts.record.unscanned):
        raise EstampageError(tr("There are no joins to test. Import a list with `estampage known` first."))
    # Tuned models have learnt these very joins.
    prepared = prepare(collection, models=SHIPPED, progress=progress)
    poses = contacts.poses(prepared, any_rotation).find(progress)
    poses |= contacts.confirmed_poses()
    sure, duplicates = contacts.surely_posed(poses), list(contacts.record.bones.items())
    linked = connected([*duplicates, *((min(pair), max(pair)) for pair in sure)])
    listed = connected([*duplicates, *_listed_pairs(collection)])
    surest_first = sorted(joins, key=lambda pair: (pair not in sure, pair not in poses))
    distinct = set(contacts.each_once(surest_first))

    def left_out(join: Verdict) -> LeftOut:
        if join.pair not in distinct:
            return "duplicate"
        if not join.touching:
            return "distant"
        if not _may_meet(collection, prepared, join):
            return "no common side"
        a, b = join.pair
        has_better_links = join.pair not in sure and linked.get(a, a) == linked.get(b, b)
        return "apart" if join.in_chain and has_better_links else ""

    reasons = {pair: left_out(join) for pair, join in joins.items()}
    keys = [scan.fragment_key for pair, one in joins.items() if not reasons[pair] for scan in (one.a, one.b)]
    options = {"any_rotation": any_rotation, "pictures_only": pictures_only}
    lists = _Lists(collection, prepared, keys, contacts.record, progress=progress, **options)
    tested = []
    for pair, join in joins.items():
        a, b = join.a.fragment, join.b.fragment
        pose = with_measured_seam(collection, poses[pair].starting_with(a)) if pair in poses else None
        one = TestedJoin(a, b, sources.between(a, b), pose, (join.a, join.b), reasons[pair])
        one = replace(one, is_listed=bool(one.sources) or listed.get(a, a) == listed.get(b, b))
        tested.append(one if one.left_out else lists.ranked(one))
    for waiting in contacts.record.unscanned:
        cited = sources.between(waiting.a, waiting.b)
        tested.append(TestedJoin(waiting.a, waiting.b, cited, None, (), "no scan"))
    pieces = int(np.count_nonzero(~prepared.rows.is_hole))
    return Evaluation(collection, tested, pieces, is_tuned=collection_models(collection) != SHIPPED)


class _Lists:
    """What a blind search lists for some fragments. The members of one group are not rivals."""

    def __init__(
        self,
        collection: Collection,
        prepared: Prepared,
        keys: list[str],
        record: JoinRecord,
        *,
        any_rotation: bool,
        pictures_only: bool,
        progress: Progress,
    ) -> None:
        self._collection, self._prepared = collection, prepared
        self._lists, self._bones = blind_lists(
            collection,
            prepared,
            keys,
            any_rotation=any_rotation,
            pictures_only=pictures_only,
            progress=progress,
        )
        by_number = dict(zip(prepared.rows.fragment.tolist(), self._bones.tolist(), strict=True))
        ids = collection.ids(prepared.rows.texts)
        self._bone_of = {id_: by_number.get(prepared.rows.number_of(key), -1) for key, id_ in ids.items()}
        self._partners: dict[str, tuple[int, ...]] = {}
        for group in record.groups():
            self._partners |= dict.fromkeys(group, tuple(self._bone_of.get(id_, -1) for id_ in group))

    def ranked(self, join: TestedJoin) -> TestedJoin:
        """Fill in where each piece of a join stands in the other's list, and a's best wrong partner."""
        rank, rank_of_a = self._rank(join.a, join.b, join.pose), self._rank(join.b, join.a, join.pose)
        rival = None
        for first in self._rivals(join.a)[:1]:
            a, b = (self._collection.scan(self._prepared.rows.scan_key(first[end])) for end in "ab")
            rival = Rival(a, b, seam_pose(first))
        return replace(join, rank=rank, rank_of_a=rank_of_a, rival=rival)

    def _rank(self, id_: str, partner: str, pose: KnownPose | None) -> int | None:
        """Rank a partner among a fragment's wrong ones. None if it is not listed, or not in this pose."""
        own = self._list(id_)
        for found in own[self._bones[own["b"]] == self._bone_of[partner]]:
            if not pose or pose.starting_with(id_).agrees_with(found, self._prepared):
                return 1 + int(np.sum(self._rivals(id_)["score"] >= found["score"]))
        return None

    def _rivals(self, id_: str) -> np.ndarray:
        own = self._list(id_)
        return np.asarray(own[~np.isin(self._bones[own["b"]], self._partners[id_])])

    def _list(self, id_: str) -> np.ndarray:
        return self._lists.get(self._bone_of[id_], np.empty(0, PAIR))


def _may_meet(collection: Collection, prepared: Prepared, join: Verdict) -> bool:
    """Tell whether the search may pair any piece of one fragment of a join with any of the other."""
    a, b = (
        np.array(
            [row for scan in collection.scans_held_by([key]) for row in prepared.rows.rows_of(scan.key)], int
        )
        for key in (join.a.fragment_key, join.b.fragment_key)
    )
    return bool(prepared.rows.may_meet(a[:, None], b).any())


def _listed_pairs(collection: Collection) -> list[tuple[str, str]]:
    """List the ids of the pairs that a list has joined, confirmed since or not."""
    known = [
        one.value
        for last in collection.log.latest([kinds.JOIN])
        for one in collection.log.past(last.kind, last.subject)
        if one.value and one.value["verdict"] == "known" and not one.step.undone
    ]
    ids = collection.ids(value[end] for value in known for end in "ab")
    return [(ids[one["a"]], ids[one["b"]]) for one in known if one["a"] in ids and one["b"] in ids]
