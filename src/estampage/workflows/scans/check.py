"""Verify a collection, and rebuild what can be rebuilt. No decision or original is ever deleted."""

import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from estampage.cache import Results
from estampage.collection import Collection, Scan, kinds
from estampage.collection.derived import derive_afresh
from estampage.collection.originals import copy_original, is_intact
from estampage.collection.outlines import OUTLINES
from estampage.collection.rules import violations
from estampage.errors import EstampageError
from estampage.exchange.atomic import DRAFT_GLOB
from estampage.messages import tr
from estampage.own_files import DATABASE_NAME, is_database
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent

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
    """Verify the database, the originals, the cache and the rules. What can be rebuilt is."""
    checked = Checked(faults=second_databases(collection))
    if not _check_database(collection, checked):
        return checked
    scans = collection.scans()
    checked.scans, checked.decisions = (
        len(scans),
        collection.log.count(
            kind for kind in kinds.BY_NAME.values() if kind not in (kinds.SCAN, kinds.FRAGMENT)
        ),
    )
    lost = _check_originals(collection, scans, checked, progress)
    _check_cache(collection, [scan for scan in scans if scan.original not in lost], checked, progress)
    keys = {scan.key for scan in collection.scans(removed=True)}
    broken = {one.identity: one.reason for one in violations(collection, keys, keys)}
    checked.faults += broken.values()
    unfinished = [
        *collection.folder.glob("originals/*/*.partial"),
        *collection.folder.glob(f"*/**/{DRAFT_GLOB}"),
    ]
    if abandoned := [path for path in unfinished if time.time() - path.stat().st_mtime > ABANDONED_AFTER_S]:
        for path in abandoned:
            path.unlink(missing_ok=True)
        checked.repairs.append(
            tr("Deleted unfinished files of interrupted commands: {count:,}.", count=len(abandoned))
        )
    return checked


def second_databases(collection: Collection) -> list[str]:
    """Name each other database beside the collection's own, such as a syncing service's conflicted copy."""
    return [
        tr(
            "{path} is a second database, perhaps a syncing service's conflicted copy, and may hold other "
            "decisions. Give it to `estampage import`, then move it away.",
            path=path,
        )
        for path in sorted(collection.folder.glob("*collection*sqlite*"))
        if path.name != DATABASE_NAME and is_database(path)
    ]


def _check_database(collection: Collection, checked: Checked) -> bool:
    database = collection.database
    if database.damage():
        with suppress(sqlite3.DatabaseError), database.transaction():
            database.query("REINDEX")
            if database.damage():  # Writing to a file that stays damaged could make it worse.
                raise sqlite3.DatabaseError
        if damage := database.damage():
            checked.faults.append(
                tr(
                    "{path} is damaged ({damage}). `estampage restore` brings it back from a backup.",
                    path=database.path,
                    damage=sqlite3.DatabaseError(damage),
                )
            )
            return False
        checked.repairs.append(tr("Rebuilt the database's indexes."))
    if stale := derive_afresh(database):
        checked.repairs.append(tr("Rebuilt rows from the log of decisions: {count:,}.", count=stale))
    return True


def _check_originals(
    collection: Collection, scans: list[Scan], checked: Checked, progress: Progress
) -> set[str]:
    """Restore each bad original from the file that it came from, if that is unchanged. Return those lost."""
    files = {scan.original: scan.file for scan in scans}
    intact, lost = map_blocks(is_intact, map(collection.original_path, files)), set()
    for done, ((original, file), sound) in enumerate(zip(files.items(), intact, strict=True), 1):
        progress(tr("Verifying originals"), done, len(files))
        if sound:
            continue
        try:
            copy_original(Path(file), collection.original_path(original))
            checked.repairs.append(tr("Restored the collection's copy of {file}.", file=file))
        except (OSError, EstampageError):
            lost.add(original)
            checked.faults.append(
                tr("The collection's copy of {file} is missing or damaged. Add that file again.", file=file)
            )
    return lost


def _check_cache(collection: Collection, scans: list[Scan], checked: Checked, progress: Progress) -> None:
    if damaged := collection.cache.verify():
        checked.repairs.append(
            tr("Dropped damaged parts of the cache, to be worked out again: {count:,}.", count=len(damaged))
        )
    collection.cache.keep_scans(set(collection.scan_keys()))
    outlines = Results(collection, scans, OUTLINES)
    if missing := outlines.missing(OUTLINES):
        outlines.compute(progress)
        checked.repairs.append(tr("Found outlines again: {count:,}.", count=len(missing)))
