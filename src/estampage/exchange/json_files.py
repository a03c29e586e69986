"""JSON files, read within a limit and written whole or not at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing

MAX_JSON_BYTES = 200_000_000


def read_json(path: Path, *, name: str = "") -> dict[str, Any]:
    """The object in a JSON file. `name` stands for the file in messages."""
    name = name or str(path)
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise EstampageError(f"{name}: over the limit of {MAX_JSON_BYTES // 10**6} MB for JSON")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise EstampageError(f"{name}: cannot be read ({error.strerror})") from error
    except (ValueError, RecursionError) as error:
        raise EstampageError(f"{name}: not JSON in UTF-8 ({error})") from error
    if not isinstance(document, dict):
        raise EstampageError(f"{name}: not a JSON object")
    return document


@contextmanager
def expecting(form: str, name: object) -> Iterator[None]:
    """Report whatever goes wrong in walking someone else's JSON as a fault of that file."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise EstampageError(f"{name}: not valid {form} ({cause})") from error


def write_json(path: Path, document: object) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(document, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
