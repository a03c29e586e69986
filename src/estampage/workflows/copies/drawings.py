"""The hand copy of a scan or of posed pieces: the machine's tracing, under what people have decided."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from estampage.cache import Job, Stage, pack_json
from estampage.collection import Collection, Scan, kinds
from estampage.collection.assemblies import Placement
from estampage.collection.kinds.copies import ConfirmedValue, ErasureValue, StrokeValue
from estampage.collection.outlines import OUTLINES, PICTURE, scan_outlines
from estampage.copies.drawing import HandCopy, Layer
from estampage.copies.network import MODEL
from estampage.copies.tracing import trace
from estampage.errors import EstampageError
from estampage.imaging.outlines import Outlined
from estampage.messages import tr, tr_later
from estampage.models import fingerprint
from estampage.progress import Progress, silent

SHORTEST_REMNANT_MM = 0.15


def _trace(scan: Scan, job: Job) -> HandCopy:
    return trace(job.get(PICTURE).grey, scan.dpi, job.get(OUTLINES))


def pack_copy(copy: HandCopy) -> bytes:
    """Write a copy's lines as JSON, in hundredths of a millimetre."""
    return pack_json([(layer, (100 * line).round().astype(int).tolist()) for layer, line in copy.lines()])


def _unpack(packed: bytes) -> HandCopy:
    return HandCopy.of((layer, np.array(line) / 100) for layer, line in json.loads(packed))


TRACING = Stage(
    "tracing",
    2,
    _trace,
    title=tr_later("Tracing"),
    needs=(PICTURE, OUTLINES),
    settings=lambda: fingerprint(MODEL),
    pack=pack_copy,
    unpack=_unpack,
    worth_processes=100,
)
"""The machine's copy of a scan, without anybody's edits."""


@dataclass
class CopyEdits:
    """What people have decided about one scan's copy. Strokes and erasures go by their ids."""

    strokes: dict[str, StrokeValue] = field(default_factory=dict)
    erasures: dict[str, ErasureValue] = field(default_factory=dict)
    confirmed: ConfirmedValue | None = None

    def __bool__(self) -> bool:
        """Tell whether anybody has drawn on the copy, erased from it or confirmed it."""
        return bool(self.strokes or self.erasures or self.confirmed)

    def unconfirmed(self) -> set[str]:
        """Return the ids of the edits that no confirmation includes."""
        return {*self.strokes, *self.erasures} - set(self.confirmed["edits"] if self.confirmed else ())


def copy_edits(collection: Collection, scans: Iterable[Scan]) -> dict[str, CopyEdits]:
    """Read the decisions on some scans' copies, by key. A scan without any gets an empty `CopyEdits`."""
    edits: dict[str, CopyEdits] = defaultdict(CopyEdits)
    for one in collection.log.about((scan.key for scan in scans), kinds.copies.KINDS):
        own = edits[one.key]
        if one.kind == kinds.COPY_CONFIRMED.name:
            own.confirmed = one.value
        else:
            (own.strokes if one.kind == kinds.COPY_STROKE.name else own.erasures)[one.item] = one.value
    return edits


def copied_scan(collection: Collection, name: Scan | str) -> Scan:
    """Find the scan whose copy a name means, as it now stands.

    That is the obverse's unless a side is named; then a confirmed or edited one; then a rubbing.
    """
    scans = collection.scans_named(name.key if isinstance(name, Scan) else name)
    return _preferred(scans, copy_edits(collection, scans))


def copies_to_print(collection: Collection, scans: Sequence[Scan]) -> list[Scan]:
    """Choose among some scans, for each side of each fragment, the one whose copy is worth printing.

    That is one that people worked on, of any medium. Else it is a rubbing, if the side has no scanned copy.
    """
    edits, sides = copy_edits(collection, scans), defaultdict(list)
    for scan in scans:
        sides[scan.fragment_key, scan.view[0]].append(scan)
    return [
        scan
        for own in sides.values()
        for scan in [_preferred(own, edits)]
        if edits[scan.key] or (scan.medium == "rubbing" and all(one.medium != "copy" for one in own))
    ]


def _preferred(scans: Sequence[Scan], edits: Mapping[str, CopyEdits]) -> Scan:
    """Pick the scan of the first side whose copy is confirmed, or else edited, or else of a rubbing."""

    def rank(scan: Scan) -> tuple[str, bool, bool, bool]:
        own = edits[scan.key]
        return scan.view[0], not own.confirmed, not own.unconfirmed(), scan.medium != "rubbing"

    return min(scans, key=rank)


def hand_copy(collection: Collection, name: Scan | str) -> HandCopy:
    """Return the copy of a fragment, of one side or of a scan, in millimetres from the scan's first pixel."""
    return scan_copy(collection, copied_scan(collection, name))


