"""Backing a collection up into one zip file, and restoring it."""

import secrets
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from estampage.collection import Collection
from estampage.collection.database import Database
from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.messages import tr
from estampage.own_files import DATABASE_NAME, OWN_FOLDERS, writing_own_files
from estampage.progress import Progress, silent

_KEPT_FOLDERS = tuple(name for name in OWN_FOLDERS if name != "cache")


def back_up(
    collection: Collection, path: Path | str, *, pictures: bool = True, progress: Progress = silent
) -> None:
    """Write all of a collection but its cache as a zip file. Other programs may go on working meanwhile.

    Without `pictures` the originals are left out, and must come from the folder or the source files.
    """
    with (
        replacing(path, mode=0o600) as draft,
        zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive,
        TemporaryDirectory() as temporary,
    ):
        collection.database.query("VACUUM INTO ?", [str(snapshot := Path(temporary, DATABASE_NAME))])
        archive.write(snapshot, DATABASE_NAME, zipfile.ZIP_DEFLATED, 1)
        # Listed after the snapshot, so that every file that it names is there.
        folders = [name for name in _KEPT_FOLDERS if pictures or name != "originals"]
        files = [
            file for name in folders for file in collection.folder.glob(f"{name}/**/*") if file.is_file()
        ]
        for done, file in enumerate(files, 1):
            with suppress(FileNotFoundError):  # Another command's draft.
                archive.write(file, file.relative_to(collection.folder))
            progress(tr("Backing up"), done, len(files))


def restore_backup(path: Path | str, folder: Path | str, *, progress: Progress = silent) -> None:
    """Unpack a backup into a new folder, or into a collection whose database is lost or damaged.

    Raises `EstampageError` if the folder has a sound database, whose later decisions would be lost.
    Files that are there stay, and a damaged database is set aside. Run `check` afterwards.
    """
    folder = Path(folder)
    database = folder / DATABASE_NAME
    if _holds_decisions(database):
        raise EstampageError(
            tr("{folder} holds a sound collection. Restore the backup into a new folder.", folder=folder)
        )
    try:
        with zipfile.ZipFile(path) as archive, writing_own_files():
            # The database comes last, so that an interrupted restoring can be run again.
            members = [*filter(_is_kept_file, archive.infolist()), archive.getinfo(DATABASE_NAME)]
            for done, member in enumerate(members, 1):
                if (target := folder / member.filename) == database or not target.exists():
                    with replacing(target) as draft, archive.open(member) as source, draft.open("wb") as file:
                        shutil.copyfileobj(source, file)
                        if target == database:
                            _set_aside(database)
                progress(tr("Restoring"), done, len(members))
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise EstampageError(
            tr("{path} is not a whole backup from `estampage backup`.", path=path)
        ) from error


def _is_kept_file(member: zipfile.ZipInfo) -> bool:
    """Tell whether a member of a zip file is one that `back_up` could have written beside the database."""
    first, *rest = PurePosixPath(member.filename).parts or ("",)
    leads_out = ".." in rest or any(sign in member.filename for sign in "\\:")
    return first in _KEPT_FOLDERS and bool(rest) and not (member.is_dir() or leads_out)


def _holds_decisions(path: Path) -> bool:
    """Tell whether a file is an undamaged database with anything in it."""
    if not path.is_file():
        return False
    with closing(Database(path)) as database:
        if database.damage():
            return False
        with suppress(sqlite3.OperationalError):  # Format 1 and an emptied file have no such table.
            return bool(database.query("SELECT 1 FROM steps LIMIT 1"))
        return bool(database.query("SELECT 1 FROM sqlite_master"))


def _set_aside(database: Path) -> None:
    """Rename a damaged database and its journal, which SQLite would play into the restored one."""
    for path in database.parent.glob(f"{DATABASE_NAME}*"):
        path.rename(path.with_name(f"collection.damaged-{secrets.token_hex(4)}.backup"))
