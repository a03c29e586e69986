import json
from dataclasses import replace

import pytest

from estampage.collection import Collection, kinds
from estampage.imaging.geometry import Pose
from estampage.workflows.exporting.decisions import export_decisions
from estampage.workflows.importing.files import import_files
from estampage.workflows.joins.decisions import accept_join, reject_join
from estampage.workflows.scans.add import add
from estampage.workflows.scans.outlines import correct_outlines, mark_rim
from estampage.workflows.signs.edits import add_block, add_sign

RING = [[100, 100], [300, 100], [300, 300], [100, 300]]


@pytest.fixture
def colleague(joined, tmp_path):
    """The same scans under other ids."""
    with Collection(tmp_path / "colleague", create=True) as collection:
        add(collection, tmp_path / "scans", book="R")
        yield collection


def pieces(collection):
    return [
        scan
        for name in ("合集2235正", "乙補3283", "007")
        for scan in collection.scans()
        if name in scan.file_name
    ]


def share(joined, colleague, **options):
    export_decisions(joined, joined.folder / "mine.json", **options)
    return import_files(colleague, [joined.folder / "mine.json"])


def standing(collection):
    shared = collection.log.latest(kind for kind in kinds.BY_NAME.values() if kind.shared)
    return [(one.kind, one.subject, one.value, replace(one.step, id=0, source="")) for one in shared]


def test_every_decision_arrives_once_with_its_author(amend, joined, colleague):
    a, b, c = pieces(joined)
    reject_join(joined, b, c, author="second")
    correct_outlines(joined, c, [RING])
    mark_rim(joined, a, [RING[:2]])
    add_block(joined, c, [RING, RING[:3]])
    amend(joined, b.key, aliases=["丙1"])
    assert share(joined, colleague).added == 8
    assert standing(colleague) == standing(joined)
    again = share(joined, colleague)
    assert (again.added, again.known, again.conflicts) == (0, 8, [])


def test_one_author_s_decisions_can_be_picked(joined, colleague):
    reject_join(joined, *pieces(joined)[1:], author="second")
    share(joined, colleague, author="second")
    assert [one.value["verdict"] for one in colleague.decisions(kinds.JOIN)] == ["rejected"]


@pytest.mark.parametrize(
    ("decide", "conflict"),
    [
        (lambda theirs, a, b, c: reject_join(theirs, a, b), "join: rejected here, accepted there"),
        (lambda theirs, a, b, c: reject_join(theirs, theirs.scans_of("合集2235")[0], b), "rejected here"),
        (lambda theirs, a, b, c: accept_join(theirs, a, b, Pose(0, -30, 0)), "another pose"),
        (lambda theirs, a, b, c: accept_join(theirs, a, c, Pose(0, 22, 0)), "would lie over"),
        (lambda theirs, a, b, c: accept_join(theirs, b, a, Pose(0, -22.5, 0)), None),
    ],
)
def test_a_join_never_overrides_the_collection_s_own(joined, colleague, decide, conflict):
    decide(colleague, *pieces(colleague))
    before = standing(colleague)
    imported = share(joined, colleague)
    assert standing(colleague) == before
    assert [conflict in line for line in imported.conflicts] == ([True] if conflict else [])


def test_other_conflicts_are_listed_and_the_rest_goes_in(amend, joined, colleague):
    for collection, label in [(joined, "貞"), (colleague, "鼎")]:
        add_sign(collection, pieces(collection)[2], RING, label=label)
        amend(collection, pieces(collection)[2].key, book=label)
    imported = share(joined, colleague)
    assert [line.partition(": ")[2] for line in imported.conflicts] == [
        "R007, sign: 鼎 here, 貞 there",
        "R007, book: 鼎 here, 貞 there",
    ]
    assert imported.added == 1


def test_decisions_about_other_scans_are_left_out(joined, tmp_path):
    with Collection(tmp_path / "colleague", create=True) as colleague:
        add(colleague, tmp_path / "scans" / "合集2235正.png")
        assert share(joined, colleague).left_out == ["decisions about 乙補3283, whose scan is not here"]
        assert len(colleague.history()) == 1


def test_a_piece_that_was_cut_a_little_differently_is_found(amend, joined, colleague):
    for collection, key, right in [(joined, "mine", 400), (colleague, "theirs", 403)]:
        collection.put_scans([replace(pieces(collection)[2], key=key, region_px=(0, 0, right, 450))])
    amend(joined, "mine", fragment="合1")
    share(joined, colleague)
    assert colleague.fragment("合1").scans[0].key == "theirs"


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("scan.scale", {"dpi": 0, "source": "table"}),
        ("scan.scale", {"dpi": "300", "source": "table"}),
        ("outline", [[1, 2]]),
        ("join", {"a": "x"}),
    ],
)
def test_a_file_with_a_bad_value_changes_nothing(joined, colleague, kind, value):
    path = joined.folder / "mine.json"
    export_decisions(joined, path)
    document = json.loads(path.read_bytes())
    document["actions"][0]["decisions"].append(
        {"kind": kind, "subject": joined.scans()[0].key, "value": value}
    )
    path.write_text(json.dumps(document))
    (failure,) = import_files(colleague, [path]).failures
    assert "not a valid value" in failure
    assert len(colleague.history()) == 1
