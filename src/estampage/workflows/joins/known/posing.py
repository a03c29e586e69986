"""The best poses of pairs of fragments that are known to join. Each is found once, and kept in the cache."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from estampage.cache import Job, Results, Stage
from estampage.collection import Collection, Scan
from estampage.collection.assemblies import Assembler
from estampage.collection.outlines import scan_outlines
from estampage.collection.verdicts import Verdict
from estampage.imaging.geometry import Pose
from estampage.joins.best_pose import POSE_VERSION, RIGHT_POSE_MM, best_poses
from estampage.joins.contact import measure_contact
from estampage.joins.groups import distances_mm, edge_points_mm
from estampage.joins.seams.query import seam_points, seam_pose
from estampage.messages import tr_later
from estampage.progress import Progress, silent
from estampage.workflows.joins.groups import link_of
from estampage.workflows.joins.join import HIGHEST_PROBABILITY
from estampage.workflows.joins.preparing import Prepared

SEAM_POINTS = 3


@dataclass(frozen=True, eq=False)
class KnownPose:
    """How two scans of a known join may lie."""

    a: Scan
    b: Scan
    b_to_a: Pose
    """From b's millimetres to a's."""
    probability: float
    """That this pose is right, if the two touch. It is 1 once a person has confirmed it."""
    log_odds: float
    """How well they fit, in comparison with other pairs."""
    length_mm: float
    seam_mm: Sequence[Sequence[float]]
    """A few points of the seam, in b's millimetres."""
    outlines: tuple[int, int]
    """Which outline of each scan it is."""
    others: tuple["KnownPose", ...] = ()
    """The next best poses of the two fragments."""

    @property
    def pair(self) -> frozenset[str]:
        """The ids of the two fragments."""
        return frozenset((self.a.fragment, self.b.fragment))

    @property
    def b_to_a_px(self) -> list[float]:
        """The matrix from b's pixels to a's, row by row."""
        return self.b_to_a.to_pixels(self.b.mm_per_px, self.a.mm_per_px)

    def starting_with(self, id_: str) -> "KnownPose":
        """Return this pose with the fragment of that id as `a`."""
        if self.a.fragment == id_:
            return self
        return replace(
            self,
            a=self.b,
            b=self.a,
            b_to_a=self.b_to_a.inverse(),
            seam_mm=self.b_to_a.apply(np.array(self.seam_mm)).tolist(),
            outlines=self.outlines[::-1],
            others=tuple(one.starting_with(id_) for one in self.others),
        )

    def rows(self, prepared: Prepared) -> list[int]:
        """List the rows of a's outline and its holes. It is empty if the library lacks that piece."""
        row = prepared.rows.row_of(self.a.key, self.outlines[0])
        return [] if row is None else list(prepared.library.with_holes(row))

    def agrees_with(self, candidate: np.void, prepared: Prepared) -> bool:
        """Tell whether a candidate lays a and b in this way. One of their other scans cannot disagree."""
        if [prepared.rows.scan_key(candidate[end]) for end in "ab"] != [self.a.key, self.b.key]:
            return True
        found, own = (pose.apply(np.array(self.seam_mm)) for pose in (seam_pose(candidate), self.b_to_a))
        return bool(np.hypot(*(found - own).T).mean() <= RIGHT_POSE_MM)


def confirmed_pose(assembler: Assembler, verdict: Verdict) -> KnownPose | None:
    """Describe the pose of an accepted join. None if it has none, or a scan cannot be read."""
    if not (link := link_of(assembler, verdict)):
        return None
    fixed, moved = assembler.outlines[link.a], assembler.outlines[link.b].mapped(link.b_to_a.apply)
    contact, edge_mm = measure_contact(fixed, moved), edge_points_mm(moved)
    seam_mm = np.vstack(contact.lines_mm or [edge_mm[distances_mm(edge_mm, edge_points_mm(fixed)).argmin()]])
    places = np.linspace(0, len(seam_mm) - 1, SEAM_POINTS).astype(int)
    seam = contact.length_mm, link.b_to_a.inverse().apply(seam_mm[places]).tolist()
    return KnownPose(verdict.a, verdict.b, link.b_to_a, 1.0, np.inf, *seam, (link.a[1], link.b[1]))


