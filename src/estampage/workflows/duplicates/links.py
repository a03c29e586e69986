"""What a person decided about duplicates, and what follows from a duplicate for the joins."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from estampage.collection import Collection, Scan, kinds, pair_subject
from estampage.collection.outlines import scan_outlines
from estampage.collection.verdicts import read_verdicts
from estampage.duplicates.polar import PolarMethod
from estampage.duplicates.scoring import PLAUSIBLE_SCORE
from estampage.duplicates.witness import lie_side_by_side
from estampage.errors import EstampageError
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.duplicates.features import features_stage
from estampage.workflows.duplicates.pairs import DuplicatePairs
from estampage.workflows.duplicates.stored import cached_pairs
from estampage.workflows.pairs.verdicts import Overlay, Ruling, rule_on_duplicate


@dataclass(frozen=True)
class SideBySide:
    """Two scans whose bones meet inside a third, the witness. All three are scan keys."""

    a: str
    b: str
    witness: str
    b_to_a: list[float]
    """Six numbers, from b's original pixels to a's."""


def compare_scans(collection: Collection, a: Scan, b: Scan) -> DuplicateCandidate:
    """What the stored searches found of two scans, or else what they show when examined now."""
    from estampage.duplicates.search import examine_alone

    if found := _stored(collection).between(a.key, b.key):
        return found
    method = PolarMethod()
    first, second = (features_stage(method).value(collection, scan) for scan in (a, b))
    match = examine_alone(method, first, second) if first and second else None
    return DuplicateCandidate(a, b, match.score if match else -np.inf, match)


def decide_duplicate(
    collection: Collection,
    a: str,
    b: str,
    verdict: Ruling | None,
    *,
    author: str = "",
    note: str = "",
) -> DuplicateCandidate:
    """Log `accepted`, `rejected` or `deferred` for a pair as duplicates, or withdraw that with None.

    `a` and `b` are any names, or scans' keys. The verdict keeps how the named scans that agree best overlay.
    """
    pairs = list(product(collection.scans_named(a), collection.scans_named(b)))
    pair = DuplicateCandidate(*pairs[0], -np.inf)
    if verdict and pair.a.fragment_key != pair.b.fragment_key:
        pair = max((compare_scans(collection, *one) for one in pairs), key=lambda one: one.score)
    overlay = overlay_of(pair)
    rule_on_duplicate(collection, pair.a, pair.b, verdict, overlay, author=author, note=note)
    return replace(pair, match=pair.match if overlay else None, status=verdict or "")


def overlay_of(pair: DuplicateCandidate) -> Overlay | None:
    """Give what a verdict keeps of a pair. A pose that the pictures do not bear out is worse than none."""
    if not (pair.match and pair.b_to_a_px and pair.score > PLAUSIBLE_SCORE):
        return None
    return Overlay(pair.b_to_a_px, pair.match.overlap, bool(pair.relation))


def side_by_side(collection: Collection) -> list[SideBySide]:
    """The pairs of scans that lie edge to edge inside one other scan, by what is stored: nothing is searched.

    A pair of duplicates counts if it was accepted, or verified and not rejected.
    """
    poses = {
        pair_subject(one.a.key, one.b.key): (one.a.key, one.b.key, one.b_to_a_px)
        for one in _stored(collection).best_pairs()
    }
    decided = read_verdicts(collection, kinds.DUPLICATE)
    for one in decided:
        if one.status == "accepted" and one.b_to_a_px:
            poses[one.subject] = one.a.key, one.b.key, one.b_to_a_px
    scans = collection.scans_by_key({key for a, b, _ in poses.values() for key in (a, b)})
    inside: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for a, b, numbers in poses.values():
        if a in scans and b in scans:
            inside[a][b] = np.vstack([np.array(numbers).reshape(2, 3), [0, 0, 1]])
            inside[b][a] = np.linalg.inv(inside[a][b])

    found = []
    for witness, placed in inside.items():
        for a, b in combinations(sorted(placed), 2):
            b_to_a = np.linalg.solve(placed[a], placed[b])
            # If just one of the two is a mirrored print, no turn of it can meet the other.
            if b in inside[a] or scans[a].fragment == scans[b].fragment or np.linalg.det(b_to_a) < 0:
                continue
            if lie_side_by_side(
                *(_rings_mm(collection, scans[key], placed[key], scans[witness]) for key in (a, b))
            ):
                found.append(SideBySide(a, b, witness, b_to_a[:2].ravel().tolist()))
    return found


def _stored(collection: Collection) -> DuplicatePairs:
    return DuplicatePairs(collection, cached_pairs(collection))


def _rings_mm(collection: Collection, scan: Scan, to_witness: np.ndarray, witness: Scan) -> list[np.ndarray]:
    try:
        outlines = scan_outlines(collection, scan).outlines
    except EstampageError:  # Its original is lost, which the search that asks here says itself.
        return []
    rings_px = (outline.points_mm / scan.mm_per_px for outline in outlines)
    return [(ring @ to_witness[:2, :2].T + to_witness[:2, 2]) * witness.mm_per_px for ring in rings_px]
