"""A person's corrections to fragments and scans. Each is one step of the history."""

import math
from collections.abc import Mapping, Sequence

from estampage.collection import Change, Collection, Scan, kinds
from estampage.collection.kinds.scans import ScaleValue
from estampage.errors import EstampageError
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.scale import DPI_RANGE
from estampage.messages import Message, listing, tr
from estampage.names import Side, identity_key
from estampage.progress import Progress, silent
from estampage.workflows.scans.identity import (
    checked_id,
    give_ids,
    merge_fragments,
    refuse_name_of_side,
    rename_fragment,
    set_aliases_of,
)
from estampage.workflows.scans.sides import cell_changes, set_sides

SHORTEST_RULER_PX = 10
HAND_SET = ("person", "table")
"""The sources of a scale that somebody gave for that very scan."""


def rename(collection: Collection, name: str, new_id: str, *, author: str = "") -> None:
    """Give a fragment another id, or confirm a doubtful one. The old id still finds it."""
    with collection.gate():
        fragment, new_id = collection.fragment(name), checked_id(new_id)
        refuse_name_of_side(collection, new_id)
        with collection.step(
            Message("Rename {old} to {new}", {"old": fragment.id, "new": new_id}), author=author
        ):
            rename_fragment(collection, fragment.key, new_id)


def split(collection: Collection, scan: Scan, new_id: str, *, author: str = "") -> None:
    """Make one scan of a fragment a fragment of its own. Joins in which it is posed go with it."""
    with collection.gate():
        scan, new_id = collection.scan(scan.key), checked_id(new_id)
        if len(collection.scans_of(scan.fragment)) < 2:
            raise EstampageError(tr("{id} has only this scan. Rename it instead.", id=scan.fragment))
        if identity_key(new_id) == identity_key(scan.fragment):
            raise EstampageError(tr("The scan needs another id than {id}.", id=scan.fragment))
        refuse_name_of_side(collection, new_id)
        with collection.step(
            Message("Split {new} off {old}", {"new": new_id, "old": scan.fragment}), author=author
        ):
            give_ids(collection, {scan.key: new_id}, as_sides=False)


def merge(collection: Collection, names: Sequence[str], *, author: str = "") -> None:
    """Make several fragments one, under the first one's id. The other ids become its aliases.

    Each side has the inscriptions of all. Where their metadata differ, the first one's counts, and the
    others' stays on their scans.
    """
    with collection.gate():
        fragments = list({(one := collection.fragment(name)).key: one for name in names}.values())
        if len(fragments) < 2:
            raise EstampageError(tr("Merging needs two different fragments."))
        with collection.step(
            Message("Merge {ids}", {"ids": listing([one.id for one in fragments])}), author=author
        ):
            merge_fragments(collection, [one.key for one in fragments])


def set_aliases(
    collection: Collection,
    name: str,
    aliases: Sequence[str],
    *,
    seen: Sequence[str] | None = None,
    author: str = "",
) -> None:
    """Set a fragment's aliases. Given those that the person had `seen`, any added elsewhere since stay."""
    wanted = list(dict.fromkeys(checked_id(alias) for alias in aliases if alias.strip()))
    with collection.gate():
        fragment = collection.fragment(name)
        seen = fragment.aliases if seen is None else seen
        added = [alias for alias in wanted if alias not in (*seen, *fragment.aliases)]
        for alias in added:
            refuse_name_of_side(collection, alias)
        with collection.step(Message("Set the aliases of {id}", {"id": fragment.id}), author=author):
            set_aliases_of(collection, fragment, added, (alias for alias in seen if alias not in wanted))


