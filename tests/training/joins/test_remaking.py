import numpy as np
import pytest

from estampage.imaging.simulate import print_pieces, shatter, simulate_bone
from estampage.training.joins.datasets import held_out_rubbings
from estampage.training.joins.material import contacts, place_prints
from estampage.training.joins.remaking import Remake, Remaker
from estampage.training.joins.stroke_cuts import cut_through_strokes
from estampage.training.joins.trials import for_judges, for_ranker


@pytest.fixture(scope="module")
def bones():
    rng = np.random.default_rng(0)
    slabs = (shatter(simulate_bone(rng, size_mm=(45, 50)), rng, 2) for _ in range(8))
    return [place_prints(print_pieces(slab, rng), rng) for slab in slabs]


def gap_mm(bone):
    a, b, facing = contacts(bone)[0]
    one, other = (bone[side].pose.apply(bone[side].piece.ring_mm) @ [1, 1j] for side in (a, b))
    return np.median(np.abs(one[facing[:, 0].astype(int), None] - other).min(axis=1))


def test_worn_pieces_still_meet_but_across_wider_gaps(bones):
    remade = Remaker(bones)
    together, apart = (
        [gap_mm(bone) for bone in remade(bones, Remake("seams", apart))] for apart in (False, True)
    )
    assert np.mean(together) + 0.3 < np.mean(apart) < 3


def test_a_request_fixes_the_pieces_and_another_version_changes_them(bones):
    first, again, other = (
        Remaker(bones)(bones[:1], Remake("breaks"), turn)[0][0].piece.ink for turn in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_straight_break_hardly_bows(bones):
    remade = [bone for bone in Remaker(bones)(bones, Remake("straight")) if len(bone) == 2 and contacts(bone)]
    assert len(remade) >= 4
    bows_mm = []
    for bone in remade:
        a, _, facing = contacts(bone)[0]
        seam = bone[a].piece.ring_mm[facing[:, 0].astype(int)]
        bows_mm.append(np.sqrt(np.linalg.eigvalsh(np.cov(seam.T))[0]))
    assert np.median(bows_mm) < 1


def test_both_sides_of_a_cut_show_a_stroke_where_they_face_each_other(bones):
    cuts = cut_through_strokes([one.piece for bone in bones for one in bone], 600, np.random.default_rng(0))

    def likeness(offset):
        """The texture differs on the two sides, so the ink is averaged over 1.5 mm."""
        a, b = (
            np.concatenate([np.diff(side(cut)[:, 8:14].reshape(8, -1).mean(axis=1)) for cut in cuts])
            for side in (lambda cut: cut.a[64:160], lambda cut: cut.b[::-1][64 + offset : 160 + offset])
        )
        return np.corrcoef(a, b)[0, 1]

    assert all(cut.facing.sum(axis=1) == pytest.approx(len(cut.a) / 8, abs=0.2) for cut in cuts)
    assert likeness(0) > abs(likeness(24)) + 0.05


def test_no_model_learns_from_the_rubbings_that_tests_are_made_of(tmp_path):
    for name in ("rubbings/h05549.png", "rubbings/b00001.png", "rubbings/b00002.png", "boxes/W00007.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "joins/published").mkdir(parents=True)
    (tmp_path / "joins/published/joins.csv").write_text("a,b,source\np1,p2,crack:b00002\n", encoding="utf-8")
    assert held_out_rubbings(tmp_path) == {"h05549", "W00007", "b00002"}


def test_the_rankers_examples_stand_for_all_the_candidates():
    right = np.arange(300) == 200
    weights = np.array([for_ranker(right, np.random.default_rng(seed)) for seed in range(300)])
    assert (weights[:, 200] == 1).all()
    assert weights.sum(axis=1).mean() == pytest.approx(300, rel=0.03)


def test_the_judges_meet_wrong_candidates_from_as_far_down_as_right_ones():
    right = np.isin(np.arange(300), [100, 250])
    kept = np.array([for_judges(right, np.random.default_rng(seed)) for seed in range(300)]).mean(axis=0)
    assert kept[100] == 1
    assert 0 < kept[101:150].mean() < kept[:5].mean()
    assert not kept[150:].any()
