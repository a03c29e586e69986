from types import SimpleNamespace

import numpy as np
import pytest

from estampage.imaging.outlines import find_outlines
from estampage.imaging.simulate import print_pieces, shatter, simulate_bone
from estampage.joins.edges.library import Library
from estampage.joins.models import SHIPPED
from estampage.joins.pieces import cut_pieces
from estampage.joins.seams.query import seam_pose, stretch


def make_puzzle(bones, pieces, *, seed=0, max_turn_degrees=9):
    """Pieces of simulated bones, in order, with a check of any candidate's pose."""
    rng = np.random.default_rng(seed)
    prints = [
        one
        for _ in range(bones)
        for one in print_pieces(
            shatter(simulate_bone(rng, size_mm=(50, 60)), rng, pieces),
            rng,
            max_turn_degrees=max_turn_degrees,
        )
    ]
    assert len(prints) == bones * pieces
    cut = [cut_pieces(one.grey, one.dpi, find_outlines(one.grey, one.dpi).outlines[:1])[0] for one in prints]

    def true_pose(a, b):
        return prints[a].to_slab.inverse() @ prints[b].to_slab

    def error_mm(candidate):
        a, b = candidate["a"], candidate["b"]
        seam = stretch(cut[b].ring_mm, candidate["at_b"], candidate["points_b"])
        apart = np.linalg.norm(seam_pose(candidate).apply(seam) - true_pose(a, b).apply(seam), axis=1).mean()
        return apart if a // pieces == b // pieces else np.inf

    library = Library.joined([Library.of(piece, SHIPPED) for piece in cut])
    return SimpleNamespace(pieces=cut, library=library, true_pose=true_pose, error_mm=error_mm)


@pytest.fixture(scope="session")
def halves():
    """Six bones, each in two: rows 0 and 1 join, 2 and 3, and so on."""
    return make_puzzle(6, 2)


@pytest.fixture(scope="session")
def puzzle_maker():
    return make_puzzle
