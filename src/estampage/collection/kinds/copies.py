"""Decisions about a scan's hand copy. All are in the pixels of the upright original."""

from typing import Annotated, Any

from annotated_types import Interval
from typing_extensions import TypedDict

from estampage.collection.kinds.kind import Kind, Line
from estampage.copies.drawing import Layer
from estampage.messages import tr_later


class StrokeValue(TypedDict):
    layer: Layer
    line_px: Line


class ErasureValue(TypedDict):
    path_px: Line
    radius_px: Annotated[float, Interval(gt=0, le=1e5)]
    layers: list[Layer]
    strokes: list[str]
    """The ids of the people's strokes that it crossed. It spares any others, in whatever order they come."""


class ConfirmedValue(TypedDict):
    lines_px: dict[Layer, list[Line]]
    """The whole copy, as it was seen."""
    edits: list[str]
    """The ids of the strokes and erasures that it includes."""


COPY_STROKE = Kind[StrokeValue]("copy.stroke", tr_later("stroke of the hand copy"), StrokeValue, "scan")
COPY_ERASURE = Kind[ErasureValue]("copy.erasure", tr_later("erasure in the hand copy"), ErasureValue, "scan")
"""The subject's item is the id of the stroke or the erasure."""
COPY_CONFIRMED = Kind[ConfirmedValue](
    "copy.confirmed", tr_later("confirmed hand copy"), ConfirmedValue, "scan"
)

KINDS: tuple[Kind[Any], ...] = (COPY_STROKE, COPY_ERASURE, COPY_CONFIRMED)
