"""Whatever was computed before, the queue and every search are those of a fresh cache."""

import shutil
from dataclasses import asdict, astuple
from functools import partial

import pytest

import estampage
from estampage.collection import Collection
from estampage.collection.outlines import scan_outlines
from estampage.collection.requests import record_request
from estampage.errors import EstampageError
from estampage.workflows.demo import simulate_scans
from estampage.workflows.joins import lists, queue, searcher
from estampage.workflows.joins.by_name import accept, reject
from estampage.workflows.joins.options import JoinRequest
from estampage.workflows.joins.poses import candidate_at, choose_pose
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.joins.queue import proposals, stored_joins
from estampage.workflows.pairs.verdicts import accept_join, defer_join, retract_join
from estampage.workflows.scans.edits import merge, rename
from estampage.workflows.scans.outlines import correct_outlines, mark_rim
from estampage.workflows.scans.removing import remove

find_joins = partial(estampage.find_joins, pictures_only=True)
find_edge_partners = partial(estampage.find_edge_partners, pictures_only=True)


def ids(join):
    return join.a.fragment, join.b.fragment


def answers(results):
    return [
        (*ids(join), join.status, join.score, astuple(join.b_to_a), [scan.key for scan, _ in join.companions])
        for join in results.best(1000)
    ]


def pairs(results, **options):
    return {frozenset(ids(join)) for join in results.best(1000, **options)}


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """Other bones than the usual ones: three of their pieces meet, and confirm each other."""
    folder = tmp_path_factory.mktemp("scans")
    return folder, simulate_scans(folder, bones=3, strays=3, seed=4)


@pytest.fixture(scope="module")
def searched_folder(simulated, tmp_path_factory):
    with Collection(tmp_path_factory.mktemp("searched"), create=True) as collection:
        estampage.add(collection, [simulated[0] / "catalogue.csv"])
        find_joins(collection)
    return collection.folder


@pytest.fixture
def afresh(tmp_path_factory):
    """The answers of a search in a copy of the collection that has no cache."""

    def search(collection, **options):
        folder = tmp_path_factory.mktemp("fresh") / "bones"
        shutil.copytree(collection.folder, folder, ignore=shutil.ignore_patterns("cache"))
        with Collection(folder) as fresh:
            return answers(find_joins(fresh, **options))

    return search


@pytest.fixture
def large(monkeypatch):
    """Treats the collection as one too large to be searched again unasked."""
    for module in (lists, queue, searcher):
        monkeypatch.setattr(module, "EXACT_PIECES", 0)
    monkeypatch.setattr(lists, "TOLERATED_CHANGE", 0.5)


@pytest.fixture
def triangle(searched):
    """A likely join, and the join of its b with a third piece that fits both."""
    results = stored_joins(searched)
    join = next(join for join in results.best() if join.third)
    return join, results.between(join.third, join.b.fragment)


def test_the_queue_follows_every_kind_of_edit(searched, triangle, afresh, amend):
    first, second = triangle
    used = {*ids(first), second.a.fragment}
    others = [scan for scan in searched.scans() if scan.fragment not in used]

    accept(searched, *ids(second))
    defer_join(searched, first.a, first.b, first.b_to_a)
    reject(searched, others[0].fragment, others[1].fragment)
    rename(searched, first.b.fragment, "a new name")
    amend(searched, others[0].key, metadata={"組類": "賓組"})
    amend(searched, others[2].key, metadata={"組類": "黃組"})
    assert answers(stored_joins(searched)) == afresh(searched)

    amend(searched, others[0].key, dpi=220)
    amend(searched, others[1].key, side="reverse")
    ring_px = scan_outlines(searched, others[2]).outlines[0].points_mm[::8] / others[2].mm_per_px
    correct_outlines(searched, others[2], [ring_px.tolist()])
    mark_rim(searched, others[2], [ring_px[:20].tolist()])
    merge(searched, [others[3].fragment, others[4].fragment])
    retract_join(searched, second.a.fragment, "a new name")
    remove(searched, [others[5].fragment])
    find_joins(searched, fragment=first.a.fragment)
    assert answers(stored_joins(searched)) == answers(find_joins(searched)) == afresh(searched)

    for _ in range(3):
        searched.undo()
    assert answers(stored_joins(searched)) == afresh(searched)
    fragment = second.a.fragment
    assert answers(find_joins(searched, fragment=fragment)) == afresh(searched, fragment=fragment)


def test_a_narrow_search_leaves_the_queue_alone_but_its_pose_can_be_accepted(searched, triangle):
    first, second = triangle
    accept(searched, *ids(second))
    before = answers(stored_joins(searched))
    find_joins(searched, fragment=first.b.fragment)
    line_px = (first.seam_mm / first.a.mm_per_px).tolist()
    found = find_edge_partners(searched, first.a, line_px, any_rotation=True).best(5)[-1]
    assert answers(stored_joins(searched)) == answers(find_joins(searched, top=50)) == before
    find_joins(searched, fragment=first.b.fragment)
    find_edge_partners(searched, first.a, line_px, any_rotation=True)
    assert candidate_at(searched, found.a, found.b, found.b_to_a).b_to_a == found.b_to_a
    (by_edge,) = (one for one in proposals(searched, *ids(found)) if "an edge of" in one.source)
    assert (by_edge.join.b_to_a, by_edge.queued) == (found.b_to_a, False)
    assert [one.source for one in proposals(searched, *ids(first))] == [
        "the queue",
        f"the search of an edge of {first.a.label}",
        f"the search of {first.b.fragment}",
    ]


