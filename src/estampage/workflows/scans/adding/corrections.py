"""What a table or an option changes about scans that are already there, gathered and taken all at once."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from estampage.collection import Change, Collection, Fragment, Refusal, Scan, Step, item_subject, kinds
from estampage.collection.describing import PLAIN_FIELDS
from estampage.collection.scans import is_fragment_key
from estampage.messages import tr
from estampage.names import Side, side_or_obverse
from estampage.workflows.scans.adding.edited_cells import EditFinder, RowSource
from estampage.workflows.scans.adding.row_texts import fault_notes
from estampage.workflows.scans.adding.summary import AddSummary
from estampage.workflows.scans.cells import TEXT_COLUMN, text_cell
from estampage.workflows.scans.identity import alias_changes, give_ids, rename_fragment, rival, set_aliases_of
from estampage.workflows.scans.sides import carry_texts, cell_changes, text_changes

Owner = tuple[str, Side]
"""Whose text it is: a scan's key, wherever that scan goes; or a fragment's key, with the side."""


@dataclass
class _Text:
    """The cells that the rows of one scan or side give as its text."""

    source: RowSource
    cells: list[str] = field(default_factory=list)


class Corrections:
    """Extends the step of one `add`. The rules judge the corrections together, so two ids may swap."""

    def __init__(self, collection: Collection, step: Step, summary: AddSummary) -> None:
        self._collection, self._step, self._summary = collection, step, summary
        self.edits = EditFinder(collection, summary)
        self._wanted: dict[str, dict[str, Any]] = {}
        self._texts: dict[Owner, _Text] = {}
        self._sourced_texts: dict[tuple[str, Side, str], list[str]] = {}
        self._unpictured: list[tuple[Fragment, Side, dict[str, Any]]] = []

    def want(self, scan: Scan, fields: dict[str, Any]) -> None:
        """Ask for values of a scan's fields. `aliases` is the whole list, and `metadata` only adds cells."""
        earlier = self._wanted.get(scan.key, {})
        lists = [one["aliases"] for one in (earlier, fields) if "aliases" in one] or [scan.aliases]
        aliases = [
            alias
            for alias in dict.fromkeys(alias for listed in lists for alias in listed)
            if alias not in scan.aliases or all(alias in listed for listed in lists)
        ]
        cells = earlier.get("metadata", {}) | fields.get("metadata", {})
        self._wanted[scan.key] = earlier | fields | {"metadata": cells, "aliases": aliases}

    def describe_side(
        self, fragment: Fragment, side: Side, stated: dict[str, Any], source: RowSource
    ) -> None:
        """Ask for the edited cells and id, and the further aliases, of a side that has no scan."""
        cells = {
            column: cell
            for column, cell in stated["metadata"].items()
            if self.edits.is_side_edit(fragment, side, column, cell, source)
        }
        id_, record = stated.get("fragment", fragment.id), source.record
        is_renamed = record and record.had("id", fragment.id) and not fragment.scans
        self._unpictured.append(
            (fragment, side, stated | {"metadata": cells, "fragment": id_ if is_renamed else fragment.id})
        )

    def transcribe(self, owner: Owner, cell: str, source: RowSource, row: str, *, once: bool = False) -> None:
        """Note one more row's inscriptions. All those of a side together are its text.

        With `once`, inscriptions that an earlier row gave already are not repeated.
        """
        if not (source.record and source.record.had(TEXT_COLUMN, text_cell([cell]))):
            self._summary.notes += fault_notes(cell, row)
        cells = self._texts.setdefault(owner, _Text(source)).cells
        cells += [cell] * (not (once and cell in cells))

    def transcribe_beside(
        self, fragment: Fragment, side: Side, text_source: str, lines: list[str], *, once: bool = False
    ) -> None:
        """Note more inscriptions of a named editor, whose text of a side replaces only their own."""
        earlier = self._sourced_texts.setdefault((fragment.key, side, text_source), [])
        earlier += lines * (not (once and set(lines) <= set(earlier)))

    def take(self, *, with_texts: bool = True) -> None:
        """Write what was asked, or nothing if it would break a rule, and count each scan in the summary."""
        collection, wanted, self._wanted = self._collection, self._wanted, {}
        if not (wanted or self._unpictured or self._sourced_texts or (with_texts and self._texts)):
            return
        try:
            with collection.step(self._step):
                before = collection.scans_by_key(wanted)
                texts = self._edited_texts() if with_texts else {}
                self._write_unpictured()
                self._write_scans(list(before.values()), wanted)
                retyped = self._write_texts(texts) | self._write_sourced_texts()
        except Refusal as refusal:
            self._summary.failures.append(
                tr("No scan that was already there has changed. {reason}", reason=refusal)
            )
            return
        for key, scan in collection.scans_by_key(before).items():
            changed = scan != before[key] or (scan.fragment_key, side_or_obverse(scan.side)) in retyped
            (self._summary.updated if changed else self._summary.known).append(scan)

    def _write_scans(self, scans: list[Scan], wanted: dict[str, dict[str, Any]]) -> None:
        """Drop aliases before giving ids, and add them after, so that a name can pass between scans."""
        collection = self._collection
        collection.apply(change for scan in scans for change in _changes(scan, wanted[scan.key]))
        carry_texts(collection, (one for one in scans if wanted[one.key].get("side", one.side) != one.side))
        ids = {scan.key: wanted[scan.key].get("fragment", scan.fragment) for scan in scans}
        give_ids(collection, {scan.key: ids[scan.key] for scan in scans if ids[scan.key] != scan.fragment})
        for scan in scans:
            if aliases := [alias for alias in wanted[scan.key]["aliases"] if alias not in scan.aliases]:
                moved = collection.scan(scan.key)
                free = free_aliases(collection, moved.fragment_key, moved.fragment, aliases, self._summary)
                collection.apply(alias_changes([moved], free))

    def _write_unpictured(self) -> None:
        collection, unpictured, self._unpictured = self._collection, self._unpictured, []
        collection.apply(
            change
            for one, side, stated in unpictured
            for change in cell_changes(one, side, stated["metadata"])
        )
        for one, _, stated in unpictured:
            if (id_ := stated.get("fragment", one.id)) != one.id:
                rename_fragment(collection, one.key, id_)
            if aliases := [alias for alias in stated.get("aliases", ()) if alias not in one.aliases]:
                set_aliases_of(
                    collection, one, free_aliases(collection, one.key, one.id, aliases, self._summary)
                )

    def _sides_of(self, owners: list[Owner]) -> dict[Owner, tuple[Fragment, Side]]:
        """Find the fragment and side that each owner now stands for. A removed scan stands for none."""
        holders = self._collection.holders(key for key, _ in owners)
        fragments = {one.key: one for one in self._collection.fragments(set(holders.values()))}
        scans = {scan.key: scan for one in fragments.values() for scan in one.scans}
        return {
            (key, side): (fragments[holders[key]], side_or_obverse(scans[key].side if key in scans else side))
            for key, side in owners
            if key in scans or (is_fragment_key(key) and holders.get(key) in fragments)
        }

    def _edited_texts(self) -> dict[Owner, list[str]]:
        """Put together each side's text, and return those that are edits."""
        texts, self._texts = self._texts, {}
        sides, owners = self._sides_of(list(texts)), defaultdict(list)
        for owner, (fragment, side) in sides.items():
            owners[fragment.key, side].append(owner)
        edited = {}
        for first, *others in owners.values():
            # The rows of two pictures of one side often repeat one text.
            rows = dict.fromkeys(tuple(texts[owner].cells) for owner in (first, *others))
            cells = [cell for row in rows for cell in row]
            if lines := self.edits.of_text(*sides[first], cells, texts[first].source):
                edited[first] = lines
        for first, lines in list(edited.items()):
            # Lines that a table once gave the obverse, and now gives only another side, move there.
            fragment = sides[first][0]
            obverse: Owner = fragment.key, "obverse"
            if obverse not in owners and self.edits.gave_obverse_text(fragment, texts[first].source):
                standing = edited.get(obverse, fragment.side("obverse").transcription)
                edited[obverse] = [line for line in standing if line not in lines]
        return edited

    def _write_texts(self, texts: dict[Owner, list[str]]) -> set[tuple[str, Side]]:
        """Write the texts, and return the fragment's key and the side of each."""
        sides = self._sides_of(list(texts))
        self._collection.apply(
            [
                change
                for owner, side in sides.items()
                for change in text_changes(self._collection, *side, texts[owner])
            ]
        )
        return {(fragment.key, side) for fragment, side in sides.values()}

    def _write_sourced_texts(self) -> set[tuple[str, Side]]:
        """Write named editors' texts, and return the fragment's key and the side of each that changed."""
        collection, texts, self._sourced_texts = self._collection, self._sourced_texts, {}
        fragments = {one.key: one for one in collection.fragments({key for key, _, _ in texts})}
        changes = {
            (key, side, name): text_changes(collection, fragments[key], side, lines, name)
            for (key, side, name), lines in texts.items()
            if key in fragments
        }
        collection.apply(change for own in changes.values() for change in own)
        return {(key, side) for (key, side, _), own in changes.items() if own}


