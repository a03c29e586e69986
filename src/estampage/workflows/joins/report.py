"""The HTML report of a join search."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from estampage.collection import Collection, kinds
from estampage.collection.assemblies import Placement
from estampage.errors import EstampageError
from estampage.exchange.html import data_uri, write_report
from estampage.imaging import masks
from estampage.joins.contact import measure_contact
from estampage.joins.seams.completing import CompletedSign
from estampage.parallel import map_blocks
from estampage.workflows.joins.candidates import Candidates
from estampage.workflows.joins.explaining import chance_words, confidence, expected_words, explain
from estampage.workflows.joins.join import SURE, Join
from estampage.workflows.joins.pictures import draw, join_placements, with_measures
from estampage.workflows.joins.proposals import LIKELY, propose_groups

GROUPS_SHOWN = 20
JOINS_GROUPED = 3000
KNOWN_LISTED = 200


def write_join_report(results: Candidates, path: Path, count: int, notice: str) -> None:
    """Only the best `count` are drawn, so that the page opens quickly whatever the collection's size."""
    collection, leading = results.collection, results.best(count)
    likely = results.narrowed(least_probability=LIKELY).best(JOINS_GROUPED)
    groups = propose_groups(collection, likely)

    def card(join: Join) -> dict[str, Any]:
        try:
            pieces = join_placements(collection, join)
        except EstampageError as error:
            figure: dict[str, Any] = {"error": str(error)}
        else:
            contact = measure_contact(pieces[0].laid, pieces[1].laid)
            figure = join_figure(collection, pieces, contact.lines_mm or [join.seam_mm], join.completed_signs)
            join = with_measures(join, contact)
        words = {"confidence": confidence(join.probability), "chance": chance_words(join.chance)}
        return {"join": join, "figure": figure, "findings": explain(join), **words}

    write_report(
        path,
        "joins.html",
        name=collection.folder.resolve().name,
        notices=[*filter(None, [notice]), *results.notices()],
        pieces=results.pieces,
        sure=sum(join.probability >= SURE for join in likely),
        expected=expected_words([join.probability for join in leading]),
        cards=list(map_blocks(card, leading)),
        group_count=len(groups),
        likely=LIKELY,
        data_uri=data_uri,
        groups=[(group, join_figure(collection, group.placements, [])) for group in groups[:GROUPS_SHOWN]],
        suggestions=results.suggestions,
        has_list=any(one.value["verdict"] == "known" for one in collection.decisions(kinds.JOIN)),
        known=results.best(KNOWN_LISTED, statuses=["known"]),
    )


def join_figure(
    collection: Collection,
    placements: Sequence[Placement],
    seams_mm: Sequence[np.ndarray],
    signs: Sequence[CompletedSign] = (),
) -> dict[str, Any]:
    """Give what the template's macro `drawing` needs to show some stitched pieces."""
    try:
        picture, (x1, y1, x2, y2) = draw(collection, placements, longest_px=700)
    except EstampageError as error:
        return {"error": str(error)}
    return {
        "picture": data_uri(picture),
        "x": x1,
        "y": y1,
        "width": x2 - x1,
        "height": y2 - y1,
        "seams": list(map(_svg_points, seams_mm)),
        "signs": [_svg_points(sign.corners_mm) for sign in signs],
        "labels": [(one.scan.label, *_label_place(one)) for one in placements],
        "assumed": any(one.scan.dpi_source == "assumed" for one in placements),
    }


def _svg_points(points_mm: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points_mm)


def _label_place(placement: Placement) -> np.ndarray:
    """The point deepest inside a piece, where a label hides no edge."""
    ring = placement.pose.apply(placement.outline.points_mm)
    corner = ring.min(axis=0) - 1
    depth = masks.depth(
        masks.polygon_mask(tuple((ring.max(axis=0) - corner + 2).astype(int)[::-1]), ring - corner)
    )
    return np.asarray(corner + np.unravel_index(depth.argmax(), depth.shape)[::-1])