@pytest.mark.usefixtures("large")
def test_a_deferred_pair_stays_deferred_when_its_group_grows(searched, triangle):
    first, second = triangle
    defer_join(searched, first.a, first.b, first.b_to_a)
    accept(searched, *ids(second))
    for results in (stored_joins(searched), find_joins(searched)):
        assert pairs(results, statuses=["deferred"]) == {frozenset(ids(first))}
        assert {first.a.fragment, second.a.fragment} not in pairs(results)
        assert [scan for scan, _ in results.between(*ids(first)).companions] == [second.a]


@pytest.mark.usefixtures("large")
def test_a_deferred_pair_needs_no_search_to_propose_it(searched, triangle):
    join = triangle[0]
    defer_join(searched, join.a, join.b, join.b_to_a)
    mark_rim(
        searched,
        join.a,
        [(scan_outlines(searched, join.a).outlines[0].points_mm / join.a.mm_per_px).tolist()],
    )
    assert find_joins(searched).between(*ids(join)) is None
    kept = choose_pose(searched, *ids(join))
    assert kept.a == join.a
    assert astuple(kept.b_to_a) == pytest.approx(astuple(join.b_to_a), abs=0.01)


@pytest.mark.usefixtures("large")
def test_a_group_is_searched_as_one_and_a_retraction_restores_the_queue(searched, triangle, is_right):
    first, second = triangle
    before = answers(stored_joins(searched))
    accept_join(searched, second.a, second.b, second.b_to_a)
    grown = find_joins(searched)
    with_group = [join for join in grown.best(1000) if first.a.fragment in ids(join) and join.companions]
    assert len(with_group) == 1
    assert is_right(with_group[0])
    whole_seam = find_joins(searched, fragment=second.a.fragment).between(*ids(with_group[0]))
    assert whole_seam.measures["length_mm"] > first.measures["length_mm"]
    retract_join(searched, *ids(second))
    assert answers(grown) == answers(stored_joins(searched)) == before


@pytest.mark.usefixtures("large")
def test_a_stale_pose_is_never_read(searched, amend):
    held = stored_joins(searched)
    join = held.best(1)[0]
    amend(searched, join.a.key, dpi=300)
    assert stored_joins(searched).outdated
    for results in (held, stored_joins(searched)):
        assert results.between(*ids(join)) is None
        assert pairs(results)
        assert not any(join.a.fragment in pair for pair in pairs(results))
    with pytest.raises(EstampageError, match="as they now are"):
        accept(searched, *ids(join))
    searched.undo()
    assert find_joins(searched).between(*ids(join)).b_to_a == join.b_to_a


@pytest.mark.usefixtures("large")
def test_the_queue_outlives_a_rebuilt_library(searched):
    before, gone = answers(stored_joins(searched)), min(searched.scans(), key=lambda scan: scan.key).fragment
    remove(searched, [gone])
    prepare(searched)
    assert answers(stored_joins(searched)) == [one for one in before if gone not in one]


@pytest.mark.parametrize("damaged", ["files/join-library/*/codes-*", "entries/join-*/*/*"])
def test_damage_is_noticed_and_mended(searched, damaged):
    before = answers(stored_joins(searched))
    paths = list(searched.cache.folder.glob(damaged))
    assert paths
    for path in paths:
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
    assert answers(find_joins(searched)) == before


def test_a_missing_original_is_named_and_the_search_goes_on(searched, simulated, tmp_path):
    join = stored_joins(searched).best(1)[0]
    searched.original_path(join.a.original).unlink()
    find_joins(searched).write_report(tmp_path / "joins.html", count=2)
    assert f"copy of {join.a.label} is missing" in (tmp_path / "joins.html").read_text(encoding="utf-8")
    shutil.rmtree(searched.cache.folder / "files")
    results = find_joins(searched)
    assert join.a.label in results.notices()[0]
    assert results.pieces == len(searched.scans()) - 1
    estampage.add(searched, [simulated[0] / "catalogue.csv"])
    assert find_joins(searched).best(1)[0].score == join.score


def test_a_candidate_that_would_close_a_rejected_seam_leaves_the_queue(searched, triangle):
    first, second = triangle
    accept(searched, *ids(second))
    assert stored_joins(searched).between(*ids(first)).companions
    reject(searched, first.a.fragment, second.a.fragment)
    assert stored_joins(searched).between(*ids(first)) is None


def test_two_pieces_inside_one_older_scan_may_still_join(searched, triangle, link):
    join = triangle[0]
    older = next(scan for scan in searched.scans() if scan.fragment not in (*ids(join), join.third))
    for scan in (join.a, join.b):
        link(searched, scan.key, older.key, relation="contained")
    results = find_joins(searched)
    assert results.between(*ids(join)).status == ""
    assert results.between(join.a.fragment, older.fragment) is None


@pytest.mark.parametrize("scope", ["all", "fragment", "edge"])
def test_deleting_the_cache_changes_no_answer(searched, triangle, scope):
    first, second = triangle
    accept(searched, *ids(second))
    if scope != "all":
        gone = JoinRequest(scans=["0" * 16], pictures_only=True)
        record_request(searched, "joins", gone.scope, asdict(gone), supersedes=lambda _: True)
    if scope == "edge":
        find_edge_partners(searched, first.a, (first.seam_mm / first.a.mm_per_px).tolist())
    else:
        find_joins(searched, fragment=first.a.fragment if scope == "fragment" else "", loops=False)
    before = answers(stored_joins(searched))
    shutil.rmtree(searched.cache.folder)
    assert before
    assert answers(stored_joins(searched)) == before
    assert searched.undo().summary.startswith("Accept")


def test_a_collection_that_cannot_be_written_is_searched_all_the_same(searched, triangle):
    searched.database.query("PRAGMA query_only = ON")
    found = estampage.find_joins(searched, loops=False)
    assert answers(stored_joins(searched)) == answers(found)
    assert not any(join.third for join in found.best())
