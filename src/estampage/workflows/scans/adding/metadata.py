"""Tables that add no picture: they describe or correct fragments, or enter new ones by their texts."""

from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

from estampage.collection import Collection, Fragment, Scan, Step
from estampage.collection.describing import is_note
from estampage.collection.scans import is_fragment_key
from estampage.exchange import headings
from estampage.exchange.row_records import RECORD_COLUMN, RowRecord
from estampage.exchange.table_kinds import (
    SCANS,
    TRANSCRIPTIONS,
    TableKind,
    has_guesses,
    is_draft,
    kind_of_table,
)
from estampage.exchange.tables import Row, Table
from estampage.messages import listing, tr
from estampage.names import SIDE_SIGNS, Side, cites_catalogue, parse_name, side_or_obverse
from estampage.progress import Progress
from estampage.workflows.scans.adding.corrections import Corrections, without_transcription
from estampage.workflows.scans.adding.edited_cells import RowSource, table_name
from estampage.workflows.scans.adding.entries import Options, stated_in_row
from estampage.workflows.scans.adding.new_fragments import NewFragments
from estampage.workflows.scans.adding.row_texts import (
    RowText,
    editor_name,
    is_copied_draft,
    row_name,
    source_column,
)
from estampage.workflows.scans.adding.summary import AddSummary
from estampage.workflows.scans.cells import FIELD_COLUMNS, METADATA_MARK, TEXT_COLUMN, side_past, text_cell
from estampage.workflows.scans.identity import fragment_of_row

ROWS_PER_REPORT = 2000
# What only Estampage could have put into a row. With `scan_key` alone, a table is the user's own.
_MEASURED = ("dpi_source", "area_mm2", "outlines", "id_doubt", "id_guess", "source", "signs", "draft")


class _Meant(NamedTuple):
    """What a row is about. `scans` is empty for a side that has no picture."""

    fragment: Fragment
    side: Side
    scans: list[Scan]
    by_key: bool = False

    def own_scans(self) -> list[Scan]:
        """Return those of its scans that its text and notes are about."""
        is_lone = len(self.scans) == 1
        return [
            one for one in self.scans if is_lone or side_or_obverse(one.side) == side_or_obverse(self.side)
        ]


def attach_table(
    collection: Collection,
    table: Table,
    options: Options,
    step: Step,
    summary: AddSummary,
    progress: Progress,
) -> None:
    """Apply a table's edits as part of `step`, all or none. A row with a `scan_key` can change an id.

    In a person's own table of texts, a new number makes a fragment.
    """
    corrections, described = Corrections(collection, step, summary), set()
    kind, name, drafts = kind_of_table(table), table_name(table), []
    matcher, gives_texts = (
        _RowMatcher(collection, table, options.book),
        not kind and TEXT_COLUMN in table.columns,
    )
    new = NewFragments(collection, options.book, summary, as_new=options.as_new) if gives_texts else None
    editor_column = source_column(table.columns) if gives_texts or kind is TRANSCRIPTIONS else ""
    for done, row in enumerate(table):
        if done % ROWS_PER_REPORT == 0:
            progress(tr("Reading the table"), done, len(table.rows))
        with summary.noting_failure():
            source = _source_of(row, name, kind)
            stated, inscription = without_transcription(stated_in_row(row))
            if gives_texts and is_copied_draft(inscription):
                drafts.append(row_name(row))
                inscription = ""
            text = RowText(inscription, editor_name(row.get(editor_column, ""), options.text_source))
            may_be_known = not new or new.may_be_known(row)
            if not (meant := may_be_known and matcher.match(row, stated.get("side", ""), source)):
                if new and row["id"]:
                    new.gather(row, stated, text)
                else:
                    summary.unmatched_rows.append(row_name(row))
                continue
            described.add(meant.fragment.key)
            if inscription and kind is TRANSCRIPTIONS and _is_still_draft(row, source.record):
                drafts += [row_name(row)] * _is_edited_draft(row, source.record)
            elif inscription:
                if _gave_own_text(collection, meant.fragment, editor_column, text.source, source):
                    text = RowText(inscription)
                scan_key = next((scan.key for scan in meant.own_scans()), "")
                corrections.transcribe(meant.fragment.key, meant.side, scan_key, text, source, row_name(row))
            if (
                editor_column in meant.fragment.metadata and inscription
            ):  # That cell stays the first editor's.
                stated["metadata"].pop(editor_column, None)
            _want(
                corrections,
                meant,
                _with_side_of_id(_editable(stated, row, kind, meant), source.record),
                source,
            )
    corrections.take()
    if count := corrections.edits.outdated_cells:
        summary.notes.append(
            tr(
                "Cells that differ from the collection, but were not edited and so were left: {count:,}.",
                count=count,
            )
        )
    if drafts:
        summary.notes.append(
            tr(
                "These stay drafts, as they still have the machine's guesses, marked with ?: {rows}.",
                rows=listing(drafts),
            )
        )
    if not kind:
        summary.unmatched_fragments += [
            one.id for one in collection.fragments() if one.scans and one.key not in described
        ]
    if new:
        new.enter(step, progress)


