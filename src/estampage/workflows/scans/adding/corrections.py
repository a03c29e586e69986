"""What a table or an option changes about scans that are already there, gathered and taken all at once."""

from collections import defaultdict
from typing import Any

from estampage.collection import Change, Collection, Refusal, Scan, Step, item_subject, kinds
from estampage.collection.derived import PLAIN_FIELDS
from estampage.messages import tr
from estampage.names import Side
from estampage.workflows.scans.adding.summary import AddSummary
from estampage.workflows.scans.identity import alias_changes, give_ids, rival
from estampage.workflows.scans.sides import carry_texts, text_changes

TRANSCRIPTION_COLUMN = "transcription"


class Corrections:
    """Extends the step of one `add`. The rules judge the corrections together, so two ids may swap."""

    def __init__(self, collection: Collection, step: Step, summary: AddSummary) -> None:
        self._collection, self._step, self._summary = collection, step, summary
        self._wanted: dict[str, dict[str, Any]] = {}
        self._inscriptions: dict[tuple[str, ...], list[str]] = defaultdict(list)

    def want(self, scan: Scan, fields: dict[str, Any]) -> None:
        """Ask for values of a scan's fields. `aliases` is the whole list, and `metadata` only adds cells."""
        earlier = self._wanted.get(scan.key, {})
        cells = earlier.get("metadata", {}) | fields.get("metadata", {})
        self._wanted[scan.key] = earlier | fields | {"metadata": cells}

    def aliases(self, scan: Scan) -> tuple[str, ...]:
        """A scan's aliases, with what was asked so far."""
        return tuple(self._wanted.get(scan.key, {}).get("aliases", scan.aliases))

    def transcribe(self, scans: list[Scan], inscription: str, row: str) -> None:
        """Note one more inscription of the fragment that these scans show. `row` says where it stands."""
        from estampage.texts.transcription import transcription_fault

        if fault := transcription_fault(inscription):
            self._summary.notes.append(
                tr("{row}: the transcription is kept as typed. {fault}", row=row, fault=fault)
            )
        self._inscriptions[tuple(scan.key for scan in scans)].append(inscription)

    def take(self, *, with_texts: bool = True) -> None:
        """Write what was asked, or nothing if it would break a rule, and count each scan in the summary."""
        collection, wanted, self._wanted = self._collection, self._wanted, {}
        if not (wanted or (with_texts and self._inscriptions)):
            return
        try:
            with collection.step(self._step):
                before = collection.scans_by_key(wanted)
                ids = {
                    key: id_
                    for key, scan in before.items()
                    if (id_ := wanted[key].get("fragment", scan.fragment)) != scan.fragment
                }
                collection.apply(
                    change for key, scan in before.items() for change in _changes(scan, wanted[key])
                )
                carry_texts(collection, before.values())
                # A listing gives back the aliases that it showed. Only the difference is asked for.
                collection.apply(
                    change
                    for key, scan in before.items()
                    for change in alias_changes(
                        [scan], (), set(scan.aliases) - set(wanted[key].get("aliases", scan.aliases))
                    )
                )
                give_ids(collection, ids)
                for key, scan in before.items():
                    self._add_aliases(
                        key, [one for one in wanted[key].get("aliases", ()) if one not in scan.aliases]
                    )
                retyped = self._write_transcriptions() if with_texts else set()
        except Refusal as refusal:
            self._summary.failures.append(
                tr("No scan that was already there has changed. {reason}", reason=refusal)
            )
            return
        for key, scan in collection.scans_by_key(before).items():
            changed = scan != before[key] or scan.fragment_key in retyped
            (self._summary.updated if changed else self._summary.known).append(scan)

    def _add_aliases(self, key: str, aliases: list[str]) -> None:
        if aliases:
            scan = self._collection.scan(key)
            self._collection.apply(
                alias_changes([scan], free_aliases(self._collection, scan, aliases, self._summary))
            )

    def _write_transcriptions(self) -> set[str]:
        collection, inscriptions = self._collection, self._inscriptions
        self._inscriptions = defaultdict(list)
        scans = collection.scans_by_key(key for keys in inscriptions for key in keys)
        texts: dict[tuple[str, Side], dict[tuple[str, ...], None]] = defaultdict(dict)
        for keys, lines in inscriptions.items():
            if own := [scans[key] for key in keys if key in scans]:
                # A row about every side gives the first side's text.
                texts[own[0].fragment_key, min(scan.view[0] for scan in own)][tuple(lines)] = None
        fragments, retyped = {one.key: one for one in collection.fragments(key for key, _ in texts)}, set()
        for (key, side), rows in texts.items():
            if changes := text_changes(
                collection, fragments[key], side, [line for row in rows for line in row]
            ):
                collection.apply(changes)
                retyped.add(key)
        return retyped


def free_aliases(collection: Collection, scan: Scan, aliases: list[str], summary: AddSummary) -> list[str]:
    """Those of the aliases that mean no other fragment. The others are named in the summary."""
    rivals = {alias: rival(collection, alias, scan.fragment_key) for alias in aliases}
    summary.notes += [
        tr(
            "{id} did not get the alias {alias}, which already means {other}.",
            id=scan.fragment,
            alias=alias,
            other=other,
        )
        for alias, other in rivals.items()
        if other
    ]
    return [alias for alias, other in rivals.items() if not other]


def without_transcription(stated: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """What a row states about a scan, and apart from it the inscription that it gives."""
    cells = dict(stated.get("metadata", {}))
    inscription = cells.pop(TRANSCRIPTION_COLUMN, "")
    return stated | {"metadata": cells}, inscription


def _changes(scan: Scan, wanted: dict[str, Any]) -> list[Change]:
    changes = [
        Change(kind, scan.key, wanted[name])
        for kind, name in PLAIN_FIELDS.items()
        if wanted.get(name, getattr(scan, name)) != getattr(scan, name)
    ]
    if "dpi" in wanted and (wanted["dpi"], wanted["dpi_source"]) != (scan.dpi, scan.dpi_source):
        changes.append(Change(kinds.SCALE, scan.key, {"dpi": wanted["dpi"], "source": wanted["dpi_source"]}))
    return changes + [
        Change(kinds.METADATA, item_subject(scan.key, column), cell)
        for column, cell in wanted["metadata"].items()
        if scan.metadata.get(column) != cell
    ]
