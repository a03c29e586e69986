"""A piece, a join or a group as a plate, or as a layered file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.assemblies import Placement, assemblies
from estampage.collection.outlines import scan_outlines, scan_picture
from estampage.errors import EstampageError
from estampage.exchange.documents import Size
from estampage.exchange.faces import Face, Layer, cut_layer, lay_out
from estampage.exchange.lettering import Lettering
from estampage.exchange.openraster import write_openraster
from estampage.exchange.plates import RASTER_FORMATS, Plate, letter, write_plate
from estampage.exchange.printed_copies import PAD_MM, fine_picture
from estampage.imaging.geometry import MM_PER_INCH, Pose
from estampage.messages import Language, current_language, enumeration, speaking, tr
from estampage.names import Side
from estampage.workflows.copies.drawings import copies_to_print, posed_copies
from estampage.workflows.exporting.captions import cited, cited_label, record_caption
from estampage.workflows.exporting.sign_pictures import SignPictures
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
    fonts: Sequence[str | Path] = (),
    alone: bool = False,
    copy: bool = False,
) -> Plate:
    """Draw the whole group of one fragment, or only the named members of a group, in that order; or a `Join`.

    A fragment that no pose holds in a group is drawn by itself, and so is any with `alone`. The largest piece
    stands upright. `copy` adds the hand copy. `fonts` are files or installed fonts for rare signs.
    Raises `EstampageError` if several are named and accepted joins do not hold them in place.
    """
    if isinstance(names, Join):
        laid = join_placements(collection, names)
    else:
        laid = as_accepted(collection, names, alone=alone)
    return export_placements(
        collection, upright(laid), path, dpi=dpi, caption=caption, language=language, fonts=fonts, copy=copy
    )


def as_scanned(collection: Collection, scan: Scan) -> Placement:
    """Lay a scan's largest piece as it stands there. Raises `EstampageError` if it has no outline."""
    if not (outlines := scan_outlines(collection, scan).outlines):
        raise EstampageError(tr("{scan} has no outline.", scan=scan.label))
    return Placement(scan, outlines[0], Pose())


def as_accepted(
    collection: Collection, names: str | Sequence[str], *, alone: bool = False
) -> list[Placement]:
    """Lay out the group of one fragment, or the named members, as the accepted joins hold them.

    A single fragment that none holds, or that is to be `alone`, stands as in its scan.
    """
    names = named_pieces(collection, names)
    fragments = {(one := collection.fragment(name)).key: one for name in names}
    layouts = [
        layout
        for layout in assemblies(collection, fragments)
        if set(fragments) <= {piece.scan.fragment_key for piece in layout}
    ]
    if alone and len(fragments) > 1:
        raise EstampageError(tr("Name one fragment to be drawn alone."))
    if len(fragments) == 1 and (alone or not layouts):
        return [as_scanned(collection, collection.scans_named(names[0])[0])]
    if not layouts:
        ids = enumeration(one.id for one in fragments.values())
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
    fonts: Sequence[str | Path] = (),
    copy: bool = False,
) -> Plate:
    """Draw any posed pieces, accepted or not, just as they lie. The suffix picks the format."""
    path = Path(path)
    if path.suffix.lower() not in PLATE_SUFFIXES:
        raise EstampageError(
            tr("{path}: a plate's name ends in {suffixes}", path=path, suffixes=enumeration(PLATE_SUFFIXES))
        )
    with speaking(language or current_language()):
        plate = draw_plate(collection, pieces, dpi=dpi, caption=caption, fonts=fonts, copy=copy)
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
    collection: Collection,
    pieces: Sequence[Placement],
    *,
    dpi: int | None = None,
    caption: str | None = None,
    fonts: Sequence[str | Path] = (),
    copy: bool = False,
) -> Plate:
    """Draw the pieces' faces with all their lettering. Without a `caption`, it says what is on record."""
    dpi = dpi or round(np.clip(max(piece.scan.dpi for piece in pieces), 300, 600))
    key = " / ".join(
        f"{letter(number)}\N{NO-BREAK SPACE}{cited_label(one.scan)}" for number, one in enumerate(pieces)
    )
    if len(pieces) == 1:
        faces, scans = _faces_of_one(collection, pieces[0], dpi, copy=copy)
        notes: list[str] = []
    else:
        faces, scans, notes = _faces_of_group(collection, pieces, dpi, copy=copy)
    if tr("machine tracing") in (titles := {face.title for face in faces}):
        notes.append(
            tr("A machine tracing was drawn from the rubbing by the machine, and nobody has confirmed it.")
            if tr("hand copy") in titles
            else tr("The hand copy was traced by the machine, and nobody has confirmed it.")
        )
    if caption is None:
        is_two_sided = len(pieces) == 1 and len(scans) > 1
        caption = (
            cited(scans[0].fragment, scans[0].book) if is_two_sided else record_caption(collection, pieces)
        )
    notes, credits = notes + scale_notes(scans), credit_lines(scans)
    lettering = Lettering(fonts, SignPictures(collection, scans).glyph)
    lettering.learn_ids(typed_texts(collection, scans))
    lettering.prepare([caption, key, *notes, *credits])
    return Plate(
        faces,
        caption,
        key * (len(pieces) > 1),
        notes + lettering.legend(),
        credits,
        scale_bar=not any(scan.unscaled for scan in scans),
        lettering=lettering,
    )


