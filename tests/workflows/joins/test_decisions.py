from itertools import combinations

import numpy as np
import pytest

import estampage
from estampage.collection.assemblies import assemblies
from estampage.collection.verdicts import JoinRecord
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.workflows.pairs.verdicts import accept_join


def pair(join):
    return frozenset((join.a.fragment, join.b.fragment))


def proposed(collection):
    return {pair(join): join for join in estampage.find_joins(collection).best(10_000)}


@pytest.fixture
def trio(searched, is_right):
    """Three fragments that all join each other."""
    sure = {
        ids for ids, join in proposed(searched).items() if is_right(join) and join.measures["length_mm"] >= 12
    }
    trios = combinations(sorted(set().union(*sure)), 3)
    return next(ids for ids in trios if all(frozenset(two) in sure for two in combinations(ids, 2)))


def scan(collection, id_):
    return collection.fragment(id_).scans[0]


def test_an_accepted_pair_is_searched_as_one_piece(searched, trio, is_right):
    a, b, c = trio
    before = proposed(searched)
    estampage.accept(searched, a, b, author="me", note="strokes run on")
    assert (searched.history()[0].author, searched.history()[0].note) == ("me", "strokes run on")

    results = estampage.find_joins(searched)
    (join,) = [join for join in results.best() if c in pair(join) and pair(join) & {a, b}]
    assert is_right(join)
    assert pair(join) | {join.companions[0][0].fragment} == set(trio)
    assert join.measures["length_mm"] > max(
        before[frozenset((one, c))].measures["length_mm"] for one in (a, b)
    )


def test_a_group_keeps_true_poses_and_retracting_frees_its_pieces(searched, trio, true_pose):
    a, b, c = trio
    estampage.accept(searched, a, b)
    estampage.find_joins(searched)
    estampage.accept(searched, c, b)
    assert JoinRecord(searched).groups() == [list(trio)]
    ((first, *others),) = assemblies(searched)
    for other in others:
        found, ring = first.pose.inverse() @ other.pose, other.outline.points_mm
        true = true_pose(first.scan.fragment, other.scan.fragment)
        assert np.linalg.norm(found.apply(ring) - true.apply(ring), axis=1).mean() < 2.5

    searched.undo()
    estampage.retract_join(searched, b, a)
    assert assemblies(searched) == []
    assert not proposed(searched)[frozenset((a, b))].companions


def test_a_join_that_contradicts_its_group_is_refused_with_the_reason(searched, trio, true_pose):
    a, b, c = (scan(searched, id_) for id_ in trio)
    accept_join(searched, a, b, true_pose(trio[0], trio[1]))
    with pytest.raises(EstampageError, match=f"would lie over .* of {b.fragment}"):
        accept_join(searched, a, c, true_pose(trio[0], trio[1]))
    accept_join(searched, a, c, true_pose(trio[0], trio[2]))
    with pytest.raises(EstampageError, match=r"already hold .* 15 mm"):
        accept_join(searched, b, c, Pose(0, 15, 0) @ true_pose(trio[1], trio[2]))
    assert len(searched.history()) == 3


def test_a_rejected_pair_stays_rejected_through_renaming_and_a_new_search(amend, searched, trio):
    a, b, _ = trio
    estampage.reject(searched, b, a)
    assert frozenset((a, b)) not in map(pair, estampage.stored_joins(searched).best())
    amend(searched, scan(searched, a).key, fragment="renamed")
    assert frozenset(("renamed", b)) not in proposed(searched)
    estampage.retract_join(searched, "renamed", b)
    assert frozenset(("renamed", b)) in proposed(searched)


def test_a_distant_join_groups_without_a_pose(searched, trio):
    estampage.accept(searched, trio[0], trio[1], distant=True)
    assert JoinRecord(searched).groups() == [list(trio[:2])]
    assert assemblies(searched) == []


def test_known_joins_are_marked_and_unknown_ids_listed(amend, searched, trio, tmp_path):
    a, b, c = trio
    amend(searched, scan(searched, a).key, fragment="合集 05549")
    amend(searched, scan(searched, b).key, aliases=["乙8079"])
    amend(searched, scan(searched, c).key, fragment="合補7")
    (tmp_path / "known.txt").write_text(
        "已知綴合\n\n1. 合5549正＋乙編 08079 + b007\n合集1+合集5549\n", encoding="gb18030"
    )
    result = estampage.import_known_joins(searched, tmp_path / "known.txt")
    assert result.added == 2
    assert len(result.unresolved) == 1
    assert "合集1" in result.unresolved[0]
    assert estampage.import_known_joins(searched, tmp_path / "known.txt").added == 0

    results = estampage.find_joins(searched)
    assert len(results.best(statuses=["known"])) == 3
    assert not any(pair(join) <= {"合集 05549", b, "合補7"} for join in results.best())
    results.write_report(tmp_path / "joins.html", count=2)
    assert "not in your list" in (tmp_path / "joins.html").read_text(encoding="utf-8")


def test_a_list_does_not_overrule_a_rejection(searched, trio, tmp_path):
    a, b, c = trio
    estampage.reject(searched, a, b)
    (tmp_path / "known.csv").write_text(f"join,date\n{a}+{b},2020-01-05\n{a}-{c},2021-03-01\n")
    result = estampage.import_known_joins(searched, tmp_path / "known.csv")
    assert (result.added, result.disputed, result.unresolved) == (1, [f"{a}+{b}"], [])
    assert JoinRecord(searched).status(a, b) == "rejected"


def test_a_file_without_joins_is_refused(searched, tmp_path):
    (tmp_path / "known.txt").write_text("nothing here\n")
    with pytest.raises(EstampageError, match="no joins found"):
        estampage.import_known_joins(searched, tmp_path / "known.txt")
