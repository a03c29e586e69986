"""JSON files, read within a limit and written whole or not at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.exchange.text_files import UnknownEncoding, decode
from estampage.messages import tr

MAX_JSON_BYTES = 200_000_000


def read_json(path: Path | str, *, name: str = "") -> dict[str, Any]:
    """The object in a JSON file, or an error that names the cause. `name` stands for the file in it.

    JSON should be UTF-8, but tools on Chinese Windows also write it in GBK or Big5.
    """
    path, name = Path(path), name or str(path)
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise EstampageError(
                tr("{path}: over the limit of {size} MB for JSON", path=name, size=MAX_JSON_BYTES // 10**6)
            )
        document = json.loads(decode(path.read_bytes(), name).text)
    except OSError as error:
        raise EstampageError(tr("{path}: cannot be read ({cause})", path=name, cause=error)) from error
    except (UnknownEncoding, RecursionError) as error:
        raise EstampageError(tr("{path}: this is not a JSON file in UTF-8", path=name)) from error
    except ValueError as error:
        raise EstampageError(
            tr("{path}: not valid {form} ({cause})", path=name, form="JSON", cause=error)
        ) from error
    if not isinstance(document, dict):
        raise EstampageError(tr("{path}: not a JSON object", path=name))
    return document


@contextmanager
def expecting(form: str, name: object) -> Iterator[None]:
    """Report whatever goes wrong in walking someone else's JSON as a fault of that file."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = tr("{key} is missing", key=str(error)) if isinstance(error, KeyError) else error
        raise EstampageError(
            tr("{path}: not valid {form} ({cause})", path=name, form=form, cause=cause)
        ) from error


def write_json(path: Path | str, document: object) -> None:
    """Write with all but ASCII escaped, since COCO's own tools and others read in the system's encoding."""
    with replacing(path) as draft:
        draft.write_text(json.dumps(document, indent=1) + "\n", encoding="ascii")
