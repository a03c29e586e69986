"""Files that grow, until their users are indexes. Import the other names from `estampage.cache`."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from estampage.cache import Cache, Files, Key, Shelf, pack_json, rows, short_hash
from estampage.cache import Index as FileShelf
from estampage.cache.files import Content, append_file, write_file
from estampage.cache.folders import Place
from estampage.cache.indexes import _drop_unlisted, _listed, _lock
from estampage.cache.shelves import Entries
from estampage.errors import EstampageError
from estampage.messages import tr

__all__ = ["Cache", "Entries", "FileSet", "FileShelf", "Key", "Shelf", "pack_json", "short_hash"]


@dataclass(frozen=True)
class FileSet:
    """An opened `FileShelf`. No file is replaced, so that what is open or mapped stays as it was."""

    _place: Place

    def get(self, *inputs: object) -> Files | None:
        """The files that were last put, if that was for the same `inputs` and they are all sound."""
        for folder in self._place.folders():
            if rows.read(folder, {"files": short_hash(*inputs)}) and (files := _listed(folder)):
                return files if files.sound() else None
        return None

    def put(
        self,
        *inputs: object,
        write: Mapping[str, Content] | None = None,
        append: Mapping[str, Content] | None = None,
        base: Files | None = None,
    ) -> Files:
        """Store the files of `base`, with some written afresh and some made longer: all of that or nothing.

        Hold `lock` from the `get` of a `base` until here. Files that are no longer listed are deleted.
        """

        def store(folder: Path) -> Files:
            if base and base.folder == folder and _listed(folder) != base:
                raise EstampageError(tr("The cache changed while it was being written. Try again."))
            try:
                stored = {one.name: one for one in base.stored} if base else {}
                if base and base.folder != folder:
                    for name in set(stored) - set(write or {}):
                        stored[name] = write_file(folder, name, base.read(name))
                for name, content in (write or {}).items():
                    stored[name] = write_file(folder, name, content)
                for name, content in (append or {}).items():
                    stored[name] = append_file(
                        folder, stored.get(name) or write_file(folder, name, b""), content
                    )
                files = Files(folder, base.stamp if base else secrets.token_hex(8), tuple(stored.values()))
                listing = pack_json([files.stamp, list(map(astuple, files.stored))])
                rows.write(folder, [("files", short_hash(*inputs), listing)], flushed=True)
                return files
            finally:
                _drop_unlisted(folder)

        with self.lock():
            return self._place.write(store)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other writers waiting, in any thread or process. It may be nested."""
        with ExitStack() as stack:
            with suppress(OSError):  # Where no lock can be made, nobody writes.
                stack.enter_context(_lock(self._place.home))
            yield
