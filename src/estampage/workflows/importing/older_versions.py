"""Files of decisions in versions 1 and 2, brought up to the present one."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

from estampage.collection import Collection, format1, kinds
from estampage.collection.describing import Rank
from estampage.collection.format2 import text_subject
from estampage.collection.scans import fragment_key
from estampage.exchange.decision_files import DecisionFile, SharedDecision, SharedFragment, SharedStep
from estampage.names import identity_key
from estampage.workflows.importing.matching import filed_under, match_keys

_FIELDS: dict[str, kinds.Kind[Any]] = {
    "fragment": kinds.ID,
    "side": kinds.SIDE,
    "medium": kinds.MEDIUM,
    "book": kinds.BOOK,
    "removed": kinds.REMOVED,
    "aliases": kinds.Kind[Any]("", kinds.ALIAS.title, list[str], "scan"),
    "metadata": kinds.Kind[Any]("", kinds.METADATA.title, dict[str, str], "scan"),
    "dpi": kinds.Kind[Any]("", kinds.SCALE.title, float, "scan"),
    "dpi_source": kinds.Kind[Any]("", kinds.SCALE.title, str, "scan"),
}


def upgraded(collection: Collection, shared: DecisionFile) -> DecisionFile:
    """Return a file as the present version would have written it, as far as this collection can tell."""
    if shared.version < 3:
        shared = shared.model_copy(deep=True)
        if shared.version == 1:
            _Version1(collection, shared).upgrade()
        _upgrade_version_2(collection, shared)
    return shared


def _upgrade_version_2(collection: Collection, shared: DecisionFile) -> None:
    """Give each text its side, and make a step of each undoing."""
    keys = match_keys(collection, shared)
    for step in shared.actions:
        step.uid = step.uid or format1.step_uid(step.summary, step.author, step.at, step.note)
        for one in step.decisions:
            if one.kind == kinds.TRANSCRIPTION.name and one.subject in keys:
                held = collection.scans_held_by(collection.holders([keys[one.subject]]).values())
                one.subject = text_subject(one.subject, [scan.side for scan in held])
    # The file does not say who undid a step, so it may not have been its author.
    shared.actions += [
        SharedStep(
            **vars(own.message), summary=own.summary, author="", at="", note="", decisions=[],
            reversal="undo", reverses=uid, declines=True,
        )
        for uid in shared.undone
        for own in collection.log.steps("uid = ?", uid, limit=1)
    ]  # fmt: skip


class _Version1:
    """Version 1 knew fragments only by the id on each scan, and no lineage."""

    def __init__(self, collection: Collection, shared: DecisionFile) -> None:
        self._collection, self._shared, self._keys = collection, shared, match_keys(collection, shared)
        decisions = [one for step in shared.actions for one in step.decisions]
        self._ids = {one.subject: one.value for one in decisions if one.kind == "scan.fragment"}
        self._removed = {one.subject for one in decisions if one.kind == "scan.removed" and one.value}

    def upgrade(self) -> None:
        """Rewrite the file in the kinds of version 2."""
        for step in self._shared.actions:
            message = format1.summary_message(step.summary)
            step.template, step.values = message.template, message.values
            step.decisions = [
                SharedDecision(
                    kind=kind, subject=subject, value=value, replaces=self._earlier(step, kind, subject)
                )
                for kind, subject, value in {row[:2]: row for row in self._rows(step)}.values()
            ]

    def _earlier(self, step: SharedStep, kind: str, subject: str) -> list[str]:
        """List the steps on a subject that were imported from the same author, and are no later."""
        past = (one.step for one in self._collection.log.past(kind, subject) if one.step.source == "import")
        return [one.uid for one in past if one.author == step.author and one.at <= step.at]

    def _rows(self, step: SharedStep) -> list[format1.Row]:
        """Translate a step's decisions."""
        rows, edits = [], defaultdict[str, dict[str, Any]](dict)
        for one in step.decisions:
            if (
                one.kind.startswith("scan.")
                and (field := _FIELDS.get(one.kind[5:]))
                and one.value is not None
            ):
                field.to_json(one.value)
                edits[one.subject][one.kind[5:]] = one.value
            elif one.kind == "duplicate deferred" and one.subject.count("+") == 1:
                ends = (
                    self._fragment_of(key) if key in self._keys else key for key in one.subject.split("+")
                )
                rows.append(format1.deferred_duplicate_row(*ends))
            elif one.value is not None:
                rows.append(format1.other_row(one.kind, one.subject, one.value))
        for key, fields in edits.items():
            if "fragment" in fields:
                rows += self._id_rows(key, fields["fragment"], merging=step.template == "Merge {ids}")
            if "dpi" not in fields:
                fields.pop("dpi_source", None)
            # A whole list or table was logged. What the scan came with here is no news.
            added, scan = (
                self._collection.decision(kinds.SCAN, key),
                self._collection.scans_by_key([key]).get(key),
            )
            came_with = added.value if added else {"aliases": [], "metadata": {}}
            cells = {
                name: cell
                for name, cell in came_with["metadata"].items()
                if name in fields.get("metadata", ())
            }
            before = {"aliases": came_with["aliases"], "metadata": cells, "dpi_source": "table"}
            rows += format1.scan_rows(key, (asdict(scan) if scan else {}) | before, fields)
        return rows

    def _id_rows(self, key: str, id_: str, *, merging: bool) -> list[format1.Row]:
        """Translate a scan's new id into a renaming, a split or, if the step was one, a merge."""
        if key not in self._keys:
            return [(kinds.MOVED.name, key, fragment_key(key))]  # It will be listed as left out.
        filed = self._fragment_of(key)
        scans = [one for one in self._shared.fragments[filed].scans if one == key or one not in self._removed]
        going = [one for one in scans if one == self._keys[key] or self._ids.get(one) == id_]
        if (kept := merging and self._kept_by_merge(id_)) == filed:
            return []
        if kept:
            self._declare(kept)
            return [(kinds.MERGED.name, filed, kept) if going == scans else (kinds.MOVED.name, key, kept)]
        if going == scans:
            return [(kinds.ID.name, filed, id_)]
        new = fragment_key(going[0], 1)
        self._shared.fragments[new] = SharedFragment(id=id_, scans=going, split_off=True)
        renamed = self._collection.own_id(new) not in ("", id_)
        return [(kinds.MOVED.name, key, new), *([(kinds.ID.name, new, id_)] if renamed else [])]

    def _kept_by_merge(self, id_: str) -> str:
        """Find the fragment that has or had an id, other than by a renaming that the colleague never saw."""
        for key, rank in self._collection.claims(id_).items():
            names = self._collection.log.past(kinds.ID.name, key)
            first = self._collection.decision(kinds.FRAGMENT, key)
            known = [
                *([first.value] if first else []),
                *(one.value for one in names if one.step.source == "import"),
            ]
            if rank != Rank.REMOVED and identity_key(id_) in map(identity_key, filter(None, known)):
                return key
        return ""

    def _fragment_of(self, scan_key: str) -> str:
        """Declare the fragment that one of the file's scans came into here, and return its key."""
        return self._declare(filed_under(self._collection, self._keys[scan_key]))

    def _declare(self, key: str) -> str:
        """Add one of this collection's fragments to the file, as it came in here, and return its key."""
        scans = [one.subject for one in self._collection.decisions(kinds.SCAN, about=key)]
        self._shared.fragments[key] = SharedFragment(
            id=self._collection.own_id(key), scans=scans, split_off=False
        )
        return key
