"""Write a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from estampage.errors import EstampageError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path. The draft takes the place of `path` only if the block ends well."""
    draft = path.parent / f".{secrets.token_hex(6)}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        hint = "; is it open in another program?" if isinstance(error, PermissionError) else ""
        raise EstampageError(f"{path}: cannot be written ({error.strerror or error}){hint}") from error
    finally:
        with suppress(OSError):
            draft.unlink()
