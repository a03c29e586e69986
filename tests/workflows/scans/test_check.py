import os
import shutil

from estampage.collection import Collection
from estampage.workflows.scans.add import add
from estampage.workflows.scans.check import check


def test_a_sound_collection_is_left_alone(joined):
    revision = joined.revision
    checked = check(joined)
    assert (checked.scans, checked.decisions, checked.repairs, checked.faults) == (4, 1, [], [])
    assert joined.revision == revision


def test_a_bad_original_is_restored_or_named(joined, tmp_path):
    restorable, lost = joined.scans()[:2]
    joined.original_path(restorable.original).write_bytes(b"rot")
    joined.original_path(lost.original).write_bytes(b"rot")
    moved = shutil.move(lost.file, tmp_path)
    checked = check(joined)
    assert [restorable.file in line for line in checked.repairs] == [True]
    assert [lost.file in line for line in checked.faults] == [True]
    add(joined, moved)
    assert (check(joined).faults, len(joined.scans())) == ([], 4)


def test_what_is_derived_is_rebuilt(joined):
    joined.database.query("DELETE FROM names")
    abandoned, fresh = (
        joined.original_path(joined.scans()[0].original).with_name(f"{n}.partial") for n in "ab"
    )
    abandoned.touch()
    fresh.touch()
    os.utime(abandoned, (0, 0))
    joined.close()
    with next(joined.cache.folder.glob("scans/outlines/*/*.sqlite")).open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 81920)
    with Collection(joined.folder) as collection:
        assert len(check(collection).repairs) == 4
        assert collection.fragment("合2235").id == "合集2235"
        assert (check(collection).repairs, abandoned.exists(), fresh.exists()) == ([], False, True)


def test_a_damaged_database_is_reported_and_not_written_to(joined):
    ((page,),) = joined.database.query("SELECT rootpage FROM sqlite_master WHERE name = 'decisions'")
    joined.close()
    with joined.database.path.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)
    before = joined.database.path.read_bytes()
    with Collection(joined.folder) as collection:
        assert "is damaged" in check(collection).faults[0]
    assert joined.database.path.read_bytes() == before
