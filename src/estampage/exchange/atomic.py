"""Write a file whole or not at all."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.own_files import refuse_own_file

DRAFT_GLOB = f".{'[0-9a-f]' * 12}.part"
"""Matches the drafts that an interrupted command leaves behind, and no file of a user's."""

_WAITS_FOR_READERS_S = (0.02, 0.1, 0.4)


@contextmanager
def replacing(path: Path | str, *, mode: int = 0o666) -> Iterator[Path]:
    """Yield a draft's path. The draft takes the place of `path` only if the block ends well.

    It replaces whatever is there but a collection's own files, so `path` must be a file that the user named
    as the output. A name that Estampage chooses in the user's folder goes through `OutputFolder`.
    A replaced file keeps its permissions, and a new one gets `mode` less the user's mask.
    """
    refuse_own_file(path)
    target = Path(os.path.realpath(path))  # A link keeps pointing at the file.
    draft = target.parent / f".{secrets.token_hex(6)}.part"
    try:
        if Path(path).exists() and not target.is_file():
            raise EstampageError(tr("{path}: this is a folder or a device. Name a file to write.", path=path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(0o600 if target.exists() else mode)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # There is no such file, or the disk knows no permissions.
            shutil.copymode(target, draft)
        _replace(draft, target)
    except OSError as error:
        raise write_error(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_error(path: Path | str, error: OSError) -> EstampageError:
    """The error to show when the system refuses to write `path`."""
    if isinstance(error, PermissionError):
        return EstampageError(
            tr("{path}: cannot be written ({cause}); is it open in another program?", path=path, cause=error)
        )
    return EstampageError(tr("{path}: cannot be written ({cause})", path=path, cause=error))


def _replace(draft: Path, target: Path) -> None:
    """Windows cannot replace a file while a virus scanner or another reader has it open for a moment."""
    for wait_s in _WAITS_FOR_READERS_S:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(wait_s)
    draft.replace(target)
