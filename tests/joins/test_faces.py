import numpy as np
import pytest

from estampage.imaging.geometry import Pose
from estampage.joins.edges.library import Library
from estampage.joins.models import SHIPPED
from estampage.joins.pieces import merge_pieces, mirrored
from estampage.joins.seams.faces import other_face_log_odds


@pytest.fixture(scope="module")
def added(halves):
    """Rows 0 and 1 join. 2 and 3 are their backs, printed askew; 4 is the back of a stranger."""
    backs = [
        merge_pieces([mirrored(halves.pieces[row])], [pose])
        for row, pose in ((0, Pose(0.1, 90, 5)), (1, Pose(3.0, 7, 80)), (4, Pose()))
    ]
    library = Library.joined([Library.of(piece, SHIPPED) for piece in (*halves.pieces[:2], *backs)])

    def log_odds(backs_ab, error=None):
        pose = (error or Pose()) @ halves.true_pose(0, 1)
        turn, shift = np.exp([1j * pose.angle]), np.array([complex(pose.x_mm, pose.y_mm)])
        return other_face_log_odds(library, np.array([[0, 1]]), np.array([backs_ab]), turn, shift, SHIPPED)[0]

    return log_odds


def test_backs_that_run_on_speak_for_a_join_and_backs_that_do_not_meet_against_it(added):
    assert added((2, 3)) > 0
    assert added((2, 3), Pose(0, 9, 9)) < -1


@pytest.mark.parametrize("backs", [(2, -1), (2, 4)])
def test_a_missing_back_or_one_of_another_outline_says_nothing(added, backs):
    assert added(backs) == 0
