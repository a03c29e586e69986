"""Write into a folder of the user's, under names that the user did not choose, without harming a file."""

import hashlib
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path, PurePosixPath

from estampage.errors import EstampageError
from estampage.exchange.atomic import write_error
from estampage.imaging.folders import OUTPUT_RECORD
from estampage.messages import tr_count
from estampage.own_files import refuse_own_file


class OutputFolder:
    """A folder in which a file is replaced only if Estampage wrote it and nobody has changed it since.

    The SHA-256 of each file written is added to a record in the folder. If the record is lost, every
    file there counts as the user's. Threads may share one instance.
    """

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self._record, self._lock = self.folder / OUTPUT_RECORD, threading.Lock()
        try:
            self._written = set(self._record.read_bytes().split())
        except OSError:
            self._written = set()

    def is_free(self, name: str) -> bool:
        """Whether nothing has this name, or only a file that is just as Estampage wrote it."""
        path = self.folder / name
        try:
            return not path.is_symlink() and (not path.exists() or _digest(path) in self._written)
        except OSError:
            return False

    def free_name(self, name: str) -> str:
        """`name` if it is free, else the first that is of `name-2`, `name-3` and so on, with its suffix."""
        path = PurePosixPath(name)
        numbered = (str(path.with_stem(f"{path.stem}-{number}")) for number in count(2))
        return next(filter(self.is_free, chain([name], numbered)))

    def check_free(self, names: Iterable[str]) -> None:
        """Raise unless every name is free. Call it before writing files that belong together."""
        names = list(names)
        for name in names:
            refuse_own_file(self.folder / name)
        if taken := [name for name in names if not self.is_free(name)]:
            raise EstampageError(
                tr_count(
                    "{path} was not written by Estampage, or has been changed since, so it is not replaced. "
                    "Choose another folder, or move the file.",
                    "{path} and other files, {count:,} in all, were not written by Estampage or have been "
                    "changed since, so they are not replaced. Choose another folder, or move the files.",
                    len(taken),
                    path=self.folder / taken[0],
                )
            )

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield the path of `name` for any writer to fill, and record the result. Raise if it is not free."""
        self.check_free([name])
        path = self.folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                yield path
            finally:
                if path.exists():
                    self._remember(_digest(path))
        except OSError as error:
            raise write_error(path, error) from error

    def _remember(self, digest: bytes) -> None:
        with self._lock:
            if digest not in self._written:
                with self._record.open("ab") as record:
                    record.write(digest + b"\n")
                self._written.add(digest)


def _digest(path: Path) -> bytes:
    if not path.is_file():
        raise IsADirectoryError(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