def _faces_of_one(
    collection: Collection, piece: Placement, dpi: float, *, copy: bool
) -> tuple[list[Face], list[Scan]]:
    """Draw every side of a single piece whole, each perhaps with its hand copy. Returns their scans too."""
    fragment, shown = collection.fragment(piece.scan.key), piece.scan.view[0]
    sides = {shown: piece}
    if shown != "socket":
        hidden: Side = "obverse" if shown == "reverse" else "reverse"
        if other := other_side(collection, piece, hidden):
            sides[hidden] = other.placement
        for scan in fragment.scans_of("socket")[:1]:
            sides["socket"] = as_scanned(collection, scan)
    faces = []
    for side, laid in sorted(sides.items()):
        parts = (replace(laid, outline=one) for one in scan_outlines(collection, laid.scan).outlines)
        faces.append(lay_out(face_title(side), [_layer(collection, 0, one, dpi) for one in parts], dpi))
        others = (one for one in fragment.scans_of(side) if one.key != laid.scan.key and one.medium != "copy")
        for scan in copies_to_print(collection, [laid.scan, *others]) if copy else ():
            copied = laid if scan.key == laid.scan.key else as_scanned(collection, scan)
            faces.append(copy_face(collection, [copied], dpi))
    return faces, [one.scan for one in sides.values()]


def _faces_of_group(
    collection: Collection, pieces: Sequence[Placement], dpi: float, *, copy: bool
) -> tuple[list[Face], list[Scan], list[str]]:
    """Draw pieces as they lie, perhaps with their hand copy, and turned over. Returns scans and notes too."""
    shown = side_shown(pieces)
    layers = [_layer(collection, number, piece, dpi) for number, piece in enumerate(pieces)]
    faces, scans = [lay_out(face_title(shown), layers, dpi)], [piece.scan for piece in pieces]
    letters = {piece: letter(number) for number, piece in enumerate(pieces)}
    seams = measure_seams(collection, pieces)
    notes = [words for seam in seams for words in seam.warnings(letters[seam.a], letters[seam.b])]
    notes += [tr("Where pieces overlap, they are hatched.")] * bool(faces[0].overlaps)
    faces += _group_copy(collection, pieces, dpi) if copy else []
    hidden = "obverse" if shown == "reverse" else "reverse"
    if shown != "socket" and (turned := _other_face(collection, pieces, hidden, dpi)):
        face, others, remarks = turned
        own = [face, *(_group_copy(collection, others, dpi) if copy and len(others) == len(pieces) else [])]
        faces = [*faces, *own] if shown == "obverse" else [*own, *faces]
        scans += [one.scan for one in others]
        notes += remarks
    return faces, scans, notes


def _group_copy(collection: Collection, pieces: Sequence[Placement], dpi: float) -> list[Face]:
    """Draw the hand copy of one side of a group, if it has one worth printing."""
    scans = [piece.scan for piece in pieces]
    copied = copies_to_print(collection, scans)
    # A photograph that nobody drew on would stand in the copy as if it had no writing.
    is_whole = all(scan in copied for scan in scans if scan.medium == "photograph")
    return [copy_face(collection, pieces, dpi)] if copied and is_whole else []


