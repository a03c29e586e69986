"""What the standing decisions say of one fragment: the fields of its scans, its sides and its names."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import Any

from estampage.collection import kinds
from estampage.names import Side, fold, in_one_series, is_of_book, listed_book, name_in_book, side_or_obverse

Fields = dict[str, Any]

PLAIN_FIELDS: dict[kinds.Kind[Any], str] = {
    kinds.SIDE: "side",
    kinds.MEDIUM: "medium",
    kinds.BOOK: "book",
    kinds.REMOVED: "removed",
}
"""The kinds whose value simply stands in for a field of the scan."""
_SIDES: tuple[Side, ...] = ("obverse", "reverse", "socket")
_NOTE_HEADING = re.compile(
    r"\b(notes?|remarks?|comments?|captions?|descriptions?|label|page|canvas|further_numbers|transcription)\b"
    r"|注|按语|案语|说明|描述|图题|页|释文"
)


class Rank(IntEnum):
    """How strong a claim a fragment has on a name."""

    PRESENT = 0
    FORMER = 1
    MISTAKEN = 2
    """A former number of the series that it is still in. People may type it, but it is another bone's."""
    REMOVED = 3


@dataclass
class Facts:
    """The standing decisions about one scan or fragment, in the order of the log."""

    key: str
    position: int = 0
    """The number of the decision that added it."""
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    """JSON by kind and item."""
    given_ids: Sequence[str] = ()
    """Each id that a step gave it, oldest first."""

    def items(self, kind: kinds.Kind[Any]) -> dict[str, Any]:
        """Return the values of a kind by their subjects' items."""
        values = self.values.get(kind.name)
        return {item: json.loads(value) for item, value in values.items()} if values else {}

    def get(self, kind: kinds.Kind[Any]) -> Any:
        """Return the value of a kind that has no items, or None."""
        values = self.values.get(kind.name)
        return json.loads(values[""]) if values and "" in values else None


class Member:
    """A fragment as it was founded, which may since have been merged into another."""

    def __init__(self, facts: Facts) -> None:
        self.facts, self.key, self.entry = facts, facts.key, facts.get(kinds.ENTRY)
        self.first_id: str = self.entry["id"] if self.entry else facts.get(kinds.FRAGMENT) or ""
        self.id: str = facts.get(kinds.ID) or self.first_id
        self.past_ids = [self.first_id, *facts.given_ids] if facts.given_ids else []
        self.names: dict[str, bool] = dict.fromkeys(self.entry["aliases"] if self.entry else (), True)
        self.names |= facts.items(kinds.FRAGMENT_ALIAS)


@dataclass(frozen=True)
class Description:
    """One fragment, with all that were merged into it."""

    fields: Fields
    scans: list[Fields]
    names: dict[str, Rank]
    live: bool
    """It has a scan, or an entry, that was not removed."""
    entry_removed: bool


@lru_cache(maxsize=1024)
def is_note(column: str) -> bool:
    """Tell whether a column describes one side, as a note or a caption does, and not the whole fragment."""
    return bool(_NOTE_HEADING.search(fold(column)))


def describe(members: Sequence[Member], homed: Sequence[tuple[Facts, Member]]) -> Description:
    """Describe the first member, given those merged into it, and each of their scans with its home."""
    holder, cells = members[0], _cells_without_scans(members)
    inherited = [name for one in members for name, kept in one.names.items() if kept]
    homes = {home.key for _, home in homed}
    inherited += [one.id for one in members[1:] if one.key not in homes and one.names.get(one.id, True)]
    scans = [_scan(facts, home, holder, inherited, cells) for facts, home in homed]
    _doubt_repeated_views(scans, homed, holder)
    shown = [scan for scan in scans if not scan["removed"]]
    entries = [one for one in members if one.entry]
    standing = [one for one in entries if not one.facts.get(kinds.ENTRY_REMOVED)]

    named = (alias for scan in scans for alias in scan["aliases"]) if scans else inherited
    aliases = [alias for alias in dict.fromkeys(named) if alias != holder.id]
    former = (id_ for one in members for id_ in one.past_ids if one.names.get(id_, True))
    books = [*(one.entry["book"] for one in entries), *(scan["book"] for scan in scans)]
    # The kept fragment's word counts before a merged one's.
    weakest_first = sorted(zip(scans, homed, strict=True), key=lambda one: one[1][1] is holder)
    metadata, sides = _sides(members, [scan for scan, _ in weakest_first], cells)
    fields: Fields = {
        "aliases": aliases,
        "metadata": metadata,
        "sides": sides,
        "former_ids": [id_ for id_ in dict.fromkeys(former) if id_ != holder.id and id_ not in aliases],
        "book": next(filter(None, books), ""),
    }
    live = bool(shown or standing)
    names = _names(holder.id, fields, books, live) if scans or entries else {}
    return Description(fields, scans, names, live, len(standing) < len(entries))