def with_measured_seam(collection: Collection, pose: KnownPose) -> KnownPose:
    """Give a pose the length of seam that its card shows, in place of the search's rough one."""
    ends = zip((pose.a, pose.b), pose.outlines, strict=True)
    fixed, moved = (scan_outlines(collection, scan).outlines[number] for scan, number in ends)
    return replace(pose, length_mm=measure_contact(fixed, moved.mapped(pose.b_to_a.apply)).length_mm)


class _Pair(NamedTuple):
    """The subject of the stage: two fragments, and the pairs of their rows that may meet."""

    key: str
    rows: list[tuple[int, int]]


class PairPoses:
    """The best poses of some pairs of fragments, given by their keys."""

    def __init__(
        self, collection: Collection, prepared: Prepared, pairs: Iterable[Iterable[str]], any_rotation: bool
    ) -> None:
        ends, rows = sorted({tuple(sorted(pair)) for pair in pairs}), prepared.rows
        self._scans = {
            scan.key: scan for scan in collection.scans_held_by({key for two in ends for key in two})
        }
        pieces: dict[str, list[int]] = defaultdict(list)
        for scan in self._scans.values():
            pieces[scan.fragment_key] += (row for row in rows.rows_of(scan.key) if not rows.is_hole[row])
        subjects = [_Pair(f"{a} {b}", list(product(pieces[a], pieces[b]))) for a, b in ends]
        tried = np.array([two for one in subjects for two in one.rows], int).reshape(-1, 2)
        meet = iter(rows.may_meet(*tried.T))
        subjects = [_Pair(key, [two for two in own if next(meet)]) for key, own in subjects]
        # The choice of a pose was fitted to the evidence as the networks give it.
        prepared = replace(prepared, weights=())
        self._stage = Stage(
            "known-poses",
            POSE_VERSION,
            partial(_pose_pair, prepared, any_rotation),
            title=tr_later("Posing the known joins"),
            inputs=lambda _, subjects: (rows.ids[np.array(one.rows)].tolist() for one in subjects),
            settings=lambda: (prepared.models.key, any_rotation),
            per_scan=False,
            keep=4,
        )
        self._results = Results(collection, [one for one in subjects if one.rows], self._stage)

    def count_missing(self) -> int:
        """Count the pairs that `find` would have to pose."""
        return len(self._results.missing(self._stage))

    def find(self, progress: Progress = silent) -> dict[frozenset[str], KnownPose]:
        """Return the best pose of each pair that has one, under the two ids."""
        self._results.compute(progress)
        found = {}
        for _, stored in self._results.sound_values(self._stage):
            if poses := [
                KnownPose(
                    self._scans[a], self._scans[b], Pose(*pose), share, fit, length, seam, tuple(outlines)
                )
                for a, b, pose, share, fit, length, seam, outlines in stored
            ]:
                found[poses[0].pair] = replace(poses[0], others=tuple(poses[1:]))
        return found


def _pose_pair(prepared: Prepared, any_rotation: bool, pair: _Pair, _: Job) -> list[Any]:
    """List the fields of the best `KnownPose`s of two fragments, on the two pieces that fit best."""
    library, rows = prepared.library, prepared.rows
    turned = any_rotation | library.pieces["photograph"][np.array(pair.rows)].any(axis=1)
    tried = [
        best_poses(library, a, b, prepared.models, any_rotation=bool(any_turn))
        for (a, b), any_turn in zip(pair.rows, turned, strict=True)
    ]
    stored = []
    for candidate, probability, log_odds in max(tried, key=lambda own: own[0].log_odds if own else -np.inf):
        seam_mm = seam_points(np.array([candidate]), library)[0]
        stored.append(
            [
                *(rows.scan_key(candidate[end]) for end in "ab"),
                astuple(seam_pose(candidate)),
                min(probability, HIGHEST_PROBABILITY),
                log_odds,
                float(candidate["length_mm"]),
                np.column_stack([seam_mm.real, seam_mm.imag]).tolist(),
                [int(rows.outline[candidate[end]]) for end in "ab"],
            ]
        )
    return stored
