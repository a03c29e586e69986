from types import SimpleNamespace

import numpy as np
import pytest

from estampage.duplicates.features import unit
from estampage.duplicates.index import EXACT_BELOW, PointIndex, Quantiser, index_files
from estampage.duplicates.search import EXAMINED, examined_depth, worth_examining

POINTS = 200


def invented(scans):
    rng = np.random.default_rng(0)
    points = rng.uniform([0, 0, 3, 0], [300, 300, 6, 2 * np.pi], (scans, POINTS, 4)).astype(np.float32)
    vectors = unit(rng.standard_normal((scans * POINTS, 32)))
    quantiser, vectors = Quantiser.train(vectors, points=len(vectors)), vectors.reshape(scans, POINTS, -1)
    index = PointIndex.from_files(index_files(quantiser, map(quantiser.encode, points, vectors)))
    return index, points, vectors


@pytest.mark.parametrize("scans", [10, EXACT_BELOW // POINTS + 1])
def test_a_few_points_in_agreement_outvote_more_in_disorder(scans):
    index, points, vectors = invented(scans)
    moved = (points[7, :12, :2] @ [1, 1j]) * 1.5 * np.exp(0.7j)
    agreeing = np.column_stack([moved.real, moved.imag, points[7, :12, 2] * 1.5, points[7, :12, 3] + 0.7])
    query = np.concatenate([agreeing, points[4, :40]]).astype(np.float32)
    plain = np.concatenate([vectors[7, :12], vectors[3, :40]])
    shortlist = index.search(query, np.stack([plain, -plain]), np.ones(scans, bool), top=5)

    guess = shortlist.guess(0)
    assert (shortlist.scans[0], guess.mirrored) == (7, False)
    assert (guess.turn, guess.zoom) == pytest.approx((0.7, 1.5), abs=0.07)


def test_an_index_whose_cells_are_found_by_a_graph_finds_each_scan(monkeypatch):
    monkeypatch.setattr("estampage.duplicates.index.GRAPH_ABOVE_CELLS", 0)
    index, points, vectors = invented(scans := EXACT_BELOW // POINTS + 1)
    for scan in range(0, scans, 10):
        query = np.stack([vectors[scan, :20], -vectors[scan, :20]])
        assert index.search(points[scan, :20], query, np.ones(scans, bool), top=5).scans[0] == scan


def test_only_allowed_scans_are_listed():
    index, points, vectors = invented(10)
    shortlist = index.search(points[2], np.stack([vectors[2]] * 2), np.arange(10) != 2, top=50)
    assert set(shortlist.scans) == set(range(10)) - {2}


def test_an_upright_pose_outvotes_a_sideways_one_with_a_few_more_points():
    index, points, vectors = invented(10)
    sideways = points[3, :15, [1, 0, 2, 3]].T * [-1, 1, 1, 1] + [0, 0, 0, np.pi / 2]
    query = np.concatenate([points[7, :12], sideways]).astype(np.float32)
    plain = np.concatenate([vectors[7, :12], vectors[3, :15]])
    shortlist = index.search(query, np.stack([plain, -plain]), np.ones(10, bool), top=5)
    assert shortlist.scans[:2].tolist() == [7, 3]
    assert shortlist.guess(1).turn == pytest.approx(np.pi / 2, abs=0.07)


@pytest.mark.parametrize(("queries", "examined"), [(1, max(EXAMINED)), (300, min(EXAMINED))])
def test_a_small_search_looks_further_down_its_lists(queries, examined):
    depth = examined_depth(queries * 1200)
    assert worth_examining(range(80), depth, lambda _: None) == list(range(examined))


def test_duplicates_do_not_use_up_the_look_down_a_list():
    relations = ["same", "", "contains", "contains", "", "same"]
    matches = (SimpleNamespace(relation=one) for one in relations)
    assert [one.relation for one in worth_examining(matches, 2, lambda one: one)] == relations[:5]
    assert next(matches).relation == "same"
