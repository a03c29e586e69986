"""`stored/` has a small collection of each format, as it was written then. Never make one anew."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

from estampage import EstampageError, accept, import_files, reject, retract_join
from estampage.collection import Collection, kinds
from estampage.collection.outlines import scan_outlines, scan_rim_mm
from estampage.collection.schema import MIGRATIONS
from estampage.collection.verdicts import JoinRecord, read_verdicts
from estampage.workflows.light_table.tables import light_tables
from estampage.workflows.scans.add import add
from estampage.workflows.scans.check import check
from estampage.workflows.scans.edits import rename
from estampage.workflows.signs.reading import placed_signs


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_collection_of_each_format_opens_with_every_decision(tmp_path, version):
    shutil.unpack_archive(Path(__file__).parent / "stored" / f"format{version}.zip", tmp_path / "bones")
    with Collection(tmp_path / "bones") as collection:
        assert check(collection).faults == []
        assert [scan.label for scan in collection.scans()] == ["007", "乙補3283", "合集2235反", "合集2235正"]
        accepted, rejected = read_verdicts(collection)
        assert (accepted.b_to_a.x_mm, accepted.step.note) == (pytest.approx(22), "the groove runs on")
        assert (rejected.status, rejected.pair) == ("rejected", {"007", "乙補3283"})
        (scan,) = collection.fragment("乙8079").scans
        assert scan_outlines(collection, scan).outlines[0].area_mm2 == pytest.approx(25.4**2)
        assert [sign.confirmed for sign in placed_signs(collection, scan)] == ["貞"]
        again = shutil.copy(collection.original_path(scan.original), tmp_path / "007.png")
        assert [one.key for one in add(collection, again).known] == [scan.key]


@pytest.fixture
def stored(tmp_path):
    """What `stored/make_format1.py` made with the first release."""
    shutil.unpack_archive(Path(__file__).parent / "stored" / "format1-every-kind.zip", tmp_path)
    return tmp_path


def as_json(value):
    return json.loads(json.dumps(value))


def verdicts(collection, kind):
    return [
        [one.status, one.a.label, one.b.label, one.b_to_a_px, one.touching, one.step.author, one.step.note]
        for one in read_verdicts(collection, kind)
    ]


def assert_as_released(bones, released):
    scans = {scan.key: as_json(asdict(scan)) for scan in bones.scans()}
    assert list(scans) == [scan["key"] for scan in released["scans"]]
    for scan in released["scans"]:
        places = {name: scans[scan["key"]][name] for name in ("file", "batch", "origin")}
        assert (scan | places).items() <= scans[scan["key"]].items()
    assert [scan.key for scan in bones.scans(removed=True) if scan.removed] == released["removed"]
    assert verdicts(bones, kinds.JOIN) == released["joins"]
    assert verdicts(bones, kinds.DUPLICATE)[:2] == released["duplicates"]
    assert JoinRecord(bones).duplicate_status("D", "E") == "deferred"
    assert JoinRecord(bones).groups() == released["groups"]
    (seven,), (inscribed,) = bones.scans_named("7"), bones.scans_named("K")
    assert scan_outlines(bones, seven).outlines[0].area_mm2 == pytest.approx(65 * 90 * 0.254**2)
    assert [len(line) for line in scan_rim_mm(bones, seven)] == [3]
    signs = [[one.id, one.polygon_px, one.confirmed] for one in placed_signs(bones, inscribed)]
    assert as_json(signs) == released["signs"]


def test_format_1_opens_whole(stored):
    released = json.loads((stored / "released.json").read_bytes())
    with Collection(stored / "bones") as bones:
        assert_as_released(bones, released)
        assert [
            {name: getattr(step, name) for name in released["history"][0]} for step in bones.history()
        ] == released["history"]
        assert light_tables(bones) == released["tables"]
        assert bones.decision(kinds.SIGN_CATALOGUE, "").value["name"] == "drawings"
        assert bones.fragment("007").transcription == ("癸巳卜賓貞",)
        assert bones.fragment("C").id == "M"
        assert check(bones).faults == []


def test_format_1_s_steps_are_undone_back_to_the_scans_as_added_and_redone(stored):
    with Collection(stored / "bones") as bones:
        steps = [bones.undo() for step in bones.history() if not step.undone]
        assert sorted(scan.label for scan in bones.scans()) == sorted(
            path.stem.replace("Z", "正").replace("F", "反") for path in (stored / "scans").iterdir()
        )
        assert {(scan.dpi, scan.aliases, str(scan.metadata)) for scan in bones.scans()} == {(100, (), "{}")}
        assert not JoinRecord(bones).verdicts
        assert [bones.redo().id for _ in steps] == [step.id for step in reversed(steps)]
        assert_as_released(bones, json.loads((stored / "released.json").read_bytes()))


def test_a_file_of_decisions_from_format_1_imports_whole_and_once(stored):
    with Collection(stored / "colleague", create=True) as colleague, Collection(stored / "bones") as bones:
        add(colleague, stored / "scans", dpi=100)
        imported = import_files(colleague, stored / "decisions.json")
        assert (imported.conflicts, imported.failures) == ([], [])
        assert_as_released(colleague, json.loads((stored / "released.json").read_bytes()))
        for collection in (colleague, bones):
            again = import_files(collection, stored / "decisions.json")
            assert (again.added, again.conflicts) == (0, [])


def test_what_format_1_allowed_is_kept_and_named_and_can_be_put_right(stored):
    with Collection(stored / "forbidden") as bones:
        faults = " ".join(check(bones).faults)
        assert "“Accept A-B” is a join of two pieces" in faults
        assert "would mean both h02235 and 合集2235" in faults
        assert "D and G cannot be both duplicates and two pieces of one group" in faults
        with pytest.raises(EstampageError, match="could be any of h02235, 合集2235"):
            bones.fragment("合2235")
        reject(bones, "h02235", "D")
        accept(bones, "G", "K", distant=True)
        rename(bones, "合集2235", "7")
        retract_join(bones, "A", "A")
        retract_join(bones, "E", "G")
        assert check(bones).faults == []


def test_an_old_collection_that_cannot_be_written_says_what_to_do_and_is_unchanged(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "stored" / "format1.zip", tmp_path)
    before = (tmp_path / "collection.sqlite").read_bytes()
    (tmp_path / "collection.format1.backup").mkdir()  # Unlike a mode, this stops root too.
    with pytest.raises(EstampageError, match=r"older Estampage.*Copy it to a folder that you can write to"):
        Collection(tmp_path)
    assert (tmp_path / "collection.sqlite").read_bytes() == before
