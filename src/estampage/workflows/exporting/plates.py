"""A join or a group as a plate, or as a layered file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.assemblies import Placement, assemblies
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.exchange.faces import Face, Layer, cut_layer, lay_out
from estampage.exchange.openraster import write_openraster
from estampage.exchange.plates import RASTER_FORMATS, Plate, letter, write_plate
from estampage.imaging.geometry import Pose
from estampage.messages import Language, current_language, enumeration, speaking, tr
from estampage.workflows.exporting.captions import cited_label, record_caption
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.pictures import join_placements
from estampage.workflows.light_table.other_side import other_side
from estampage.workflows.light_table.seams import measure_seams

PLATE_SUFFIXES = (".pdf", *RASTER_FORMATS, ".ora")
LOOSE_FIT_MM = 1.5


def export_plate(
    collection: Collection,
    names: str | Sequence[str] | Join,
    path: Path | str,
    *,
    dpi: int | None = None,
    caption: str | None = None,
    language: Language | None = None,
) -> Plate:
    """Draw the whole group of one fragment, or only the named members of a group, in that order; or a `Join`.

    The largest piece stands upright. Raises `EstampageError` unless accepted joins hold the named in place.
    """
    laid = join_placements(collection, names) if isinstance(names, Join) else _as_accepted(collection, names)
    return export_placements(collection, upright(laid), path, dpi=dpi, caption=caption, language=language)


def _as_accepted(collection: Collection, names: str | Sequence[str]) -> list[Placement]:
    """Lay out the group of one fragment, or the named members, as the accepted joins hold them."""
    fragments = {(one := collection.fragment(name)).key: one for name in named_pieces(collection, names)}
    layouts = [
        layout
        for layout in assemblies(collection, fragments)
        if set(fragments) <= {piece.scan.fragment_key for piece in layout}
    ]
    if not layouts:
        ids = enumeration(one.id for one in fragments.values())
        if len(fragments) == 1:
            raise EstampageError(tr("{id} has no accepted join with a pose. Accept one first.", id=ids))
        raise EstampageError(tr("No accepted joins with a pose connect {ids}. Accept them first.", ids=ids))
    layout = max(layouts, key=lambda one: (len(one), not any(piece.scan.side == "reverse" for piece in one)))
    first = [piece for key in fragments for piece in layout if piece.scan.fragment_key == key]
    rest = sorted((piece for piece in layout if piece not in first), key=lambda piece: piece.scan.fragment)
    return first + rest if len(fragments) == 1 else first


def export_placements(
    collection: Collection,
    pieces: Sequence[Placement],
    path: Path | str,
    *,
    dpi: int | None = None,
    caption: str | None = None,
    language: Language | None = None,
) -> Plate:
    """Draw any posed pieces, accepted or not, just as they lie. The suffix picks the format."""
    path = Path(path)
    if path.suffix.lower() not in PLATE_SUFFIXES:
        raise EstampageError(
            tr("{path}: a plate's name ends in {suffixes}", path=path, suffixes=enumeration(PLATE_SUFFIXES))
        )
    with speaking(language or current_language()):
        plate = draw_plate(collection, pieces, dpi=dpi, caption=caption)
    if path.suffix.lower() == ".ora":
        write_openraster(path, plate.faces)
    else:
        write_plate(path, plate)
    return plate


def named_pieces(collection: Collection, names: str | Sequence[str]) -> list[str]:
    """The names, where one text may also be a caption such as `A+B-C`."""
    names = [names] if isinstance(names, str) else list(names)
    if not names:
        raise EstampageError(tr("Name at least one fragment."))
    if len(names) > 1 or _is_name(collection, names[0]):
        return names
    # A hyphen may be part of an id, so it parts two only where the whole is none and each part is one.
    return [
        part
        for name in names[0].split("+")
        for parts in [name.split("-")]
        for part in (
            parts
            if not _is_name(collection, name) and all(_is_name(collection, one) for one in parts)
            else [name]
        )
    ]


def _is_name(collection: Collection, name: str) -> bool:
    try:
        return bool(collection.fragment(name))
    except EstampageError:
        return False


def upright(pieces: Sequence[Placement]) -> list[Placement]:
    """The pieces turned as one, so that the largest stands as in its scan."""
    turn = Pose(-max(pieces, key=lambda piece: piece.outline.area_mm2).pose.angle)
    return [piece.moved(turn) for piece in pieces]


def draw_plate(
    collection: Collection, pieces: Sequence[Placement], *, dpi: int | None = None, caption: str | None = None
) -> Plate:
    """The pieces' faces with all their lettering. Without a `caption`, it says what is on record."""
    dpi = dpi or round(np.clip(max(piece.scan.dpi for piece in pieces), 300, 600))
    shown = "reverse" if any(piece.scan.side == "reverse" for piece in pieces) else "obverse"
    layers = [_layer(collection, number, piece, dpi) for number, piece in enumerate(pieces)]
    faces, scans = [lay_out(_title(shown), layers, dpi)], [piece.scan for piece in pieces]
    key = " / ".join(
        f"{letter(number)}\N{NO-BREAK SPACE}{cited_label(scan)}" for number, scan in enumerate(scans)
    )
    letters = {piece: letter(number) for number, piece in enumerate(pieces)}
    seams = measure_seams(collection, pieces)
    notes = [words for seam in seams for words in seam.warnings(letters[seam.a], letters[seam.b])]
    notes += [tr("Where pieces overlap, they are hatched.")] * bool(faces[0].overlaps)
    hidden = "obverse" if shown == "reverse" else "reverse"
    if turned := _other_face(collection, pieces, hidden, dpi):
        faces.insert(1 if shown == "obverse" else 0, turned[0])
        scans += turned[1]
        notes += turned[2]
    return Plate(
        faces,
        record_caption(collection, pieces) if caption is None else caption,
        key,
        notes + _scale_notes(scans),
        _credits(scans),
        scale_bar=not any(scan.unscaled for scan in scans),
    )


