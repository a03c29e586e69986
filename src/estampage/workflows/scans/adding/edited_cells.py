"""Which cells of a table are edits. The others only repeat what once was so, and change nothing.

A row that carries a record is compared with that. Any other is compared with the history.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from itertools import compress, count, pairwise, zip_longest
from typing import Any

from estampage.collection import Collection, Fragment, Scan, Step
from estampage.exchange.row_records import RECORD_COLUMN, RowRecord, is_altered_by_spreadsheet, plain_cell
from estampage.exchange.table_kinds import TRANSCRIPTIONS, TableKind
from estampage.exchange.tables import Row, Table
from estampage.messages import tr
from estampage.names import Side
from estampage.workflows.scans.adding.summary import AddSummary
from estampage.workflows.scans.cells import (
    FIELD_COLUMNS,
    TEXT_COLUMN,
    PastCell,
    ScanPast,
    cells_of,
    has_had_text,
    metadata_heading,
    scan_cells,
    side_past,
    text_cell,
)

_SHOWN_CHARACTERS = 40


@dataclass(frozen=True)
class RowSource:
    """Where some cells come from. The default stands for the options of `add`, and for a manifest."""

    row: Row | None = None
    table: str = ""
    """Its table's `table_name`."""
    exported_as: TableKind | None = None
    record: RowRecord | None = None
    """An exported row has none if an earlier release wrote it, or if the column was deleted."""

    def is_exported(self, column: str) -> bool:
        """Tell whether Estampage filled this column, and did not leave it to the user to add."""
        return bool(self.exported_as) and (column == TEXT_COLUMN) == (self.exported_as is TRANSCRIPTIONS)

    def took(self, step: Step) -> bool:
        """Tell whether a step applied this same table. Steps of earlier formats name only their sources."""
        values = step.message.values
        names = str(values.get("tables", values.get("name", values.get("names", "")))).split("/")
        return step.source == "add" and (self.table in names or not (self.table or values.get("tables")))


def table_name(table: Table) -> str:
    """Name a table so that it is known when given again: an export by its records, any other by its file."""
    if records := sorted(filter(None, (row.get(RECORD_COLUMN) for row in table))):
        return hashlib.sha256(" ".join(records).encode()).hexdigest()[:16]
    return table.path.name.encode(errors="replace").decode()


def tables_value(names: Iterable[str]) -> dict[str, str]:
    """Make the value by which a step's message remembers the tables that it applied."""
    return {"tables": joined} if (joined := "/".join(dict.fromkeys(names))) else {}


