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
    assert [scan.dpi for scan in summary.added] == [200]
    assert "the ruler says otherwise in: given (5 cm measured" in "".join(summary.lines())


def test_a_scale_for_a_folder_or_a_book_leaves_the_other_medium_alone(empty, tmp_path, plain_rubbing):
    (folder := tmp_path / "mixed").mkdir()
    photographed(folder / "合集1正 照片.jpg", "blocks")
    photographed(folder / "合集2.jpg", "none")
    plain_rubbing(0, 200).save(folder / "合集1反.png")
    plain_rubbing(1, 200).save(folder / "合集1正.png")
    add(empty, [folder / "合集1反.png", folder / "合集1正 照片.jpg", folder])
    obverse, ruled, reverse, bare = scans = [*empty.scans_named("合集1"), *empty.scans_named("合集2")]
    assert [(one.side, one.medium) for one in (obverse, ruled)] == [
        ("obverse", "rubbing"),
        ("obverse", "photograph"),
    ]

    def scales():
        return [empty.scan(one.key).dpi for one in scans]

    assert {one.key for one in describe_scans(empty, [], dpi=200, rest_of_book=scans)} == {
        ruled.key,
        bare.key,
    }
    assert scales() == [200, ruled.dpi, 200, 300]
    describe_scans(empty, [bare], dpi=500, rest_of_book=scans)
    assert scales() == [200, ruled.dpi, 200, 500]
    add(empty, folder, dpi=210)
    describe_scans(empty, [ruled, reverse], dpi=220)
    assert scales() == [210, ruled.dpi, 220, 500]


def test_a_scan_that_turns_out_to_be_a_photograph_loses_its_tag_s_scale(empty, tmp_path, plain_rubbing):
    plain_rubbing(0, 200).save(tmp_path / "a.jpg", dpi=(350, 350))
    [scan] = add(empty, tmp_path / "a.jpg").added
    describe_scans(empty, [scan], medium="photograph")
    assert (scan.unscaled, empty.scan(scan.key).unscaled) == (False, True)
