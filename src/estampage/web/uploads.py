"""Files that the page sends. They wait in a temporary folder until a job has used them."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from estampage.errors import EstampageError
from estampage.exchange.table_kinds import Use, kind_of_table, read_for
from estampage.exchange.tables import TABLE_SUFFIXES
from estampage.imaging.folders import is_system_file
from estampage.messages import tr


class Uploads:
    """Each upload is a folder of its own, under the names that the files had."""

    def __init__(self) -> None:
        self._temporary = TemporaryDirectory(prefix="estampage-", ignore_cleanup_errors=True)
        self._folders: dict[str, Path] = {}

    def close(self) -> None:
        self._temporary.cleanup()

    def begin(self) -> str:
        id_ = secrets.token_hex(8)
        self._folders[id_] = Path(self._temporary.name).resolve() / id_
        self._folders[id_].mkdir()
        return id_

    def receive(self, id_: str, name: str, content: BinaryIO) -> None:
        folder, parts = self._folder(id_), name.split("/")
        path = folder.joinpath(*parts)
        is_odd = any(not part.strip(". ") or re.search(r"[\\\0]", part) for part in parts)
        if is_odd or not path.is_relative_to(folder):  # On Windows, a part such as `C:` starts afresh.
            raise EstampageError(tr("{name}: a file cannot have this name.", name=name))
        if path.exists():
            raise EstampageError(
                tr("{name}: two files have this name. Add them one after the other.", name=name)
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)

    def path(self, id_: str, name: str) -> Path:
        """Name a file in an upload's folder, where what a job makes can wait for the page too."""
        return self._folder(id_) / name

    def discard(self, id_: str) -> None:
        if folder := self._folders.pop(id_, None):
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def using(self, id_: str) -> Iterator[Path]:
        """Yield the upload's folder, and delete it afterwards. Errors name files as the person knows them."""
        folder = self._folder(id_)
        try:
            yield folder
        except EstampageError as error:
            raise EstampageError(as_known(str(error), folder)) from error
        finally:
            self.discard(id_)

    def _folder(self, id_: str) -> Path:
        if id_ not in self._folders:
            raise EstampageError(tr("The files are no longer here. Choose them again."))
        return self._folders[id_]


def as_known(message: str, folder: Path) -> str:
    """A message without the temporary folder."""
    return message.replace(f"{folder}{os.sep}", "").replace(str(folder), tr("the chosen files"))


def files_in(folder: Path) -> list[Path]:
    """All but what systems and spreadsheets leave among people's files."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return [path for path in paths if not any(map(is_system_file, map(Path, path.relative_to(folder).parts)))]


def tables_in(folder: Path) -> list[Path]:
    return [path for path in files_in(folder) if path.suffix.lower() in TABLE_SUFFIXES - {".txt"}]


def files_named_by(path: Path, folder: Path, use: Use) -> set[Path]:
    """Find the files that an uploaded table names. Raises if it is not for `use`, or one is outside."""
    table, named = read_for(use, path), set()
    kind = kind_of_table(table)
    # A table that comes back with edits names its files only by the way.
    for row in () if kind and kind.editable else table:
        if row.get("file"):
            named.add(file := Path(os.path.normpath(row.path())))
            if not file.is_relative_to(folder):
                raise row.error(tr("{file} is not among the files that were chosen", file=row["file"]))
    return named


def report(folder: Path, lines: list[str], failures: list[str]) -> dict[str, list[str]]:
    """What came of an upload, as the page shows it."""
    return {
        "lines": [as_known(line, folder) for line in lines],
        "failures": [as_known(line, folder) for line in failures],
    }
