"""Decisions in words, for the history and for the list of conflicts."""

import json
from typing import Any

from estampage.collection import kinds
from estampage.collection.join_sources import JoinSource
from estampage.collection.kinds import Kind
from estampage.collection.log import Step
from estampage.collection.store import Store
from estampage.collection.verdicts import STATUS_NAMES
from estampage.messages import tr
from estampage.names import MEDIUM_NAMES, SIDE_NAMES, SIDE_SIGNS

LONGEST_VALUE = 120
VALUES_SHOWN = 3

_BY_SIDE = (kinds.TRANSCRIPTION, kinds.SIDE_CELL)
_UNNAMED_ITEMS = (kinds.SIGN, kinds.JOIN_SOURCE, kinds.COPY_STROKE, kinds.COPY_ERASURE)
_TOLD_BY_SUMMARY = (kinds.ID, kinds.MERGED, kinds.MOVED, kinds.REMOVED, kinds.ENTRY_REMOVED)


def subject_words(store: Store, kind: Kind[Any], subject: str) -> str:
    """Name what a decision is about, as in `合集5549反, scale`."""
    if kind.about == "collection":
        return tr(kind.title)
    keys, item = [key for key in kind.keys_of(subject, None) if key], subject.partition(" ")[2]
    scans, side = store.scans_by_key(keys, removed=True), ""
    if kind in _BY_SIDE:
        named, item = kinds.side_and_item(item)
        side = SIDE_SIGNS[named] if named != "obverse" else ""
    ids = " · ".join(scans[key].label if key in scans else store.own_id(key) + side for key in keys)
    what = f"{tr(kind.title)} {'' if kind in _UNNAMED_ITEMS else item}".strip()
    return tr("{id}, {what}", id=ids, what=what)


def value_words(store: Store, kind: Kind[Any], value: Any) -> str:
    """Put a decision's value into a few words. A kind that has no wording of its own is shown as it is."""
    if value is None or value in ("", []):
        return tr("nothing")
    if kind is kinds.JOIN_SOURCE:
        return str(JoinSource(value["joined_by"], value["published_in"]))
    if kind in kinds.VERDICTS:
        distant = value.get("touching") is False
        return tr("a distant join") if distant else tr(STATUS_NAMES[value["verdict"]])
    if kind.refers_to:
        return store.own_id(value) or tr("split off")
    if kind is kinds.ENTRY:
        return str(value["id"])
    if kind is kinds.VARIANTS:
        return "=".join(value)
    if kind is kinds.SIGN:
        return tr("deleted") if value["deleted"] else value["label"] or "□"
    if kind is kinds.SIGN_ORDER:
        return " + ".join(str(len(inscription)) for inscription in value)
    if kind is kinds.SCALE:
        return f"{value['dpi']:g} dpi"
    if kind in (kinds.OUTLINE, kinds.RIM):
        return tr("a line of {count:,} points", count=sum(map(len, value)))
    if kind in (kinds.COPY_STROKE, kinds.COPY_ERASURE):
        return tr("a line of {count:,} points", count=len(value.get("line_px") or value["path_px"]))
    if kind is kinds.COPY_CONFIRMED:
        return tr("a drawing of {count:,} lines", count=sum(map(len, value["lines_px"].values())))
    if kind in (kinds.SIDE, kinds.MEDIUM):
        return tr((SIDE_NAMES | MEDIUM_NAMES)[value])
    if isinstance(value, bool):
        return tr("yes") if value else tr("no")
    text = " / ".join(value) if kind is kinds.TRANSCRIPTION else value
    text = " ".join((text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)).split())
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…"


def values_set(store: Store, step: Step) -> list[str]:
    """List the first few values that a step set, where its summary does not tell them, and `…` for more."""
    told = (kinds.ENTRY, *(() if step.source == "add" else _TOLD_BY_SUMMARY))
    shown = (kind for kind in kinds.SHARED if kind.about != "pair" and kind not in told)
    decisions = store.log.decided_by(step.id, shown, VALUES_SHOWN + 1)
    lines = [
        tr(
            "{where}: {reason}",
            where=subject_words(store, kind := kinds.BY_NAME[one.kind], one.subject),
            reason=value_words(store, kind, one.value),
        )
        for one in decisions[:VALUES_SHOWN]
    ]
    return list(dict.fromkeys(lines)) + ["…"] * len(decisions[VALUES_SHOWN:])
