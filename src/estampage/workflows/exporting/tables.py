"""What people decided about joins and duplicates, and the transcriptions, as xlsx or CSV."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from estampage.collection import Collection, Fragment, Scan, kinds
from estampage.collection.join_sources import JoinSources
from estampage.collection.verdicts import JOINED, JoinRecord, Verdict, read_verdicts
from estampage.exchange.join_citations import citation_cells
from estampage.exchange.row_records import RECORD_COLUMN
from estampage.exchange.table_kinds import DUPLICATES, JOINS, TRANSCRIPTIONS
from estampage.names import Side
from estampage.workflows.scans.cells import RowRecorder
from estampage.workflows.signs.results import transcription
from estampage.workflows.signs.search import all_signs
from estampage.workflows.texts.groups import seam_texts


def export_joins(collection: Collection, path: Path) -> int:
    """Write a row for each pair with a verdict, with its group's number and sources. Returns their count."""
    standing, sources = JoinRecord(collection), JoinSources(collection)
    groups = {id_: number for number, ids in enumerate(standing.groups(unscanned=True), 1) for id_ in ids}
    cells = [
        (one.label, groups.get(one.a.fragment) if one.status in JOINED else None, *_pair_cells(one))
        for one in standing.verdicts
    ]
    for one in standing.unscanned:
        who = one.step.author, one.step.at[:10], one.step.note
        cells.append((one.label, groups[one.a], one.a, one.b, "known", "", "", *who, "", "", ""))
    rows: list[dict[str, Any]] = [dict(zip(JOINS.columns, own, strict=False)) for own in cells]
    for row in rows:
        row |= citation_cells(sources.between(row["a"], row["b"]))
    JOINS.write(path, sorted(rows, key=lambda row: (row["group"] is None, row["group"] or 0)))
    return len(rows)


def export_duplicates(collection: Collection, path: Path) -> int:
    """One row for each pair that was confirmed or rejected. Returns the count of rows."""
    rows = [
        (one.label, *_pair_cells(one))
        for one in read_verdicts(collection, kinds.DUPLICATE)
        if one.status != "deferred"
    ]
    DUPLICATES.write(path, rows)
    return len(rows)


def export_transcriptions(collection: Collection, path: str | Path) -> int:
    """Write a row for each editor's text of each side, and for each other scan with signs. Count them."""
    read = {scan.key: signs for scan, signs in all_signs(collection)}
    seams, across = seam_texts(collection), defaultdict(list)
    for line, ids in enumerate(seams.ids):
        for id_ in ids:
            across[id_, seams.sides[line]].append(seams.corpus.text(line))
    rows, recorder = [], RowRecorder(collection)
    for fragment in collection.fragments():
        for side, scan, editor, typed, is_first in _texts_of(fragment):
            signs = read.get(scan.key, []) if scan and (is_first or not typed) else []
            if typed or signs:
                draft = transcription(signs)
                row = {
                    "id": fragment.id,
                    "side": scan.side if scan else side,
                    "transcription": typed or draft,
                    "signs": len(signs),
                    "confirmed": sum(bool(one.confirmed) for one in signs),
                    "file": scan.file_name if scan else "",
                    "source": "transcription" if typed else "draft",
                    "draft": draft,
                    "across_seams": "\n".join(across[fragment.id, side]) * is_first,
                    "scan_key": scan.key if scan else "",
                    RECORD_COLUMN: recorder.of_text(fragment, scan, typed, draft),
                    "text_source": editor,
                }
                rows.append([row[column] for column in TRANSCRIPTIONS.columns])
    TRANSCRIPTIONS.write(path, rows)
    return len(rows)


def _texts_of(fragment: Fragment) -> Iterator[tuple[Side, Scan | None, str, str, bool]]:
    """Yield side, scan, editor, text, and whether it is the side's first row.

    A side's first scan comes with each editor's text, and its other scans with none.
    """
    for side in ("obverse", "reverse", "socket"):
        scans = fragment.scans_of(side)
        for place, (editor, lines) in enumerate((fragment.side(side).transcriptions or {"": ()}).items()):
            yield side, next(iter(scans), None), editor, "\n".join(lines), not place
        yield from ((side, scan, "", "", False) for scan in scans[1:])


def _pair_cells(one: Verdict) -> tuple[object, ...]:
    pose = one.b_to_a_px and json.dumps([round(number, 6) for number in one.b_to_a_px])
    who = one.step.author, one.step.at[:10], one.step.note
    return (
        one.a.fragment,
        one.b.fragment,
        one.status,
        one.a.side,
        one.b.side,
        *who,
        pose,
        one.a.file_name,
        one.b.file_name,
    )
