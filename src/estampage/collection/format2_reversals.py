"""From format 2, in which undoing and redoing were rows of a table of their own, and no steps."""

import hashlib
import sqlite3


def reversals_to_steps(connection: sqlite3.Connection) -> None:
    """Make a step of each undoing and redoing, at its place in the history. Every step keeps its number."""
    for statement in (
        "ALTER TABLE steps ADD COLUMN reversal TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE steps ADD COLUMN reverses INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE steps ADD COLUMN declines INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE steps ADD COLUMN place REAL",
        "CREATE INDEX steps_by_position ON steps (coalesce(place, id))",
        "CREATE INDEX steps_by_reversed ON steps (reverses)",
        # Part of the log: see `lineage.py`.
        """CREATE TABLE heard (
            kind TEXT, subject TEXT, uid TEXT, step INTEGER REFERENCES steps,
            PRIMARY KEY (kind, subject, uid)) WITHOUT ROWID""",
    ):
        connection.execute(statement)
    # Format 1 kept no record of who undid a step, or when. Those undoings stay out of the history.
    unrecorded = connection.execute(
        """SELECT id, 1, at, author, id, 'automatic' FROM steps
        WHERE undone AND id NOT IN (SELECT step FROM reversals)"""
    ).fetchall()
    recorded = connection.execute(
        "SELECT step, undone, at, author, newest_step, 'person' FROM reversals ORDER BY id"
    ).fetchall()
    for serial, (step, undone, at, author, newest_step, source) in enumerate([*unrecorded, *recorded]):
        template, values, uid, its_author, its_source = connection.execute(
            """SELECT template, "values", uid, author, source FROM steps WHERE id = ?""", [step]
        ).fetchone()
        # An import undid steps in their authors' names, so the name proves nothing there.
        declines = its_source == "import" or bool(author and its_author and author != its_author)
        # The same in every copy of the folder.
        own_uid = hashlib.sha256(f"{uid} {serial} {at}".encode()).hexdigest()[:16]
        reversal = "undo" if undone else "redo"
        connection.execute(
            """INSERT INTO steps (template, "values", author, note, source, at, uid,
            reversal, reverses, declines, place) VALUES (?, ?, ?, '', ?, ?, ?, ?, ?, ?, ?)""",
            [template, values, author, source, at, own_uid, reversal, step, declines, newest_step + 0.5],
        )
    connection.execute("DROP TABLE reversals")
