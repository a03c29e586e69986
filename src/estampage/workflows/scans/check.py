"""Verify a collection, and rebuild what can be rebuilt. No decision or original is ever deleted."""

import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from estampage.collection import Collection, Scan
from estampage.collection.originals import copy_original, is_intact
from estampage.errors import EstampageError
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent
from estampage.workflows.scans.outlines import SHELF, outline_key, scan_outlines

ABANDONED_AFTER_S = 600
"""A younger unfinished file may belong to a command that is still running."""


@dataclass
class Checked:
    scans: int = 0
    decisions: int = 0
    repairs: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """What is still wrong, and what to do about it."""


def check(collection: Collection, *, progress: Progress = silent) -> Checked:
    checked = Checked()
    if not _check_database(collection, checked):
        return checked
    scans = collection.scans()
    checked.scans, checked.decisions = len(scans), len(collection.decisions())
    lost = _check_originals(collection, scans, checked, progress)
    _check_cache(collection, [scan for scan in scans if scan.original not in lost], checked, progress)
    unfinished = [*collection.folder.glob("originals/*/*.partial"), *collection.folder.glob("*/**/.*.part")]
    if abandoned := [path for path in unfinished if time.time() - path.stat().st_mtime > ABANDONED_AFTER_S]:
        for path in abandoned:
            path.unlink(missing_ok=True)
        checked.repairs.append(f"Deleted unfinished files of interrupted commands: {len(abandoned):,}.")
    return checked


def _check_database(collection: Collection, checked: Checked) -> bool:
    database = collection.database
    if database.damage():
        with suppress(sqlite3.DatabaseError), database.transaction():
            database.query("REINDEX")
            if database.damage():  # Writing to a file that stays damaged could make it worse.
                raise sqlite3.DatabaseError
        if damage := database.damage():
            checked.faults.append(f"{database.path} is damaged ({damage}). Put back a copy of that file.")
            return False
        checked.repairs.append("Rebuilt the database's indexes.")
    if stale := collection.rebuild_scans():
        checked.repairs.append(f"Rebuilt scans from the log of decisions: {stale:,}.")
    return True


def _check_originals(
    collection: Collection, scans: list[Scan], checked: Checked, progress: Progress
) -> set[str]:
    """Restore each bad original from the file that it came from, if that is unchanged. Return those lost."""
    files = {scan.original: scan.file for scan in scans}
    intact, lost = map_blocks(is_intact, map(collection.original_path, files)), set()
    for done, ((original, file), sound) in enumerate(zip(files.items(), intact, strict=True), 1):
        progress("Verifying originals", done, len(files))
        if sound:
            continue
        try:
            copy_original(Path(file), collection.original_path(original))
            checked.repairs.append(f"Restored the collection's copy of {file}.")
        except (OSError, EstampageError):
            lost.add(original)
            checked.faults.append(
                f"The collection's copy of {file} is missing or damaged. Add that file again."
            )
    return lost


def _check_cache(collection: Collection, scans: list[Scan], checked: Checked, progress: Progress) -> None:
    if collection.cache.database.damage():
        collection.cache.clear()
        checked.repairs.append("Emptied a damaged cache. Searches will start afresh.")
    cached = collection.cache.keys(SHELF)
    if missing := [scan for scan in scans if outline_key(scan) not in cached]:
        for done, _ in enumerate(map_blocks(lambda scan: scan_outlines(collection, scan), missing), 1):
            progress("Outlining", done, len(missing))
        checked.repairs.append(f"Found outlines again: {len(missing):,}.")
