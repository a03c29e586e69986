"""Every kind of decision. A new kind is logged, undone, exported and imported like the rest."""

from estampage.collection.kinds import copies, light_tables, pairs, requests, scans, signs, working_sets
from estampage.collection.kinds.copies import COPY_CONFIRMED, COPY_ERASURE, COPY_STROKE
from estampage.collection.kinds.kind import Change, Kind, item_subject, pair_subject
from estampage.collection.kinds.light_tables import LIGHT_TABLE
from estampage.collection.kinds.pairs import DUPLICATE, JOIN, JOIN_SOURCE, VERDICTS
from estampage.collection.kinds.scans import (
    ALIAS,
    BOOK,
    ENTRY,
    ENTRY_REMOVED,
    FRAGMENT,
    FRAGMENT_ALIAS,
    ID,
    MEDIUM,
    MERGED,
    METADATA,
    MOVED,
    OUTLINE,
    REMOVED,
    RIM,
    SCALE,
    SCAN,
    SIDE,
    SIDE_CELL,
    TRANSCRIPTION,
    side_and_item,
    side_subject,
)
from estampage.collection.kinds.signs import SIGN, SIGN_CATALOGUE, SIGN_ORDER, VARIANTS
from estampage.collection.kinds.working_sets import SET_MEMBER

BY_NAME = {
    kind.name: kind
    for module in (scans, pairs, signs, copies, working_sets, light_tables, requests)
    for kind in module.KINDS
}
SHARED = [kind for kind in BY_NAME.values() if kind.shared]
"""The kinds that colleagues get."""

__all__ = [
    "ALIAS",
    "BOOK",
    "BY_NAME", "COPY_CONFIRMED", "COPY_ERASURE", "COPY_STROKE",
    "DUPLICATE",
    "ENTRY",
    "ENTRY_REMOVED",
    "FRAGMENT",
    "FRAGMENT_ALIAS",
    "ID",
    "JOIN",
    "JOIN_SOURCE",
    "LIGHT_TABLE",
    "MEDIUM",
    "MERGED",
    "METADATA",
    "MOVED",
    "OUTLINE",
    "REMOVED",
    "RIM",
    "SCALE",
    "SCAN",
    "SET_MEMBER",
    "SHARED",
    "SIDE",
    "SIDE_CELL",
    "SIGN",
    "SIGN_CATALOGUE",
    "SIGN_ORDER",
    "TRANSCRIPTION",
    "VARIANTS",
    "VERDICTS",
    "Change",
    "Kind",
    "item_subject",
    "pair_subject",
    "side_and_item",
    "side_subject",
]  # fmt: skip
