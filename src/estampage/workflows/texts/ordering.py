"""Group and order the boxes of any table."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.errors import EstampageError
from estampage.exchange.table_kinds import ORDERED_BOXES, Use, read_for
from estampage.exchange.tables import Row
from estampage.messages import tr
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent
from estampage.texts.order import Direction, direction_of, find_inscriptions
from estampage.texts.transcription import is_crack_note

CORNERS = ("x1", "y1", "x2", "y2")
FURTHEST = 1e9


@dataclass(frozen=True)
class OrderedInscription:
    """The rows of one inscription's signs, in reading order."""

    fragment: str
    number: int
    rows: tuple[Row, ...]
    direction: Direction
    is_crack_note: bool


@dataclass(frozen=True)
class OrderedBoxes:
    columns: tuple[str, ...]
    inscriptions: tuple[OrderedInscription, ...]
    notes: tuple[str, ...]
    """What the reader of the table had to say."""

    def write_table(self, path: str | Path) -> None:
        """The table's own columns, then `inscription`, `position`, `direction` and `crack`."""
        rows = (
            {"direction": one.direction, "crack": "yes" * one.is_crack_note, **row.cells}
            | {corner: _plain(row.number(corner) or 0) for corner in CORNERS}
            | {"fragment": one.fragment, "inscription": one.number, "position": position}
            for one in self.inscriptions
            for position, row in enumerate(one.rows, 1)
        )
        columns = dict.fromkeys([*self.columns, *ORDERED_BOXES.columns])
        ORDERED_BOXES.write(path, rows, list(columns))


def order_boxes(table: str | Path, *, progress: Progress = silent) -> OrderedBoxes:
    """Order a table with `fragment`, `x1`, `y1`, `x2`, `y2` and perhaps `label`, whose rows are in any order.

    Raises `EstampageError`, with the line, for a row that lacks its fragment or a corner.
    """
    read = read_for(Use.ORDER, table, CORNERS)
    name = next((one for one in read.columns if one.strip().casefold() == "fragment"), "id")
    if name not in read.columns:
        raise EstampageError(tr("{path}: there is no column fragment, to say whose each box is.", path=table))
    bones = defaultdict(list)
    for row in read:
        if not row[name]:
            raise row.error(tr("the {column} cell is empty", column=name))
        bones[row[name]].append((row, _box(row)))

    def order(fragment: str) -> list[OrderedInscription]:
        rows, boxes = [row for row, _ in bones[fragment]], np.array([box for _, box in bones[fragment]])
        labels = [row.get("label", "") for row in rows]
        return [
            OrderedInscription(
                fragment,
                number,
                tuple(rows[sign] for sign in signs),
                direction_of(boxes[signs]),
                is_crack_note(labels[sign] for sign in signs),
            )
            for number, signs in enumerate(find_inscriptions(boxes, labels), 1)
        ]

    inscriptions: list[OrderedInscription] = []
    for done, found in enumerate(map_blocks(order, sorted(bones)), 1):
        inscriptions += found
        progress(tr("Ordering signs"), done, len(bones))
    others = (one for one in read.columns if one != name and not _repeats(read.rows, one, name))
    return OrderedBoxes(("fragment", *others), tuple(inscriptions), tuple(read.notes))


def _repeats(rows: tuple[Row, ...], column: str, name: str) -> bool:
    """Whether this is the `id` that the reader of tables made of the fragment's column."""
    return column == "id" and all(row["id"] == row[name] for row in rows)


def _box(row: Row) -> list[float]:
    numbers = []
    for corner in CORNERS:
        if (number := row.number(corner)) is None:
            raise row.error(tr("the {column} cell is empty", column=corner))
        if not abs(number) < FURTHEST:
            raise row.error(
                tr("{column} {cell!r} is too large for a picture", column=corner, cell=row[corner])
            )
        numbers.append(number)
    x1, y1, x2, y2 = numbers
    return [min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)]


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number
