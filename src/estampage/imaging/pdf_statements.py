"""What Estampage's own catalogues state, unseen, about the pictures on a page.

Each picture is marked content, so its statement goes with it when pages are extracted, cropped or scaled.
"""

import json
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, Literal

from estampage.names import Side

TAG = "Estampage"


@dataclass(frozen=True)
class PieceStatement:
    """One side of one fragment."""

    id: str
    side: Side
    medium: Literal["rubbing", "copy", "photograph"]
    longest_mm: float
    """The true length of the picture's longer side, however large it is printed."""
    scale_is_assumed: bool
    caption: str
    aliases: tuple[str, ...] = ()
    id_doubt: str = ""
    scan_key: str = ""
    """The scan that was printed, so that a collection which has it does not take it for another bone."""

    def __post_init__(self) -> None:
        if not (self.id.strip() and 0 < self.longest_mm < float("inf")):
            raise ValueError(self)


def statement_mark(statement: PieceStatement | None) -> str:
    """Write the PDF operator that opens a piece's picture, or else what is no bone. `EMC` ends it."""
    if statement is None:
        return f"/{TAG} BMC"
    return f"/{TAG} <</Piece <{json.dumps(asdict(statement)).encode().hex()}>>> BDC"


def read_marks(thing: Any) -> list[PieceStatement | None]:
    """Read what `statement_mark` wrote around a PDFium page object. Raises `ValueError` if garbled."""
    from ctypes import POINTER, byref, c_ulong, c_ushort, cast, create_string_buffer

    from pypdfium2 import raw

    def text_of(getter: Any, *arguments: object) -> str:
        size = c_ulong()
        getter(*arguments, None, 0, byref(size))
        buffer = create_string_buffer(size.value)
        getter(*arguments, cast(buffer, POINTER(c_ushort)), size, byref(size))
        return buffer.raw[:-2].decode("utf-16-le", "replace")

    marks = (raw.FPDFPageObj_GetMark(thing, number) for number in range(raw.FPDFPageObj_CountMarks(thing)))
    own = (mark for mark in marks if text_of(raw.FPDFPageObjMark_GetName, mark) == TAG)
    texts = (text_of(raw.FPDFPageObjMark_GetParamStringValue, mark, b"Piece") for mark in own)
    return [_adapter().validate_json(text) if text else None for text in texts]


@cache
def _adapter() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(PieceStatement)
