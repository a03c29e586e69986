"""What went wrong, in words."""

import logging
import sqlite3

from estampage.errors import EstampageError

EXPECTED = (EstampageError, OSError, sqlite3.DatabaseError)
"""A person can put these right: bad input, a full disk, a locked file."""


def in_words(error: Exception) -> str:
    if isinstance(error, EXPECTED):
        return str(error)
    logging.getLogger("estampage").error("Unexpected fault", exc_info=error)
    return f"Estampage met a fault of its own ({type(error).__name__}). The terminal has the details."
