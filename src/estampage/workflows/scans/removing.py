"""Taking scans out of a collection. Their originals, and all that was decided about them, are kept."""

from collections.abc import Iterable, Sequence
from typing import Any

from estampage.collection import Change, Collection, Fragment, Scan, Step, kinds
from estampage.collection.verdicts import JoinRecord
from estampage.messages import Message, listing

_WORK: tuple[kinds.Kind[Any], ...] = (
    kinds.JOIN,
    kinds.DUPLICATE,
    kinds.OUTLINE,
    kinds.RIM,
    kinds.SIGN,
    kinds.SIGN_ORDER,
    kinds.TRANSCRIPTION,
    *kinds.copies.KINDS,
)


def remove(
    collection: Collection, names: str | Iterable[str], *, author: str = "", note: str = ""
) -> list[Scan]:
    """Take out fragments, or single sides such as `合5549反`, as one step that can be undone.

    Returns the scans. The step's summary names the joins and duplicates that go with them. A fragment that
    was entered without a picture outlives its scans, unless it is named as a whole.
    """
    with collection.gate():
        scans, entries = _named(collection, [names] if isinstance(names, str) else names)
        gone = set(_vanishing(collection, scans))
        labels = listing([*(scan.label for scan in scans), *(one.id for one in entries if not one.scans)])
        record = JoinRecord(collection, gone)
        pairs = [
            one.label
            for one in record.verdicts + record.duplicates
            if {one.a.fragment_key, one.b.fragment_key} & gone
        ]
        if pairs:
            summary = Message(
                "Remove {scans}, and the verdicts on {pairs}", {"scans": labels, "pairs": listing(pairs)}
            )
        else:
            summary = Message("Remove {scans}", {"scans": labels})
        with collection.step(summary, author=author, note=note):
            collection.apply(Change(kinds.REMOVED, scan.key, True) for scan in scans)
            founded = collection.log.about(collection.held_keys(one.key for one in entries), [kinds.ENTRY])
            collection.apply(Change(kinds.ENTRY_REMOVED, one.subject, True) for one in founded)
    return scans


def _named(collection: Collection, names: Iterable[str]) -> tuple[list[Scan], list[Fragment]]:
    """Find the scans that some names mean, and the fragments that they name as a whole."""
    scans: dict[str, Scan] = {}
    whole = {}
    for name in names:
        fragment, side = collection.fragment_and_side(name)
        if not side:
            whole[fragment.key] = fragment
        scans |= {scan.key: scan for scan in (collection.scans_named(name) if side else fragment.scans)}
    return list(scans.values()), list(whole.values())


def work_on(collection: Collection, scans: Sequence[Scan]) -> list[Step]:
    """The steps whose decisions are out of sight once these scans are removed."""
    keys = [*(scan.key for scan in scans), *collection.held_keys(_vanishing(collection, scans))]
    return list({one.step.id: one.step for one in collection.log.about(keys, _WORK)}.values())


def _vanishing(collection: Collection, scans: Sequence[Scan]) -> list[str]:
    """The keys of the fragments that have no scan but these."""
    fragments, keys = {scan.fragment_key for scan in scans}, {scan.key for scan in scans}
    staying = {scan.fragment_key for scan in collection.scans_held_by(fragments) if scan.key not in keys}
    return sorted(fragments - staying)
