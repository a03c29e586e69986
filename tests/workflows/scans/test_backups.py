import os
import shutil
import zipfile

import pytest

from estampage import Collection, EstampageError, back_up, check, export_decisions, rename, restore_backup
from estampage.exchange.outputs import OutputFolder

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no modes, and links need a privilege")


def contents(folder):
    with Collection(folder) as collection:
        assert check(collection).faults == []
        return collection.fragments(), collection.history()


@pytest.mark.parametrize("pictures", [True, False])
def test_a_backup_restores_ids_decisions_and_history_in_a_new_folder(joined, tmp_path, pictures):
    rename(joined, joined.scans()[0].fragment, "renamed")
    back_up(joined, tmp_path / "b.zip", pictures=pictures)
    for scan in joined.scans() if pictures else ():
        shutil.move(scan.file, tmp_path / scan.key)
    restore_backup(tmp_path / "b.zip", tmp_path / "new")
    assert contents(tmp_path / "new") == contents(joined.folder)


@pytest.mark.parametrize("left", [None, b"", b"not a database" * 100])
def test_a_lost_database_is_named_and_comes_back(joined, tmp_path, left):
    before = contents(joined.folder)
    back_up(joined, tmp_path / "b.zip", pictures=False)
    joined.close()
    joined.database.path.unlink() if left is None else joined.database.path.write_bytes(left)
    with pytest.raises(EstampageError, match="estampage restore"):
        Collection(joined.folder, create=True)
    restore_backup(tmp_path / "b.zip", joined.folder)
    assert contents(joined.folder) == before
    assert [path.read_bytes() for path in joined.folder.glob("*.backup")] == ([] if left is None else [left])


def test_restoring_never_replaces_later_decisions_or_writes_outside(joined, tmp_path):
    back_up(joined, backup := tmp_path / "b.zip")
    with pytest.raises(EstampageError, match="sound collection"):
        restore_backup(backup, joined.folder)
    with zipfile.ZipFile(backup, "a") as archive:
        archive.writestr("signs/../../outside", "x")
    restore_backup(backup, tmp_path / "new")
    assert not (tmp_path / "outside").exists()
    backup.write_bytes(backup.read_bytes()[:2000])
    with pytest.raises(EstampageError, match="not a whole backup"):
        restore_backup(backup, tmp_path / "other")


@pytest.mark.parametrize(
    "name", ["collection (conflicted copy).sqlite", "collection-LAPTOP.sqlite", "collection.sqlite.冲突"]
)
def test_a_conflicted_copy_of_the_database_is_named(joined, name):
    shutil.copyfile(joined.database.path, joined.folder / name)
    assert [name in fault for fault in check(joined).faults] == [True]


@pytest.mark.parametrize(
    "name",
    [
        *("collection.sqlite", "Collection.SQLite", "collection.sqlite-journal", "collection.format2.backup"),
        *("originals/ab/new.json", "cache/../collection.sqlite", "signs/x", "models/x", "proofs/x"),
    ],
)
def test_no_output_lands_on_a_collections_own_files(joined, name):
    before = contents(joined.folder)
    with pytest.raises(EstampageError, match="own files"):
        export_decisions(joined, joined.folder / name)
    with pytest.raises(EstampageError, match="own files"), OutputFolder(joined.folder).writing(name):
        pass
    export_decisions(joined, joined.folder / "beside.json")
    assert contents(joined.folder) == before


@posix_only
def test_a_link_leads_no_output_there_either(joined, tmp_path):
    (tmp_path / "link.json").symlink_to(joined.database.path)
    with pytest.raises(EstampageError, match="own files"):
        export_decisions(joined, tmp_path / "link.json")


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_a_replaced_file_keeps_its_mode(joined, tmp_path, mode):
    (path := tmp_path / "private.json").touch(mode)
    export_decisions(joined, path)
    assert path.stat().st_mode & 0o777 == mode and path.stat().st_size