def _scan(
    facts: Facts, home: Member, holder: Member, aliases: list[str], cells: dict[Side, dict[str, str]]
) -> Fields:
    """Lay the decisions about a scan over its fields as added. It inherits the aliases and the cells."""
    scan: Fields = facts.get(kinds.SCAN)
    scan |= {name: value for kind, name in PLAIN_FIELDS.items() if (value := facts.get(kind)) is not None}
    if not any(is_of_book(name, scan["book"]) for name in (scan["fragment"], holder.id)):
        scan["book"] = ""
    scan["listed_book"] = listed_book(holder.id, scan["book"], scan["fragment"])
    # A doubtful side may also have kept it from its number, which only naming it mends.
    is_side_settled = (
        scan.get("id_doubt") == "side" and facts.get(kinds.SIDE) and scan["fragment"] == holder.id
    )
    scan |= {"fragment": holder.id, "fragment_key": holder.key}
    if scale := facts.get(kinds.SCALE):
        scan |= {"dpi": scale["dpi"], "dpi_source": scale["source"]}
    merged_id = [home.id] if home is not holder and home.names.get(home.id, True) else []
    names = dict.fromkeys([*scan["aliases"], *merged_id, *aliases], True) | facts.items(kinds.ALIAS)
    scan["aliases"] = [alias for alias, kept in names.items() if kept]
    own = cells.get(side_or_obverse(scan["side"]), {}) | scan["metadata"] | facts.items(kinds.METADATA)
    scan["metadata"] = {column: cell for column, cell in own.items() if cell}
    if _is_placed_by_hand(facts, home, holder) or is_side_settled:
        scan |= {"id_doubt": "", "id_guess": ""}
    return scan


def _is_placed_by_hand(facts: Facts, home: Member, holder: Member) -> bool:
    """Tell whether somebody has named, moved or merged a scan since it was added."""
    return home is not holder or bool(facts.get(kinds.MOVED) or home.facts.get(kinds.ID))


def _doubt_repeated_views(scans: list[Fields], homed: Sequence[tuple[Facts, Member]], holder: Member) -> None:
    """Doubt each scan that repeats the side and medium of another, though nobody merged the two."""
    seen = set()
    for scan, (facts, home) in zip(scans, homed, strict=True):
        if scan["removed"] or _is_placed_by_hand(facts, home, holder):
            continue
        view = side_or_obverse(scan["side"]), scan["medium"]
        if view in seen and not scan.get("id_doubt"):
            scan["id_doubt"] = "twice"
        seen.add(view)


def _cells_without_scans(members: Sequence[Member]) -> dict[Side, dict[str, str]]:
    """Gather, by side, the cells that were given to the fragment and not to a scan."""
    cells: dict[Side, dict[str, str]] = {}
    for one in reversed(members):
        for side, own in one.entry["cells"].items() if one.entry else ():
            cells.setdefault(side_or_obverse(side), {}).update(own)
        for item, cell in one.facts.items(kinds.SIDE_CELL).items():
            side, column = kinds.side_and_item(item)
            cells.setdefault(side, {})[column] = cell
    return {side: {column: cell for column, cell in own.items() if cell} for side, own in cells.items()}


def _texts(members: Sequence[Member]) -> dict[Side, dict[str, list[str]]]:
    """Gather the texts by side and source. A merged fragment adds the lines that the kept one lacks."""
    texts: dict[Side, dict[str, list[str]]] = {}
    for one in members:
        for item, lines in one.facts.items(kinds.TRANSCRIPTION).items():
            if lines:
                side, source = kinds.side_and_item(item)
                kept = texts.setdefault(side, {}).setdefault(source, [])
                kept += [line for line in lines if line not in kept]
    return {side: dict(sorted(own.items(), key=lambda one: bool(one[0]))) for side, own in texts.items()}


def _sides(
    members: Sequence[Member], scans: Sequence[Fields], cells: dict[Side, dict[str, str]]
) -> tuple[dict[str, str], list[tuple[Side, dict[str, list[str]], dict[str, str]]]]:
    """Part the cells, of scans given weakest first, into the fragment's metadata and each side's notes.

    Returns the metadata, and for each side its name, texts and notes.
    """
    texts, pictured = _texts(members), dict[Side, dict[str, str]]()
    for scan in scans:
        if not scan["removed"]:
            pictured.setdefault(side_or_obverse(scan["side"]), {}).update(scan["metadata"])
    cells = cells | pictured
    sides = [side for side in _SIDES if side in pictured or side in texts or cells.get(side)]
    others = [*(scan["metadata"] for scan in scans if scan["removed"]), *map(cells.get, reversed(sides[1:]))]
    metadata = {column: cell for own in others for column, cell in (own or {}).items() if not is_note(column)}
    metadata |= cells.get(sides[0], {}) if sides else {}

    def notes(side: Side) -> dict[str, str]:
        own = cells.get(side, {}).items()
        return {column: cell for column, cell in own if is_note(column) or cell != metadata[column]}

    return metadata, [(side, texts.get(side, {}), notes(side)) for side in sides]


def _names(id_: str, fields: Fields, books: Iterable[str], live: bool) -> dict[str, Rank]:
    """Rank the names that find a fragment. In the book 合集, the bare number 7 is 合集7 too."""
    present = [id_, *fields["aliases"], *(name_in_book(id_, book) for book in books)]
    if not live:
        return dict.fromkeys(present, Rank.REMOVED)
    names = {
        former: Rank.MISTAKEN if any(in_one_series(former, name) for name in present) else Rank.FORMER
        for former in fields["former_ids"]
    }
    return names | dict.fromkeys(present, Rank.PRESENT)
