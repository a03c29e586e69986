"""What went wrong, in the reader's words."""

import errno
import logging
import sqlite3

from fastapi.exceptions import RequestValidationError

from estampage.errors import EstampageError
from estampage.messages import tr

EXPECTED = (EstampageError, RequestValidationError, OSError, sqlite3.DatabaseError)
"""A person can put these right: bad input, a full disk, a locked file."""


def in_words(error: Exception) -> str:
    if isinstance(error, EstampageError):
        return str(error)
    if isinstance(error, RequestValidationError):
        return _invalid(error)
    cause = getattr(error, "sqlite_errorname", None) or getattr(error, "errno", None)
    if cause in (errno.ENOSPC, "SQLITE_FULL"):
        return tr("The disk is full. Make some room, and try again.")
    if cause in (errno.EACCES, errno.EPERM, errno.EROFS, "SQLITE_READONLY"):
        return tr("A file cannot be written. It may be read-only, or open in another program.")
    if cause == "SQLITE_BUSY":
        return tr("Another program is writing to the collection. Try again when it has finished.")
    logging.getLogger("estampage").error("Unexpected fault", exc_info=error)
    if isinstance(error, EXPECTED):
        return tr("A file could not be read or written. The terminal has the details.")
    return tr("Estampage met a fault of its own. The terminal has the details.")


def _invalid(error: RequestValidationError) -> str:
    fault = error.errors()[0]
    limits = fault.get("ctx", {})
    if fault["type"] == "string_too_long":
        return tr("This text is too long. It may have {most:,} characters.", most=limits["max_length"])
    if fault["type"] == "too_long":
        return tr("That is too many at once. There may be {most:,}.", most=limits["max_length"])
    if limits.keys() & {"ge", "le", "gt", "lt"}:
        return tr("This number is too large or too small.")
    return tr("The server cannot use what the page sent. Reload the page, and try again.")
