import shutil

from estampage.workflows.scans.add import add


def table(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def ids(collection):
    return sorted(scan.fragment for scan in collection.scans())


def test_what_a_folder_holds_besides_pictures_is_counted(empty, save, tmp_path):
    save("scans/1.png", 1)
    save("scans/$RECYCLE.BIN/S-1/$R2.png", 2)
    for name in ("3.heic", "list.xls"):
        (tmp_path / "scans" / name).touch()
    notes = " ".join(add(empty, tmp_path / "scans").notes)
    assert ids(empty) == ["1"]
    assert all(name in notes for name in ("3.heic", "list.xls", "$RECYCLE.BIN"))


def test_a_file_cell_may_name_a_scan_that_is_already_in_the_collection(empty, save, tmp_path):
    add(empty, [save("vol1/a.png", 1), save("vol1/7.png", 2), save("vol2/7.png", 3)])
    shutil.rmtree(tmp_path / "vol1")
    text = "file,id\nA.PNG,first\nD:\\old\\vol1\\7.png,second\n7.png,either\nvol3/a.png,neither\n"
    summary = add(empty, table(tmp_path / "lists" / "t.csv", text))
    assert ids(empty) == ["first", "second", "vol2/7"]
    assert "line 4: 7.png could be any of" in summary.failures[0]
    assert "line 5:" in summary.failures[1] and "there is no such file" in summary.failures[1]


def test_a_file_cell_needs_no_suffix(empty, save, tmp_path):
    save("IMG_1.JPG", format="JPEG")
    assert not add(empty, table(tmp_path / "t.csv", "文件名,合集号\nimg_1,5549\n")).failures
    assert ids(empty) == ["合集5549"]


def test_a_bad_table_keeps_no_picture_out(empty, save, tmp_path):
    save("scans/1.png")
    summary = add(empty, [table(tmp_path / "scans" / "t.csv", "name,size\na,b\n"), tmp_path / "scans"])
    assert (ids(empty), len(summary.failures)) == (["1"], 1)


def test_a_table_given_with_its_folder_names_the_pictures(empty, save, tmp_path):
    save("scans/1.png", 1)
    save("scans/2.png", 2)
    sources = [tmp_path / "scans", table(tmp_path / "scans" / "t.csv", "file,id\n1.png,first\n")]
    assert not add(empty, sources).notes
    assert ids(empty) == ["2", "first"]
