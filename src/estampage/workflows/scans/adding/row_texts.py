"""The text that one row of a table gives: whose it is, and which side each of its lines is on."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from estampage.exchange import headings
from estampage.exchange.tables import Row
from estampage.messages import tr
from estampage.names import Side, side_or_obverse
from estampage.texts.transcription import GAP, LOST_SIGN, lines_by_side, transcription_fault

_EDITOR_HEADINGS = ("textsource", "释文来源", "释文出处", "释者", "editor")
_SOURCE_HEADINGS = ("出处", "source")


class RowText(NamedTuple):
    """A cell of inscriptions, and the editor or edition that it is from, if one is named."""

    cell: str
    source: str = ""

    def by_side(self, side: Side) -> dict[Side, list[str]]:
        """Sort its lines by side, given the side that the row is about."""
        return lines_by_side(self.cell, side_or_obverse(side))

    @property
    def names_sides(self) -> bool:
        """Whether lines say which side they are on. The row of each side then repeats the whole bone."""
        return any(lines_by_side(self.cell, ""))


def source_column(columns: Iterable[str], *, has_pictures: bool = False) -> str:
    """Find the column that says whose transcription each row gives; "" if there is none.

    Beside a picture, a plain `source` says where that is from.
    """
    keyed = {headings.key(column): column for column in columns}
    wanted = _EDITOR_HEADINGS if has_pictures else _EDITOR_HEADINGS + _SOURCE_HEADINGS
    return next((keyed[key] for key in wanted if key in keyed), "")


def editor_name(cell: str, default: str) -> str:
    """Read the editor from a row's cell, or else give the default. The `source` of an export names none."""
    return " ".join((default if cell.casefold() in ("", "transcription") else cell).split())


def is_copied_draft(cell: str) -> bool:
    """Tell a draft by its form, where no column does: spaced signs, most of them marked as guesses."""
    words = cell.split()
    signs = [word for word in words if word not in (LOST_SIGN, GAP)]
    guesses = sum(word.endswith("?") and not re.search("[，。：,:…]", word) for word in signs)
    return len(words) > 1 and 2 * guesses > len(signs)


def fault_notes(cell: str, row: str) -> list[str]:
    """Say, if it is so, that a row's text has brackets that do not pair."""
    fault = transcription_fault(cell)
    return [tr("{row}: the transcription is kept as typed. {fault}", row=row, fault=fault)] if fault else []


def row_name(row: Row) -> str:
    return tr("line {line} ({id})", line=row.line, id=row.get("id") or "?")
