"""Renaming, merging and splitting fragments, and setting what a scan shows.

Decisions name scans by their keys, so every join, outline and reading follows its scan.
"""

import math
from collections.abc import Sequence

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.scale import DPI_RANGE
from estampage.names import Side
from estampage.progress import Progress, silent
from estampage.workflows.joins.verdicts import read_verdicts

LONGEST_ID = 200
SHORTEST_RULER_PX = 10


def rename(collection: Collection, id_: str, new_id: str, *, author: str = "") -> None:
    with collection.action(f"Rename {id_} to {new_id}", author=author):
        _move(collection, collection.fragment(id_).scans, _free_id(collection, new_id))


def split(collection: Collection, scan: Scan, new_id: str, *, author: str = "") -> None:
    """Make one scan of a fragment a fragment of its own."""
    with collection.action(f"Split {new_id} off {scan.fragment}", author=author):
        if len(collection.scans_of(scan.fragment)) < 2:
            raise EstampageError(f"{scan.fragment} has only this scan. Rename it instead.")
        _move(collection, [scan], _free_id(collection, new_id))


def merge(collection: Collection, names: Sequence[str], *, author: str = "") -> None:
    """Make several fragments one, under the first one's id. The other ids become its aliases."""
    with collection.action(f"Merge {', '.join(names)}"[:200], author=author):
        kept, *others = {(one := collection.fragment(name)).id: one for name in names}.values()
        if not others:
            raise EstampageError("Merging needs two different fragments.")
        ids = {kept.id, *(other.id for other in others)}
        for verdict in read_verdicts(collection):
            if verdict.status in ("accepted", "known") and len(verdict.pair & ids) == 2:
                pair = f"{verdict.a.fragment}+{verdict.b.fragment}"
                raise EstampageError(f"{pair} is a join of two pieces. Retract it before merging them.")
        for other in others:
            _move(collection, other.scans, kept.id)
            for scan in other.scans:
                collection.decide("scan.aliases", scan.key, list(dict.fromkeys([*scan.aliases, other.id])))


def set_aliases(collection: Collection, id_: str, aliases: Sequence[str], *, author: str = "") -> None:
    wanted = list(dict.fromkeys(_checked_id(alias) for alias in aliases if alias.strip()))
    with collection.action(f"Set the aliases of {id_}", author=author):
        fragment = collection.fragment(id_)
        # An alias stays with the scan that brought it, in case the fragment is split again.
        new = [alias for alias in wanted if alias not in fragment.aliases]
        for scan in fragment.scans:
            own = [alias for alias in scan.aliases if alias in wanted]
            collection.decide("scan.aliases", scan.key, own + new)


def describe_scans(
    collection: Collection,
    scans: Sequence[Scan],
    *,
    side: Side | None = None,
    medium: str | None = None,
    dpi: float | None = None,
    author: str = "",
    progress: Progress = silent,
) -> None:
    """Set the side, medium or scale of any number of scans, as one step. None leaves a field alone."""
    fields = {"side": side, "medium": medium, "dpi": dpi}
    changes = {name: value for name, value in fields.items() if value is not None}
    if not (changes and scans):
        raise EstampageError("There is nothing to change.")
    if dpi is not None and not DPI_RANGE[0] <= dpi <= DPI_RANGE[1]:
        raise EstampageError(f"{dpi:g} dpi is not between {DPI_RANGE[0]:g} and {DPI_RANGE[1]:,g}.")
    whom = scans[0].label if len(scans) == 1 else f"{len(scans):,} scans"
    with collection.action(f"Set the {' and '.join(changes)} of {whom}", author=author):
        for done, scan in enumerate(scans):
            progress("Writing", done, len(scans))
            for name, value in (changes | ({"dpi_source": "person"} if dpi else {})).items():
                collection.decide(f"scan.{name}", scan.key, value)


def ruler_dpi(start_px: Sequence[float], end_px: Sequence[float], length_mm: float) -> float:
    """The resolution at which two points of a scan are `length_mm` apart."""
    length_px = math.dist(start_px, end_px)
    if length_px < SHORTEST_RULER_PX or length_mm <= 0:
        raise EstampageError("Choose two points that lie well apart, and give their distance.")
    return round(length_px / length_mm * MM_PER_INCH, 1)


def _move(collection: Collection, scans: Sequence[Scan], id_: str) -> None:
    for scan in scans:
        collection.decide("scan.fragment", scan.key, id_)


def _free_id(collection: Collection, typed: str) -> str:
    if collection.scans_of(id_ := _checked_id(typed)):
        raise EstampageError(f"There is a fragment {id_} already. Merge the two if they are one piece.")
    return id_


def _checked_id(typed: str) -> str:
    if not 0 < len(id_ := " ".join(typed.split())) <= LONGEST_ID:
        raise EstampageError(f"An id needs from 1 to {LONGEST_ID} characters.")
    return id_
