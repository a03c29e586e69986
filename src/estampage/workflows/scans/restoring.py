"""Bringing removed scans back, with all that was decided about them."""

from collections.abc import Iterable

from estampage.collection import Change, Collection, Scan, kinds
from estampage.errors import EstampageError
from estampage.messages import Message, listing, tr


def restore(collection: Collection, scan_keys: Iterable[str], *, author: str = "") -> list[Scan]:
    """Take removed scans back in, as one step. The gate refuses it if their names now mean another bone."""
    with collection.gate():
        scans = [one for one in collection.scans_by_key(scan_keys, removed=True).values() if one.removed]
        if not scans:
            raise EstampageError(tr("There is no removed scan to restore."))
        summary = Message("Restore {scans}", {"scans": listing([scan.label for scan in scans])})
        with collection.step(summary, author=author):
            collection.apply(Change(kinds.REMOVED, scan.key, False) for scan in scans)
    return scans
