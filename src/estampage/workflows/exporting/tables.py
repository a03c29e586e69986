"""What people decided about joins and duplicates, and the transcriptions, as xlsx or CSV."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from estampage.collection import Collection, kinds
from estampage.collection.join_sources import JoinSources
from estampage.collection.verdicts import JOINED, JoinRecord, Verdict, read_verdicts
from estampage.exchange.join_citations import citation_cells
from estampage.exchange.table_kinds import DUPLICATES, JOINS, TRANSCRIPTIONS
from estampage.workflows.scans.cells import RowRecorder
from estampage.workflows.signs.results import transcription
from estampage.workflows.signs.search import all_signs
from estampage.workflows.texts.corpus import unpictured_sides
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
    """Write a row for each scan with signs or a text, and each side with only a text. Returns their count."""
    read = {scan.key: signs for scan, signs in all_signs(collection)}
    seams, across = seam_texts(collection), defaultdict(list)
    for line, ids in enumerate(seams.ids):
        for id_ in ids:
            across[id_, seams.sides[line]].append(seams.corpus.text(line))
    rows: list[tuple[object, ...]] = []
    recorder = RowRecorder(collection)
    for fragment in collection.fragments():
        for scan in fragment.scans:
            signs, is_first = read.get(scan.key, []), scan == fragment.scans_of(scan.side)[0]
            typed, draft = "\n".join(fragment.side(scan.side).transcription) * is_first, transcription(signs)
            if typed or signs:
                counts = len(signs), sum(bool(one.confirmed) for one in signs)
                more = (
                    "transcription" if typed else "draft",
                    draft,
                    "\n".join(across[fragment.id, scan.view[0]]) * is_first,
                )
                record = scan.key, recorder.of_text(fragment, scan, typed, draft)
                rows.append(
                    (scan.fragment, scan.side, typed or draft, *counts, scan.file_name, *more, *record)
                )
        for side in unpictured_sides(fragment).values():
            more = "transcription", "", "\n".join(across[fragment.id, side.side])
            typed = "\n".join(side.transcription)
            record = "", recorder.of_text(fragment, None, typed, "")
            rows.append((fragment.id, side.side, typed, 0, 0, "", *more, *record))
    TRANSCRIPTIONS.write(path, sorted(rows))
    return len(rows)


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