def _title(side: str) -> str:
    return tr("正 obverse") if side == "obverse" else tr("反 reverse")


def _layer(collection: Collection, number: int, piece: Placement, dpi: float) -> Layer:
    scan, picture = piece.scan, scan_picture(collection, piece.scan)
    pixels = picture.colour if scan.medium == "photograph" and picture.colour is not None else picture.grey
    return cut_layer(f"{letter(number)} {scan.label}", pixels, scan.mm_per_px, piece.outline, piece.pose, dpi)


def _other_face(
    collection: Collection, pieces: Sequence[Placement], side: str, dpi: float
) -> tuple[Face, list[Scan], list[str]] | None:
    """The assembly turned over from left to right, its scans and its notes, if any piece has that side."""
    layers, used, loose = [], [], []
    for number, piece in enumerate(pieces):
        if (other := other_side(collection, piece, side)) is None:
            mirrored = piece.laid.mapped(lambda ring: ring * [-1, 1])
            layers.append(cut_layer("", None, 1, mirrored, Pose(), dpi))
            continue
        layers.append(_layer(collection, number, other.placement, dpi))
        used.append(other.placement.scan)
        if other.gap_mm > LOOSE_FIT_MM:
            loose.append(letter(number))
    if not used:
        return None
    face = lay_out(_title(side), layers, dpi)
    notes = [
        tr("The reverse is placed by its outlines.")
        if side == "reverse"
        else tr("The obverse is placed by its outlines.")
    ]
    notes += [tr("They agree only roughly for {pieces}.", pieces=enumeration(loose))] if loose else []
    notes += [
        tr(
            "There, {a} and {b} overlap by {area:.0f} mm².",
            a=letter(one.a),
            b=letter(one.b),
            area=one.area_mm2,
        )
        for one in face.overlaps
    ]
    return face, used, notes


def _scale_notes(scans: Sequence[Scan]) -> list[str]:
    if any(scan.unscaled for scan in scans):
        return [tr("Not to scale: the size of the photographs is unknown.")]
    assumed = [cited_label(scan) for scan in scans if scan.dpi_source == "assumed"]
    if len(assumed) == len(scans):
        return [tr("The scale is only assumed.")]
    return [tr("The scale is only assumed for {scans}.", scans=enumeration(assumed))] if assumed else []


def _credits(scans: Sequence[Scan]) -> list[str]:
    lines = (". ".join(filter(None, map(scan.metadata.get, ("attribution", "rights")))) for scan in scans)
    return list(dict.fromkeys(filter(None, lines)))
