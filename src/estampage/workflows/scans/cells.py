"""Scans and texts as the cells of a table: what each cell holds now, and what it held before."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from estampage.collection import Collection, Decision, Fragment, Scan, Step, kinds
from estampage.collection.describing import is_note
from estampage.exchange import headings
from estampage.exchange.row_records import RowRecord
from estampage.exchange.table_kinds import SCANS
from estampage.names import Side, side_or_obverse

TEXT_COLUMN = "transcription"
FIELD_COLUMNS = {"fragment": "id", "side": "side", "dpi": "dpi", "medium": "medium", "aliases": "aliases"}
"""The column of each field of a scan that a table can correct."""
METADATA_MARK = " (metadata)"

_CORRECTIONS: tuple[kinds.Kind[Any], ...] = (
    *(kinds.ID, kinds.MERGED, kinds.MOVED, kinds.SIDE, kinds.MEDIUM, kinds.SCALE, kinds.ALIAS),
    *(kinds.METADATA, kinds.SIDE_CELL, kinds.TRANSCRIPTION),
)


class PastCell(NamedTuple):
    """What a cell came to hold, and by which step."""

    text: str
    step: Step
    scale_source: str = ""
    """For `dpi`, where that scale came from."""


def split_aliases(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(r"[;,|=\n；，、＝]", cell))))


def cell_text(column: str, value: Any) -> str:
    """Write a field's value in one way, whether it comes from a scan or from a row."""
    if column == "aliases":
        return "; ".join(split_aliases(";".join(value)))
    return f"{value:g}" if column == "dpi" else str(value)


@lru_cache(maxsize=1024)
def metadata_heading(name: str) -> str:
    """Head a column of metadata so that no reader takes it for one of the list's own."""
    is_taken = headings.key(name) in map(headings.key, (*SCANS.columns, TEXT_COLUMN))
    return name + METADATA_MARK if is_taken else name


def scan_cells(fields: Mapping[str, Any]) -> dict[str, str]:
    """Give, by column, the editable cells of a scan's fields, or of those that a row states."""
    cells = {
        column: cell_text(column, fields[name]) for name, column in FIELD_COLUMNS.items() if name in fields
    }
    return cells | {metadata_heading(name): cell for name, cell in fields.get("metadata", {}).items()}


def text_cell(lines: Iterable[str]) -> str:
    """Write inscriptions one to a line, whether they were given in one cell or in several."""
    return "\n".join(filter(None, (line.strip() for text in lines for line in text.splitlines())))


class RowRecorder:
    """Makes the `as_exported` cell of each row of one export."""

    def __init__(self, collection: Collection) -> None:
        self._changes = collection.log.counts_by_key(_CORRECTIONS)

    def of_scan(self, scan: Scan) -> str:
        changes = self._changes[scan.key] + self._changes[scan.fragment_key]
        return str(RowRecord.of(scan.key, changes, scan_cells(vars(scan))))

    def of_unpictured(self, fragment: Fragment) -> str:
        """Record the id and the cells of a fragment that has no scan."""
        cells = scan_cells({"fragment": fragment.id, "metadata": fragment.metadata})
        return str(RowRecord.of(fragment.key, self._changes[fragment.key], cells))

    def of_text(self, fragment: Fragment, scan: Scan | None, typed: str, draft: str) -> str:
        """Record a side's typed text, and the draft of its scan, if it has one."""
        cells = {TEXT_COLUMN: text_cell([typed]), "draft": text_cell([draft])}
        return str(RowRecord.of((scan or fragment).key, self._changes[fragment.key], cells))


class ScanPast:
    """What each cell of one scan has held, oldest first, by steps that stand or were undone."""

    def __init__(self, collection: Collection, scan: Scan) -> None:
        self._collection, self._scan = collection, scan

    @cached_property
    def _decisions(self) -> list[Decision[Any]]:
        return self._collection.log.past_about([self._scan.key], (kinds.SCAN, *_CORRECTIONS))

    @cached_property
    def _added(self) -> Decision[Any]:
        return next(one for one in self._decisions if one.kind == kinds.SCAN.name and not one.step.undone)

    def first_aliases(self) -> list[str]:
        """Return the aliases with which the scan was added."""
        return list(self._added.value["aliases"])

    def dropping(self, alias: str) -> Step | None:
        """Find the step that last took an alias from the scan."""
        about = (
            one for one in reversed(self._decisions) if one.kind == kinds.ALIAS.name and one.item == alias
        )
        return next((one.step for one in about if not (one.value or one.step.undone)), None)

    def of(self, column: str) -> list[PastCell]:
        return list(self._ids() if column == "id" else self._values(column))

    def _values(self, column: str) -> Iterator[PastCell]:
        plain = {kinds.SIDE.name: "side", kinds.MEDIUM.name: "medium"}
        for one in self._decisions:
            if one.kind == kinds.SCAN.name and (text := scan_cells(one.value).get(column)):
                yield PastCell(text, one.step, one.value["dpi_source"] if column == "dpi" else "")
            elif one.kind == kinds.SCALE.name and column == "dpi" and one.value:
                yield PastCell(cell_text(column, one.value["dpi"]), one.step, one.value["source"])
            elif column == (
                metadata_heading(one.item) if one.kind == kinds.METADATA.name else plain.get(one.kind)
            ):
                yield PastCell(one.value or "", one.step)

    def _ids(self) -> Iterator[PastCell]:
        """Give the ids of each fragment that the scan has been in, and after a move the present one."""
        added, moves = self._added, [one for one in self._decisions if one.kind == kinds.MOVED.name]
        homes = {
            added.value["fragment_key"],
            self._scan.fragment_key,
            *(one.value for one in moves if one.value),
        }
        named = self._collection.log.past_about(homes, (kinds.FRAGMENT, kinds.ID, kinds.MERGED))
        for one in sorted([added, *moves, *named], key=lambda one: one.id):
            if one is added:
                yield PastCell(one.value["fragment"], one.step)
            elif one.kind in (kinds.MOVED.name, kinds.MERGED.name):
                yield PastCell(self._scan.fragment, one.step)
            elif one.value:
                yield PastCell(one.value, one.step)


def cells_of(fragment: Fragment, side: Side) -> dict[str, str]:
    """Give the cells that hold for one side: the whole fragment's, and its own."""
    shared = {column: cell for column, cell in fragment.metadata.items() if not is_note(column)}
    return shared | fragment.side(side).notes


def side_past(
    collection: Collection, fragment: Fragment, side: Side, column: str, editor: str = ""
) -> list[PastCell]:
    """Return what an editor's text of a side has been, oldest first, or a cell while it had no scan."""
    kind, item = (kinds.TRANSCRIPTION, editor) if column == TEXT_COLUMN else (kinds.SIDE_CELL, column)
    past = []
    for one in collection.log.past_about(collection.held_keys([fragment.key]), [kind, kinds.ENTRY]):
        if one.kind == kinds.ENTRY.name:
            if cell := one.value and one.value["cells"].get(side_or_obverse(side), {}).get(column):
                past.append(PastCell(cell, one.step))
        elif kinds.side_and_item(one.item) == (side_or_obverse(side), item):
            past.append(
                PastCell(text_cell(one.value or ()) if column == TEXT_COLUMN else one.value or "", one.step)
            )
    return past


def has_had_text(collection: Collection, fragment: Fragment, side: Side) -> bool:
    """Tell whether a side has a text, or ever had one, even by a step that was undone."""
    subject = kinds.side_subject(fragment.key, side)
    return bool(fragment.side(side).transcription or collection.log.past(kinds.TRANSCRIPTION.name, subject))
