"""The values that pass between the page and the server."""

from dataclasses import astuple, dataclass
from typing import Annotated, Literal

import cv2
import numpy as np
from fastapi import Depends, Query, Response
from pydantic import BaseModel, Field

from estampage.cache import short_hash
from estampage.collection import Collection, Scan, Step
from estampage.collection.assemblies import Placement
from estampage.collection.outlines import scan_outlines
from estampage.errors import EstampageError
from estampage.imaging.geometry import Outline, Pose
from estampage.messages import tr
from estampage.web.workbench import Json
from estampage.workflows.scans.pictures import picture_version, piece_box_mm, scan_part

LONGEST_NAME, LONGEST_NOTE = 300, 5000
MOST_PIECES = 200
LONGEST_PAGE = 500

Name = Annotated[str, Field(max_length=LONGEST_NAME)]
Note = Annotated[str, Field(max_length=LONGEST_NOTE)]
Number = Annotated[float, Field(ge=-1e6, le=1e6)]
Count = Annotated[int, Field(ge=0, le=10**12)]
Point = tuple[Number, Number]
Line = Annotated[list[Point], Field(max_length=20_000)]
PoseNumbers = tuple[Number, Number, Number]
"""The angle in radians, then x and y in millimetres."""


@dataclass
class PageAsked:
    """Which part of a list is wanted. Every list answers with `items`, and says whether there are `more`."""

    start: Annotated[int, Query(ge=0, le=10**9)] = 0
    count: Annotated[int, Query(ge=0, le=LONGEST_PAGE)] = 40

    @property
    def end(self) -> int:
        return self.start + self.count

    def answer(self, items: list[Json], total: int) -> Json:
        return {"items": items, "more": self.end < total, "total": total}


Paging = Annotated[PageAsked, Depends()]


class JoinMethod(BaseModel):
    """How edges are matched. The search itself checks EEM's options."""

    method: Literal["learned", "eem"] = "learned"
    equal_pixel: bool = False
    eem_limit_mm: Number | None = None
    eem_samples: Number | None = None
    eem_step_mm: Number | None = None


class PosedPiece(BaseModel):
    """One outline of a scan, and where it lies."""

    scan: Name
    part: Count = 0
    pose: PoseNumbers
    dpi: Number | None = None
    """The scale at which it was laid there."""
    version: Name | None = None
    """The `picture_version` that the page draws."""

    def placement(self, collection: Collection) -> Placement:
        """Raises `EstampageError` if the piece is no longer the one that the person laid."""
        scan = collection.scan(self.scan)
        if self.dpi not in (None, scan.dpi):
            raise EstampageError(
                tr(
                    "The scale of {scan} has changed since it was laid. Move it into place again.",
                    scan=scan.label,
                )
            )
        if self.version not in (None, picture_version(collection, scan)):
            raise EstampageError(
                tr("The outline of {scan} has changed meanwhile. Look again at how it lies.", scan=scan.label)
            )
        return Placement(scan, scan_part(collection, scan, self.part), Pose(*self.pose))


def scan_json(collection: Collection, scan: Scan) -> Json:
    fields = ("key", "fragment", "label", "side", "medium", "dpi", "unscaled", "removed", "mm_per_px")
    tokens = {"version": picture_version(collection, scan), "stated": {"seen": stated_token(scan)}}
    return {name: getattr(scan, name) for name in fields} | tokens


def stated_token(scan: Scan) -> str:
    """Names a scan's id, side, medium and scale, so that none is replaced unseen."""
    return short_hash(scan.fragment, scan.side, scan.medium, float(scan.dpi))


def require_seen(present: str, seen: str) -> None:
    if present != seen:
        raise EstampageError(tr("This was changed elsewhere meanwhile. Look again at how it now stands."))


def step_json(step: Step) -> Json:
    shown = ("id", "uid", "at", "author", "note", "summary", "undone", "reverses")
    return {name: getattr(step, name) for name in shown}


def posed_json(collection: Collection, piece: Placement) -> Json:
    """A `PosedPiece`."""
    areas = [outline.area_mm2 for outline in scan_outlines(collection, piece.scan).outlines]
    return {
        "scan": piece.scan.key,
        "part": areas.index(piece.outline.area_mm2),
        "pose": astuple(piece.pose),
        "dpi": piece.scan.dpi,
    }


def shape_json(collection: Collection, scan: Scan, outline: Outline) -> Json:
    """All that the page needs to draw a piece."""
    return {
        "scan": scan_json(collection, scan),
        "ring": thinned(outline).round(2).tolist(),
        "holes": [thinned(Outline(hole)).round(2).tolist() for hole in outline.holes_mm],
        "box": piece_box_mm(scan, outline),
    }


def thinned(outline: Outline) -> np.ndarray:
    """The outline without the points that a straight line passes within a fiftieth of a millimetre."""
    return np.asarray(cv2.approxPolyDP(outline.points_mm.astype(np.float32), 0.02, True)[:, 0], float)


def picture(content: bytes, form: str = "jpeg") -> Response:
    """Its address holds a version, so the browser may keep it."""
    return Response(content, media_type=f"image/{form}", headers={"cache-control": "private, max-age=86400"})
