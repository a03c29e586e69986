"""Which pose a verdict or a note takes."""

from dataclasses import replace

import docx
import numpy as np
import pytest
from typer.testing import CliRunner

import estampage
from estampage.cli import verdicts
from estampage.cli.main import app
from estampage.collection.verdicts import read_verdicts
from estampage.imaging.geometry import Pose
from estampage.workflows.joins import poses
from estampage.workflows.joins.proposals import propose_groups


@pytest.fixture
def best(searched):
    return estampage.stored_joins(searched).best(1)[0]


@pytest.fixture
def elsewhere(best):
    """The same pair as a weaker search might lay it."""
    return replace(best, b_to_a=Pose(0, 9, 9) @ best.b_to_a, score=-9.0)


@pytest.fixture
def propose(searched, best, monkeypatch):
    """Make the searches have found these joins, the first in the queue if `queued`."""
    [stored, *_] = poses.proposals(searched, best.a.fragment, best.b.fragment)

    def propose(*joins, queued=False):
        found = [
            type(stored)(join, f"search {number}", queued and not number) for number, join in enumerate(joins)
        ]
        monkeypatch.setattr(poses, "proposals", lambda *_: found[::-1])

    return propose


def ids(join):
    return join.a.fragment, join.b.fragment


def is_recorded(collection, join):
    [verdict] = read_verdicts(collection)
    pose = verdict.b_to_a if verdict.a == join.a else verdict.b_to_a.inverse()
    return np.allclose(pose.matrix, join.b_to_a.matrix, atol=1e-4)


def test_names_take_the_queue_s_pose_after_a_search_of_another_edge(searched, best, tmp_path):
    far_edge = best.a, (2 * best.seam_mm.mean(axis=0) - best.seam_mm) / best.a.mm_per_px
    estampage.find_edge_partners(searched, far_edge[0], far_edge[1].tolist(), any_rotation=True)
    assert estampage.accept(searched, *ids(best)).summary == f"Accept {best.a.label}+{best.b.label}"
    assert is_recorded(searched, best)


def test_the_queue_wins_and_any_other_pose_is_named(searched, best, elsewhere, propose):
    propose(elsewhere, best, queued=True)
    assert "pose" not in estampage.accept(searched, *ids(best)).summary and is_recorded(searched, elsewhere)
    step = estampage.accept(searched, *ids(best), pose=2)
    assert step.summary.endswith("in the pose from search 1") and is_recorded(searched, best)
    propose(best, replace(best, b_to_a=Pose(0, 0.5, 0) @ best.b_to_a, score=0.0))
    estampage.retract_join(searched, *ids(best))
    assert estampage.accept(searched, *ids(best)).summary.endswith("from search 0")


def test_searches_that_disagree_ask(searched, best, elsewhere, propose, monkeypatch):
    propose(best, elsewhere)
    with pytest.raises(estampage.EstampageError, match=r"(?s)--pose.*1\. .*search 0.*2\. .*search 1 \(<1%\)"):
        estampage.accept(searched, *ids(best))
    with pytest.raises(estampage.EstampageError, match="no pose 3"):
        estampage.accept(searched, *ids(best), pose=3)
    command = ["accept", str(searched.folder), *ids(best)]
    assert CliRunner().invoke(app, command, input="2\n").exit_code and not read_verdicts(searched)
    monkeypatch.setattr(verdicts, "_can_ask", lambda: True)
    assert "Which pose?" in CliRunner().invoke(app, command, input="2\n").output
    assert is_recorded(searched, elsewhere)


def test_a_join_itself_is_deferred_accepted_and_exported(searched, best, elsewhere, tmp_path):
    def has_evidence(names):
        estampage.export_note(searched, names, tmp_path / "note.docx")
        return any("For the join" in one.text for one in docx.Document(tmp_path / "note.docx").paragraphs)

    assert has_evidence(best) and not has_evidence(elsewhere)
    estampage.defer(searched, elsewhere)
    assert not has_evidence(ids(best))
    assert estampage.accept(searched, *ids(best)).summary.endswith("the deferral")
    assert is_recorded(searched, elsewhere)
    estampage.accept(searched, best)
    assert is_recorded(searched, best)
    assert estampage.export_plate(searched, best, tmp_path / "plate.pdf").caption == "+".join(ids(best))


def test_a_proposed_group_has_the_accepted_members_of_its_pieces(searched, is_right):
    right = [replace(one, score=9.0) for one in estampage.stored_joins(searched).best(40) if is_right(one)]
    first, second = next((a, b) for a in right for b in right if len({*ids(a), *ids(b)}) == 3)
    estampage.accept(searched, first)
    [group] = propose_groups(searched, [second])
    assert {one.scan.fragment for one in group.placements} == {*ids(first), *ids(second)}
    assert (group.joins, group.closed_loops) == ([second], 0)