class EditFinder:
    """Picks the edits among cells, and names in the summary each cell that it leaves."""

    def __init__(self, collection: Collection, summary: AddSummary) -> None:
        self._collection, self._summary = collection, summary
        self.outdated_cells = 0
        """How many cells were left because nobody edited them, though the collection says otherwise."""

    def of_scan(self, scan: Scan, stated: dict[str, Any], source: RowSource) -> dict[str, Any]:
        """Return the stated fields of a scan, without those that must not change it."""
        present, past, left = scan_cells(vars(scan)), ScanPast(self._collection, scan), set()

        def past_of(column: str) -> list[PastCell]:
            # A scale that was assumed, or given in another way, was never this table's word.
            counted = ("", stated.get("dpi_source"))
            return [
                one if source.is_exported(column) or one.scale_source in counted else one._replace(text="")
                for one in past.of(column)
            ]

        for column, cell in scan_cells(stated).items():
            if column == "aliases" and not (source.record and source.is_exported(column)):
                stated = stated | {"aliases": self._aliases(scan, stated["aliases"], past, source)}
            elif column == "dpi" and cell == present[column] and not source.is_exported(column):
                continue  # It confirms a scale that may only have been assumed.
            elif not self._is_edit(
                scan.label, column, cell, present.get(column, ""), partial(past_of, column), source
            ):
                left.add(column)
        metadata = stated.get("metadata", {})
        return {name: value for name, value in stated.items() if FIELD_COLUMNS.get(name) not in left} | {
            "metadata": {name: cell for name, cell in metadata.items() if metadata_heading(name) not in left}
        }

    def of_text(
        self, fragment: Fragment, side: Side, cells: list[str], source: RowSource, editor: str = ""
    ) -> list[str]:
        """Return the inscriptions that the cells give one editor's text of a side; none if it must stay.

        An exported text that nobody edited is taken where there never was one, as at a colleague's.
        """
        text, texts = text_cell(cells), fragment.side(side).transcriptions
        past_of = partial(side_past, self._collection, fragment, side, TEXT_COLUMN)
        is_exported_with_editor = source.exported_as and source.row and source.row.get("text_source")
        if editor and not is_exported_with_editor:  # Given under a name, it is that editor's own table.
            source = RowSource(source.row, source.table)
        elif not editor and texts and "" not in texts and all(one.step.undone for one in past_of("")):
            editor = next(iter(texts))  # This may be that editor's table, given without the name.
        standing = texts.get(editor, ()) if editor else fragment.side(side).transcription
        past = partial(past_of, editor)
        has_had = past if is_exported_with_editor else partial(has_had_text, self._collection, fragment, side)
        is_news = source.exported_as and not has_had()
        if not (
            is_news
            or self._is_edit(fragment.label(side), TEXT_COLUMN, text, text_cell(standing), past, source)
        ):
            return []
        lines = text.splitlines()
        if standing and not source.is_exported(TEXT_COLUMN):
            lines = _with_corrections(lines, past(), source)
            for line in (one for one in text.splitlines() if one not in lines):
                words = {"label": fragment.label(side), "cell": _short(line)}
                self._note(source, tr("{label} stays without “{cell}”, which has been corrected.", **words))
        return [] if tuple(lines) == standing else lines

    def gave_obverse_text(self, fragment: Fragment, source: RowSource, editor: str) -> bool:
        """Tell whether an editor's text of the obverse is just as a user's own table left it."""
        past = [
            one
            for one in side_past(self._collection, fragment, "obverse", TEXT_COLUMN, editor)
            if not one.step.undone
        ]
        return bool(past) and not source.exported_as and source.took(past[-1].step)

    def is_side_edit(self, fragment: Fragment, side: Side, column: str, cell: str, source: RowSource) -> bool:
        """Tell whether to take a cell of a side that has no scan."""
        present = cells_of(fragment, side).get(column, "")
        past = partial(side_past, self._collection, fragment, side, column)
        return self._is_edit(fragment.label(side), column, cell, present, past, source)

    def _is_edit(
        self,
        label: str,
        column: str,
        cell: str,
        present: str,
        read_past: Callable[[], list[PastCell]],
        source: RowSource,
    ) -> bool:
        is_exported, cell, present = source.is_exported(column), plain_cell(cell), plain_cell(present)
        record = source.record if is_exported else None
        if cell == present:
            return False
        if record and record.had(column, cell):
            self.outdated_cells += 1
            return False
        words = {"label": label, "column": column, "cell": _short(cell), "present": _short(present)}
        if (
            is_exported
            and source.row
            and is_altered_by_spreadsheet(present, cell, source.row.is_typed(column))
        ):
            self._note(
                source, tr("{column} stays “{present}”: “{cell}” is what a spreadsheet makes of it.", **words)
            )
            return False
        ever = read_past()
        past = [one for one in ever if not one.step.undone]
        own = [place for place, one in enumerate(past) if source.took(one.step)]
        # Once somebody else has had the last word, this may be an old copy of a user's table.
        since = past[own[-1] :] if own and (is_exported or own[-1] == len(past) - 1) else past
        # An export without a record may also show what a step gave that has been undone since.
        undone = [one for one in ever if one.step.undone and is_exported and not source.took(one.step)]
        known = since + undone if not record else since if own else []
        if any(plain_cell(one.text) == cell for one in known):
            if past and plain_cell(past[-1].text) != cell:
                self._note(
                    source,
                    tr(
                        "{column} of {label} stays “{present}”, as it was corrected from “{cell}”: {step}.",
                        step=past[-1].step,
                        **words,
                    ),
                )
            return False
        # Without a record, nothing says that the export is newer than a change.
        is_outdated = not record.had(column, present) if record else is_exported and _has_changed(since)
        if is_outdated:
            conflict = tr(
                "Conflict: {column} of {label} was edited to “{cell}”, but has become “{present}” meanwhile, "
                "and stays so. To change it, edit a new export.",
                **words,
            )
            self._summary.failures.append(str(source.row.error(conflict)) if source.row else conflict)
        return not is_outdated

    def _aliases(
        self, scan: Scan, listed: tuple[str, ...], past: ScanPast, source: RowSource
    ) -> tuple[str, ...]:
        """Work out a scan's aliases from a row without a record, which knew for sure only the first ones."""
        is_whole_list = source.exported_as or (source.row and source.row.get("file"))
        first = past.first_aliases() if is_whole_list else ()
        kept = [alias for alias in scan.aliases if alias in listed or alias not in first]
        for alias in (one for one in listed if one not in scan.aliases):
            if (step := past.dropping(alias)) and not source.took(step):
                note = tr(
                    "{label} stays without the alias {alias}: {step}.",
                    label=scan.label,
                    alias=alias,
                    step=step,
                )
                self._note(source, note)
            else:
                kept.append(alias)
        return tuple(kept)

    def _note(self, source: RowSource, note: str) -> None:
        self._summary.notes.append(str(source.row.error(note)) if source.row else note)


def _with_corrections(lines: list[str], past: list[PastCell], source: RowSource) -> list[str]:
    """Carry over to a table's changed text what others have corrected since a text like it was given.

    So a row that is added for one inscription does not bring back the mistakes in the other rows, whatever
    the table's file is called by now.
    """
    past = [one for one in past if not one.step.undone]
    alike = (source.took(one.step) or not set(lines).isdisjoint(one.text.splitlines()) for one in past)
    first = next(compress(count(), alike), len(past))
    is_known = any(source.took(one.step) for one in past)
    present, corrected, added = past[-1].text.splitlines() if past else [], list(lines), list[str]()
    for earlier, later in pairwise(past[first:]):
        if not source.took(later.step):
            for was, became in _changed_lines(earlier.text.splitlines(), later.text.splitlines()):
                corrected, added = (
                    [became if was and one == was else one for one in own] for own in (corrected, added)
                )
                # A line that came from a table may be this one's, under its earlier name, and now dropped.
                added += [became] * (not was and (is_known or later.step.source != "add"))
    kept = [
        now if line not in present and now in ("", *present) else line
        for line, now in zip(lines, corrected, strict=True)
    ]
    return [*filter(None, kept), *(line for line in added if line in present and line not in kept)]


def _changed_lines(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Pair each line that changed with what it became. One of the two is empty if it was added or deleted."""
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            yield from zip_longest(old[old_start:old_end], new[new_start:new_end], fillvalue="")


def _has_changed(past: list[PastCell]) -> bool:
    return len({one.text for one in past}) > 1


def _short(text: str) -> str:
    return " ".join(text[:_SHOWN_CHARACTERS].split()) + "…" * (len(text) > _SHOWN_CHARACTERS)
