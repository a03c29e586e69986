"""The decisions that give a side its text and its cells. The page and the tables all come through here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from estampage.collection import Change, Collection, Decision, Fragment, Scan, item_subject, kinds
from estampage.names import Side, side_or_obverse


def text_decisions(collection: Collection, fragment_key: str, side: Side) -> list[Decision[Any]]:
    """Return the standing texts of a side, of every source and of every fragment merged into this one."""
    texts = collection.log.about(collection.held_keys([fragment_key]), [kinds.TRANSCRIPTION])
    return [one for one in texts if kinds.side_and_item(one.item)[0] == side_or_obverse(side)]


def text_changes(
    collection: Collection, fragment: Fragment, side: Side, lines: Sequence[str], source: str = ""
) -> list[Change]:
    """Return the decisions that make `lines` one source's whole text of a side. No lines withdraw it."""
    standing = fragment.side(side).transcriptions.get(source, ())
    if tuple(lines) == standing:
        return []
    subject = kinds.side_subject(fragment.key, side, source)
    # Fragments that were merged into this one brought their own texts.
    others = [
        Change(kinds.TRANSCRIPTION, one.subject, None)
        for one in (text_decisions(collection, fragment.key, side) if standing else ())
        if kinds.side_and_item(one.item)[1] == source and (one.subject != subject or not lines)
    ]
    return [*others, Change(kinds.TRANSCRIPTION, subject, list(lines))] if lines else others


def cell_changes(fragment: Fragment, side: Side, cells: Mapping[str, str]) -> list[Change]:
    """Return the decisions that give one side these cells. An empty cell clears its column.

    They go to the side's scans, and so follow them. A side without scans keeps them for those that come.
    """
    if scans := fragment.scans_of(side):
        return [
            Change(kinds.METADATA, item_subject(scan.key, column), cell)
            for scan in scans
            for column, cell in cells.items()
            if scan.metadata.get(column, "") != cell
        ]
    shared = fragment.metadata if side_or_obverse(side) == fragment.main_side else {}
    standing = shared | fragment.side(side).notes
    return [
        Change(kinds.SIDE_CELL, kinds.side_subject(fragment.key, side, column), cell)
        for column, cell in cells.items()
        if not cell or standing.get(column) != cell
    ]


def set_sides(collection: Collection, sides: Mapping[str, Side]) -> None:
    """Within a step: give scans, by key, other sides. Their texts follow them."""
    before = collection.scans_by_key(sides).values()
    collection.apply(Change(kinds.SIDE, scan.key, sides[scan.key]) for scan in before)
    carry_texts(collection, before)


def carry_texts(collection: Collection, before: Iterable[Scan]) -> None:
    """Within a step: let texts follow the scans, given as they were, that changed their side or fragment.

    A text follows the last scan to leave its side. One that was there before the scan belongs to the number,
    not to the picture, and stays.
    """
    before = list(before)
    now = collection.scans_by_key(scan.key for scan in before)
    holders = collection.holders(scan.fragment_key for scan in before)
    texts = collection.log.about(collection.held_keys(holders.values()), [kinds.TRANSCRIPTION])
    if not texts:
        return

    def place(scan: Scan) -> tuple[str, Side]:
        return holders.get(scan.fragment_key, scan.fragment_key), side_or_obverse(scan.side)

    kept = {place(scan) for scan in collection.scans_held_by(holders.values()) if scan.key not in now}
    kept |= {place(scan) for scan in before if place(scan) == place(now[scan.key])}
    leaving = {place(scan): now[scan.key] for scan in before if place(scan) not in kept}
    owners, carried = collection.holders(one.key for one in texts), []
    for one in texts:
        side, source = kinds.side_and_item(one.item)
        scan = leaving.get((owners[one.key], side))
        if scan and one.id > collection.version(kinds.SCAN, scan.key):
            carried.append((one, scan, source))
    collection.apply(Change(kinds.TRANSCRIPTION, one.subject, None) for one, _, _ in carried)
    for one, scan, source in carried:
        (fragment,) = collection.fragments([scan.fragment_key])
        there = fragment.side(scan.side).transcriptions.get(source, ())
        lines = [*there, *(line for line in one.value if line not in there)]
        collection.apply(text_changes(collection, fragment, scan.side, lines, source))
