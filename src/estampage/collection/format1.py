"""From format 1, in which an id on each scan was all the identity that a fragment had.

Its log is replayed step by step, so that the history stays whole and its steps can still be undone.
"""

import hashlib
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from estampage.messages import Message, tr_later

Fields = dict[str, Any]
Row = tuple[str, str, Any]
"""A kind, a subject and a value."""

_AUTOSAVE = "Arrange the light table {name}"
_SUMMARIES = (
    _AUTOSAVE,
    tr_later("Confirm {a} and {b} as duplicates"),
    tr_later("Reject {a} and {b} as duplicates"),
    tr_later("Retract the verdict on {a} and {b} as duplicates"),
    tr_later("Accept {pair}"),
    tr_later("Reject {pair}"),
    tr_later("Defer {pair}"),
    tr_later("Retract {pair}"),
    tr_later("Join {scans}"),
    tr_later("Rename {old} to {new}"),
    tr_later("Split {new} off {old}"),
    tr_later("Merge {ids}"),
    tr_later("Remove {scans}"),
    tr_later("Set the aliases of {id}"),
    tr_later("Set the side of {scan}"),
    tr_later("Set the medium of {scan}"),
    tr_later("Set the dpi of {scan}"),
    tr_later("Apply the table {name}"),
    tr_later("Add {scan} again"),
    tr_later("Replace the page {scan} by its pieces"),
    tr_later("Correct the outline of {scan}"),
    tr_later("Mark the natural rim of {scan}"),
    tr_later("Import known joins from {name}"),
    tr_later("Import signs from {name}"),
    tr_later("Add a sign to {scan}"),
    tr_later("Cut a block on {scan} into signs"),
    tr_later("Move a sign on {scan}"),
    tr_later("Delete a sign on {scan}"),
    tr_later("Read a sign on {scan} as {label}"),
    tr_later("Clear a reading on {scan}"),
    tr_later("Order the signs of {scan}"),
    tr_later("Read signs with the catalogue {name}"),
    tr_later("Delete the light table {name}"),
)
_PATTERNS = {template: re.sub(r"\{(\w+)\}", r"(?P<\1>.*)", template) for template in _SUMMARIES}


def summary_message(summary: str) -> Message:
    """A finished English summary as a template again, so that it can be read in any language."""
    for template, pattern in _PATTERNS.items():
        if found := re.fullmatch(pattern, summary, re.S):
            return Message(template, dict(found.groupdict()))
    return Message("{text}", {"text": summary})


def step_uid(summary: str, author: str, at: str, note: str) -> str:
    """The same for a step in its own collection and in those that imported it."""
    return hashlib.sha256(json.dumps([summary, author, at, note]).encode()).hexdigest()[:16]


def scan_rows(key: str, before: Fields, edits: Fields) -> Iterator[Row]:
    """What edits to a scan's fields, other than its id, are in format 2."""
    after = before | edits
    for name in ("side", "medium", "book"):
        if name in edits:
            yield f"scan.{name}", key, edits[name]
    if "removed" in edits:
        yield "scan.removed", key, edits["removed"] or None
    if edits.keys() & {"dpi", "dpi_source"}:
        yield "scan.scale", key, {"dpi": after["dpi"], "source": after["dpi_source"]}
    for alias in dict.fromkeys([*before["aliases"], *after["aliases"]]):
        if (alias in before["aliases"]) != (alias in after["aliases"]):
            yield "scan.alias", f"{key} {alias}", alias in after["aliases"]
    for column in before["metadata"] | after["metadata"]:
        if before["metadata"].get(column) != after["metadata"].get(column):
            yield "scan.metadata", f"{key} {column}", after["metadata"].get(column, "")


def other_row(kind: str, subject: str, value: Any) -> Row:
    """What a decision on signs, or any that needs no change, is in format 2."""
    return ("sign", f"{kind[5:]} {subject}", value) if kind.startswith("sign.") else (kind, subject, value)


def deferred_duplicate_row(fragment_a: str, fragment_b: str) -> Row:
    value = {"verdict": "deferred", "a": fragment_a, "b": fragment_b, "b_to_a": None, "relation": ""}
    return "duplicate", "+".join(sorted((fragment_a, fragment_b))), value


def _transcription(scan: Fields) -> list[str]:
    cells = (scan["metadata"].get(column, "") for column in ("transcription", "釋文", "释文"))
    return [cell for cell in cells if cell]


