import cv2
import numpy as np
import pytest

from estampage.imaging.outlines import find_outlines
from estampage.imaging.simulate import ink_again, print_pieces, rub_again, shatter, simulate_bone
from estampage.imaging.simulate.lines import Sheet, find_cores, part_sheet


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


def cracked(at_px):
    ink = np.pad(np.full((200, 200), 225, np.uint8), 20)
    ink[:, at_px : at_px + 5] = 0
    return ink


def test_each_sheet_parts_along_its_own_white_line_and_nowhere_else():
    cores = find_cores(cracked(115), 5, np.random.default_rng(0))
    for at_px in (115, 118):
        parted = part_sheet(Sheet.unstretched(cracked(at_px)), cores, 5).labels
        left, right = np.unique(parted[20:220, 20:at_px]), np.unique(parted[20:220, at_px + 5 : 220])
        assert len(left) == len(right) == 1
        assert left != right


def test_bone_that_only_one_sheet_shows_is_no_piece_of_the_other():
    whole, half, rng = cracked(115), cracked(115), np.random.default_rng(0)
    half[:, 115:] = 0
    for guide, ink in ((whole, half), (half, whole)):
        parted = part_sheet(Sheet.unstretched(ink), find_cores(guide, 5, rng), 5).labels
        assert parted[20:220, 20:115].all()
        assert not parted[20:220, 135:].any()


@pytest.mark.parametrize("seed", range(3))
def test_another_rubbing_keeps_the_cracks_and_loses_the_sheets_texture(seed):
    rng = np.random.default_rng(seed)
    texture = cv2.GaussianBlur(rng.normal(0, 30, (240, 240)), (0, 0), 1)
    ink = cv2.convertScaleAbs((cracked(115) > 0) * (215 + texture))
    again = ink_again(ink, 5, rng, [rng.uniform(0, 0.2, (64, 64)).astype(np.float32)])
    inside = np.s_[40:200, 40:100]
    assert abs(np.corrcoef(texture[inside].ravel(), again[inside].ravel())[0, 1]) < 0.25
    assert np.median(again[30:210, 117]) < 40 < 130 < np.median(again[inside])


def test_a_stretched_sheet_knows_where_each_pixel_lay():
    ink = np.tile(cracked(115), (3, 3))
    sheet = rub_again(ink, 5, np.random.default_rng(1))
    restored = cv2.remap(ink, sheet.on_bone_px, None, cv2.INTER_LINEAR)
    assert np.mean((restored > 100) != (sheet.ink > 100)) < 0.6 * np.mean((ink > 100) != (sheet.ink > 100))


def test_a_new_rubbing_keeps_a_stroke_but_little_of_the_old_papers_specks():
    ink = np.full((200, 200), 225, np.uint8)
    ink[:, 99:102] = 0
    specks = np.zeros(ink.shape, bool)
    specks[20:180:10, 20:80:10] = True
    ink[specks | np.roll(specks, 1, 0) | np.roll(specks, 1, 1)] = 0
    again = np.mean([ink_again(ink, 5, np.random.default_rng(seed)) for seed in range(4)], axis=0)
    assert again[20:180, 100].mean() < 60 and again[specks].mean() > 110