def scan_copies(
    collection: Collection, scans: Sequence[Scan], progress: Progress = silent
) -> Iterator[tuple[Scan, HandCopy | EstampageError]]:
    """Trace on every core what is not cached. Yields each scan with its copy, or its error, in order.

    A copy is in its scan's millimetres. One that was ever confirmed is not traced again.
    """
    edits = copy_edits(collection, scans)
    traced = TRACING.values(collection, [scan for scan in scans if not edits[scan.key].confirmed], progress)
    for scan in scans:
        if confirmed := edits[scan.key].confirmed:
            lines = ((layer, line) for layer, own in confirmed["lines_px"].items() for line in own)
            base: HandCopy | EstampageError = HandCopy.of(
                (layer, np.array(line) * scan.mm_per_px) for layer, line in lines
            )
        else:
            base = next(traced)[1]
        yield (
            scan,
            base if isinstance(base, EstampageError) else _edited(base, edits[scan.key], scan.mm_per_px),
        )


def scan_copy(collection: Collection, scan: Scan) -> HandCopy:
    """Return one scan's copy, in its millimetres. Raises `EstampageError` if it cannot be traced."""
    [(_, copy)] = scan_copies(collection, [scan])
    if isinstance(copy, EstampageError):
        raise copy
    return copy


def posed_copies(collection: Collection, pieces: Sequence[Placement]) -> list[HandCopy]:
    """Return each piece's copy, where the piece lies. A single piece stands for its whole scan."""
    import shapely

    posed = []
    for piece in pieces:
        copy = scan_copy(collection, piece.scan)
        outlines = scan_outlines(collection, piece.scan).outlines
        if len(outlines) > 1 and len(pieces) > 1:  # Each line goes with the nearest of the scan's pieces.
            own = np.argmin([np.abs(np.subtract(one.box_mm, piece.outline.box_mm)).sum() for one in outlines])
            edges = [shapely.polygons(one.points_mm) for one in outlines]
            lines = [
                (layer, line)
                for layer, line in copy.lines()
                if shapely.distance(edges, shapely.points(line[len(line) // 2])).argmin() == own
            ]
            copy = HandCopy.of(lines, confirmed=copy.confirmed)
        posed.append(copy.mapped(piece.pose.apply))
    return posed


def tracing_notes(outlined: Outlined) -> list[str]:
    """Say why a tracing may lack much of what the picture shows."""
    notes = [tr("Check the outline: {doubt}.", doubt=tr(outlined.doubt))] if outlined.doubt else []
    if outlined.medium == "photograph":
        notes.append(tr("Of a photograph, the machine draws only the outline."))
    return notes


def _edited(base: HandCopy, edits: CopyEdits, mm_per_px: float) -> HandCopy:
    """Apply to the traced or the confirmed lines every edit that is not already in them."""
    waiting = edits.unconfirmed()
    erasures = [one for id_, one in sorted(edits.erasures.items()) if id_ in waiting]
    lines = erased(base.lines(), erasures, mm_per_px)
    for id_, stroke in sorted(edits.strokes.items()):
        if id_ in waiting:
            drawn = stroke["layer"], np.array(stroke["line_px"]) * mm_per_px
            lines += erased([drawn], [one for one in erasures if id_ in one["strokes"]], mm_per_px)
    return HandCopy.of(lines, confirmed=bool(edits.confirmed) and not waiting)


def erased(
    lines_mm: list[tuple[Layer, np.ndarray]], erasures: Sequence[ErasureValue], mm_per_px: float
) -> list[tuple[Layer, np.ndarray]]:
    """Cut out of some lines what the erasers passed over. Lines that they missed are returned as they are."""
    if not erasures:
        return lines_mm
    import shapely

    swept = [
        shapely.buffer(
            shapely.linestrings(np.array(one["path_px"]) * mm_per_px), one["radius_px"] * mm_per_px
        )
        for one in erasures
    ]
    by_layer = {
        layer: shapely.union_all(
            [area for area, one in zip(swept, erasures, strict=True) if layer in one["layers"]]
        )
        for layer in {layer for layer, _ in lines_mm}
    }
    shapely.prepare(list(by_layer.values()))
    left = []
    for layer, line in lines_mm:
        if not by_layer[layer].intersects(whole := shapely.linestrings(line)):
            left.append((layer, line))
            continue
        parts = shapely.get_parts(shapely.line_merge(whole.difference(by_layer[layer])))
        left += [
            (layer, shapely.get_coordinates(part)) for part in parts if part.length > SHORTEST_REMNANT_MM
        ]
    return left