def _gave_own_text(
    collection: Collection, fragment: Fragment, column: str, editor: str, source: RowSource
) -> bool:
    """Tell whether this table gave the user's own text, and its `source` was kept as a plain cell.

    That is how collections of earlier formats hold it. The table must go on correcting that text.
    """

    def steps(whose: str) -> list[Step]:
        pasts = (side_past(collection, fragment, one.side, TEXT_COLUMN, whose) for one in fragment.sides)
        return [one.step for past in pasts for one in past if not one.step.undone]

    if fragment.metadata.get(column) != editor or any(editor in one.transcriptions for one in fragment.sides):
        return False
    return not steps(editor) and any(map(source.took, steps("")))


def _source_of(row: Row, table: str, kind: TableKind | None) -> RowSource:
    """Tell an exported row from one that somebody added. Raises if its record is not its own."""
    if not (text := row.get(RECORD_COLUMN)):
        return RowSource(row, table, kind if any(map(row.get, _MEASURED)) else None)
    record = RowRecord.parse(text)
    if not record or row.get("scan_key", "") not in ("", record.key):
        raise row.error(
            tr("scan_key or as_exported was changed, or was not sorted with its row. Export the table again.")
        )
    return RowSource(row, table, kind, record)


class _RowMatcher:
    """Finds what rows are about."""

    def __init__(self, collection: Collection, table: Table, book: str) -> None:
        self._collection, self._book = collection, book
        self._side_cells: dict[str | None, set[str | None]] = defaultdict(set)
        for row in table:
            self._side_cells[row.get("id")].add(row.get("side"))

    def match(self, row: Row, side: Side, source: RowSource) -> _Meant | None:
        """Go by the row's key if it has one, and else by its id, as for a text whose scan is not here."""
        key = source.record.key if source.record else row.get("scan_key", "")
        if holder := key and self._collection.holders([key]).get(key):
            for fragment in self._collection.fragments([holder]):
                scans = [scan for scan in fragment.scans if scan.key == key]
                if scans or is_fragment_key(key):
                    return _Meant(fragment, scans[0].side if scans else side, scans, by_key=True)
            return None
        if key and source.exported_as is not TRANSCRIPTIONS:
            return None
        if not (found := fragment_of_row(self._collection, row.get("id", ""), self._book)):
            return None
        fragment, side, scans = found[0], side or found[1], list(found[0].scans)
        if source.exported_as and not key and (file := row.get("file")) in self._files:
            # The id may have passed to another bone since.
            if not (scans := [scan for scan in scans if file in (scan.file, scan.file_name)]):
                return None
            side = scans[0].side if len(scans) == 1 else side
        if side and not (len(scans) == 1 and self._gives_side(row, scans[0])):
            scans = [one for one in scans if side_or_obverse(one.side) == side]
        return _Meant(fragment, side or fragment.main_side, scans)

    def _gives_side(self, row: Row, scan: Scan) -> bool:
        """Tell whether a row says which side a lone scan shows, and is not about a side without a picture.

        A list of texts has a row for each side, and a catalogue's number with no mark is the obverse.
        """
        is_one_of_several = len(self._side_cells[row.get("id")]) > 1
        is_catalogued_text = row.get("transcription") and cites_catalogue(scan.fragment)
        return bool(row.get("side")) and not (scan.side or is_one_of_several or is_catalogued_text)

    @cached_property
    def _files(self) -> set[str]:
        return {name for one in self._collection.scans(removed=True) for name in (one.file, one.file_name)}


