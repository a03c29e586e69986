"""Joins, duplicates and groups as the cards that the page shows."""

from collections.abc import Sequence
from dataclasses import asdict, astuple

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.assemblies import Placement, assemblies, place_pair, side_by_side, with_groups
from estampage.collection.join_sources import JoinSources
from estampage.collection.outlines import scan_outlines
from estampage.collection.verdicts import Verdict
from estampage.duplicates.scoring import RELATIONS
from estampage.exchange.html import data_uri
from estampage.imaging.geometry import Pose
from estampage.messages import tr_later
from estampage.web.shapes import posed_json, scan_json, step_json
from estampage.web.workbench import Json
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.duplicates.links import overlay_of
from estampage.workflows.joins.explaining import chance_words, confidence, explain
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.known.posing import KnownPose
from estampage.workflows.joins.pictures import join_placements
from estampage.workflows.joins.proposals import ProposedGroup
from estampage.workflows.light_table.seams import Seam, measure_seams
from estampage.workflows.pairs.verdicts import Overlay, view_token
from estampage.workflows.scans.pictures import MARGIN_MM, PIECE_PX

REASONS = (
    (tr_later("Edges"), tr_later("The edges do not fit.")),
    (tr_later("Strokes"), tr_later("Strokes or cracks do not run on.")),
    (tr_later("Text"), tr_later("The text does not read on.")),
    (tr_later("Script"), tr_later("The script or period differs.")),
    (tr_later("Material"), tr_later("The material or the place on the bone differs.")),
)
"""Why a join is rejected: the word on a key, and the sentence that goes into the note."""
AROUND_SEAM_MM = 25


def join_card(collection: Collection, join: Join) -> Json:
    """Show a candidate. Its pieces are a, b, then the other members of their groups, in a's frame."""
    pieces = join_placements(collection, join)
    seams = measure_seams(collection, pieces, join)
    card = _pair(collection, "join", join.a, "+", join.b) | {"status": join.status}
    if seams[0].verdict:
        card["decided"] = step_json(seams[0].verdict.step)
    return card | _stitched(collection, pieces, seams, [join.seam_mm]) | _evidence(seams[0])


def known_card(collection: Collection, best: KnownPose, listed: Verdict | None, number: int = 0) -> Json:
    """Show a known join in its best pose, or another by its number. `listed` is the pair's own verdict."""
    poses = best, *best.others
    shown = poses[number := number % len(poses)]
    pieces = with_groups(collection, place_pair(collection, shown.a, shown.b, shown.b_to_a))
    pose = {
        "probability": shown.probability,
        "number": number,
        "count": len(poses),
        "is_listed": bool(listed),
    }
    card = _pair(collection, "join", shown.a, "+", shown.b) | {"status": "known", "pose": pose}
    if listed:
        card["decided"] = step_json(listed.step)
    seam_mm = shown.b_to_a.apply(np.array(shown.seam_mm))
    return card | _stitched(collection, pieces, measure_seams(collection, pieces), [seam_mm])


def duplicate_card(collection: Collection, pair: DuplicateCandidate) -> Json:
    """Show two scans that may be one bone. A verdict on the card sends its `overlay` back."""
    overlay = overlay_of(pair)
    return _pair(collection, "duplicate", pair.a, RELATIONS.get(pair.relation, "?"), pair.b) | {
        "status": pair.status,
        "relation": pair.relation,
        "overlay": overlay and asdict(overlay),
    }


def verdict_card(collection: Collection, verdict: Verdict) -> Json:
    """Show a verdict in its own pose. A deferred join has the evidence that was found in that pose."""
    card = _pair(collection, verdict.kind, verdict.a, verdict.sign, verdict.b)
    card |= {"status": verdict.status, "decided": step_json(verdict.step)}
    if verdict.kind == "duplicate":
        overlay = verdict.b_to_a_px and asdict(Overlay(verdict.b_to_a_px, verdict.relation, verdict.verified))
        return card | {"relation": verdict.relation if verdict.verified else "", "overlay": overlay}
    if not (
        verdict.b_to_a and all(scan_outlines(collection, one).outlines for one in (verdict.a, verdict.b))
    ):
        return card
    pieces = place_pair(collection, verdict.a, verdict.b, verdict.b_to_a)
    if verdict.status == "deferred":
        pieces = with_groups(collection, pieces)
    seams = measure_seams(collection, pieces)
    card |= _stitched(collection, pieces, seams)
    return card | _evidence(seams[0]) if verdict.status == "deferred" else card


def verdict_json(collection: Collection, verdict: Verdict) -> Json:
    """Give what the page sends back to retract a verdict."""
    seen = view_token(collection, [verdict.a, verdict.b])
    return {"kind": verdict.kind, "a": verdict.a.key, "b": verdict.b.key, "seen": seen}


def proposed_group_card(collection: Collection, group: ProposedGroup) -> Json:
    joins = [
        {"title": f"{one.a.label} + {one.b.label}", "probability": one.probability} for one in group.joins
    ]
    return _group(collection, "", [one.scan for one in group.placements], [group.placements], joins)


