from estampage.cache import Results
from estampage.collection.outlines import OUTLINES
from estampage.workflows.scans import sign_sizes
from estampage.workflows.scans.add import add
from estampage.workflows.scans.doubts import ODD_SIZES, Doubts
from estampage.workflows.scans.sign_sizes import SIGN_SIZE


def test_another_detector_measures_the_signs_again_and_leaves_the_outlines(
    empty, tmp_path, plain_rubbing, monkeypatch
):
    sizes_mm = [7.0]
    monkeypatch.setattr(sign_sizes, "has_room_for_large_signs", lambda _: True)
    monkeypatch.setattr(sign_sizes, "large_signs_mm", lambda *_: sizes_mm.pop())
    plain_rubbing(0, 200).save(tmp_path / "a.png")
    [scan] = add(empty, tmp_path / "a.png", dpi=200).added
    assert (SIGN_SIZE.value(empty, scan), Doubts(empty).about_scale(scan)) == (7.0, "")

    sizes_mm.append(30.0)
    monkeypatch.setattr(sign_sizes, "fingerprint", lambda _: "another")
    assert not Results(empty, [scan], OUTLINES).missing(OUTLINES)
    assert Doubts(empty).about_scale(scan) == ODD_SIZES
