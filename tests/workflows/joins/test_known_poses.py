import json
import shutil
from dataclasses import astuple, replace
from itertools import permutations

import numpy as np
import pytest

import estampage
from estampage.collection.verdicts import STATUS_NAMES, JoinRecord
from estampage.exchange.tables import read_table
from estampage.imaging.geometry import Pose
from estampage.progress import silent
from estampage.workflows.joins import poses
from estampage.workflows.joins.known.blind import blind_lists
from estampage.workflows.joins.known.queue import known_queue
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.joins.stored import RankingStore
from estampage.workflows.pairs.verdicts import accept_join, retract_join, rule_on_duplicate


@pytest.fixture
def true_joins(searched, is_right):
    return [join for join in estampage.stored_joins(searched).best(30) if is_right(join)]


@pytest.fixture
def listed(searched, tmp_path):
    def take(*lines):
        (tmp_path / "known.txt").write_text("\n".join(lines), encoding="utf-8")
        return estampage.import_known_joins(searched, tmp_path / "known.txt")

    return take


def written(join):
    return f"{join.a.fragment}+{join.b.fragment}"


def off_mm(pose, true):
    return np.hypot(
        *(pose.b_to_a.apply(np.array(pose.seam_mm)) - true.apply(np.array(pose.seam_mm))).T
    ).mean()


def test_a_known_join_is_posed_and_keeps_its_source_when_confirmed(searched, true_joins, true_pose, listed):
    a, b = true_joins[0].a.fragment, true_joins[0].b.fragment
    listed(f"{b}+{a} Doe 1999", f"{true_joins[-1].a.fragment}-{searched.scans()[-1].fragment}")
    [pose] = estampage.known_poses(searched)
    assert (written(pose), pose.probability > 0.9) == (f"{b}+{a}", True)
    assert off_mm(pose, true_pose(b, a)) < 2
    assert "the fit of the known join" in estampage.accept(searched, a, b).summary
    [verdict] = (one for one in JoinRecord(searched).verdicts if one.status == "accepted")
    assert verdict.b_to_a_px == pytest.approx(pose.b_to_a_px)
    assert estampage.known_poses(searched) == []
    assert estampage.join_sources(searched, a, b) == [("", "Doe 1999")]
    searched.undo()
    assert len(estampage.known_poses(searched)) == 1


def test_the_known_queue_after_each_verdict_is_that_of_a_fresh_reading(searched, true_joins, listed):
    def is_fresh():
        poses, queue = estampage.known_poses(searched), known_queue(searched)
        return [written(one.as_listed) for one in queue.poses] == list(map(written, poses))

    listed(*map(written, true_joins))
    assert known_queue(searched) is None and is_fresh()
    first, second, *_, last = estampage.known_poses(searched)
    for decide, pose in ((estampage.accept, first), (retract_join, last), (estampage.accept, second)):
        before = known_queue(searched)
        decide(searched, pose.a.fragment, pose.b.fragment)
        assert is_fresh() and known_queue(searched) != before
    for _ in range(3):
        searched.undo()
        assert is_fresh()


def test_accepting_again_by_name_keeps_the_confirmed_pose(searched, true_joins):
    join = true_joins[0]
    accept_join(searched, join.a, join.b, laid := Pose(0, 5, 5) @ join.b_to_a)
    estampage.accept(searched, join.b.fragment, join.a.fragment, note="the reverses fit too")
    [verdict] = JoinRecord(searched).verdicts
    assert astuple(verdict.b_to_a) == pytest.approx(astuple(laid))
    assert verdict.step.note == "the reverses fit too"


def test_a_join_listed_again_under_a_duplicate_is_one_join(searched, true_joins, truth, listed):
    a, b = true_joins[0].a, true_joins[0].b
    twin = next(scan for scan in searched.scans() if truth[scan.fragment][0] != truth[a.fragment][0])
    listed(f"{twin.fragment}+{b.fragment}", written(true_joins[0]))
    rule_on_duplicate(searched, a, twin, "accepted")
    [pose] = estampage.known_poses(searched)
    assert pose.pair == {a.fragment, b.fragment}

    def tested():
        joins = estampage.evaluate(searched, pictures_only=True).joins
        return [(one.a, one.left_out) for one in joins], joins[-1].pose.length_mm

    before = tested()
    assert before[0] == [(twin.fragment, "duplicate"), (a.fragment, "")]
    estampage.accept(searched, pose)
    assert estampage.known_poses(searched) == []
    assert tested() == before, "nor does confirming the pose change the length of its seam"


def test_an_unsure_pose_is_not_confirmed_unseen(searched, true_joins, listed, monkeypatch):
    listed(written(true_joins[0]))
    [pose] = estampage.known_poses(searched)
    monkeypatch.setattr(poses, "proposals", lambda *_: [])
    monkeypatch.setattr(poses, "known_poses", lambda *_, **__: [replace(pose, probability=0.4, others=())])
    with pytest.raises(estampage.EstampageError, match="not sure"):
        estampage.accept(searched, *pose.pair)
    monkeypatch.setattr(poses, "known_poses", lambda *_, **__: [])
    with pytest.raises(estampage.EstampageError, match="No pose is on offer"):
        estampage.accept(searched, *pose.pair)


