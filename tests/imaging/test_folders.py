import os

import pytest

from estampage.imaging.folders import list_folder


def fill(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def named(listing):
    return [path.relative_to(listing.folder).as_posix() for path in listing.files]


def test_everything_is_taken_or_counted(tmp_path):
    hidden = ["$RECYCLE.BIN/S-1/$R1.jpg", "@eaDir/2.jpg/thumb.jpg", "._2.jpg", "Thumbs.db", "~$list.xlsx"]
    others = ["a.HEIC", "list.xls", "vol3.rar", "vol4.lnk", *(f"{number}.xmp" for number in range(7))]
    fill(tmp_path, ["10.JPG", "2.jpg", "vol2/1.tif", "bones/originals/a.jpg", *hidden, *others])
    listing = list_folder(str(tmp_path), without=[tmp_path / "bones" / "originals"])
    assert named(listing) == ["2.jpg", "10.JPG", "vol2/1.tif"]
    counts = {reason: len(paths) for reason, paths in listing.passed_over.items()}
    assert counts == {"hidden": 5, "format": 1, "table": 1, "archive": 1, "shortcut": 1, "other": 7}
    notes = "\n".join(listing.notes())
    assert "(1): a.HEIC. Save them as" in notes and "(7): *.xmp × 7." in notes and "list.xls." in notes
    assert "list.xls." not in "\n".join(listing.notes(used=[tmp_path / "list.xls"]))


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_links_are_followed_once_and_never_upwards(tmp_path):
    fill(tmp_path, ["scans/vol1/1.png", "elsewhere/2.png", "private.png"])
    links = {"vol2": "../elsewhere", "again": "vol1", "up": "..", "loop": "loop", "gone.png": "none.png"}
    for name, target in links.items():
        (tmp_path / "scans" / name).symlink_to(target)
    listing = list_folder(tmp_path / "scans")
    assert named(listing) == ["vol1/1.png", "vol2/2.png"]
    passed = {reason: [path.name for path in paths] for reason, paths in listing.passed_over.items()}
    assert passed == {"repeat": ["again", "up"], "unreadable": ["gone.png", "loop"]}
