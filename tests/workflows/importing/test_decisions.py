import json
from dataclasses import replace

import pytest

from estampage import decide_duplicate, remove, retract_join
from estampage.collection import Collection, kinds
from estampage.collection.verdicts import JoinRecord
from estampage.imaging.geometry import Pose
from estampage.workflows.exporting.decisions import export_decisions
from estampage.workflows.importing.files import import_files
from estampage.workflows.pairs.verdicts import accept_join, reject_join
from estampage.workflows.scans import edits
from estampage.workflows.scans.add import add
from estampage.workflows.scans.outlines import correct_outlines, mark_rim
from estampage.workflows.signs.edits import add_sign
from estampage.workflows.signs.ordering import group_signs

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
    group_signs(joined, c, [add_sign(joined, c, ring) for ring in (RING, RING[:3])])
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


def test_a_colleague_s_later_changes_are_followed(joined, colleague):
    a, _, c = pieces(joined)
    for dpi in (310, 320):
        edits.describe_scans(joined, [c], dpi=dpi)
        mark_rim(joined, a, [[[dpi - 300, 0], [9, 9]]])
        imported = share(joined, colleague)
        assert imported.conflicts == []
    assert (pieces(colleague)[2].dpi, imported.withdrawn[0]) == (320, "Set the dpi of 007")
    joined.undo()
    retract_join(joined, "合集2235", "乙補3283")
    imported = share(joined, colleague)
    assert colleague.decision(kinds.RIM, a.key).value == [[[10, 0], [9, 9]]]
    assert (colleague.decisions(kinds.JOIN), len(imported.withdrawn)) == ([], 2)


def test_what_was_retracted_here_does_not_return_with_the_same_file(joined, colleague):
    share(joined, colleague)
    retract_join(colleague, "合集2235", "乙補3283")
    assert (share(joined, colleague).added, colleague.decisions(kinds.JOIN)) == (0, [])


def test_a_step_is_taken_whole_or_not_at_all(joined, colleague):
    edits.describe_scans(joined, pieces(joined), dpi=310)
    edits.describe_scans(colleague, pieces(colleague)[2:], dpi=330)
    (conflict,) = share(joined, colleague).conflicts
    assert conflict.endswith("R007, scale: 330 dpi here, 310 dpi there")
    assert [scan.dpi for scan in pieces(colleague)] == [300, 300, 330]


def test_other_columns_are_no_conflict(amend, joined, colleague):
    amend(joined, pieces(joined)[2].key, metadata={"period": "I"})
    amend(colleague, pieces(colleague)[2].key, metadata={"box": "7"})
    assert share(joined, colleague).conflicts == []
    assert pieces(colleague)[2].metadata == {"box": "7", "period": "I"}


def test_the_removal_of_a_piece_that_is_joined_here_is_a_conflict(joined, colleague):
    remove(colleague, "乙補3283")
    (conflict,) = share(colleague, joined).conflicts
    assert "乙補3283 is removed there, but here it has “Accept 合集2235正+乙補3283" in conflict
    assert joined.scans_of("乙補3283")


def test_two_bones_that_were_given_one_id_stay_two(joined, colleague):
    edits.rename(joined, "007", "X")
    edits.rename(colleague, "乙補3283", "X")
    (conflict,) = share(joined, colleague).conflicts
    assert ("There is a fragment X already" in conflict, len(colleague.fragments())) == (True, 3)


def test_a_merge_finds_a_fragment_that_was_renamed_here(joined, colleague):
    edits.merge(joined, ["乙補3283", "007"])
    edits.rename(colleague, "乙補3283", "乙补 3283")
    assert share(joined, colleague).conflicts == []
    assert len(colleague.scans_of("乙补 3283")) == 2


def test_a_deferred_duplicate_is_shared(joined, colleague):
    decide_duplicate(joined, "007", "乙補3283", "deferred")
    share(joined, colleague)
    assert JoinRecord(colleague).duplicate_status("R007", "乙補3283") == "deferred"


def test_a_summary_from_a_file_is_only_text(joined, colleague):
    path = joined.folder / "mine.json"
    export_decisions(joined, str(path))
    document = json.loads(path.read_bytes())
    document["actions"][0] |= {"template": "{pair.__class__}", "summary": "{odd}"}
    path.write_text(json.dumps(document))
    import_files(colleague, str(path))
    assert colleague.history(1)[0].summary == "{odd}"


def test_a_split_made_on_both_sides_is_still_matched_after_a_merge(joined, colleague):
    edits.split(joined, joined.scans_named("合集2235反")[0], "X")
    edits.merge(joined, ["007", "X"])
    edits.split(colleague, colleague.scans_named("合集2235正")[0], "Y")
    assert [share(joined, colleague).added > 0 for _ in range(2)] == [True, False]
