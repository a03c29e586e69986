"""A piece in the hole of another, or of a group, from the search to the verdict."""

import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image

import estampage
from estampage.collection import Collection
from estampage.collection.outlines import scan_outlines
from estampage.imaging import masks
from estampage.imaging.geometry import Pose
from estampage.imaging.simulate import print_pieces, simulate_bone
from estampage.imaging.simulate.bone import Slab
from estampage.workflows.joins.search import find_edge_partners, find_joins
from estampage.workflows.light_table.snapping import snap
from estampage.workflows.scans.redrawing import redraw_outline, set_outlines

DPI = 150


def holed_slab(rng, *, halved):
    """Label 1 is an island. The rest is 2, or 2 and 3 on either side of a wavy break."""
    slab = simulate_bone(rng, size_mm=(80, 90))
    y, x = np.indices(slab.ink.shape) / slab.px_per_mm
    at = x - x.mean() + 1j * (y - y.mean())
    turn = np.angle(at)
    island = np.abs(at) < 13 + 2.5 * np.sin(2 * turn) + 1.5 * np.sin(3 * turn + 1) + 0.7 * np.sin(7 * turn)
    labels = np.where(island, 1, 2 + halved * (at.imag > 2 * np.sin(at.real / 4))).astype(np.uint8)
    kept = sum(masks.shrink((labels == one).view(np.uint8), 0.5 * slab.px_per_mm) for one in (1, 2, 3))
    return Slab(slab.ink, labels * kept * (slab.labels > 0), slab.px_per_mm)


@pytest.fixture(scope="module")
def added(tmp_path_factory):
    folder, rng, poses = tmp_path_factory.mktemp("holes"), np.random.default_rng(3), {}
    for names in (("island", "plate"), ("middle", "upper", "lower")):
        prints = print_pieces(holed_slab(rng, halved=len(names) > 2), rng, dpi=DPI, unevenness=0.3)
        for name, one in zip(names, prints, strict=True):
            Image.fromarray(one.grey).save(folder / f"{name}.png")
            poses[name] = one.to_slab
    with Collection(folder / "bones", create=True) as collection:
        estampage.add(collection, sorted(folder.glob("*.png")), dpi=DPI)
        find_joins(collection, pictures_only=True)
    return SimpleNamespace(folder=folder / "bones", pose=lambda a, b: poses[a].inverse() @ poses[b])


@pytest.fixture
def bones(added, tmp_path):
    with Collection(shutil.copytree(added.folder, tmp_path / "bones")) as collection:
        yield collection


def scan(bones, name):
    return bones.scans_of(name)[0]


def outline(bones, name):
    (one,) = scan_outlines(bones, scan(bones, name)).outlines
    return one


def off_mm(bones, name, pose, true_pose):
    points = outline(bones, name).points_mm
    return np.linalg.norm(pose.apply(points) - true_pose.apply(points), axis=1).mean()


def test_the_search_fills_a_hole_and_counts_no_hole_as_a_piece(bones, added):
    found = find_joins(bones, pictures_only=True)
    join = found.between("plate", "island")
    assert off_mm(bones, "island", join.b_to_a, added.pose("plate", "island")) < 1
    assert join.measures["length_mm"] > 75
    assert join.evidence["rim"] == 0
    assert found.pieces == 5
    assert find_joins(bones, fragment="plate", pictures_only=True).searched == 1
    assert find_joins(bones, any_rotation=True, pictures_only=True).searched == 5


def test_a_stretch_of_a_hole_can_be_chosen(bones):
    (hole,) = outline(bones, "plate").holes_mm
    line_px = hole[: len(hole) // 2] * DPI / 25.4
    assert find_edge_partners(bones, "plate", line_px.tolist()).best(1)[0].b.fragment == "island"


def test_a_piece_snaps_into_a_hole_and_a_hole_onto_a_piece(bones, added):
    true_pose, (plate, island) = (
        added.pose("plate", "island"),
        (scan(bones, one) for one in ("plate", "island")),
    )
    rough = true_pose @ Pose(0.08, 3, -4)
    for pose in (snap(bones, plate, island, rough), snap(bones, island, plate, rough.inverse()).inverse()):
        assert off_mm(bones, "island", pose, true_pose) < 1


def test_the_hole_between_the_members_of_a_group_is_searched(bones, added):
    estampage.accept(bones, "upper", "lower")
    join = next(one for one in find_joins(bones, pictures_only=True).best(9) if one.companions)
    pose, member = (join.b_to_a, join.a) if join.b.fragment == "middle" else (join.b_to_a.inverse(), join.b)
    assert off_mm(bones, "middle", pose, added.pose(member.fragment, "middle")) < 1
    assert join.measures["length_mm"] > 75


def test_a_hole_outlasts_a_correction_of_the_edge_and_can_be_removed_and_drawn(bones):
    plate, found, px_per_mm = scan(bones, "plate"), outline(bones, "plate"), DPI / 25.4
    redraw_outline(bones, plate, (found.points_mm[[0, 40]] * px_per_mm).tolist())
    assert len(outline(bones, "plate").holes_mm) == 1
    set_outlines(bones, plate, [(found.points_mm * px_per_mm).tolist()])
    assert outline(bones, "plate").holes_mm == ()
    redraw_outline(bones, plate, (found.holes_mm[0] * px_per_mm).tolist())
    drawn = outline(bones, "plate")
    assert drawn.area_mm2 == pytest.approx(found.area_mm2)
    assert cv2.contourArea(np.float32(drawn.holes_mm[0])) == pytest.approx(590, rel=0.1)
