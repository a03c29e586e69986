"""Decisions about which scans there are, what they show, and which fragments they belong to."""

from typing import Annotated, Any, Literal

from annotated_types import Interval, Len
from typing_extensions import TypedDict

from estampage.collection.kinds.kind import Kind, Line, Ring, item_subject
from estampage.collection.scans import DpiSource, Scan
from estampage.imaging.scale import DPI_RANGE
from estampage.messages import tr_later
from estampage.names import Side, side_or_obverse

Text = Annotated[str, Len(1)]


class ScaleValue(TypedDict):
    dpi: Annotated[float, Interval(ge=DPI_RANGE[0], le=DPI_RANGE[1])]
    source: DpiSource


class EntryValue(TypedDict):
    id: Text
    book: str
    aliases: list[Text]
    cells: dict[Side, dict[str, str]]


# What `add` found. Each collection has its own, and the other kinds lie over it.
SCAN = Kind[dict[str, Any]](
    "scan", tr_later("scan"), Scan, "scan", shared=False, refers_to=lambda scan: scan["fragment_key"]
)
FRAGMENT = Kind[str]("fragment", tr_later("fragment"), Text, "fragment", shared=False)
"""Its value is the fragment's first id."""
ENTRY = Kind[EntryValue]("entry", tr_later("fragment"), EntryValue, "fragment")
"""Founds a fragment that needs no picture, in place of `FRAGMENT`. Scans that come later inherit from it."""

ID = Kind[str]("fragment.id", tr_later("id"), Text, "fragment")
MERGED = Kind[str]("fragment.merged", tr_later("merge"), Text, "fragment", refers_to=str)
"""The key of the fragment that took this one in. It keeps its own key and decisions, in case of a split."""
TRANSCRIPTION = Kind[list[str]]("fragment.transcription", tr_later("transcription"), list[Text], "fragment")
"""One editor's text of one side. See `side_subject`."""
SIDE_CELL = Kind[str]("fragment.cell", tr_later("metadata"), str, "fragment")
"""A cell about a side that has no scan. See `side_subject`."""
FRAGMENT_ALIAS = Kind[bool]("fragment.alias", tr_later("alias"), bool, "fragment")
"""Whether the subject's item is a name of the fragment. False also disowns an id that it once had."""
ENTRY_REMOVED = Kind[bool]("fragment.removed", tr_later("removal"), bool, "fragment")

MOVED = Kind[str]("scan.fragment", tr_later("fragment"), Text, "scan", refers_to=str)
"""The key of the fragment that a scan now belongs to."""
SIDE = Kind[Side]("scan.side", tr_later("side"), Side, "scan")
MEDIUM = Kind[str]("scan.medium", tr_later("medium"), Literal["rubbing", "copy", "photograph"], "scan")
SCALE = Kind[ScaleValue]("scan.scale", tr_later("scale"), ScaleValue, "scan")
BOOK = Kind[str]("scan.book", tr_later("book"), str, "scan")
REMOVED = Kind[bool]("scan.removed", tr_later("removal"), bool, "scan")
ALIAS = Kind[bool]("scan.alias", tr_later("alias"), bool, "scan")
"""Whether the subject's item is an alias. It stays with its scan, in case the fragment is split."""
METADATA = Kind[str]("scan.metadata", tr_later("metadata"), str, "scan")
"""The cell of the column that is the subject's item."""

# In the pixels of the upright original.
OUTLINE = Kind[list[Ring]]("outline", tr_later("outline"), Annotated[list[Ring], Len(1)], "scan")
RIM = Kind[list[Line]]("rim", tr_later("natural rim"), list[Line], "scan")

KINDS: tuple[Kind[Any], ...] = (
    *(SCAN, FRAGMENT, ENTRY, ID, MERGED, TRANSCRIPTION, SIDE_CELL, FRAGMENT_ALIAS, ENTRY_REMOVED),
    *(MOVED, SIDE, MEDIUM, SCALE, BOOK, REMOVED, ALIAS, METADATA, OUTLINE, RIM),
)


def side_subject(fragment_key: str, side: Side, item: str = "") -> str:
    """Make the subject of a side's text, whose item is its source, or of its cell, whose item is the column.

    The obverse's own text has the bare key.
    """
    if side_or_obverse(side) == "obverse" and not item:
        return fragment_key
    return item_subject(fragment_key, f"{side_or_obverse(side)} {item}" if item else side)


def side_and_item(subject_item: str) -> tuple[Side, str]:
    """Read back the side and the item from what follows the key in a `side_subject`."""
    word, _, item = subject_item.partition(" ")
    return "reverse" if word == "reverse" else "socket" if word == "socket" else "obverse", item
