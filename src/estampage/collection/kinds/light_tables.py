"""Saved light tables."""

from typing import Annotated, Any, NotRequired

from annotated_types import Ge, Interval
from typing_extensions import TypedDict

from estampage.collection.kinds.kind import Kind, Number
from estampage.messages import tr_later


class TablePiece(TypedDict):
    scan: str
    part: Annotated[int, Ge(0)]
    pose: tuple[Number, Number, Number]
    opacity: NotRequired[Annotated[float, Interval(ge=0, le=1)]]
    dpi: NotRequired[Number]
    """The scan's resolution when the piece was last moved. The pose means nothing at another."""


class TableValue(TypedDict):
    version: int
    """Counts the table's saves."""
    name: str
    pieces: list[TablePiece]
    turned: NotRequired[bool]
    inverted: NotRequired[bool]
    contrast: NotRequired[Number]


LIGHT_TABLE = Kind[TableValue]("light table", tr_later("light table"), TableValue, "collection", shared=False)

KINDS: tuple[Kind[Any], ...] = (LIGHT_TABLE,)
