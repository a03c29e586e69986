import numpy as np
import pytest
from PIL import Image

from estampage.collection import Collection
from estampage.collection.outlines import scan_outlines, scan_rim_mm
from estampage.errors import EstampageError
from estampage.workflows.scans.add import add
from estampage.workflows.scans.redrawing import redraw_outline, set_outlines, set_rim

SQUARE = [(100, 100), (500, 100), (500, 500), (100, 500)]


@pytest.fixture
def square(tmp_path):
    """A piece of 40 mm, at 10 pixels to the millimetre."""
    Image.fromarray(np.pad(np.full((400, 400), 30, np.uint8), 100, constant_values=240)).save(
        tmp_path / "1.png"
    )
    with Collection(tmp_path / "bones", create=True) as collection:
        [scan] = add(collection, tmp_path / "1.png", dpi=254).added
        set_outlines(collection, scan, [SQUARE])
        yield collection, scan


def areas(collection, scan):
    return [one.area_mm2 for one in scan_outlines(collection, scan).outlines]


@pytest.mark.parametrize(
    ("stroke", "area"),
    [
        ([(280, 130), (280, 300), (320, 300), (320, 130)], 1600 - 4 * 20),
        ([(130, 150), (470, 150)], 1600 - 40 * 5),
        ([(200, 100), (200, 50), (400, 50), (400, 100)], 1600 + 20 * 5),
        ([(120, 120), (480, 120), (480, 480), (120, 480), (120, 125)], 36 * 36),
        ([(250, 250), (350, 250), (350, 350), (250, 350), (250, 255)], 100),
    ],
)
def test_a_stroke_near_the_edge_redraws_a_stretch_and_a_loop_is_an_outline(square, stroke, area):
    redraw_outline(*square, stroke)
    assert areas(*square) == [pytest.approx(area, rel=0.01)]


@pytest.mark.parametrize("stroke", [[], [(300, 300)], [(250, 250), (250, 350), (320, 350), (320, 250)]])
def test_any_other_stroke_changes_nothing(square, stroke):
    with pytest.raises(EstampageError, match="Start and end on the outline"):
        redraw_outline(*square, stroke)
    assert areas(*square) == [pytest.approx(1600)]


def test_the_rim_follows_a_redrawn_edge_in_the_same_step(square):
    collection, scan = square
    set_rim(collection, scan, [[(200, 100), (300, 100), (400, 100)]])
    redraw_outline(collection, scan, [(100, 140), (500, 140)])
    [rim] = scan_rim_mm(collection, scan)
    assert rim[:, 1] == pytest.approx(14) and np.ptp(rim[:, 0]) == pytest.approx(20, abs=0.6)
    collection.undo()
    assert scan_rim_mm(collection, scan)[0][:, 1] == pytest.approx(10) and areas(*square) == [
        pytest.approx(1600)
    ]
