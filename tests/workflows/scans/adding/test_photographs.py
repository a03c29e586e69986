import pytest
from PIL import Image

from estampage.imaging.simulate.photographs import photograph_bone
from estampage.workflows.scans.add import add
from estampage.workflows.scans.doubts import FROM_RULER, NO_SIZE, Doubts
from estampage.workflows.scans.edits import describe_scans


def photographed(path, style):
    photograph = photograph_bone(8, "grey", style)
    Image.fromarray(photograph.colour).save(path, dpi=(350, 350), quality=92)
    return photograph.dpi


def test_a_ruler_s_scale_is_taken_and_doubted_until_it_is_confirmed(empty, tmp_path):
    dpi = photographed(tmp_path / "a.jpg", "blocks")
    summary = add(empty, tmp_path / "a.jpg")
    [scan] = empty.scans()
    assert (scan.dpi, scan.dpi_source) == (pytest.approx(dpi, rel=0.02), "ruler")
    assert f"to be confirmed in the browser: a (5 cm measured, {scan.dpi:g} dpi)" in "".join(summary.lines())
    assert Doubts(empty).about_scale(scan) == FROM_RULER
    describe_scans(empty, [scan], dpi=scan.dpi)
    assert Doubts(empty).about_scale(empty.scans()[0]) == ""


def test_a_ruler_without_a_unit_is_only_proposed_and_a_given_scale_wins(empty, tmp_path):
    dpi = photographed(tmp_path / "bare.jpg", "bare")
    summary = add(empty, tmp_path / "bare.jpg")
    [(scan, ruler)] = summary.rulers
    assert ruler.dpi == pytest.approx(dpi, rel=0.02)
    assert Doubts(empty).about_scale(scan) == NO_SIZE
    assert "its unit is unclear, so it was not used" in "".join(summary.lines())
    photographed(tmp_path / "given.jpg", "blocks")
    summary = add(empty, tmp_path / "given.jpg", dpi=200)
    assert ([scan.dpi for scan in summary.added], summary.rulers) == ([200], [])
