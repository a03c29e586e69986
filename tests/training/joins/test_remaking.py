import numpy as np
import pytest

from estampage.imaging.simulate import print_pieces, shatter, simulate_bone
from estampage.training.joins.material import contacts, place_prints
from estampage.training.joins.remaking import Remake, Remaker
from estampage.training.joins.trials import for_judges, for_ranker


@pytest.fixture(scope="module")
def bones():
    rng = np.random.default_rng(0)
    slabs = (shatter(simulate_bone(rng, size_mm=(45, 50)), rng, 2) for _ in range(8))
    return [place_prints(print_pieces(slab, rng)) for slab in slabs]


def gap_mm(bone):
    a, b, facing = contacts(bone)[0]
    one, other = (bone[side].pose.apply(bone[side].piece.ring_mm) @ [1, 1j] for side in (a, b))
    return np.median(np.abs(one[facing[:, 0].astype(int), None] - other).min(axis=1))


def test_pieces_rubbed_apart_still_meet_but_across_wider_gaps(bones):
    remade = Remaker(bones)
    together, apart = (
        [gap_mm(bone) for bone in remade(bones, Remake("seams", apart))] for apart in (False, True)
    )
    assert np.mean(together) + 0.3 < np.mean(apart) < 3


def test_a_request_fixes_the_pieces_and_another_turn_changes_them(bones):
    first, again, other = (
        Remaker(bones)(bones[:1], Remake("breaks"), turn)[0][0].piece.ink for turn in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_rankers_examples_stand_for_all_the_candidates():
    right = np.arange(300) == 200
    weights = np.array([for_ranker(right, np.random.default_rng(seed)) for seed in range(300)])
    assert (weights[:, 200] == 1).all()
    assert weights.sum(axis=1).mean() == pytest.approx(300, rel=0.03)


def test_the_judges_meet_wrong_candidates_from_as_far_down_as_right_ones():
    right = np.isin(np.arange(300), [100, 250])
    kept = np.array([for_judges(right, np.random.default_rng(seed)) for seed in range(300)]).mean(axis=0)
    assert kept[100] == 1
    assert 0 < kept[101:120].mean() < kept[:5].mean()
    assert not kept[120:].any()
