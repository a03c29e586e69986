"""Reading which fragments a file names: a bare list of ids, or any table of fragments or of pairs."""

import re
from itertools import islice
from pathlib import Path

from estampage.errors import EstampageError
from estampage.exchange import headings
from estampage.exchange.table_kinds import read_names
from estampage.exchange.tables import read_lists
from estampage.messages import tr

_ROWS_ABOVE_HEADER = 50
IN_CHAIN = re.compile(r"(?<=\S)\s*[+＋]\s*(?=\S)|(?<=\d)[-－](?=[一-鿿])")
"""What stands between the pieces of a join."""
_BETWEEN_IDS = re.compile(r"[、，,；;\n]")


def read_ids(path: Path | str) -> list[str]:
    """List each id of a file once: those under `id`, or under `a` and `b`, or all that a bare list has.

    A join such as `A+B` counts as one id. Of a table of them, only the cells with joins are read.

    Raises `EstampageError` if it cannot be read, or has several columns and no heading says which are ids.
    """
    rows = [row for sheet in read_lists(path) for row in sheet]
    top = list(islice(rows, _ROWS_ABOVE_HEADER))
    if any(
        headings.key(cell) == "id" or headings.catalogue_of(cell) is not None for row in top for cell in row
    ):
        cells = read_names(path, ["id"])
    elif any({"a", "b"} <= set(map(headings.key, row)) for row in top):
        cells = read_names(path, ["a", "b"])
    else:
        cells = [cell for row in rows for cell in row if cell]
        # Beside an id, a bare number may be a count or a page, and must not be taken for another id.
        if 1 < len(rows) < len(cells) and any(re.fullmatch(r"[\d.]+|\D+", cell) for cell in cells):
            cells = [cell for cell in cells if IN_CHAIN.search(cell)]
            if not cells:
                raise EstampageError(
                    tr("{path} has several columns. Head the one with the ids `id`.", path=path)
                )
    names = (name.strip() for cell in cells for name in _BETWEEN_IDS.split(cell))
    return list(dict.fromkeys(filter(None, names)))
