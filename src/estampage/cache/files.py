"""The large files of the cache, each with its length and checksum."""

import mmap
import os
import secrets
import zlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

from estampage.errors import EstampageError
from estampage.messages import tr

if TYPE_CHECKING:
    import numpy as np

Content: TypeAlias = "bytes | memoryview | np.ndarray"
"""An array must be contiguous."""

ALWAYS_CHECKED_BYTES = 4 * 2**20
"""A larger file is read through only if it was touched since it was flushed, or by `Cache.verify`."""


@dataclass(frozen=True)
class StoredFile:
    name: str
    file: str
    size: int
    checksum: int
    modified_ns: int = field(compare=False)


@dataclass(frozen=True)
class Files:
    """The files of one build of an index. It can be hashed, and sent to workers that see the same folder."""

    folder: Path
    stamp: str
    """Of what they were built from. Put it among the inputs of what refers to their rows."""
    stored: tuple[StoredFile, ...]

    def __contains__(self, name: str) -> bool:
        return any(one.name == name for one in self.stored)

    def __reduce__(self) -> tuple[Any, ...]:
        return Files, (self.folder, self.stamp, self.stored)

    def read(self, name: str) -> memoryview:
        """Return a file mapped into memory, read-only: give it to `np.frombuffer` or `io.BytesIO`.

        The first call maps all the files, so that they can still be read after a later build replaces them.
        Raises `EstampageError` if they are gone by then, or cannot be seen from this machine.
        """
        return self._mappings[name]

    def copies(self) -> dict[str, bytes]:
        """Return the contents of all the files, by name. Windows cannot move a folder while one is mapped."""
        return {one.name: bytes(self.read(one.name)) for one in self.stored}

    @cached_property
    def _mappings(self) -> dict[str, memoryview]:
        try:
            return {one.name: _mapped(self.folder / one.file, one.size) for one in self.stored}
        except (OSError, ValueError) as error:
            raise EstampageError(
                tr("{folder} cannot be read here, or changed during the work. Try again.", folder=self.folder)
            ) from error

    def sound(self, *, thorough: bool = False) -> bool:
        """Check the files' sizes and, as far as `ALWAYS_CHECKED_BYTES` says, their checksums."""
        try:
            return all(_is_sound(self.folder / one.file, one, thorough) for one in self.stored)
        except OSError:
            return False


def write_files(folder: Path, parts: Iterable[Mapping[str, Content]]) -> tuple[StoredFile, ...]:
    """Write each part to the end of the file of its name, under file names that were never used."""
    files: dict[str, BinaryIO] = {}
    checksums: dict[str, int] = {}
    with ExitStack() as stack:
        for part in parts:
            for name, content in part.items():
                if name not in files:
                    path = folder / f"{name}-{secrets.token_hex(4)}.bin"
                    files[name] = stack.enter_context(path.open("wb"))
                files[name].write(content)  # type: ignore[arg-type]
                checksums[name] = zlib.crc32(content, checksums.get(name, 0))  # type: ignore[arg-type]
        for file in files.values():
            file.flush()
            os.fsync(file.fileno())
    paths = {name: Path(file.name) for name, file in files.items()}
    return tuple(
        StoredFile(name, path.name, path.stat().st_size, checksums[name], path.stat().st_mtime_ns)
        for name, path in paths.items()
    )


def _mapped(path: Path, size: int) -> memoryview:
    """Map the first `size` bytes of a file."""
    with path.open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) if size else b"")


def _is_sound(path: Path, stored: StoredFile, thorough: bool) -> bool:
    """Check one file against its record."""
    status = path.stat()
    touched = status.st_mtime_ns != stored.modified_ns
    if status.st_size < stored.size:
        return False
    if not (thorough or touched or stored.size <= ALWAYS_CHECKED_BYTES):
        return True
    checksum = 0
    with path.open("rb") as file:
        for start in range(0, stored.size, 2**22):
            checksum = zlib.crc32(file.read(min(2**22, stored.size - start)), checksum)
    if touched and checksum == stored.checksum:
        with suppress(OSError):  # It was only copied, and need not be read through again.
            os.utime(path, ns=(status.st_atime_ns, stored.modified_ns))
    return checksum == stored.checksum
