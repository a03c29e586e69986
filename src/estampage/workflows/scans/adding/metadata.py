"""Tables that name no file: they describe, or correct, fragments that are already there."""

from contextlib import suppress
from typing import Any

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.exchange.tables import Row, Table
from estampage.names import parse_name
from estampage.workflows.scans.adding.entries import stated_in_row
from estampage.workflows.scans.adding.summary import AddSummary
from estampage.workflows.scans.listing import MEASURED_COLUMNS


def attach_table(collection: Collection, table: Table, book: str, summary: AddSummary) -> None:
    """Apply a table as one step that can be undone. A row with a `scan_key` can change that scan's id."""
    edits: dict[tuple[str, str], Any] = {}
    scans: dict[str, Scan] = {}
    for row in table:
        with summary.noting_failure():
            stated = stated_in_row(row)
            for scan in _scans_meant(collection, row, stated, book, summary):
                scan = scans.get(scan.key, scan)
                changes = _changes(scan, row, stated)
                scans[scan.key] = Scan.from_json(scan.to_json(), **changes)
                edits |= {(f"scan.{name}", scan.key): value for name, value in changes.items()}
    if edits:
        with collection.action(f"Apply the table {table.path.name}"):
            for (kind, key), value in edits.items():
                collection.decide(kind, key, value)
    summary.updated += [scans[key] for key in dict.fromkeys(key for _, key in edits)]
    if "scan_key" not in table.columns:
        described = {scan.fragment for scan in scans.values()}
        summary.unmatched_fragments += [one.id for one in collection.fragments() if one.id not in described]


def _scans_meant(
    collection: Collection, row: Row, stated: dict[str, Any], book: str, summary: AddSummary
) -> list[Scan]:
    if key := row.get("scan_key"):
        scans = list(collection.scans_by_key([key]).values())
    else:
        scans, side = _scans_named(collection, row["id"], book)
        # A side picks among a fragment's scans, or is news about a scan whose side was unknown.
        if side := stated.get("side") or side:
            unknown = scans if len(scans) == 1 and not scans[0].side else []
            scans = [scan for scan in scans if scan.side == side] or unknown
    if not scans:
        summary.unmatched_rows.append(f"line {row.line} ({row['id'] or 'no id'})")
    return scans


def _scans_named(collection: Collection, id_: str, book: str) -> tuple[list[Scan], str]:
    named = parse_name(id_, book=book)
    readings = [(id_, ""), (named.id, named.side)]
    for name, side in readings[::-1] if book else readings:
        with suppress(EstampageError):
            return list(collection.fragment(name).scans) if name else [], side
    return [], ""


def _changes(scan: Scan, row: Row, stated: dict[str, Any]) -> dict[str, Any]:
    wanted = dict(stated)
    wanted["metadata"] = scan.metadata | stated.get("metadata", {})
    if row.get("scan_key"):
        wanted["metadata"] = {
            name: cell for name, cell in wanted["metadata"].items() if name not in MEASURED_COLUMNS
        }
        if wanted.get("dpi") == scan.dpi:  # as `list` wrote it, so no word on where the scale came from
            del wanted["dpi_source"]
    else:
        del wanted["fragment"]
        wanted["aliases"] = tuple(dict.fromkeys(scan.aliases + stated.get("aliases", ())))
        if row.get("page"):
            wanted["metadata"]["page"] = row["page"]
    return {name: value for name, value in wanted.items() if value != getattr(scan, name)}
