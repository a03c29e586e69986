"""What a person decided about duplicates, and what follows from a duplicate for the joins."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from estampage.collection import Collection, Scan, pair_subject
from estampage.duplicates.polar import PolarMethod
from estampage.duplicates.scoring import PLAUSIBLE_SCORE
from estampage.duplicates.search import examine_alone
from estampage.duplicates.witness import lie_side_by_side
from estampage.errors import EstampageError
from estampage.workflows.duplicates.candidates import KIND, DuplicateCandidate, stored_duplicates
from estampage.workflows.duplicates.features import DescribedScans
from estampage.workflows.scans.outlines import scan_outlines

VERDICTS = {"accepted": "Confirm", "rejected": "Reject", None: "Retract the verdict on"}


@dataclass(frozen=True)
class SideBySide:
    """Two scans whose bones meet inside a third, the witness. All three are scan keys."""

    a: str
    b: str
    witness: str
    b_to_a: list[float]
    """Six numbers, from b's original pixels to a's."""


def compare_scans(collection: Collection, a: Scan, b: Scan) -> DuplicateCandidate:
    """What a search found of two scans, or else what they show when examined now."""
    for candidate in stored_duplicates(collection, scan=a.key, limit=-1):
        if candidate.b.key == b.key:
            return candidate
    described = DescribedScans(collection, PolarMethod(), [a, b])
    features = [described.load(key) for key in described.scans]
    finding = examine_alone(described.method, *features) if len(features) == 2 else None
    return DuplicateCandidate(a, b, finding.score if finding else -np.inf, finding)


def decide_duplicate(
    collection: Collection, key_a: str, key_b: str, verdict: str | None, *, author: str = "", note: str = ""
) -> DuplicateCandidate:
    """Log `accepted` or `rejected` for two scans, or withdraw the verdict with None."""
    return _decide(collection, [(collection.scan(key_a), collection.scan(key_b))], verdict, author, note)


def decide_fragments(
    collection: Collection, name_a: str, name_b: str, verdict: str | None, *, author: str = "", note: str = ""
) -> DuplicateCandidate:
    """The same for two fragments. Accepting links their best pair of scans; the rest holds for every pair."""
    pairs = product(collection.fragment(name_a).scans, collection.fragment(name_b).scans)
    return _decide(collection, list(pairs), verdict, author, note)


def side_by_side(collection: Collection) -> list[SideBySide]:
    """The pairs of scans that lie edge to edge inside one other scan, by what is stored: nothing is searched.

    A pair of duplicates counts if it was accepted, or verified and not rejected.
    """
    poses = {
        pair_subject(one.a.key, one.b.key): (one.a.key, one.b.key, one.b_to_a)
        for one in stored_duplicates(collection, verified=True, limit=-1)
    }
    for made in collection.decisions(KIND):
        poses.pop(made.subject, None)
        if made.value["verdict"] == "accepted" and made.value["b_to_a"]:
            poses[made.subject] = made.value["a"], made.value["b"], made.value["b_to_a"]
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


def _rings_mm(collection: Collection, scan: Scan, to_witness: np.ndarray, witness: Scan) -> list[np.ndarray]:
    rings_px = (outline.points_mm / scan.mm_per_px for outline in scan_outlines(collection, scan).outlines)
    return [(ring @ to_witness[:2, :2].T + to_witness[:2, 2]) * witness.mm_per_px for ring in rings_px]


def _decide(
    collection: Collection, pairs: list[tuple[Scan, Scan]], verdict: str | None, author: str, note: str
) -> DuplicateCandidate:
    names = " and ".join(scan.fragment for scan in pairs[0])
    if verdict not in VERDICTS:
        raise EstampageError(f"A verdict is accepted or rejected, not {verdict}.")
    if pairs[0][0].fragment == pairs[0][1].fragment:
        raise EstampageError(f"{pairs[0][0].fragment} cannot be a duplicate of itself.")
    if verdict is None and not any(collection.decision(KIND, pair_subject(a.key, b.key)) for a, b in pairs):
        raise EstampageError(f"Nothing has been decided about {names} as duplicates.")
    candidates = sorted((compare_scans(collection, a, b) for a, b in pairs), key=lambda one: -one.score)
    with collection.action(f"{VERDICTS[verdict]} {names} as duplicates", author=author, note=note):
        if verdict == "accepted":
            _refuse_if_joined(collection, pairs[0])
        for one in candidates[:1] if verdict == "accepted" else candidates:
            # A pose that the pictures do not bear out is worse than none.
            posed = one.finding if one.score > PLAUSIBLE_SCORE else None
            value = {"verdict": verdict, "a": one.a.key, "b": one.b.key}
            pose = {"relation": posed.overlap if posed else "", "b_to_a": posed and one.b_to_a}
            collection.decide(KIND, pair_subject(one.a.key, one.b.key), verdict and value | pose)
    best = candidates[0]
    return DuplicateCandidate(
        best.a, best.b, best.score, best.finding if best.score > PLAUSIBLE_SCORE else None, verdict or ""
    )


def _refuse_if_joined(collection: Collection, pair: tuple[Scan, Scan]) -> None:
    for a, b in product(*(collection.fragment(scan.fragment).scans for scan in pair)):
        joined = collection.decision("join", pair_subject(a.key, b.key))
        if joined and joined.value["verdict"] == "accepted":
            raise EstampageError(f"{a.fragment} and {b.fragment} are an accepted join. Retract that first.")