class _Replay:
    """Format 1's scans, and the fragments that their ids have made so far."""

    def __init__(self, imported: dict[str, Fields]) -> None:
        self.imported = imported
        self.scans = dict(imported)
        self.holder: dict[str, str] = {}
        self.home: dict[str, str] = {}
        self.ids: dict[str, str] = {}
        self.members: dict[str, tuple[str, ...]] = {}
        self.bearers: dict[str, tuple[str, ...]] = {}
        """For an id, the fragments that have ever had it."""
        self._replaced: list[tuple[dict[str, Any], str, Any]] = []

    def start(self) -> Iterator[Row]:
        """The scans as they were added."""
        for key, scan in self.imported.items():
            (fragment,) = self.bearers.setdefault(scan["fragment"], (f"@{key}",))
            if fragment not in self.ids:
                yield "fragment", fragment, scan["fragment"]
            self.ids[fragment], self.holder[key], self.home[key] = scan["fragment"], fragment, fragment
            self.members[fragment] = (*self.members.get(fragment, ()), key)
            yield "scan", key, scan | {"fragment_key": fragment}
            if text := _transcription(scan):
                yield "fragment.transcription", fragment, text

    def step(self, number: int, decisions: list[Row], *, undone: bool) -> list[Row]:
        rows, edits = [], defaultdict[str, Fields](dict)
        for kind, subject, value in decisions:
            if kind.startswith("scan.") and subject in self.scans:
                edits[subject][kind[5:]] = self.imported[subject][kind[5:]] if value is None else value
            elif kind == "duplicate deferred":
                rows.append(deferred_duplicate_row(*(self.holder[key] for key in subject.split("+"))))
            else:
                rows.append(other_row(kind, subject, value))
        for key, changed in edits.items():
            before = self.scans[key]
            rows += scan_rows(key, before, changed)
            self._set(self.scans, key, before | changed)
            if (text := _transcription(self.scans[key])) != _transcription(before):
                rows.append(("fragment.transcription", self.holder[key], text))
        rows += self._regroup(number, list(dict.fromkeys(self.holder[key] for key in edits)))
        while self._replaced:
            table, key, old = self._replaced.pop()
            if undone:
                table[key] = old
        return rows

    def _set(self, table: dict[str, Any], key: str, value: Any) -> None:
        self._replaced.append((table, key, table.get(key, ())))
        table[key] = value

    def _live_ids(self, fragment: str) -> dict[str, list[str]]:
        by_id = defaultdict(list)
        for key in self.members[fragment]:
            if not self.scans[key]["removed"]:
                by_id[self.scans[key]["fragment"]].append(key)
        return by_id

    def _regroup(self, number: int, touched: list[str]) -> Iterator[Row]:
        """Splits, merges and renamings that make each id one fragment again. Removed scans go along."""
        wanted: dict[str, str] = {}
        for fragment in touched:
            if by_id := self._live_ids(fragment):
                wanted[fragment] = self.ids[fragment] if self.ids[fragment] in by_id else next(iter(by_id))
                del by_id[wanted[fragment]]
            for id_, keys in by_id.items():
                wanted[new := f"@{keys[0]}.{number}"] = id_
                yield from [("fragment", new, id_), *(("scan.fragment", key, new) for key in keys)]
                self._set(self.members, fragment, tuple(k for k in self.members[fragment] if k not in keys))
                self._set(self.ids, new, id_)
                self._take(new, keys)
                for key in keys:
                    self._set(self.home, key, new)
        # Those that keep their id come first, so that a merge is into them.
        for fragment, id_ in sorted(wanted.items(), key=lambda one: self.ids[one[0]] != one[1]):
            rivals = (one for one in self.bearers.get(id_, ()) if one != fragment and self.ids[one] == id_)
            if kept := next((one for one in rivals if id_ in self._live_ids(one)), None):
                yield from self._merge(fragment, kept)
                continue
            if id_ != self.ids[fragment] or fragment not in self.bearers.get(id_, ()):
                yield "fragment.id", fragment, id_
                self._set(self.ids, fragment, id_)
                self._set(self.bearers, id_, (*self.bearers.get(id_, ()), fragment))

    def _merge(self, fragment: str, kept: str) -> Iterator[Row]:
        yield "fragment.merged", fragment, kept
        for key in self.members[fragment]:
            # A merged id now becomes an alias by itself. It did not then.
            if self.home[key] == fragment and self.ids[fragment] not in self.scans[key]["aliases"]:
                yield "scan.alias", f"{key} {self.ids[fragment]}", False
        self._take(kept, list(self.members[fragment]))
        self._set(self.members, fragment, ())

    def _take(self, fragment: str, keys: list[str]) -> None:
        self._set(self.members, fragment, (*self.members.get(fragment, ()), *keys))
        for key in keys:
            self._set(self.holder, key, fragment)


def replay_log(connection: sqlite3.Connection) -> None:
    """Fill format 2's `steps` and `decisions` from the tables of format 1."""

    def log(number: int, message: Message, facts: tuple[Any, ...], rows: Iterator[Row] | list[Row]) -> None:
        connection.execute(
            "INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [number, message.template, json.dumps(message.values), *facts],
        )
        connection.executemany(
            "INSERT INTO decisions (step, kind, subject, value) VALUES (?, ?, ?, ?)",
            ((number, kind, subject, json.dumps(value, ensure_ascii=False)) for kind, subject, value in rows),
        )

    scans = connection.execute("SELECT key, imported FROM old_scans ORDER BY rowid")
    replay = _Replay({key: json.loads(imported) for key, imported in scans})
    if replay.scans:
        log(-1, Message("Add scans"), ("", "", "automatic", "", "format 1", False), replay.start())
    old = connection.execute("SELECT action, kind, subject, value FROM old_decisions ORDER BY action, id")
    decided = {
        number: [(kind, subject, json.loads(value)) for _, kind, subject, value in rows]
        for number, rows in groupby(old, key=lambda row: row[0])
    }
    for number, at, author, note, summary, undone in connection.execute(
        "SELECT id, at, author, note, summary, undone FROM actions ORDER BY id"
    ).fetchall():
        message = summary_message(summary)
        source = {_AUTOSAVE: "automatic", "Apply the table {name}": "add"}.get(message.template, "person")
        facts = author, note, source, at, step_uid(summary, author, at, note), undone
        log(number, message, facts, replay.step(number, decided.get(number, []), undone=undone))
