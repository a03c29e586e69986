"""What a collection holds, as rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.outlines import OUTLINES
from estampage.errors import EstampageError
from estampage.exchange.row_records import RECORD_COLUMN
from estampage.exchange.table_kinds import SCANS
from estampage.imaging.outlines import Outlined
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.workflows.scans.browsing import find_fragments
from estampage.workflows.scans.cells import RowRecorder, metadata_heading
from estampage.workflows.scans.working_sets import set_keys


def list_scans(
    collection: Collection, *, working_set: str = "", progress: Progress = silent
) -> list[dict[str, Any]]:
    """Make a row of `SCANS` for each scan, and then for each fragment that has none, with the metadata.

    Sizes are those of all a scan's outlines. The `file` of a fragment without a picture is None.
    With `working_set`, only its fragments are listed.
    """
    only = set_keys(collection, working_set) if working_set else None
    scans = collection.scans() if only is None else collection.scans_held_by(only)
    recorder, rows = RowRecorder(collection), list[dict[str, Any]]()
    for scan, found in OUTLINES.values(collection, scans, progress):
        rows.append(_row(scan, found) | {RECORD_COLUMN: recorder.of_scan(scan)})
        progress(tr("Measuring"), len(rows), len(scans))
    for one in collection.fragments(find_fragments(collection, mark="unscanned", only=only).keys):
        row = dict.fromkeys(SCANS.columns) | {
            "id": one.id,
            "scan_key": one.key,
            "aliases": "; ".join(one.aliases),
        }
        cells = {metadata_heading(name): cell for name, cell in one.metadata.items()}
        rows.append(row | cells | {RECORD_COLUMN: recorder.of_unpictured(one)})
    return rows


def columns_of(rows: Sequence[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys([*SCANS.columns, *(column for row in rows for column in row)]))


def _row(scan: Scan, found: Outlined | EstampageError) -> dict[str, Any]:
    """Make one scan's row from its outlines, or from the reason why it has none."""
    row: dict[str, Any] = dict.fromkeys(SCANS.columns) | {
        "id": scan.fragment,
        "side": scan.side,
        "file": scan.file,
        "dpi": scan.dpi,
        "medium": scan.medium,
        "aliases": "; ".join(scan.aliases),
        "dpi_source": scan.dpi_source,
        "page": scan.page + 1,
        "region_px": scan.region_px and " ".join(map(str, scan.region_px)),
        "scan_key": scan.key,
        "id_doubt": scan.id_doubt,
        "id_guess": scan.id_guess,
    }
    if isinstance(found, EstampageError):  # One lost original must not hide the rest of the list.
        row["doubt"] = str(found)
    else:
        row |= {"outlines": len(found.outlines), "doubt": found.doubt}
        if found.outlines:
            width, height = (
                np.ptp(np.vstack([one.points_mm for one in found.outlines]), axis=0).round(1).tolist()
            )
            area = round(sum(one.area_mm2 for one in found.outlines), 1)
            row |= {"area_mm2": area, "width_mm": width, "height_mm": height}
    return row | {metadata_heading(name): cell for name, cell in scan.metadata.items()}
