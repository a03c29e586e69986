import numpy as np
import pytest

from estampage.imaging.outlines import find_outlines
from estampage.imaging.simulate import crack_along_lines, print_pieces, shatter, simulate_bone
from estampage.imaging.simulate.bone import Slab


def broken(seed):
    rng = np.random.default_rng(seed)
    slab = shatter(simulate_bone(rng, size_mm=(50, 60)), rng, 3)
    return slab, print_pieces(slab, rng, dpi=200)


def test_a_seed_fixes_the_pictures():
    assert np.array_equal(broken(3)[1][0].grey, broken(3)[1][0].grey)
    assert not np.array_equal(broken(3)[0].ink, broken(4)[0].ink)


@pytest.mark.parametrize("seed", range(3))
def test_each_prints_pose_takes_it_back_to_its_own_place(seed):
    slab, prints = broken(seed)
    owners = []
    for one in prints:
        ring = one.to_slab.apply(find_outlines(one.grey, one.dpi).outlines[0].points_mm)
        x, y = np.round((ring + 0.05 * (ring.mean(axis=0) - ring)) * slab.px_per_mm).astype(int).T
        counts = np.bincount(slab.labels[y, x])
        assert counts.max() > 0.85 * len(ring)
        owners.append(counts.argmax())
    assert len(set(owners) - {0}) == len(prints) > 1


def test_a_bone_parts_along_its_white_line_and_nowhere_else():
    labels = np.pad(np.ones((200, 200), np.uint8), 20)
    ink = labels * 230
    ink[:, 115:122] = 0
    parted = crack_along_lines(Slab(ink, labels, 5), np.random.default_rng(0), 6).labels
    left, right = np.unique(parted[30:210, 30:105]), np.unique(parted[30:210, 132:210])
    assert len(left) == len(right) == 1
    assert left != right