def _is_edited_draft(row: Row, record: RowRecord | None) -> bool:
    """Tell whether somebody has changed the cell of a row that was exported as a draft."""
    cell = text_cell([row["transcription"]])
    return not record.had("draft", cell) if record else cell != text_cell([row.get("draft", cell)])


def _is_still_draft(row: Row, record: RowRecord | None) -> bool:
    """Tell whether a row holds the machine's reading. It becomes typed once every guess is edited away."""
    was_draft = record.had("transcription", "") and not record.had("draft", "") if record else is_draft(row)
    return was_draft and (not _is_edited_draft(row, record) or has_guesses(row["transcription"]))


def _editable(stated: dict[str, Any], row: Row, kind: TableKind | None, meant: _Meant) -> dict[str, Any]:
    """Drop from what a row states the columns that only name or measure."""
    fixed = {*kind.columns, *SCANS.columns} - set(kind.editable) if kind else set()
    fixed |= set() if meant.by_key else {"id"}
    cells = stated["metadata"] | ({"page": row["page"]} if row.get("page") else {})
    # The reader respells known headings, but a column keeps the name that it was stored under.
    stored = [name for scan in meant.scans for name in scan.metadata]
    names = {headings.key(name): name for name in stored} if kind else {}
    metadata = {}
    for column, cell in cells.items():
        if column not in fixed:
            name = column.removesuffix(METADATA_MARK) if kind else column
            metadata[name if name in stored else names.get(headings.key(name), name)] = cell
    fields = {name: value for name, value in stated.items() if FIELD_COLUMNS.get(name) not in fixed}
    return fields | {"metadata": metadata}


def _with_side_of_id(stated: dict[str, Any], record: RowRecord | None) -> dict[str, Any]:
    """Read an exported id that was corrected to a number as it is printed, such as `合集5590反`."""
    named = parse_name(id_ := stated.get("fragment", ""))
    if record and named.side and id_.endswith(SIDE_SIGNS[named.side]) and not record.had("id", id_):
        return stated | {"fragment": named.id, "side": named.side}
    return stated


def _want(corrections: Corrections, meant: _Meant, stated: dict[str, Any], source: RowSource) -> None:
    """Ask for a row's edits. Where it is about every side, its notes go to the main one."""
    if not meant.own_scans():
        corrections.describe_side(meant.fragment, meant.side, stated, source)
    shared = {name: cell for name, cell in stated["metadata"].items() if not is_note(name)}
    asked = [stated if scan in meant.own_scans() else stated | {"metadata": shared} for scan in meant.scans]
    edits = [corrections.edits.of_scan(*one, source) for one in zip(meant.scans, asked, strict=True)]
    # What is no news to one scan is none to the fragment. On a scan that came later, it would hide a
    # correction, or stay behind when a merge is taken back.
    repeated = {
        column
        for fields, edited in zip(asked, edits, strict=True)
        for column in fields["metadata"].keys() - edited["metadata"].keys()
    }
    for scan, edited in zip(meant.scans, edits, strict=True):
        cells = {
            column: cell
            for column, cell in edited["metadata"].items()
            if column in scan.metadata or column not in repeated
        }
        corrections.want(scan, edited | {"metadata": cells})
