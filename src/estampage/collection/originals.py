"""Originals are kept byte for byte, under the hash of their content."""

import hashlib
import os
import shutil
import uuid
from pathlib import Path

from estampage.errors import EstampageError
from estampage.messages import tr


def is_intact(stored: Path) -> bool:
    """Whether a stored original is there and still has the content that it is named for."""
    return stored.is_file() and stored.name.startswith(file_digest(stored))


def copy_original(source: Path, stored: Path) -> None:
    """Copy a file whole or not at all."""
    stored.parent.mkdir(parents=True, exist_ok=True)
    partial = stored.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        with source.open("rb") as file, partial.open("wb") as copy:
            shutil.copyfileobj(file, copy)
            copy.flush()
            os.fsync(copy.fileno())
        if not stored.name.startswith(file_digest(partial)):
            raise EstampageError(tr("{file}: the file changed while it was being added", file=source))
        partial.replace(stored)
    finally:
        partial.unlink(missing_ok=True)


def original_path(folder: Path, original: str) -> Path:
    """Return where the collection in `folder` keeps the file of that stored name."""
    return folder / "originals" / original[:2] / original


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
