import os

import pytest

from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.exchange.outputs import OutputFolder
from estampage.imaging.folders import OUTPUT_RECORD


def write(folder, name, text):
    with OutputFolder(folder).writing(name) as path:
        path.write_text(text)


def test_only_what_was_written_here_and_is_unchanged_is_replaced(tmp_path):
    write(tmp_path, "007.json", "first")
    write(tmp_path, "007.json", "second")
    assert (tmp_path / "007.json").read_text() == "second"

    (tmp_path / "007.json").write_text("corrected")
    (tmp_path / "008.json").write_text("a person's")
    for name in ("007.json", "008.json"):
        with pytest.raises(EstampageError, match=f"{name} was not written by Estampage, or has been changed"):
            write(tmp_path, name, "third")
    assert [(tmp_path / name).read_text() for name in ("007.json", "008.json")] == ["corrected", "a person's"]
    with pytest.raises(EstampageError, match="2 in all"):
        OutputFolder(tmp_path).check_free(["006.json", "007.json", "008.json"])


def test_without_the_record_every_file_is_the_users(tmp_path):
    write(tmp_path, "proof.html", "ours")
    assert OutputFolder(tmp_path).free_name("proof.html") == "proof.html"
    (tmp_path / OUTPUT_RECORD).unlink()
    (tmp_path / "proof-2.html").mkdir()
    assert OutputFolder(tmp_path).free_name("proof.html") == "proof-3.html"


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege, and there are no named pipes in folders")
def test_links_and_devices_are_never_replaced(tmp_path):
    (tmp_path / "link.csv").symlink_to("real.csv")
    assert not OutputFolder(tmp_path).is_free("link.csv")
    with replacing(tmp_path / "link.csv") as draft:
        draft.write_text("new")
    assert (tmp_path / "link.csv").is_symlink() and (tmp_path / "real.csv").read_text() == "new"

    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(EstampageError, match="a folder or a device"), replacing(tmp_path / "pipe"):
        pass
