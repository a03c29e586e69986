"""The HTML report of a join search."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from estampage.collection import Collection
from estampage.exchange.html import data_uri, write_report
from estampage.imaging import masks
from estampage.parallel import map_blocks
from estampage.workflows.joins.assemblies import Placement
from estampage.workflows.joins.explaining import SURE, confidence, explain
from estampage.workflows.joins.pictures import draw, join_placements
from estampage.workflows.joins.proposals import LIKELY, propose_groups
from estampage.workflows.joins.results import Join, JoinResults
from estampage.workflows.joins.verdicts import JoinRecord

GROUPS_SHOWN = 20
JOINS_GROUPED = 3000
KNOWN_LISTED = 200


def write_join_report(results: JoinResults, path: Path, count: int, notice: str) -> None:
    """Only the best `count` are drawn, so that the page opens quickly whatever the collection's size."""
    collection = results.collection
    leading = results.best(max(count, JOINS_GROUPED))
    groups = propose_groups(collection, leading)

    def card(join: Join) -> dict[str, Any]:
        figure = _figure(collection, join_placements(collection, join), [join.seam_mm])
        return {
            "join": join,
            "figure": figure,
            "findings": explain(join),
            "confidence": confidence(join.probability),
        }

    write_report(
        path,
        "joins.html",
        name=collection.folder.resolve().name,
        notice=notice,
        results=results,
        sure=sum(join.probability >= SURE for join in leading),
        expected=sum(join.probability for join in leading[:count]),
        cards=list(map_blocks(card, leading[:count])),
        group_count=len(groups),
        likely=LIKELY,
        groups=[(group, _figure(collection, group.placements, [])) for group in groups[:GROUPS_SHOWN]],
        has_list=any(one.status == "known" for one in JoinRecord(collection).verdicts),
        known=results.best(KNOWN_LISTED, statuses=["known"]),
    )


def _figure(
    collection: Collection, placements: Sequence[Placement], seams_mm: Sequence[np.ndarray]
) -> dict[str, Any]:
    stitched = draw(collection, placements, longest_px=700)
    x1, y1, x2, y2 = stitched.box_mm
    return {
        "picture": data_uri(stitched.grey),
        "x": x1,
        "y": y1,
        "width": x2 - x1,
        "height": y2 - y1,
        "seams": [" ".join(f"{x:.1f},{y:.1f}" for x, y in seam) for seam in seams_mm],
        "labels": [(one.scan.label, *_label_place(one)) for one in placements],
        "assumed": any(one.scan.dpi_source == "assumed" for one in placements),
    }


def _label_place(placement: Placement) -> np.ndarray:
    """The point deepest inside a piece, where a label hides no edge."""
    ring = placement.pose.apply(placement.outline.points_mm)
    corner = ring.min(axis=0) - 1
    depth = masks.depth(
        masks.polygon_mask(tuple((ring.max(axis=0) - corner + 2).astype(int)[::-1]), ring - corner)
    )
    return np.asarray(corner + np.unravel_index(depth.argmax(), depth.shape)[::-1])
