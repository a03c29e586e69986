"""What a table or an option changes about scans that are already there, gathered and taken all at once."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from estampage.collection import Change, Collection, Fragment, Refusal, Scan, Step, item_subject, kinds
from estampage.collection.describing import PLAIN_FIELDS
from estampage.collection.scans import is_fragment_key
from estampage.messages import tr
from estampage.names import Side, side_or_obverse
from estampage.workflows.scans.adding.edited_cells import EditFinder, RowSource
from estampage.workflows.scans.adding.row_texts import RowText, fault_notes
from estampage.workflows.scans.adding.summary import AddSummary
from estampage.workflows.scans.cells import TEXT_COLUMN, text_cell
from estampage.workflows.scans.identity import alias_changes, give_ids, rename_fragment, rival, set_aliases_of
from estampage.workflows.scans.sides import carry_texts, cell_changes, text_changes


class Owner(NamedTuple):
    """Whose text it is."""

    key: str
    """A scan's, wherever that scan goes; or a fragment's, with the `side`."""
    side: Side = ""
    editor: str = ""
    """Empty for the user's own text."""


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

    def transcribe(
        self, fragment_key: str, side: Side, scan_key: str, text: RowText, source: RowSource, row: str
    ) -> None:
        """Note one more row's inscriptions, for a side and its scan, if it has one.

        All that one editor's rows give a side are its text. In a person's own table, a line whose number
        names a side goes to that side, and counts once though the row of each side repeats it.
        """
        if not (source.record and source.record.had(TEXT_COLUMN, text_cell([text.cell]))):
            self._summary.notes += fault_notes(text.cell, row)
        side, by_side = side_or_obverse(side), text.names_sides and not source.exported_as
        for own, lines in (text.by_side(side) if by_side else {side: [text.cell]}).items():
            is_scans = scan_key and own == side
            owner = Owner(scan_key, "", text.source) if is_scans else Owner(fragment_key, own, text.source)
            cells, cell = self._texts.setdefault(owner, _Text(source)).cells, text_cell(lines)
            cells += [cell] * (not (by_side and cell in cells))

    def take(self, *, with_texts: bool = True) -> None:
        """Write what was asked, or nothing if it would break a rule, and count each scan in the summary."""
        collection, wanted, self._wanted = self._collection, self._wanted, {}
        if not (wanted or self._unpictured or (with_texts and self._texts)):
            return
        try:
            with collection.step(self._step):
                before = collection.scans_by_key(wanted)
                texts = self._edited_texts() if with_texts else {}
                self._write_unpictured()
                self._write_scans(list(before.values()), wanted)
                retyped = self._write_texts(texts)
        except Refusal as refusal:
            self._summary.failures.append(
                tr("No scan that was already there has changed. {reason}", reason=refusal)
            )
            return
        self._summary.retyped |= retyped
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
        holders = self._collection.holders(owner.key for owner in owners)
        fragments = {one.key: one for one in self._collection.fragments(set(holders.values()))}
        scans = {scan.key: scan for one in fragments.values() for scan in one.scans}
        return {
            owner: (
                fragments[holders[owner.key]],
                side_or_obverse(scans[owner.key].side if owner.key in scans else owner.side),
            )
            for owner in owners
            if owner.key in scans or (is_fragment_key(owner.key) and holders.get(owner.key) in fragments)
        }

    def _edited_texts(self) -> dict[Owner, list[str]]:
        """Put together each side's text, and return those that are edits."""
        texts, self._texts = self._texts, {}
        sides, owners = self._sides_of(list(texts)), defaultdict(list)
        for owner, (fragment, side) in sides.items():
            owners[Owner(fragment.key, side, owner.editor)].append(owner)
        edited = {}
        for first, *others in owners.values():
            # The rows of two pictures of one side often repeat one text.
            rows = dict.fromkeys(tuple(texts[owner].cells) for owner in (first, *others))
            cells = [cell for row in rows for cell in row]
            if lines := self.edits.of_text(*sides[first], cells, texts[first].source, first.editor):
                edited[first] = lines
        for first, lines in list(edited.items()):
            # Lines that a table once gave the obverse, and now gives only another side, move there.
            fragment, source, editor = sides[first][0], texts[first].source, first.editor
            obverse = Owner(fragment.key, "obverse", editor)
            if obverse not in owners and self.edits.gave_obverse_text(fragment, source, editor):
                standing = edited.get(obverse, fragment.side("obverse").transcriptions.get(editor, ()))
                edited[obverse] = [line for line in standing if line not in lines]
        return edited

    def _write_texts(self, texts: dict[Owner, list[str]]) -> set[tuple[str, Side]]:
        """Write the texts, and return the fragment's key and the side of each."""
        sides = self._sides_of(list(texts))
        self._collection.apply(
            [
                change
                for owner, side in sides.items()
                for change in text_changes(self._collection, *side, texts[owner], owner.editor)
            ]
        )
        return {(fragment.key, side) for fragment, side in sides.values()}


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
