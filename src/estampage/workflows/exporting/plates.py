"""A join or a group as a plate, or as a layered file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.exchange.faces import Face, Layer, cut_layer, lay_out
from estampage.exchange.openraster import write_openraster
from estampage.exchange.plates import RASTER_FORMATS, Plate, letter, write_plate
from estampage.imaging.geometry import Pose
from estampage.workflows.joins.assemblies import Placement, assemblies
from estampage.workflows.joins.verdicts import read_verdicts
from estampage.workflows.light_table.other_side import other_side
from estampage.workflows.scans.outlines import scan_picture

PLATE_SUFFIXES = (".pdf", *RASTER_FORMATS, ".ora")
LOOSE_FIT_MM = 1.5
_TITLES = {"obverse": "正 obverse", "reverse": "反 reverse"}


@dataclass(frozen=True)
class _OtherFace:
    face: Face
    scans: list[Scan]
    note: str


def export_plate(
    collection: Collection, names: str | Sequence[str], path: Path | str, *, dpi: int | None = None
) -> Plate:
    """Draw the whole group of one fragment, or only the named members of a group, in that order."""
    names, path = [names] if isinstance(names, str) else names, Path(path)
    ids = list(dict.fromkeys(collection.fragment(name).id for name in names))
    layouts = [one for one in assemblies(collection) if set(ids) <= {piece.scan.fragment for piece in one}]
    if not layouts:
        what = (
            f"{ids[0]} has no accepted join"
            if len(ids) == 1
            else f"No accepted joins connect {', '.join(ids)}"
        )
        raise EstampageError(f"{what} with a pose. `estampage accept` records one.")
    layout = max(layouts, key=lambda one: (len(one), not any(piece.scan.side == "reverse" for piece in one)))
    first = [piece for id_ in ids for piece in layout if piece.scan.fragment == id_]
    rest = sorted((piece for piece in layout if piece not in first), key=lambda piece: piece.scan.fragment)
    return export_placements(collection, first + rest if len(ids) == 1 else first, path, dpi=dpi)


def export_placements(
    collection: Collection, pieces: Sequence[Placement], path: Path, *, dpi: int | None = None
) -> Plate:
    """Draw any posed pieces, accepted or not, with the largest upright. The suffix picks the format."""
    if path.suffix.lower() not in PLATE_SUFFIXES:
        raise EstampageError(f"{path}: a plate's name ends in {', '.join(PLATE_SUFFIXES)}")
    dpi = dpi or round(np.clip(max(piece.scan.dpi for piece in pieces), 300, 600))
    upright = Pose(-max(pieces, key=lambda piece: piece.outline.area_mm2).pose.angle)
    pieces = [Placement(piece.scan, piece.outline, upright @ piece.pose) for piece in pieces]
    shown = "reverse" if any(piece.scan.side == "reverse" for piece in pieces) else "obverse"
    layers = [_layer(collection, number, piece, dpi) for number, piece in enumerate(pieces)]
    faces, scans = [lay_out(_TITLES[shown], layers, dpi)], [piece.scan for piece in pieces]
    notes = [
        " / ".join(f"{letter(number)}\N{NO-BREAK SPACE}{scan.label}" for number, scan in enumerate(scans))
    ]
    if other := _other_face(collection, pieces, "obverse" if shown == "reverse" else "reverse", dpi):
        faces.insert(1 if shown == "obverse" else 0, other.face)
        scans += other.scans
        notes.append(other.note)
    notes += _scale_notes(scans) + _credits(scans)
    plate = Plate(faces, _caption(collection, pieces), notes, not any(scan.unscaled for scan in scans))
    if path.suffix.lower() == ".ora":
        write_openraster(path, faces)
    else:
        write_plate(path, plate)
    return plate


def _layer(collection: Collection, number: int, piece: Placement, dpi: float) -> Layer:
    scan, picture = piece.scan, scan_picture(collection, piece.scan)
    pixels = picture.colour if scan.medium == "photograph" and picture.colour is not None else picture.grey
    return cut_layer(
        f"{letter(number)} {scan.label}", pixels, scan.mm_per_px, piece.outline.points_mm, piece.pose, dpi
    )


def _other_face(
    collection: Collection, pieces: Sequence[Placement], side: str, dpi: float
) -> _OtherFace | None:
    """The assembly turned over from left to right, if any piece has a scan of that side."""
    layers, used, loose = [], [], []
    for number, piece in enumerate(pieces):
        if (other := other_side(collection, piece, side)) is None:
            mirrored = piece.pose.apply(piece.outline.points_mm) * [-1, 1]
            layers.append(cut_layer("", None, 1, mirrored, Pose(), dpi))
            continue
        layers.append(_layer(collection, number, other.placement, dpi))
        used.append(other.placement.scan)
        if other.gap_mm > LOOSE_FIT_MM:
            loose.append(letter(number))
    if not used:
        return None
    caveat = f", only roughly for {', '.join(loose)}" if loose else ""
    return _OtherFace(
        lay_out(_TITLES[side], layers, dpi), used, f"The {side} is placed by its outlines{caveat}."
    )


def _caption(collection: Collection, pieces: Sequence[Placement]) -> str:
    """`A+B`, and `A-B` for a piece that was accepted only as a distant join."""
    joins = [one for one in read_verdicts(collection) if one.status == "accepted"]
    ids = {piece.scan.fragment for piece in pieces}
    caption, before = "", set[str]()
    for scan in {piece.scan.key: piece.scan for piece in pieces}.values():
        own = [one for one in joins if scan.fragment in one.pair and one.pair <= ids]
        links = [one for one in own if one.pair & before] or own
        sign = "-" if links and not any(one.touching for one in links) else "+"
        caption += (sign if caption else "") + scan.label
        before.add(scan.fragment)
    return caption


def _scale_notes(scans: Sequence[Scan]) -> list[str]:
    if any(scan.unscaled for scan in scans):
        return ["Not to scale: the size of the photographs is unknown."]
    assumed = [scan.label for scan in scans if scan.dpi_source == "assumed"]
    which = f" for {', '.join(assumed)}" if len(assumed) < len(scans) else ""
    return [f"The scale is only assumed{which}."] if assumed else []


def _credits(scans: Sequence[Scan]) -> list[str]:
    lines = (". ".join(filter(None, map(scan.metadata.get, ("attribution", "rights")))) for scan in scans)
    return list(dict.fromkeys(filter(None, lines)))