def group_card(collection: Collection, verdicts: Sequence[Verdict]) -> Json:
    """The group that these joins and duplicates make. Parts that no pose holds together lie side by side."""
    joins = [one for one in verdicts if one.kind == "join"]
    scans = {scan.fragment_key: scan for one in joins for scan in (one.a, one.b)}
    layouts = [
        layout
        for layout in assemblies(collection, scans)
        if any(one.scan.fragment_key in scans for one in layout)
    ]
    posed = {piece.scan.fragment_key for layout in layouts for piece in layout}
    for scan in (scan for key, scan in scans.items() if key not in posed):
        layouts += [[Placement(scan, one, Pose())] for one in scan_outlines(collection, scan).outlines[:1]]
    sources = JoinSources(collection, scans)
    listed = [
        {
            "title": f"{one.a.label} {one.sign} {one.b.label}",
            "status": one.status,
            "decided": step_json(one.step),
            "sources": list(map(str, sources.between(*one.pair))),
            "verdict": verdict_json(collection, one),
        }
        for one in verdicts
    ]
    status = "accepted" if any(one.status == "accepted" for one in joins) else "known"
    return _group(collection, status, list(scans.values()), layouts, listed)


def _group(
    collection: Collection, status: str, scans: list[Scan], layouts: list[list[Placement]], joins: list[Json]
) -> Json:
    pieces = side_by_side(layouts)
    ids = sorted({scan.fragment for scan in scans})
    return {
        "kind": "group",
        "id": " ".join([status, *ids]),
        "title": " + ".join(ids),
        "status": status,
        "pieces": [posed_json(collection, piece) for piece in pieces],
        "joins": joins,
        "warnings": _warnings(measure_seams(collection, pieces)),
    }


def _evidence(seam: Seam) -> Json:
    """Word what the search says of a seam, if anything."""
    if not (join := seam.evidence):
        return {}
    return {
        "probability": join.probability,
        "confidence": confidence(join.probability),
        "chance": chance_words(join.chance),
        "findings": [vars(one) | {"pictures": list(map(data_uri, one.pictures))} for one in explain(join)],
        "completed_signs": [sign.corners_mm.round(2).tolist() for sign in join.completed_signs],
    }


def _warnings(seams: Sequence[Seam]) -> list[str]:
    return [words for seam in seams for words in seam.warnings(seam.a.scan.label, seam.b.scan.label)]


def _stitched(
    collection: Collection, pieces: list[Placement], seams: list[Seam], matched_mm: Sequence[np.ndarray] = ()
) -> Json:
    """Show pieces with their seams. The first is that of a and b; `matched_mm` marks it if they do not touch.

    `close` are a and b again. A piece too large to be drawn whole at full detail is cut to the seam.
    """
    seam_mm = seams[0].contact.lines_mm or matched_mm
    others = [line for seam in seams[1:] if seam.status != "accepted" for line in seam.contact.lines_mm]
    posed = [posed_json(collection, piece) for piece in pieces]
    close = []
    for piece, own in zip(pieces[:2], posed, strict=False) if seam_mm else ():
        longest_px = (np.ptp(piece.outline.points_mm, axis=0).max() + 2 * MARGIN_MM) / piece.scan.mm_per_px
        seam = piece.pose.inverse().apply(np.vstack(seam_mm))
        window = np.concatenate([seam.min(axis=0) - AROUND_SEAM_MM, seam.max(axis=0) + AROUND_SEAM_MM])
        close.append(own | {"window": window.round().tolist()} if longest_px > PIECE_PX else own)
    return {
        "b_to_a": astuple(pieces[1].pose),
        "pieces": posed,
        "close": close,
        "seam": [line.round(2).tolist() for line in seam_mm],
        "other_seams": [line.round(2).tolist() for line in others],
        "measures": seams[0].measure_words(),
        "warnings": _warnings(seams),
    }


def _pair(collection: Collection, kind: str, a: Scan, sign: str, b: Scan) -> Json:
    scans = collection.scans_held_by([a.fragment_key, b.fragment_key])

    def with_backs(scan: Scan) -> Json:
        others = (
            one
            for one in scans
            if one.fragment_key == scan.fragment_key
            and one.side != scan.side
            and (one.side or scan.side == "reverse")
        )
        return scan_json(collection, scan) | {"backs": [scan_json(collection, one) for one in others]}

    sources = JoinSources(collection, [a.fragment_key]).between(a.fragment, b.fragment)
    return {
        "kind": kind,
        "sources": [one._asdict() | {"citation": str(one)} for one in sources],
        "id": " ".join([kind, *sorted((a.key, b.key))]),
        "sign": sign,
        "title": f"{a.label} {sign} {b.label}",
        "a": with_backs(a),
        "b": with_backs(b),
        "seen": view_token(collection, [a, b]),
    }
