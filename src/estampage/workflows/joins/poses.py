"""Which pose two named fragments mean, and what the searches say of a given pose."""

import math
from dataclasses import dataclass

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.verdicts import JoinRecord
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.messages import percent, tr
from estampage.workflows.joins.join import SURE, Join
from estampage.workflows.joins.known.contacts import known_poses
from estampage.workflows.joins.queue import proposals

SAME_POSE_MM = 2.0
"""Two poses are one if they move the seam by less than this on average."""


@dataclass(frozen=True, eq=False)
class PoseChoice:
    """One way to lay two fragments together."""

    a: Scan
    b: Scan
    b_to_a: Pose
    source: str
    """Where it comes from, as a phrase for people."""
    probability: float | None = None
    """None for the pose in which a person deferred the pair."""
    queued: bool = False
    is_known: bool = False
    """Whether it is a `KnownPose`, whose probability takes the join for granted."""

    def __str__(self) -> str:
        values = {"pair": f"{self.a.label}+{self.b.label}", "source": self.source}
        turn = round(math.degrees(self.b_to_a.angle))
        words = tr("{pair}, turned by {turn}°, from {source}", turn=turn, **values)
        return words if self.probability is None else f"{words} ({percent(self.probability)})"


class PosesDisagree(EstampageError):
    """Searches laid a pair in several ways, and none of them is in the queue."""

    def __init__(self, choices: list[PoseChoice]) -> None:
        self.listing = "\n".join(f"  {number}. {one}" for number, one in enumerate(choices, 1))
        advice = tr(
            "The searches lay these two in different ways. Choose one with --pose (in Python, pose=):"
        )
        if all(one.is_known for one in choices):
            advice = tr("The pose of this known join is not sure. Choose one with --pose (in Python, pose=):")
        super().__init__(f"{advice}\n{self.listing}")


def pose_choices(collection: Collection, a: str, b: str) -> list[PoseChoice]:
    """List the different poses of two named fragments: those that Review shows, then the likeliest."""
    ends = [collection.scans_named(name) for name in (a, b)]
    named = {scan.key for scans in ends for scan in scans}
    record = JoinRecord(collection, [scans[0].fragment_key for scans in ends])
    choices = [
        PoseChoice(one.a, one.b, pose, tr("the deferral"))
        for one in record.verdicts
        if one.status == "deferred" and {one.a.key, one.b.key} <= named and (pose := one.b_to_a)
    ]
    proposed = sorted(proposals(collection, a, b), key=lambda one: (not one.queued, -one.join.score))
    if record.status(*(scans[0].fragment for scans in ends)) == "known":
        choices += (
            PoseChoice(
                one.a, one.b, one.b_to_a, tr("the fit of the known join"), one.probability, is_known=True
            )
            for best in known_poses(collection, fragment=a)
            if {best.a.key, best.b.key} <= named and (best.probability >= SURE or not proposed)
            for one in (best, *best.others)
        )
    for one in proposed:
        join = one.join
        if all(_apart_mm(join, other.a, other.b, other.b_to_a) > SAME_POSE_MM for other in choices):
            choices.append(PoseChoice(join.a, join.b, join.b_to_a, one.source, join.probability, one.queued))
    return choices


def choose_pose(collection: Collection, a: str, b: str, number: int | None = None) -> PoseChoice | None:
    """Take the choice of that number, from 1; else the one that Review shows, or the only one.

    Returns None if there is none, and raises `PosesDisagree` if a person must choose.
    """
    if not (choices := pose_choices(collection, a, b)):
        return None
    in_review = choices[0].queued or choices[0].probability is None
    in_review = in_review or (choices[0].is_known and (choices[0].probability or 0) >= SURE)
    if number is None and (in_review or (len(choices) == 1 and not choices[0].is_known)):
        return choices[0]
    if number is None:
        raise PosesDisagree(choices)
    if not 1 <= number <= len(choices):
        refusal = tr("There is no pose {number}. These are the choices:", number=number)
        raise EstampageError(f"{refusal}\n{PosesDisagree(choices).listing}")
    return choices[number - 1]


def candidate_at(collection: Collection, a: Scan, b: Scan, b_to_a: Pose) -> Join | None:
    """Find the stored candidate that lays two scans in this pose, if any search proposed it."""
    near = [
        (round(apart_mm, 2), not one.queued, one.join)
        for one in proposals(collection, a.key, b.key)
        if (apart_mm := _apart_mm(one.join, a, b, b_to_a)) <= SAME_POSE_MM
    ]
    return min(near, key=lambda one: one[:2])[2] if near else None


def _apart_mm(join: Join, a: Scan, b: Scan, b_to_a: Pose) -> float:
    """Measure how far a pose moves a candidate's seam. A pose of other scans is infinitely far."""
    if {join.a.key, join.b.key} != {a.key, b.key}:
        return math.inf
    pose = b_to_a if join.a.key == a.key else b_to_a.inverse()
    return float(np.hypot(*((pose @ join.b_to_a.inverse()).apply(join.seam_mm) - join.seam_mm).T).mean())
