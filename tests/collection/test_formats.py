"""`stored/` has a small collection of each format, as it was written then. Never make one anew."""

import shutil
from pathlib import Path

import pytest

from estampage.collection import Collection
from estampage.collection.schema import MIGRATIONS
from estampage.workflows.joins.verdicts import read_verdicts
from estampage.workflows.scans.add import add
from estampage.workflows.scans.check import check
from estampage.workflows.scans.outlines import scan_outlines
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
