from dataclasses import replace

import pytest

from estampage.collection import Collection, Scan
from estampage.collection.verdicts import JoinRecord
from estampage.errors import EstampageError
from estampage.workflows.pairs.verdicts import accept_join
from estampage.workflows.scans import edits as scan_edits

IDS = ["合集 05549", "合集55490", "h10", "h9", "懷特7", "007"]


@pytest.fixture
def named(tmp_path):
    scans = [Scan(f"key{number}", id_, "", "", 300) for number, id_ in enumerate(IDS)]
    scans[2] = replace(scans[2], aliases=("乙8079",), metadata={"組類": "賓組 龜腹甲"})
    with Collection(tmp_path, create=True) as collection:
        collection.put_scans(scans)
        yield collection


def test_a_join_follows_its_scan_through_rename_merge_and_split(named):
    accept_join(named, named.scan("key2"), named.scan("key3"), None)
    scan_edits.rename(named, "h10", " 合集  10 ")
    scan_edits.merge(named, ["007", "合集10"])
    assert named.fragment("007").aliases == ("乙8079", "合集 10")
    assert JoinRecord(named).groups() == [["007", "h9"]]
    scan_edits.split(named, named.scan("key2"), "apart")
    assert JoinRecord(named).groups() == [["apart", "h9"]]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda c: scan_edits.rename(c, "h9", "h10"), "already"),
        (lambda c: scan_edits.rename(c, "h9", "  "), "An id needs"),
        (lambda c: scan_edits.merge(c, ["h9", "合集9"]), "two different"),
        (lambda c: scan_edits.merge(c, ["007", "h9", "h10"]), "is a join of two pieces"),
        (lambda c: scan_edits.split(c, c.scan("key3"), "new"), "only this scan"),
        (lambda c: scan_edits.describe_scans(c, c.scans(), side="reverse", dpi=1), "not between"),
        (lambda c: scan_edits.ruler_dpi((0, 0), (1, 1), 10), "well apart"),
    ],
)
def test_a_refused_edit_changes_nothing(named, edit, message):
    accept_join(named, named.scan("key2"), named.scan("key3"), None)
    before = named.scans(), named.history()
    with pytest.raises(EstampageError, match=message):
        edit(named)
    assert (named.scans(), named.history()) == before
