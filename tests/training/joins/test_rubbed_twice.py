import json

import cv2
import numpy as np
import pytest

from estampage.exchange.tables import read_table
from estampage.imaging.opening import open_picture
from estampage.imaging.simulate import rub_again, shatter, simulate_bone
from estampage.imaging.simulate.lines import Sheet
from estampage.joins.models import SHIPPED
from estampage.training.joins.material import contacts
from estampage.training.joins.plates import PLATE_PX_PER_MM, RubbedTwice, align, plate_speckles, remake_plate
from estampage.training.joins.rubbed_twice import cut_shell, deal_sheets, write_join_set
from estampage.training.joins.trials import Trial


@pytest.fixture(scope="module")
def plate():
    rng = np.random.default_rng(0)
    return shatter(simulate_bone(rng, size_mm=(70, 80), px_per_mm=PLATE_PX_PER_MM), rng, 6).ink


@pytest.fixture(scope="module")
def shell(plate):
    rng = np.random.default_rng(0)
    return cut_shell(RubbedTwice("s", Sheet.unstretched(plate), rub_again(plate, PLATE_PX_PER_MM, rng)), rng)


def test_aligning_finds_the_stretch_that_the_matrix_leaves(plate):
    sheet = rub_again(plate, PLATE_PX_PER_MM, np.random.default_rng(2))
    enlarged = cv2.warpAffine(sheet.ink, 1.25 * np.eye(2, 3), [round(1.25 * n) for n in plate.shape[::-1]])
    found = align(plate, enlarged, np.array([[0.8, 0, 3], [0, 0.8, -2]]))
    errors_px = np.linalg.norm(found.on_bone_px - sheet.on_bone_px, axis=2)[sheet.ink > 150]
    assert np.median(errors_px) < 1


def test_no_training_seam_has_both_sides_from_one_sheet(plate):
    rng = np.random.default_rng(0)
    bone = remake_plate(plate, plate_speckles([plate], rng), rng)
    seams = contacts(bone)
    assert len(seams) >= 12
    assert all(bone[a].sheet != bone[b].sheet for a, b, _ in seams)


def test_a_trial_never_tries_a_piece_against_its_own_sheet(shell):
    trial, sheets = (
        Trial([[one.placed for one in shell]], SHIPPED, indexed=False),
        [one.placed.sheet for one in shell],
    )
    assert trial.may_join(np.array(0), np.arange(len(shell))).tolist() == [one != sheets[0] for one in sheets]


def test_a_written_set_has_each_piece_once_and_poses_that_close_its_seams(shell, tmp_path):
    first, second = deal_sheets(shell, np.random.default_rng(0))
    assert len(first) + len(second) == len(shell)
    assert len({one.scan.label for one in first}) == len(first)
    write_join_set(tmp_path, {"s": first}, [])
    joins = read_table(tmp_path / "joins.csv")
    assert np.mean([float(row["seam_mm"]) > 0 for row in joins]) >= 0.5
    for row in joins:
        inked = np.argwhere(open_picture(tmp_path / f"images/{row['b']}.jpg").grey < 150)[:, ::-1]
        posed = cv2.transform(inked[None].astype(float), np.reshape(json.loads(row["b_to_a"]), (2, 3)))[0]
        gaps_px = np.linalg.norm(posed[:, None] - json.loads(row["seam_in_a"]), axis=2).min(axis=0)
        assert np.median(gaps_px) < 4 * PLATE_PX_PER_MM
