"""Where results are written: in the cache's folder or, if the disk refuses, in a temporary one."""

import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from estampage.errors import EstampageError
from estampage.messages import tr

Value = TypeVar("Value")

_PLACE = re.compile(r"\d+-[0-9a-f]{16}")
# What earlier versions left: in any cache, which may be in a folder of the user's, and in a collection's own.
_OBSOLETE = re.compile(r"signs-[0-9a-f]{24}\.npz")
_OBSOLETE_IN_COLLECTION = re.compile(
    r"cache\.sqlite(-journal)?|thumbnails|joins-[0-9a-f]{16}|duplicates-\w+\.index"
)
_OBSOLETE_SHELVES = (
    "scans/scans-read",
    "scans/sign-vectors",
    "entries/reading-mark",
    "entries/join-searches",
)


class CacheFolder:
    """A cache's folder, which is made at the first write, and its temporary stand-in."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.spare: Path | None = None
        self._opened: set[Path] = set()
        self._tidied: set[Path] = set()

    def place(self, kind: str, name: str, version: int, settings_stamp: str, keep: int) -> "Place":
        """Return the subfolder for one version and set of settings, and mark it as the last used."""
        relative = Path(kind, name, f"{version}-{settings_stamp}")
        if relative not in self._opened:
            self._opened.add(relative)
            with suppress(OSError):
                os.utime(self.folder / relative)
        return Place(self, relative, keep)

    def close(self) -> None:
        """Delete what went to the temporary folder."""
        if self.spare:
            shutil.rmtree(self.spare, ignore_errors=True)

    def make_spare(self) -> Path:
        """Return the temporary folder, made now if need be."""
        if self.spare is None:
            self.spare = Path(tempfile.mkdtemp(prefix="estampage-"))
            weakref.finalize(self, shutil.rmtree, self.spare, ignore_errors=True)
        return self.spare

    def drop_superseded(self, relative: Path, keep: int) -> None:
        """Delete a subfolder's other versions, and all but the `keep` last used settings, once in a run."""
        if relative in self._tidied:
            return
        self._tidied.add(relative)
        self.drop_obsolete()
        home, version = self.folder / relative, relative.name.partition("-")[0]
        with suppress(OSError):  # Another process is at it.
            ours = {folder for folder in home.parent.iterdir() if _PLACE.fullmatch(folder.name)}
            others = sorted(ours - {home}, key=os.path.getmtime, reverse=True)
            kept = [folder for folder in others if folder.name.startswith(f"{version}-")][: keep - 1]
            for folder in set(others) - set(kept):
                shutil.rmtree(folder, ignore_errors=True)

    def drop_obsolete(self) -> None:
        """Delete the files that earlier versions left."""
        own = (self.folder.parent / "collection.sqlite").exists() and self.folder.name == "cache"
        for name in _OBSOLETE_SHELVES if own else ():
            shutil.rmtree(self.folder / name, ignore_errors=True)
        for path in self.folder.glob("*"):
            if _OBSOLETE.fullmatch(path.name) or (own and _OBSOLETE_IN_COLLECTION.fullmatch(path.name)):
                with suppress(OSError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()


@dataclass(frozen=True)
class Place:
    """The folder of one kind of result with one set of settings. It can be sent to workers."""

    cache: CacheFolder
    relative: Path
    keep: int

    @property
    def home(self) -> Path:
        return self.cache.folder / self.relative

    def folders(self) -> list[Path]:
        """List the folders to read from, newest first."""
        spare = self.cache.spare and self.cache.spare / self.relative
        return [spare, self.home] if spare and spare.exists() else [self.home]

    def write(self, work: Callable[[Path], Value]) -> Value:
        """Call `work` with the folder and, if that raises `OSError`, again with a temporary one."""
        try:
            if self.folders() == [self.home]:
                with suppress(OSError):
                    self.home.mkdir(parents=True, exist_ok=True)
                    self.cache.drop_superseded(self.relative, self.keep)
                    return work(self.home)
            spare = self.cache.make_spare() / self.relative
            spare.mkdir(parents=True, exist_ok=True)
            return work(spare)
        except OSError as error:
            raise EstampageError(
                tr(
                    "Neither {folder} nor the temporary folder can be written ({reason}). Is the disk full?",
                    folder=self.cache.folder,
                    reason=error,
                )
            ) from error
