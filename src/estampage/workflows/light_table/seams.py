"""What is on record about the seams of pieces as they lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from estampage.collection import Collection, Scan, Step, kinds, pair_subject
from estampage.collection.assemblies import Placement, assemblies
from estampage.collection.verdicts import JoinRecord
from estampage.imaging.geometry import resample
from estampage.joins.groups import distances_mm, overlap_mm2
from estampage.workflows.light_table.arrangements import TOUCHING_MM, as_accepted

SeamStatus = Literal["accepted", "moved", "known", "rejected", "retracted", "deferred", ""]
"""`moved` pieces are accepted, but do not lie as they were recorded. The empty status is undecided."""


@dataclass(frozen=True, eq=False)
class Seam:
    """Two pieces, by their places in the list, that touch or have a verdict."""

    a: int
    b: int
    status: SeamStatus
    step: Step | None
    """The verdict on this very pair. Two members of one group need none."""
    lines_mm: list[np.ndarray]
    """The stretches along which they touch, in the table's frame; none if they lie apart."""
    overlap_mm2: float


def find_seams(collection: Collection, pieces: Sequence[Placement]) -> list[Seam]:
    fragments = {piece.scan.fragment_key for piece in pieces}
    record, accepted = JoinRecord(collection, fragments), assemblies(collection, fragments)
    steps = {one.pair: one.step for one in record.verdicts}
    rings = [_ring(piece) for piece in pieces]
    boxes = [(ring.min(axis=0) - TOUCHING_MM, ring.max(axis=0)) for ring in rings]
    seams = []
    for i, j in combinations(range(len(pieces)), 2):
        a, b = pieces[i].scan, pieces[j].scan
        if a.fragment_key == b.fragment_key or record.are_duplicates(a.fragment, b.fragment):
            continue
        near = (boxes[i][0] <= boxes[j][1]).all() and (boxes[j][0] <= boxes[i][1]).all()
        lines, shared = (_contact(rings[i], rings[j]), overlap_mm2(rings[i], rings[j])) if near else ([], 0.0)
        step = steps.get(frozenset((a.fragment, b.fragment)))
        if not (lines or shared or step):
            continue
        status: SeamStatus = record.status(a.fragment, b.fragment)
        if status == "accepted" and as_accepted(pieces[i], pieces[j], accepted) is False:
            status = "moved"
        elif not status and (step := _retraction(collection, a, b)):
            status = "retracted"
        seams.append(Seam(i, j, status, step, lines, shared))
    return seams


def contact_lines(a: Placement, b: Placement) -> list[np.ndarray]:
    """The stretches along which two pieces touch."""
    return _contact(_ring(a), _ring(b))


def _ring(piece: Placement) -> np.ndarray:
    return piece.pose.apply(resample(piece.outline.points_mm, 1.0))


def _contact(ring: np.ndarray, other: np.ndarray) -> list[np.ndarray]:
    """The runs of points half way between two rings, where they touch."""
    touches = distances_mm(ring, other) <= TOUCHING_MM
    places = np.roll(np.arange(len(ring)), -int(touches.argmin()))  # So that no run wraps round.
    runs = np.split(places, np.flatnonzero(np.diff(touches[places])) + 1)
    return [
        (ring[run] + other[np.linalg.norm(ring[run, None] - other, axis=2).argmin(axis=1)]) / 2
        for run in runs
        if touches[run[0]]
    ]


def _retraction(collection: Collection, a: Scan, b: Scan) -> Step | None:
    """The step that withdrew an accepted or known join of two pieces, if that is the last word on them."""
    subjects = pair_subject(a.key, b.key), pair_subject(a.fragment_key, b.fragment_key)
    past = [one for subject in subjects for one in collection.log.past(kinds.JOIN.name, subject)]
    past = sorted((one for one in past if not one.step.undone), key=lambda one: one.id)
    verdicts = [one.value["verdict"] for one in past if one.value]
    return past[-1].step if verdicts[-1:] in (["accepted"], ["known"]) else None