def free_aliases(
    collection: Collection, key: str, id_: str, aliases: list[str], summary: AddSummary
) -> list[str]:
    """Return the aliases that mean no other fragment than that of `key`. Name the others in the summary."""
    rivals = {alias: rival(collection, alias, key) for alias in aliases}
    for alias, other in rivals.items():
        if other:
            summary.note_taken_alias(id_, alias, other)
    return [alias for alias, other in rivals.items() if not other]


def without_transcription(stated: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """Part what a row states about a scan from the inscriptions that it gives."""
    cells = dict(stated.get("metadata", {}))
    inscription = cells.pop(TEXT_COLUMN, "")
    return stated | {"metadata": cells}, inscription


def _changes(scan: Scan, wanted: dict[str, Any]) -> list[Change]:
    """Return the decisions that give a scan the wanted fields, but for its id and its new aliases."""
    changes = [
        Change(kind, scan.key, wanted[name])
        for kind, name in PLAIN_FIELDS.items()
        if wanted.get(name, getattr(scan, name)) != getattr(scan, name)
    ]
    if "dpi" in wanted and (wanted["dpi"], wanted["dpi_source"]) != (scan.dpi, scan.dpi_source):
        changes.append(Change(kinds.SCALE, scan.key, {"dpi": wanted["dpi"], "source": wanted["dpi_source"]}))
    changes += alias_changes([scan], (), (alias for alias in scan.aliases if alias not in wanted["aliases"]))
    return changes + [
        Change(kinds.METADATA, item_subject(scan.key, column), cell)
        for column, cell in wanted["metadata"].items()
        if scan.metadata.get(column) != cell
    ]
