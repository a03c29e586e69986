"""The values that pass between the page and the server."""

from dataclasses import astuple
from typing import Annotated

import cv2
import numpy as np
from fastapi import Response
from pydantic import BaseModel, Field

from estampage.collection import Collection, Scan, Step
from estampage.imaging.geometry import Outline, Pose
from estampage.web.workbench import Json
from estampage.workflows.joins.assemblies import Placement
from estampage.workflows.scans.outlines import scan_outlines
from estampage.workflows.scans.pictures import picture_version, piece_box_mm, scan_part

Name = Annotated[str, Field(max_length=300)]
Note = Annotated[str, Field(max_length=5000)]
Number = Annotated[float, Field(ge=-1e6, le=1e6)]
Count = Annotated[int, Field(ge=0, le=10**12)]
Point = tuple[Number, Number]
Line = Annotated[list[Point], Field(max_length=20_000)]
PoseNumbers = tuple[Number, Number, Number]
"""The angle in radians, then x and y in millimetres."""

MOST_PIECES = 200


class PosedPiece(BaseModel):
    """One outline of a scan, and where it lies."""

    scan: Name
    part: Count = 0
    pose: PoseNumbers

    def placement(self, collection: Collection) -> Placement:
        scan = collection.scan(self.scan)
        return Placement(scan, scan_part(collection, scan, self.part), Pose(*self.pose))


def scan_json(collection: Collection, scan: Scan) -> Json:
    fields = ("key", "fragment", "label", "side", "medium", "dpi", "dpi_source", "unscaled", "file_name")
    return {name: getattr(scan, name) for name in fields} | {"version": picture_version(collection, scan)}


def step_json(step: Step) -> Json:
    return {name: getattr(step, name) for name in ("id", "at", "author", "note", "summary", "undone")}


def posed_json(collection: Collection, piece: Placement) -> Json:
    """A `PosedPiece`."""
    areas = [outline.area_mm2 for outline in scan_outlines(collection, piece.scan).outlines]
    return {"scan": piece.scan.key, "part": areas.index(piece.outline.area_mm2), "pose": astuple(piece.pose)}


def shape_json(collection: Collection, scan: Scan, part: int) -> Json:
    """All that the page needs to draw a piece."""
    outline = scan_part(collection, scan, part)
    return {
        "scan": scan_json(collection, scan),
        "part": part,
        "ring": thinned(outline).round(2).tolist(),
        "box": piece_box_mm(scan, outline),
    }


def thinned(outline: Outline) -> np.ndarray:
    """The outline without the points that a straight line passes within a fiftieth of a millimetre."""
    return np.asarray(cv2.approxPolyDP(outline.points_mm.astype(np.float32), 0.02, True)[:, 0], float)


def picture(content: bytes, form: str = "jpeg") -> Response:
    """Its address holds a version, so the browser may keep it."""
    return Response(content, media_type=f"image/{form}", headers={"cache-control": "private, max-age=86400"})
