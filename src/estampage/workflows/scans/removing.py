"""Taking scans out of a collection. Their originals, and all that was decided about them, are kept."""

from collections.abc import Iterable, Sequence

from estampage.collection import Change, Collection, Scan, Step, kinds
from estampage.collection.verdicts import JoinRecord
from estampage.messages import Message, listing

_WORK = (
    kinds.JOIN,
    kinds.DUPLICATE,
    kinds.OUTLINE,
    kinds.RIM,
    kinds.SIGN,
    kinds.SIGN_ORDER,
    kinds.TRANSCRIPTION,
)


def remove(
    collection: Collection, names: str | Iterable[str], *, author: str = "", note: str = ""
) -> list[Scan]:
    """Take out fragments, or single sides such as `合5549反`, as one step that can be undone.

    The step's summary names the joins and duplicates that go with them.
    """
    with collection.gate():
        named = (
            scan
            for name in ([names] if isinstance(names, str) else names)
            for scan in collection.scans_named(name)
        )
        scans = list({scan.key: scan for scan in named}.values())
        gone, labels = set(_vanishing(collection, scans)), listing([scan.label for scan in scans])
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
    return scans


def work_on(collection: Collection, scans: Sequence[Scan]) -> list[Step]:
    """The steps whose decisions are out of sight once these scans are removed."""
    keys = [*(scan.key for scan in scans), *collection.held_keys(_vanishing(collection, scans))]
    return list({one.step.id: one.step for one in collection.log.about(keys, _WORK)}.values())


def _vanishing(collection: Collection, scans: Sequence[Scan]) -> list[str]:
    """The keys of the fragments that have no scan but these."""
    fragments, keys = {scan.fragment_key for scan in scans}, {scan.key for scan in scans}
    staying = {scan.fragment_key for scan in collection.scans_held_by(fragments) if scan.key not in keys}
    return sorted(fragments - staying)
