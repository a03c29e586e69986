import pytest

from estampage import reject
from estampage.collection.assemblies import Placement, assemblies
from estampage.collection.verdicts import read_verdicts
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.workflows.light_table.arrangements import laid_joins, record_arrangement
from estampage.workflows.scans.pictures import scan_part


def with_stray(collection, pose):
    """The accepted pair, turned as one, and 007 at `pose` from the first."""
    scan = collection.fragment("007").scans[0]
    pieces = [*assemblies(collection)[0], Placement(scan, scan_part(collection, scan, 0), pose)]
    return [Placement(one.scan, one.outline, Pose(1, 5, 5) @ one.pose) for one in pieces]


def test_only_the_new_join_is_recorded_and_to_the_nearest_piece(joined):
    pieces = with_stray(joined, Pose(0, 70, 0))
    record_arrangement(joined, pieces, author="second")
    earlier, new = read_verdicts(joined)
    assert earlier.step.author == "first"
    assert new.pair == {"乙補3283", "007"} and not new.touching
    assert new.b_to_a.x_mm == pytest.approx(48)
    with pytest.raises(EstampageError, match="already on record"):
        laid_joins(joined, pieces)


def test_a_piece_on_top_of_another_is_pointed_out_and_a_clash_records_nothing(joined):
    pieces = with_stray(joined, Pose(0, 8, 0))
    assert laid_joins(joined, pieces)[0].contact.overlap_mm2 > 50
    with pytest.raises(EstampageError, match="would lie over"):
        record_arrangement(joined, pieces)
    assert len(joined.history()) == 2


def test_a_nudged_piece_moves_in_the_record_and_its_neighbours_do_not(joined):
    left, middle, right = with_stray(joined, Pose(0, 48, 0))
    record_arrangement(joined, [left, middle, right])
    table = [left, Placement(middle.scan, middle.outline, middle.pose @ Pose(0, 0, 1.5)), right]
    record_arrangement(joined, table)
    held = {one.scan.key: one.pose for one in assemblies(joined)[0]}
    for piece in table:
        on_record = left.pose @ held[left.scan.key].inverse() @ held[piece.scan.key]
        assert on_record.matrix == pytest.approx(piece.pose.matrix)


def test_a_rejection_is_not_overruled_from_a_table(joined):
    reject(joined, "007", "乙補3283", note="two hands")
    with pytest.raises(EstampageError, match=r"would overrule “Reject 007\+乙補3283 · two hands”"):
        record_arrangement(joined, with_stray(joined, Pose(0, 48, 0)))
