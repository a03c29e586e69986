"""From format 2, in which a fragment had one text: that of its obverse, or else of its first scan."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from estampage.collection.kinds import side_subject
from estampage.names import Side

_TEXT_COLUMNS = ("transcription", "釋文", "释文")


def text_subject(fragment_key: str, sides: Sequence[Side]) -> str:
    """Return the subject in format 3 of a fragment's one text, given the sides of its scans in order."""
    has_obverse = not sides or any(side in ("", "obverse") for side in sides)
    return side_subject(fragment_key, "obverse" if has_obverse else sides[0])


def give_texts_their_sides(connection: sqlite3.Connection) -> None:
    """Rewrite the subject of every text in the log, undone or not, so that it names a side.

    Format 1 had a text on each scan, of which format 2 showed only the last. Each side gets its own back.
    """

    def standing(kind: str) -> dict[str, Any]:
        rows = connection.execute(
            """SELECT subject, value FROM decisions JOIN steps ON steps.id = step
            WHERE kind = ? AND NOT undone ORDER BY decisions.id""",
            [kind],
        )
        return {subject: json.loads(value) for subject, value in rows}

    texts = connection.execute(
        "SELECT id, subject, value FROM decisions WHERE kind = 'fragment.transcription'"
    )
    if not (decisions := texts.fetchall()):
        return
    merged, moved, edited = standing("fragment.merged"), standing("scan.fragment"), standing("scan.side")

    def holder(key: str) -> str:
        return holder(merged[key]) if merged.get(key) else key

    cells = defaultdict(set)
    for subject, value in connection.execute(
        "SELECT subject, value FROM decisions WHERE kind = 'scan.metadata'"
    ):
        key, _, column = subject.partition(" ")
        if column in _TEXT_COLUMNS:
            cells[key].add(json.loads(value))
    scans: dict[str, list[tuple[Side, set[str | None]]]] = defaultdict(list)
    for key, scan in standing("scan").items():
        side = scan["side"] if edited.get(key) is None else edited[key]
        own = cells[key] | {scan["metadata"].get(column) for column in _TEXT_COLUMNS}
        scans[holder(moved.get(key) or scan["fragment_key"])].append((side, own))
    for number, key, value in decisions:
        lines, held = json.loads(value), scans[holder(key)]
        typed_on = [side for side, own in held if lines and own.issuperset(lines)]
        subject = text_subject(key, typed_on or [side for side, _ in held])
        connection.execute("UPDATE decisions SET subject = ? WHERE id = ?", [subject, number])
