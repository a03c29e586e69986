"""Rivals, on made-up claims to the rings of six pieces of 100 points."""

from types import SimpleNamespace

import numpy as np
import pytest

from estampage.joins.ranking.pairs import as_pairs
from estampage.joins.ranking.rivals import rival_odds
from estampage.joins.search import CANDIDATE

PIECES, RING_POINTS, SEAM_POINTS = 6, 100, 20


def rivals(*claims, twins=None):
    """Each claim is a, its seam's first point, b, likewise, and the odds. Returns (claims, 2) odds."""
    pairs = as_pairs(np.zeros(len(claims), CANDIDATE))
    pairs[["a", "at_a", "b", "at_b"]] = [claim[:4] for claim in claims]
    pairs["points_a"] = pairs["points_b"] = SEAM_POINTS
    pool = SimpleNamespace(
        real=np.tile(np.arange(PIECES), 2),
        points=np.full(2 * PIECES, RING_POINTS),
        is_mirror=lambda rows: rows >= PIECES,
        twins=twins and np.array(twins),
    )
    return rival_odds(pairs, np.log([claim[4] for claim in claims]), pool).T.round(2).tolist()


@pytest.mark.parametrize("start", [10, 90])
def test_two_claims_to_one_stretch_meet_each_others_odds(start):
    assert rivals((0, start, 1, 0, 8), (0, start, 2, 0, 3)) == [[3, 0], [8, 0]]


def test_seams_that_only_share_their_ends_are_no_rivals():
    assert rivals((0, 10, 1, 0, 8), (0, 27, 2, 0, 3)) == [[0, 0], [0, 0]]


def test_a_rival_that_is_outbid_at_its_other_side_counts_for_less():
    assert rivals((0, 10, 1, 0, 8), (0, 10, 2, 0, 3), (3, 0, 2, 0, 29))[0] == [3 / (1 + 29), 0]


def test_a_decoy_meets_the_real_claims_to_the_mirrored_stretch_and_claims_nothing():
    mirrored_start = RING_POINTS - 10 - SEAM_POINTS
    assert rivals((0, 10, 1, 0, 8), (PIECES, mirrored_start, 2, 0, 50)) == [[0, 0], [8, 0]]


def test_the_same_fit_to_two_pictures_of_one_bone_is_one_claim():
    claims = (0, 10, 1, 0, 8), (0, 10, 2, 0, 6), (0, 10, 3, 0, 2)
    assert rivals(*claims) == [[8, 0], [10, 0], [14, 0]]
    assert rivals(*claims, twins=[0, 1, 1, 3, 4, 5]) == [[2, 0], [2, 0], [8, 0]]
