"""Tables that name no file: they describe, or correct, fragments that are already there."""

from typing import Any

from estampage.collection import Collection, Scan, Step
from estampage.exchange.tables import Row, Table
from estampage.messages import tr
from estampage.workflows.scans.adding.corrections import Corrections, without_transcription
from estampage.workflows.scans.adding.entries import stated_in_row
from estampage.workflows.scans.adding.summary import AddSummary
from estampage.workflows.scans.identity import fragment_of_row
from estampage.workflows.scans.listing import MEASURED_COLUMNS


def attach_table(collection: Collection, table: Table, book: str, step: Step, summary: AddSummary) -> None:
    """Apply a table as part of `step`, whole or not at all. A row with a `scan_key` can change an id."""
    corrections, described = Corrections(collection, step, summary), set()
    for row in table:
        with summary.noting_failure():
            stated, inscription = without_transcription(stated_in_row(row))
            scans = _scans_meant(collection, row, stated, book)
            where = tr("line {line} ({id})", line=row.line, id=row["id"] or "?")
            if not scans:
                summary.unmatched_rows.append(where)
            elif inscription:
                corrections.transcribe(scans, inscription, where)
            for scan in scans:
                described.add(scan.fragment)
                corrections.want(scan, _wanted(scan, row, stated, corrections.aliases(scan)))
    corrections.take()
    if "scan_key" not in table.columns:
        summary.unmatched_fragments += [one.id for one in collection.fragments() if one.id not in described]


def _scans_meant(collection: Collection, row: Row, stated: dict[str, Any], book: str) -> list[Scan]:
    if key := row.get("scan_key"):
        return list(collection.scans_by_key([key]).values())
    found = fragment_of_row(collection, row["id"], book)
    scans, side = (list(found[0].scans), found[1]) if found else ([], "")
    # A side picks among a fragment's scans, or is news about a scan whose side was unknown.
    if side := stated.get("side") or side:
        unknown = scans if len(scans) == 1 and not scans[0].side else []
        return [scan for scan in scans if scan.side == side] or unknown
    return scans


def _wanted(scan: Scan, row: Row, stated: dict[str, Any], aliases: tuple[str, ...]) -> dict[str, Any]:
    wanted = dict(stated)
    if row.get("scan_key"):
        wanted["metadata"] = {
            name: cell for name, cell in stated["metadata"].items() if name not in MEASURED_COLUMNS
        }
        if wanted.get("dpi") == scan.dpi:  # as `list` wrote it, so no word on where the scale came from
            del wanted["dpi"]
    else:
        del wanted["fragment"]
        wanted["aliases"] = tuple(dict.fromkeys(aliases + stated.get("aliases", ())))
        if row.get("page"):
            wanted["metadata"] = stated["metadata"] | {"page": row["page"]}
    return wanted
