from dataclasses import replace

import numpy as np
import pytest

from estampage.joins.best_pose import best_pose
from estampage.joins.edges.library import Library
from estampage.joins.models import SHIPPED


def test_pieces_that_join_get_their_true_pose_and_more_certainty_than_strangers(halves):
    true, wrong = (
        [best_pose(halves.library, a, a + step, SHIPPED) for a in range(0, 10, 2)] for step in (1, 3)
    )
    assert max(halves.error_mm(one.candidate) for one in true) < 1.5
    assert np.mean([one.probability for one in true]) > 0.9 > np.mean([one.probability for one in wrong])


def test_a_pair_at_any_turn_is_posed_if_that_is_allowed(puzzle_maker):
    puzzle = puzzle_maker(1, 2, seed=3, max_turn_degrees=180)
    assert abs(puzzle.true_pose(0, 1).angle) > 0.8
    assert puzzle.error_mm(best_pose(puzzle.library, 0, 1, SHIPPED, any_rotation=True).candidate) < 1.5
    assert puzzle.error_mm(best_pose(puzzle.library, 0, 1, SHIPPED).candidate) > 3


@pytest.mark.parametrize("rows", [(0, 1), (1, 0)])
def test_a_piece_that_is_all_rim_has_no_pose(halves, rows):
    rim = replace(halves.pieces[0], searchable=np.zeros_like(halves.pieces[0].searchable))
    library = Library.joined([Library.of(piece, SHIPPED) for piece in (rim, halves.pieces[1])])
    assert best_pose(library, *rows, SHIPPED) is None
