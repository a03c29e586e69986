from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import shapely

from estampage.imaging.geometry import Outline, Pose
from estampage.joins.edges.library import Library
from estampage.joins.evidence import PAIR_EVIDENCE
from estampage.joins.models import SHIPPED
from estampage.joins.pair_evidence import weigh_pairs
from estampage.joins.pieces import edge_ring, merge_pieces, mirrored
from estampage.joins.ranking.pool import mirror_image
from estampage.joins.search import examine, posed_candidates, turned_round


def added(halves, first, backs_ab, error=None, decoy=False):
    """Rows 0 and 1 are two pieces that join. 2 and 3 are their backs, printed askew; 4 is a stranger's."""
    rows = ((first, Pose(0.1, 90, 5)), (first + 1, Pose(3.0, 7, 80)), (first - 2, Pose()))
    backs = [merge_pieces([mirrored(halves.pieces[row])], [pose])[0] for row, pose in rows]
    seen = [Library.of(piece, SHIPPED) for piece in (*halves.pieces[first : first + 2], *backs)]
    library = Library.joined(
        [mirror_image(one, 0, SHIPPED) if decoy and row in (0, 2) else one for row, one in enumerate(seen)]
    )
    pose = (error or Pose()) @ halves.true_pose(first, first + 1)
    facts = SimpleNamespace(
        other_faces=np.array(backs_ab),
        reverses=np.arange(len(library)) >= 2,
        older_scans={},
        texts=None,
        in_oracle_script=lambda rows: [False] * len(rows),
        writing_sizes=lambda rows: [(0, 0)] * len(rows),
        properties=lambda rows: [{}] * len(rows),
    )
    posed = posed_candidates([(decoy * len(library), 1, pose)])
    log_odds = weigh_pairs(
        posed, library, SHIPPED, facts, lambda rows: Library.joined([seen[n] for n in rows])
    )
    return log_odds[0, PAIR_EVIDENCE.index("other face")]


def test_backs_that_run_on_speak_for_a_join_and_backs_that_do_not_meet_against_it(halves):
    true = [added(halves, first, (2, 3)) for first in range(0, 12, 2)]
    assert np.mean(true) > 0.1
    assert min(true) > -1 > added(halves, 0, (2, 3), Pose(0, 9, 9))


def test_a_decoys_back_is_weighed_as_if_its_mirror_image_were_real(halves):
    real = added(halves, 0, (2, 3))
    assert real > -1
    assert added(halves, 0, (2, 3), decoy=True) == pytest.approx(real, abs=0.2)


@pytest.mark.parametrize("backs", [(2, -1), (2, 4)])
def test_a_missing_back_or_one_of_another_outline_says_nothing(halves, backs):
    assert added(halves, 6, backs) == 0


@pytest.mark.parametrize(("bone_goes_on", "expected"), [(False, 0), (True, -3)])
def test_a_seam_along_a_reverse_counts_against_a_join_if_it_lies_within_the_obverse(
    halves, bone_goes_on, expected
):
    """Row 0 is a reverse with the obverse 2, and row 1 a reverse without one, which halves the odds."""
    reverse, other = halves.pieces[:2]
    pose, bone = halves.true_pose(0, 1), shapely.Polygon(reverse.ring_mm)
    if bone_goes_on:
        bone = (bone.buffer(9) & shapely.Polygon(pose.apply(other.ring_mm)).buffer(2)) | bone
    obverse = mirrored(
        replace(
            reverse,
            ring_mm=(ring := edge_ring(Outline.around(np.array(bone.exterior.coords)))),
            searchable=np.ones(len(ring), bool),
        )
    )
    library = Library.joined([Library.of(piece, SHIPPED) for piece in (reverse, other, obverse)])
    facts = SimpleNamespace(
        other_faces=np.array([2, -1, 0]),
        reverses=np.arange(3) < 2,
        older_scans={},
        texts=None,
        in_oracle_script=lambda rows: [False] * len(rows),
        writing_sizes=lambda rows: [(0, 0)] * len(rows),
        properties=lambda rows: [{}] * len(rows),
    )
    found = examine(posed_candidates([(0, 1, pose)]), library, SHIPPED)
    log_odds = weigh_pairs(
        np.concatenate([found, turned_round(found)]), library, SHIPPED, facts, mirror_images=None
    )
    assert log_odds[:, PAIR_EVIDENCE.index("other face")] == pytest.approx([expected + np.log(0.5)] * 2)
