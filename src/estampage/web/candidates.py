"""Joins, duplicates and groups as the cards that the page shows."""

from dataclasses import asdict, astuple

from estampage.collection import Collection, Scan
from estampage.duplicates.scoring import RELATIONS
from estampage.web.shapes import posed_json, scan_json, step_json
from estampage.web.workbench import Json
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.joins.assemblies import Placement, place_pair
from estampage.workflows.joins.explaining import confidence, explain
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.pictures import join_placements
from estampage.workflows.joins.verdicts import Verdict
from estampage.workflows.review import duplicate_status


def join_card(collection: Collection, join: Join) -> Json:
    """Its pieces are a, b, then the other members of their groups, in a's frame."""
    return _pair(collection, "join", join.a, "+", join.b) | {
        "status": join.status,
        "b_to_a": astuple(join.b_to_a),
        "pieces": [posed_json(collection, one) for one in join_placements(collection, join)],
        "seam": join.seam_mm.round(2).tolist(),
        "probability": join.probability,
        "confidence": confidence(join.probability),
        "findings": [asdict(finding) for finding in explain(join)],
    }


def duplicate_card(collection: Collection, pair: DuplicateCandidate) -> Json:
    return _pair(collection, "duplicate", pair.a, RELATIONS.get(pair.relation, "?"), pair.b) | {
        "status": duplicate_status(collection, pair.a, pair.b),
        "relation": pair.relation,
        "evidence": pair.match and asdict(pair.match.evidence),
        "scale_note": pair.scale_note,
    }


def verdict_card(collection: Collection, kind: str, verdict: Verdict) -> Json:
    a, b, pose = verdict.a, verdict.b, kind == "join" and verdict.b_to_a
    sign = "=" if kind == "duplicate" else "+" if verdict.touching else "-"
    return _pair(collection, kind, a, sign, b) | {
        "status": verdict.status,
        "pieces": [posed_json(collection, one) for one in place_pair(collection, a, b, pose)] if pose else [],
        "decided": step_json(verdict.step),
    }


def group_card(collection: Collection, pieces: list[Placement], joins: list[Join]) -> Json:
    """An accepted group, or one that `joins` propose."""
    labels = sorted({piece.scan.label for piece in pieces})
    return {
        "kind": "group",
        "id": " ".join(["proposed" if joins else "accepted", *labels]),
        "title": " + ".join(labels),
        "status": "" if joins else "accepted",
        "pieces": [posed_json(collection, piece) for piece in pieces],
        "joins": [
            {"title": f"{one.a.label} + {one.b.label}", "probability": one.probability} for one in joins
        ],
    }


def _pair(collection: Collection, kind: str, a: Scan, sign: str, b: Scan) -> Json:
    def backs(scan: Scan) -> list[Json]:
        others = (one for one in collection.scans_of(scan.fragment) if one.side not in ("", scan.side))
        return [scan_json(collection, one) for one in others]

    return {
        "kind": kind,
        "id": " ".join([kind, *sorted((a.key, b.key))]),
        "sign": sign,
        "title": f"{a.label} {sign} {b.label}",
        "a": scan_json(collection, a) | {"backs": backs(a)},
        "b": scan_json(collection, b) | {"backs": backs(b)},
    }
