"""Bringing removed scans back, with all that was decided about them."""

from collections.abc import Iterable

from estampage.collection import Change, Collection, Scan, kinds
from estampage.errors import EstampageError
from estampage.messages import Message, listing, tr
from estampage.workflows.scans.identity import give_way


def restore(collection: Collection, keys: Iterable[str], *, author: str = "") -> list[Scan]:
    """Take removed scans, or fragments without pictures, back in by their keys, as one step.

    Returns the scans. A fragment whose id has gone to another comes back under a free one.
    """
    with collection.gate():
        keys = list(keys)
        scans = [one for one in collection.scans_by_key(keys, removed=True).values() if one.removed]
        fragments = collection.held_keys(collection.holders(keys).values())
        entries = [one.subject for one in collection.log.about(fragments, [kinds.ENTRY_REMOVED]) if one.value]
        if not (scans or entries):
            raise EstampageError(tr("There is no removed scan to restore."))
        labels = [scan.label for scan in scans] or [collection.own_id(key) for key in entries]
        with collection.step(Message("Restore {scans}", {"scans": listing(labels)}), author=author):
            collection.apply(Change(kinds.REMOVED, scan.key, False) for scan in scans)
            collection.apply(Change(kinds.ENTRY_REMOVED, key, False) for key in entries)
            give_way(collection, collection.holders(keys).values())
    return scans
