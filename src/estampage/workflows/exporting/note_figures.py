"""The figures of a join note: its faces and hand copy, each seam enlarged, and the place on the shell."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np
from PIL import ImageOps

from estampage.collection import Collection
from estampage.exchange.documents import HEADING, SMALL, TEXT_SIZE, Block, Figure, plain
from estampage.exchange.faces import Face, flatten
from estampage.exchange.plates import Plate, plate_picture, plate_width_mm
from estampage.imaging.geometry import MM_PER_INCH
from estampage.messages import enumeration, sentences, tr
from estampage.properties.position import PARTS
from estampage.properties.values import Values
from estampage.workflows.exporting.note_layout import NoteLayout
from estampage.workflows.exporting.plates import face_title, side_shown
from estampage.workflows.exporting.shell_figure import shell_figure
from estampage.workflows.light_table.seams import Seam

SEAM_MARGIN_MM, FIGURE_GAP_MM = 7.0, 2.0
MOST_ENLARGED = 4
SHELL_WIDTH_MM = 45


class NoteFigures:
    """Draws and numbers the figures of one note. `letters` are by fragment id."""

    def __init__(self, collection: Collection, layout: NoteLayout, letters: Mapping[str, str]) -> None:
        self._collection, self._layout, self._letters, self._numbers = collection, layout, letters, count(1)

    def plates(self, plate: Plate) -> Iterator[Block]:
        """Yield the faces, side by side as far as the page allows, and then the seams."""
        layout = self._layout
        yield plain(tr("The plate"), HEADING)
        for faces in _in_rows(plate.faces):
            values = {"number": next(self._numbers), "sides": enumeration(face.title for face in faces)}
            if plate.scale_bar:
                caption = tr("Figure {number}. At natural size: {sides}.", **values)
            else:
                caption = tr("Figure {number}. Not to scale: {sides}.", **values)
            picture = plate_picture(Plate(faces, scale_bar=plate.scale_bar))
            # The plate's own head and foot margins would part the figure from its caption.
            _, top, _, foot = ImageOps.invert(picture.convert("L")).getbbox() or (0, 0, *picture.size)
            gap_px = round(FIGURE_GAP_MM * faces[0].dpi / MM_PER_INCH)
            picture = picture.crop(
                (0, max(top - gap_px, 0), picture.width, min(foot + gap_px, picture.height))
            )
            yield Figure(picture, plate_width_mm(faces), caption)
        apart = tr("Pieces whose places on the bone are unknown stand side by side.")
        if notes := [*[apart] * (len(layout.placed) < len(layout.pieces)), *plate.notes]:
            yield plain(sentences(notes), SMALL)
        shown = next(face for face in plate.faces if face.title == face_title(side_shown(layout.pieces)))
        for seam in layout.seams:
            if seam.contact.is_seam:
                yield self._enlarged(shown, seam, to_scale=plate.scale_bar)

    def shell(self, values: Mapping[str, Values]) -> Iterator[Block]:
        """Yield the drawing of the pieces' place on a plastron, if anything is known of it."""
        if not (drawn := shell_figure(self._collection, self._layout.placed, values)):
            return
        if drawn.laid_on:
            places = enumeration(
                f"{self._letters[id_]} {tr(PARTS[name].label)}" for id_, name in drawn.laid_on.items()
            )
            caption = tr(
                "Figure {number}. Where the machine would lay the pieces on a plastron: {places}.",
                number=next(self._numbers),
                places=places,
            )
        else:
            caption = tr(
                "Figure {number}. The plates of the plastron that the pieces come from.",
                number=next(self._numbers),
            )
        yield from (plain(tr("Place on the shell"), HEADING), Figure(drawn.picture, SHELL_WIDTH_MM, caption))

    def _enlarged(self, face: Face, seam: Seam, *, to_scale: bool) -> Figure:
        points_mm = np.vstack(seam.contact.lines_mm)
        px_per_mm, first = face.dpi / MM_PER_INCH, self._layout.pieces[0]
        origin_px = face.layers[0].ring_px[0] - first.pose.apply(first.outline.points_mm[0]) * px_per_mm
        near, far = points_mm.min(axis=0) - SEAM_MARGIN_MM, points_mm.max(axis=0) + SEAM_MARGIN_MM
        x1, y1, x2, y2 = np.rint(np.array([near, far]) * px_per_mm + origin_px).astype(int).ravel().tolist()
        room_mm = np.array(TEXT_SIZE) * [1, 0.45]
        times = float(np.clip(np.floor(2 * (room_mm / (far - near)).min()) / 2, 1.5, MOST_ENLARGED))
        a, b = self._letters[seam.a.scan.fragment], self._letters[seam.b.scan.fragment]
        if to_scale:
            caption = tr(
                "Figure {number}. The seam of {a} and {b}, {times:g} times natural size.",
                number=next(self._numbers),
                a=a,
                b=b,
                times=times,
            )
        else:
            caption = tr(
                "Figure {number}. The seam of {a} and {b}, enlarged.", number=next(self._numbers), a=a, b=b
            )
        return Figure(flatten(face, (x1, y1, x2, y2)), times * float(far[0] - near[0]), caption)


def _in_rows(faces: Sequence[Face]) -> list[list[Face]]:
    """Group faces, in order, into rows that are no wider than the text."""
    rows: list[list[Face]] = []
    for face in faces:
        if rows and plate_width_mm([*rows[-1], face]) <= TEXT_SIZE.width_mm:
            rows[-1].append(face)
        else:
            rows.append([face])
    return rows