def set_notes(
    collection: Collection,
    name: str,
    cells: Mapping[str, str],
    *,
    seen: Mapping[str, str] | None = None,
    author: str = "",
) -> None:
    """Set cells, such as `note`, of the side that a name gives, or else of the fragment's `main_side`.

    An empty cell clears its column. With `seen`, the notes that the person was shown, it raises
    `EstampageError` if one of them has changed meanwhile.
    """
    cells = {checked_id(column): cell.strip() for column, cell in cells.items()}
    with collection.gate():
        fragment, side = collection.fragment_and_side(name)
        own = fragment.side(side or fragment.main_side)
        if any(
            own.notes.get(column, "") not in (cell, cells.get(column))
            for column, cell in (seen or {}).items()
        ):
            raise EstampageError(tr("This was changed elsewhere meanwhile. Look again at how it now stands."))
        with collection.step(
            Message("Set the notes of {id}", {"id": fragment.label(own.side)}), author=author
        ):
            collection.apply(cell_changes(fragment, own.side, cells))


def describe_scans(
    collection: Collection,
    scans: Sequence[Scan],
    *,
    side: Side | None = None,
    medium: str | None = None,
    dpi: float | None = None,
    rest_of_book: Sequence[Scan] = (),
    author: str = "",
    progress: Progress = silent,
) -> list[Scan]:
    """Set the side, medium or scale of any number of scans, as one step. None leaves a field alone.

    The `rest_of_book` gets them too, but keeps known sides and each scan's own scale, such as its ruler's.
    One scale is never given to both photographs and other scans. Returns the scans that kept something.
    """
    if (side, medium, dpi) == (None, None, None) or not (scans or rest_of_book):
        raise EstampageError(tr("There is nothing to change."))
    with collection.gate():
        chosen = {scan.key for scan in scans}
        present = collection.scans_by_key(one.key for one in (*scans, *rest_of_book)).values()
        changes, sides, kept = [], {}, {}
        is_for_photographs = all(scan.medium == "photograph" for scan in scans or present)
        for scan in present:
            alone = scan.key in chosen
            if side is not None and side != scan.side:
                if alone or not scan.side:
                    sides[scan.key] = side
                else:
                    kept[scan.key] = scan
            if medium is not None and medium != scan.medium:
                changes.append(Change(kinds.MEDIUM, scan.key, medium))
            is_alike = medium or (scan.medium == "photograph") == is_for_photographs
            if dpi is not None and is_alike and (alone or scan.dpi_source not in (*HAND_SET, "ruler")):
                scale = ScaleValue(dpi=checked_dpi(dpi), source="person" if alone else "book")
                changes.append(Change(kinds.SCALE, scan.key, scale))
            elif dpi is not None and dpi != scan.dpi:
                kept[scan.key] = scan
        progress(tr("Writing"), 0, len(present))
        changed = {change.subject for change in changes} | sides.keys()
        whom = {"scan": listing([scan.label for scan in present if scan.key in changed or not changed])}
        if dpi is not None:
            summary = Message("Set the dpi of {scan}", dict(whom))
        elif side is not None:
            summary = Message("Set the side of {scan}", dict(whom))
        else:
            summary = Message("Set the medium of {scan}", dict(whom))
        with collection.step(summary, author=author):
            collection.apply(changes)
            set_sides(collection, sides)
    return list(kept.values())


def ruler_dpi(start_px: Sequence[float], end_px: Sequence[float], length_mm: float) -> float:
    """The resolution at which two points of a scan are `length_mm` apart."""
    length_px = math.dist(start_px, end_px)
    if length_px < SHORTEST_RULER_PX or length_mm <= 0:
        raise EstampageError(tr("Choose two points that lie well apart, and give their distance."))
    return round(length_px / length_mm * MM_PER_INCH, 1)


def checked_dpi(dpi: float) -> float:
    if not DPI_RANGE[0] <= dpi <= DPI_RANGE[1]:
        raise EstampageError(
            tr(
                "{dpi:g} dpi is not between {least:g} and {most:,g}",
                dpi=dpi,
                least=DPI_RANGE[0],
                most=DPI_RANGE[1],
            )
        )
    return float(dpi)