def typed_texts(collection: Collection, scans: Sequence[Scan]) -> list[str]:
    """List the lines that are typed for any side of some scans' fragments."""
    fragments = collection.fragments({scan.fragment_key for scan in scans})
    return [line for fragment in fragments for side in fragment.sides for line in side.transcription]


def face_title(side: str) -> str:
    return {"obverse": tr("正 obverse"), "reverse": tr("反 reverse"), "socket": tr("臼 socket")}[side]


def side_shown(pieces: Sequence[Placement]) -> str:
    """Name the side on which some pieces are laid."""
    sides = {piece.scan.view[0] for piece in pieces}
    return "reverse" if "reverse" in sides else min(sides)


def _layer(collection: Collection, number: int, piece: Placement, dpi: float) -> Layer:
    scan, picture = piece.scan, scan_picture(collection, piece.scan)
    pixels = picture.colour if scan.medium == "photograph" and picture.colour is not None else picture.grey
    return cut_layer(f"{letter(number)} {scan.label}", pixels, scan.mm_per_px, piece.outline, piece.pose, dpi)


def copy_face(collection: Collection, pieces: Sequence[Placement], dpi: float) -> Face:
    """Draw the pieces' hand copies as they lie. The title tells whether people have confirmed them all."""
    layers, copies, mm_per_px = [], posed_copies(collection, pieces), MM_PER_INCH / dpi
    for number, (piece, copy) in enumerate(zip(pieces, copies, strict=True)):
        bare = cut_layer(f"{letter(number)} {tr('hand copy')}", None, 1, piece.outline, piece.pose, dpi)
        # A person may have drawn beyond the outline.
        points_mm = np.vstack([piece.laid.points_mm, *(line for _, line in copy.lines())])
        corner_px = np.floor((points_mm.min(axis=0) - PAD_MM) / mm_per_px).astype(int)
        size = Size(*(points_mm.max(axis=0) + PAD_MM - corner_px * mm_per_px))
        ink = 255 - fine_picture(copy.mapped((-corner_px * mm_per_px).__add__), size, dpi)
        rgba = np.dstack([np.zeros_like(ink)] * 3 + [ink])
        layers.append(replace(bare, corner_px=tuple(corner_px.tolist()), rgba=rgba))
    title = tr("hand copy") if all(copy.confirmed for copy in copies) else tr("machine tracing")
    return replace(lay_out(title, layers, dpi), overlaps=())


def _other_face(
    collection: Collection, pieces: Sequence[Placement], side: str, dpi: float
) -> tuple[Face, list[Placement], list[str]] | None:
    """Draw the pieces turned over, and give those that have that side, and notes. None if none has it."""
    layers, used, loose = [], [], []
    for number, piece in enumerate(pieces):
        if (other := other_side(collection, piece, side)) is None:
            mirrored = piece.laid.mapped(lambda ring: ring * [-1, 1])
            layers.append(cut_layer("", None, 1, mirrored, Pose(), dpi))
            continue
        layers.append(_layer(collection, number, other.placement, dpi))
        used.append(other.placement)
        if other.gap_mm > LOOSE_FIT_MM:
            loose.append(letter(number))
    if not used:
        return None
    face = lay_out(face_title(side), layers, dpi)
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


def scale_notes(scans: Sequence[Scan]) -> list[str]:
    if any(scan.unscaled for scan in scans):
        return [tr("Not to scale: the size of the photographs is unknown.")]
    assumed = [cited_label(scan) for scan in scans if scan.dpi_source == "assumed"]
    if len(assumed) == len(scans):
        return [tr("The scale is only assumed.")]
    return [tr("The scale is only assumed for {scans}.", scans=enumeration(assumed))] if assumed else []


def credit_lines(scans: Sequence[Scan]) -> list[str]:
    """List the attributions and rights of some scans, each once."""
    lines = (". ".join(filter(None, map(scan.metadata.get, ("attribution", "rights")))) for scan in scans)
    return list(dict.fromkeys(filter(None, lines)))
