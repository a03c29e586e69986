"""Rows of numbers and texts that match no fragment. They make fragments, unless they look like mistakes."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from estampage.collection import Collection, FragmentSide, Refusal, Step
from estampage.collection.describing import Rank
from estampage.errors import EstampageError
from estampage.exchange.tables import Row
from estampage.messages import tr
from estampage.names import (
    Side,
    cites_catalogue,
    found_by,
    identity_key,
    in_figures,
    name_in_book,
    name_key,
    parse_name,
    side_or_obverse,
)
from estampage.progress import Progress
from estampage.workflows.scans.adding.near_misses import KnownNumbers, Number
from estampage.workflows.scans.adding.row_texts import RowText, fault_notes, row_name
from estampage.workflows.scans.adding.summary import AddSummary
from estampage.workflows.scans.entering import NewFragment, enter_fragments
from estampage.workflows.scans.identity import checked_id

ROWS_OF_A_BOOK = 3
"""A title that so many new numbers have is a book's, and no slip of the pen."""
_SEVERAL = re.compile(r"\d.*[+=＋＝、,，;；]|\d[eE]\+\d")
_PLAIN_NUMBER = re.compile(r"\D+\d+[^\W\dol]?")  # A last O or l stands for a digit.


@dataclass(slots=True)
class _Entry:
    """What the rows of one new number say."""

    id: str
    number: Number
    rows: list[Row] = field(default_factory=list)
    aliases: tuple[str, ...] = ()
    cells: dict[Side, dict[str, str]] = field(default_factory=dict)
    texts: dict[tuple[Side, str], tuple[str, ...]] = field(default_factory=dict)
    """The lines of each side and source."""


def _is_malformed(entry: _Entry) -> bool:
    """Tell whether an id is several numbers, or a known catalogue's title with no plain number after it."""
    is_catalogued = cites_catalogue(entry.id if entry.number.digits else f"{entry.id}1")
    return bool(_SEVERAL.search(entry.id)) or (
        is_catalogued and not _PLAIN_NUMBER.fullmatch(name_key(entry.id))
    )


class NewFragments:
    """Gathers the unmatched rows of one table of texts, and then enters them all at once."""

    def __init__(self, collection: Collection, book: str, summary: AddSummary, *, as_new: bool) -> None:
        self._collection, self._book, self._summary, self._as_new = collection, book, summary, as_new
        self._known = KnownNumbers(collection)
        self._entries: dict[str, _Entry] = {}

    def may_be_known(self, row: Row) -> bool:
        """Tell quickly whether it is worth looking for a row's fragment."""
        number = self._parsed(row["id"])[2]
        return not number.digits or bool(self._known.nearest(number, may_be_misspelt=False))

    def gather(self, row: Row, stated: dict[str, Any], text: RowText) -> None:
        """Note a row that matches no fragment, with what it states besides its text."""
        id_, named, number = self._parsed(row["id"])
        try:
            id_, aliases = checked_id(id_), tuple(map(checked_id, stated.get("aliases", ())))
        except EstampageError as error:
            raise row.error(str(error)) from None
        entry = self._entries.setdefault(identity_key(id_), _Entry(id_, number))
        side = side_or_obverse(stated.get("side") or named)
        entry.rows.append(row)
        self._summary.notes += fault_notes(text.cell, row_name(row))
        entry.aliases += aliases
        entry.cells[side] = stated["metadata"] | entry.cells.get(side, {})
        for own, lines in text.by_side(side).items():
            earlier = entry.texts.get((own, text.source), ())
            if not (set(lines) <= set(earlier) and text.names_sides):
                entry.texts[own, text.source] = (*earlier, *lines)

    def enter(self, step: Step, progress: Progress) -> None:
        """Make the fragments as part of `step`, and name in the summary each row that makes none."""
        summary, entered = self._summary, list[_Entry]()
        titles = Counter(entry.number.title for entry in self._entries.values())
        rare = {title for title, count in titles.items() if count < ROWS_OF_A_BOOK}
        for has_rare_title in (False, True):
            for entry in (
                one for one in self._entries.values() if (one.number.title in rare) == has_rare_title
            ):
                if not entry.texts:
                    summary.unmatched_rows += map(row_name, entry.rows)
                elif doubt := self._doubt(entry, has_rare_title):
                    summary.near_misses += (f"{row_name(row)} {doubt}" for row in entry.rows)
                else:
                    entered.append(entry)
            # A slip may also be meant for a number that the same table brings.
            for entry in entered if rare and not has_rare_title else ():
                self._known.add(entry.number, entry.id)
        fragments, self._entries = self._fragments(entered), {}
        try:
            with self._collection.step(step):
                enter_fragments(self._collection, fragments, progress)
        except Refusal as refusal:
            summary.failures.append(tr("No new fragment was made. {reason}", reason=refusal))
        else:
            summary.entered += [one.id for one in fragments]

    def _parsed(self, name: str) -> tuple[str, Side, Number]:
        """Read a row's name as an id in its book, a side, and the parts of that id."""
        named = parse_name(name)
        id_ = name_in_book(named.id, self._book)
        return id_, named.side, Number.of(name_key(id_ if id_[-1:].isdigit() else in_figures(id_)))

    def _doubt(self, entry: _Entry, has_rare_title: bool) -> str:
        """Say why a new number may be a mistake, or return ""."""
        near = self._known.nearest(entry.number, may_be_misspelt=has_rare_title)
        if self._as_new:
            near = near if near and self._is_taken(entry.id) else ""
        elif _is_malformed(entry):
            return tr("is not one plain number")
        else:
            near = near or next(filter(self._is_taken, entry.aliases), "")
        if near and min(self._collection.claims(near).values(), default=None) == Rank.REMOVED:
            return tr("may mean {id}, which was removed", id=near)
        return near and tr("may mean {id}", id=near)

    def _is_taken(self, name: str) -> bool:
        """Tell whether a fragment of the collection has this very name."""
        is_near = self._known.nearest(Number.of(found_by(name)), may_be_misspelt=False)
        return bool(is_near) and Rank.PRESENT in self._collection.claims(name).values()

    def _fragments(self, entries: list[_Entry]) -> list[NewFragment]:
        """Describe the entries as fragments, without any alias that another has as well."""
        owners, fragments = {identity_key(one.id): one.id for one in entries}, []
        for entry in entries:
            aliases = []
            for alias in dict.fromkeys(entry.aliases):
                owner = alias if self._is_taken(alias) else owners.setdefault(identity_key(alias), entry.id)
                if owner != entry.id:
                    self._summary.note_taken_alias(entry.id, alias, owner)
                elif alias != entry.id:
                    aliases.append(alias)
            sides = [
                FragmentSide(
                    side,
                    {source: lines for (own, source), lines in entry.texts.items() if own == side},
                    entry.cells.get(side, {}),
                )
                for side in dict.fromkeys([*entry.cells, *(side for side, _ in entry.texts)])
            ]
            fragments.append(NewFragment(entry.id, sides, aliases, self._book))
        return fragments