def test_a_colleague_who_confirms_a_pose_takes_no_list_back(searched, true_joins, listed, tmp_path):
    listed(written(true_joins[0]))
    with estampage.Collection(shutil.copytree(searched.folder, tmp_path / "theirs")) as theirs:
        estampage.accept(theirs, true_joins[0], author="Chen")
        estampage.export_decisions(theirs, tmp_path / "theirs.json")
    imported = estampage.import_files(searched, [tmp_path / "theirs.json"])
    assert (imported.added, imported.withdrawn, imported.conflicts) == (1, [], [])
    assert estampage.known_poses(searched) == []


def test_a_pose_on_scans_that_a_colleague_lacks_leaves_their_known_join(searched, true_joins, tmp_path):
    (tmp_path / "texts.csv").write_text("id,釋文\n合集1,貞\n合集2,雨\n", encoding="utf-8")
    (tmp_path / "known.txt").write_text("合集1+合集2", encoding="utf-8")
    estampage.add(searched, tmp_path / "texts.csv")
    estampage.import_known_joins(searched, tmp_path / "known.txt")

    def exchange():
        estampage.export_decisions(searched, tmp_path / "mine.json")
        with estampage.Collection(tmp_path / "theirs", create=True) as theirs:
            estampage.import_files(theirs, [tmp_path / "mine.json"])
            return [one.label for one in JoinRecord(theirs).unscanned]

    assert exchange() == ["合集1+合集2"]
    for id_, scan in (("合集1", true_joins[0].a), ("合集2", true_joins[0].b)):
        estampage.merge(searched, [id_, scan.fragment])
    estampage.accept(searched, estampage.known_poses(searched)[0])
    assert exchange() == ["合集1+合集2"]


def test_a_chain_is_posed_where_its_pieces_touch(searched, true_joins, truth, true_pose, listed):
    bone = truth[true_joins[0].a.fragment][0]
    ids = [id_ for id_ in truth if truth[id_][0] == bone]
    touching = {frozenset(written(join).split("+")) for join in true_joins}
    ids = next(order for order in permutations(ids) if frozenset(order[:2]) not in touching)
    listed("+".join(ids))
    for pose in estampage.known_poses(searched)[: len(ids) - 1]:
        assert off_mm(pose, true_pose(pose.a.fragment, pose.b.fragment)) < 3
        estampage.accept(searched, pose)
    assert estampage.known_poses(searched) == []
    tested = estampage.evaluate(searched, pictures_only=True).joins
    assert [one.left_out for one in tested if (one.a, one.b) == ids[:2]] == ["apart"]
    assert all(one.is_listed for one in tested)


def test_evaluate_ranks_each_join_pictures_the_misses_and_changes_nothing(
    searched, true_joins, truth, listed, tmp_path
):
    join, strays = (
        true_joins[0],
        [id_ for id_ in truth if sum(truth[id_][0] == it for it, _ in truth.values()) == 1],
    )
    listed(f"{written(join)} <b>Doe</b> 1999", f"{strays[0]}-{strays[1]}")
    elsewhere = next(one for one in true_joins if truth[one.a.fragment][0] != truth[join.a.fragment][0])
    listed(written(elsewhere))
    accept_join(searched, elsewhere.a, elsewhere.b, Pose(0, 20, 20) @ elsewhere.b_to_a)

    def state():
        queue = [(written(one), one.score) for one in estampage.stored_joins(searched).best()]
        return queue, list(searched.database.connection.iterdump())

    before, found = state(), estampage.evaluate(searched, pictures_only=True)
    assert state() == before
    assert [f"{one.a}+{one.b}" for one in found.misses] == [written(elsewhere)]
    assert found.recalls()["Medium"] == [("rubbing", 2, (0.5, 0.5, 0.5))]
    assert "finds 1 of 2 joins" in found.lines()[0]

    found.write_table(table := tmp_path / "tested.csv")
    first, distant, _ = read_table(table)
    assert (first["rank"], first["published_in"], distant["left_out"]) == ("1", "<b>Doe</b> 1999", "distant")
    assert json.loads(first["b_to_a"]) == pytest.approx(join.b_to_a_px, abs=15)
    with pytest.raises(estampage.EstampageError, match="evaluate --csv"):
        estampage.import_known_joins(searched, table)
    found.write_report(tmp_path / "tested.html")
    assert (tmp_path / "tested.html").read_text(encoding="utf-8").count("<image ") == 2


def test_the_search_under_test_learns_nothing_from_the_joins(
    searched, true_joins, listed, tmp_path, monkeypatch
):
    ids = sorted({scan.fragment for scan in searched.scans()})
    (tmp_path / "periods.csv").write_text(
        "id,period\n" + "".join(f"{id_},{1 + 4 * (n % 2)}\n" for n, id_ in enumerate(ids[::3]))
    )
    estampage.add(searched, tmp_path / "periods.csv")
    keys = [one.key for one in searched.fragments()]

    def blind():
        options = {"any_rotation": False, "pictures_only": True, "progress": silent}
        lists, _ = blind_lists(searched, prepare(searched), keys, **options)
        return [own.tobytes() for own in lists.values()]

    def sighted():
        return [
            one.score
            for one in estampage.find_joins(searched, pictures_only=True).best(statuses=STATUS_NAMES)
        ]

    before, seen = blind(), sighted()
    listed(*map(written, true_joins))
    estampage.accept(searched, true_joins[0])
    assert sighted() != seen
    assert blind() == before
    monkeypatch.setattr(RankingStore, "origins", lambda *_: {})
    assert blind() == before, "nor when it is ranked afresh"
