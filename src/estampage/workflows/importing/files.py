"""Import decisions, LabelMe and COCO. Nothing that was decided here is overwritten."""

import shutil
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.exchange.annotations import is_annotations, read_annotations
from estampage.exchange.decision_files import FORMAT, DecisionFile, read_decision_file
from estampage.exchange.json_files import read_json
from estampage.exchange.table_kinds import Use, refuse_wrong_kind
from estampage.exchange.tables import TABLE_SUFFIXES
from estampage.imaging.folders import list_folder
from estampage.messages import listing, tr
from estampage.own_files import DATABASE_NAME, is_database
from estampage.progress import Progress, silent
from estampage.workflows.exporting.decisions import decision_file
from estampage.workflows.importing.decisions import import_decisions
from estampage.workflows.importing.outcome import Imported
from estampage.workflows.importing.signs import SignImporter


def import_files(
    collection: Collection,
    sources: Path | str | Iterable[Path | str],
    *,
    author: str = "",
    progress: Progress = silent,
) -> Imported:
    """Take JSON files, folders of them, or copies of a collection's database.

    `author` is for signs: decisions bring their own.
    """
    imported = Imported()
    signs = SignImporter(collection, imported, author)
    paths = []
    for source in map(Path, [sources] if isinstance(sources, Path | str) else sources):
        if not source.is_dir():
            paths.append(source)
        elif files := (folder := list_folder(source, {".json"})).files:
            paths += files
            imported.notes += folder.notes()
        else:
            imported.failures.append(tr("{path}: there are no JSON files in this folder", path=source))
    for done, path in enumerate(paths, 1):
        try:
            if path.suffix.lower() in TABLE_SUFFIXES:
                refuse_wrong_kind(Use.IMPORT, path)
            if is_database(path):
                _take_decisions(collection, path, _read_copy(collection, path, imported), imported)
            elif (document := read_json(path)).get("format") == FORMAT:
                _take_decisions(collection, path, read_decision_file(path, document), imported)
            elif is_annotations(document):
                signs.take(path, read_annotations(path, document))
            else:
                raise EstampageError(tr("{path}: not a file of decisions, LabelMe or COCO", path=path))
        except EstampageError as error:
            imported.failures.append(str(error))
        progress(tr("Importing"), done, len(paths))
    return imported


def _take_decisions(collection: Collection, path: Path, shared: DecisionFile, imported: Imported) -> None:
    """Import a file's decisions, and name the file in any error."""
    try:
        import_decisions(collection, shared, imported)
    except EstampageError as error:
        raise EstampageError(tr("{where}: {reason}", where=path, reason=error)) from error


def _read_copy(collection: Collection, path: Path, imported: Imported) -> DecisionFile:
    """Read the decisions in another database, which stays untouched, and note the scans that only it has."""
    with TemporaryDirectory() as folder:
        shutil.copyfile(path, Path(folder) / DATABASE_NAME)
        try:
            with Collection(folder) as other:
                scans, shared, is_empty = other.scans(), decision_file(other), not other.log.steps(limit=1)
        except (EstampageError, sqlite3.DatabaseError) as error:
            reason = str(error).replace(folder, path.name)
            raise EstampageError(tr("{where}: {reason}", where=path, reason=reason)) from error
    if is_empty:
        raise EstampageError(tr("{path}: not a file of decisions, LabelMe or COCO", path=path))
    here = collection.scans_by_key((scan.key for scan in scans), removed=True)
    if files := sorted({scan.file_name for scan in scans if scan.key not in here}):
        imported.left_out.append(
            tr("scans that only {name} has; add them again: {files}", name=path.name, files=listing(files))
        )
    return shared
