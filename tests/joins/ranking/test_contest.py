"""Loops and the whole contest, on the real candidates of two simulated bones."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from estampage.joins.edges.index import Finder
from estampage.joins.models import SHIPPED
from estampage.joins.ranking.curves import Curve, probability
from estampage.joins.ranking.loops import Supports, close_loops
from estampage.joins.ranking.pairs import SAME_POSE_MM, merge_directions
from estampage.joins.ranking.pool import MEDIA, Pool
from estampage.joins.ranking.scales import Calibration
from estampage.joins.ranking.scoring import rank_pairs
from estampage.joins.ranking.weights import ContextWeights
from estampage.joins.search import SearchSettings, search_piece

WEIGHTS = ContextWeights.read(SHIPPED.context)


@pytest.fixture(scope="module")
def puzzle(puzzle_maker):
    return puzzle_maker(2, 4)


@pytest.fixture(scope="module")
def pool(puzzle):
    count = len(puzzle.library)
    media, everyone = np.zeros(count, int), np.ones(count, bool)
    partners = (count - 1) * np.eye(len(MEDIA), dtype=int)[np.tile(media, 2)]
    return Pool(puzzle.library, np.empty(0, int), SHIPPED, media, everyone, partners, np.not_equal)


@pytest.fixture(scope="module")
def pairs(puzzle):
    rows, finder = np.arange(len(puzzle.library)), Finder(puzzle.library)
    found = [search_piece(finder, row, rows != row, SearchSettings(), SHIPPED) for row in rows]
    return merge_directions(np.concatenate(found), rows, puzzle.library)


@pytest.fixture(scope="module")
def triangle(puzzle, pool, pairs):
    """Three rightly posed pairs of three pieces, the first two side by side."""
    right = [pair for pair in pairs if puzzle.error_mm(pair) < 2]
    triangles = (np.array(own) for own in permutations(right, 3) if len(set().union(*map(ends, own))) == 3)
    return next(own for own in triangles if len(close_loops(own[:2], np.ones(2), pool).third))


@pytest.fixture(scope="module")
def rich(pool, pairs):
    """The calibration of a collection in which joins are a thousand times as common as usual."""
    scales = rank_pairs(pairs.copy(), pool, WEIGHTS)[1].scales
    return Calibration([replace(one, log_odds=Curve(one.log_odds.x, one.log_odds.y + 7)) for one in scales])


def ends(pair):
    return frozenset((int(pair["a"]), int(pair["b"])))


def test_two_joins_side_by_side_imply_the_third_in_its_true_pose(puzzle, pool, triangle):
    loops = close_loops(triangle[:2], np.ones(2), pool)
    assert list(map(ends, loops.third)) == [ends(triangle[2])]
    assert {int(loops.centre[0])} == ends(triangle[0]) & ends(triangle[1])
    assert puzzle.error_mm(loops.third[0]) < SAME_POSE_MM


def test_no_loop_closes_on_an_unlikely_or_a_displaced_join(pool, triangle):
    assert not len(close_loops(triangle[:2], np.array([0.05, 0.05]), pool).third)
    displaced = triangle[:2].copy()
    displaced["shift"][0] += 12 + 12j
    assert not len(close_loops(displaced, np.ones(2), pool).third)


def test_no_loop_backs_itself():
    supports = Supports.of(np.array([0, 0, 0, -1]), np.array([7, 7, 8, 9]), np.array([5.0, 4, 2, 9]), 1)
    assert supports.besides(np.array([0, 0]), np.array([7, 8])).tolist() == [2, 5]


def test_a_loop_adds_the_pair_that_no_search_found_and_names_its_third_piece(pool, pairs, triangle, rich):
    lacking = pairs[[ends(pair) != ends(triangle[2]) for pair in pairs]]
    assert len(rank_pairs(lacking.copy(), pool, WEIGHTS, rich, loops=False)[0]) == len(lacking)
    (added,) = (one for one in rank_pairs(lacking, pool, WEIGHTS, rich)[0] if ends(one) == ends(triangle[2]))
    assert added["directions"] == 0
    assert added["loops"] > 0
    assert added["third"] // 4 == added["a"] // 4


def test_a_stored_calibration_ranks_one_bone_as_the_whole_ranking_did(pool, pairs, rich):
    whole, calibration = rank_pairs(pairs.copy(), pool, WEIGHTS, rich)
    part = pairs[(pairs["a"] < 4) | (pairs["b"] < 4)]
    ranked, _ = rank_pairs(part, pool, WEIGHTS, Calibration.from_json(calibration.to_json()))
    expected, found = (
        {
            ends(one): float(probability(one["score"]))
            for one in own
            if max(ends(one)) < 4 and one["score"] > -3
        }
        for own in (whole, ranked)
    )
    assert len(expected) >= 3
    assert found == pytest.approx(expected, abs=0.05)


def test_a_fact_moves_a_doubtful_score_by_about_its_own_log_odds(pool, pairs):
    plain, calibration = rank_pairs(pairs.copy(), pool, WEIGHTS, rivals=False)
    weighed = replace(pool, weigh_facts=lambda own, _: np.eye(plain["facts"].shape[1])[[0] * len(own)])
    raised, _ = rank_pairs(pairs.copy(), weighed, WEIGHTS, calibration, rivals=False)
    assert raised["score"][-10:] - plain["score"][-10:] == pytest.approx(1, abs=0.15)
