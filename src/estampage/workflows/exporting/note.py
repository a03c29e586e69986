"""A join as a short article in Word: the pieces, the plate, the seams, the texts and the reasons."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from estampage.collection import Collection, Fragment, Scan
from estampage.collection.assemblies import Placement
from estampage.collection.verdicts import JOINED
from estampage.errors import EstampageError
from estampage.exchange.faces import Face, flatten
from estampage.exchange.plates import Plate, letter, plate_picture, plate_width_mm
from estampage.exchange.word import (
    TEXT_SIZE_MM,
    Article,
    Block,
    Figure,
    Grid,
    Heading,
    Paragraph,
    TextRun,
    write_article,
)
from estampage.imaging.geometry import MM_PER_INCH, Pose
from estampage.messages import Language, current_language, enumeration, sentences, speaking, tr
from estampage.names import SIDE_NAMES, SIDE_SIGNS, Side, side_or_obverse
from estampage.properties import PROPERTIES
from estampage.properties.values import heading_key, in_words
from estampage.texts.splicing import SEAM
from estampage.workflows.exporting.captions import cited, record_caption
from estampage.workflows.exporting.note_layout import NoteLayout, describe_pieces, lay_out_names
from estampage.workflows.exporting.plates import draw_plate, named_pieces, upright
from estampage.workflows.joins.explaining import reason_words
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.pictures import join_placements
from estampage.workflows.light_table.seams import Seam
from estampage.workflows.properties import fragment_properties
from estampage.workflows.texts.groups import JoinedInscription, joined_text, text_as_laid

SEAM_MARGIN_MM = 7.0
MOST_ENLARGED = 4
KEEPER_HEADINGS = (
    *("现藏", "现藏地", "现藏单位", "藏地", "馆藏", "收藏地", "收藏单位"),
    *("collection", "museum", "repository", "holding institution", "current location"),
)


def export_note(
    collection: Collection,
    names: str | Sequence[str] | Join,
    path: Path | str,
    *,
    pose: int | None = None,
    language: Language | None = None,
    author: str = "",
) -> str:
    """Write a Word file about the group of one fragment, the named ones or a `Join`, and return its title.

    A join that is undecided, distant or only known from a list is marked so. A rejected one is refused, and
    so are duplicates. `pose` is as for `accept`.
    """
    if isinstance(names, Join):
        pieces = upright(join_placements(collection, names))
    else:
        pieces = lay_out_names(collection, named_pieces(collection, names), pose)
    return write_note(collection, pieces, path, language=language, author=author)


def write_note(
    collection: Collection,
    pieces: Sequence[Placement],
    path: Path | str,
    *,
    language: Language | None = None,
    author: str = "",
) -> str:
    """Write a Word file about posed pieces, just as they lie, and return its title."""
    path = Path(path)
    if path.suffix.lower() != ".docx":
        raise EstampageError(tr("{path}: a note's name ends in .docx", path=path))
    layout = describe_pieces(collection, pieces)
    with speaking(language or current_language()):
        article = _NoteWriter(collection, layout).article(author)
    write_article(path, article)
    return article.title


def note_title(collection: Collection, layout: NoteLayout) -> str:
    """Word the title, which says how far the record bears the arrangement out."""
    caption = record_caption(collection, layout.pieces)
    if not layout.decided:
        return tr("A proposed join, not yet decided: {pieces}", pieces=caption)
    if layout.seams and all(seam.verdict and not seam.verdict.touching for seam in layout.seams):
        return tr("A distant join: {pieces}", pieces=caption)
    return tr("A join: {pieces}", pieces=caption)


class _NoteWriter:
    def __init__(self, collection: Collection, layout: NoteLayout) -> None:
        self.collection, self.layout, self.pieces = collection, layout, layout.pieces
        self.letters = {
            one.scan.fragment: letter(number) for number, one in reversed(list(enumerate(self.pieces)))
        }
        self.figures = count(1)

    def article(self, author: str) -> Article:
        plate = draw_plate(self.collection, self.pieces)
        authors = [seam.step.author for seam in self.layout.seams if seam.step and seam.status in JOINED]
        blocks = [
            *self._introduction(),
            *self._plates(plate),
            *self._texts(),
            *self._reasons(),
            *self._credits(plate),
        ]
        byline = author or enumeration(dict.fromkeys(filter(None, authors)))
        return Article(note_title(self.collection, self.layout), byline, blocks, current_language())

    def _name(self, fragment: Fragment) -> str:
        return cited(fragment.id, fragment.scans[0].book)

    def _introduction(self) -> Iterator[Block]:
        if not self.layout.decided:
            warning = tr("This is a candidate. Nobody has accepted the pieces as they lie here.")
            yield Paragraph([TextRun(warning, marked=True)])
        yield Heading(tr("The pieces"))
        headings = [tr(prop.label) for prop in PROPERTIES]
        rows = [["", tr("Number"), tr("Also published as"), tr("Now kept in"), *headings, tr("Size (mm)")]]
        values = fragment_properties(self.collection, [one.key for one in self.layout.fragments])
        for fragment in self.layout.fragments:
            piece = next(one for one in self.pieces if one.scan.fragment_key == fragment.key)
            width, height = np.ptp(piece.outline.points_mm, axis=0)
            aliases = dict.fromkeys(
                name for alias in fragment.aliases if (name := cited(alias)) != self._name(fragment)
            )
            rows.append(
                [
                    self.letters[fragment.id],
                    self._name(fragment),
                    "\n".join(aliases),
                    _keeper(fragment),
                    *in_words(values[fragment.key]).values(),
                    "" if piece.scan.unscaled else f"{width:.0f} × {height:.0f}",
                ]
            )
        filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
        yield Grid([list(row) for row in zip(*filled, strict=True)])

    def _plates(self, plate: Plate) -> Iterator[Block]:
        yield Heading(tr("The plate"))
        apart = [tr("Pieces whose places on the bone are unknown stand side by side.")] * (
            len(self.layout.placed) < len(self.pieces)
        )
        together = plate_width_mm(plate.faces) <= TEXT_SIZE_MM[0]
        for faces in [plate.faces] if together else [[face] for face in plate.faces]:
            values = {"number": next(self.figures), "sides": enumeration(face.title for face in faces)}
            if plate.scale_bar:
                caption = tr("Figure {number}. At natural size: {sides}.", **values)
            else:
                caption = tr("Figure {number}. Not to scale: {sides}.", **values)
            yield Figure(
                plate_picture(Plate(faces, scale_bar=plate.scale_bar)), plate_width_mm(faces), caption
            )
        if notes := [*apart, *plate.notes]:
            yield Paragraph([TextRun(sentences(notes))], small=True)
        shown = plate.faces[-1 if any(piece.scan.side == "reverse" for piece in self.pieces) else 0]
        for seam in self.layout.seams:
            if seam.contact.is_seam:
                yield self._enlarged(shown, seam, to_scale=plate.scale_bar)

    def _letters_of(self, seam: Seam) -> tuple[str, str]:
        return self.letters[seam.a.scan.fragment], self.letters[seam.b.scan.fragment]

    def _enlarged(self, face: Face, seam: Seam, *, to_scale: bool) -> Figure:
        points_mm = np.vstack(seam.contact.lines_mm)
        px_per_mm, first = face.dpi / MM_PER_INCH, self.pieces[0]
        origin_px = face.layers[0].ring_px[0] - first.pose.apply(first.outline.points_mm[0]) * px_per_mm
        near, far = points_mm.min(axis=0) - SEAM_MARGIN_MM, points_mm.max(axis=0) + SEAM_MARGIN_MM
        x1, y1, x2, y2 = np.rint(np.array([near, far]) * px_per_mm + origin_px).astype(int).ravel().tolist()
        room_mm = np.array(TEXT_SIZE_MM) * [1, 0.45]
        times = float(np.clip(np.floor(2 * (room_mm / (far - near)).min()) / 2, 1.5, MOST_ENLARGED))
        a, b = self._letters_of(seam)
        if to_scale:
            caption = tr(
                "Figure {number}. The seam of {a} and {b}, {times:g} times natural size.",
                number=next(self.figures),
                a=a,
                b=b,
                times=times,
            )
        else:
            caption = tr(
                "Figure {number}. The seam of {a} and {b}, enlarged.", number=next(self.figures), a=a, b=b
            )
        return Figure(flatten(face, (x1, y1, x2, y2)), times * float(far[0] - near[0]), caption)

    def _texts(self) -> Iterator[Block]:
        fragments = self.layout.fragments
        own = {one.id: list(self._own_texts(one)) for one in fragments}
        if not any(own.values()):
            return
        yield Heading(tr("Transcriptions"))
        for fragment in fragments:
            for side, lines in own[fragment.id] or [(fragment.main_side, [tr("No text is on record.")])]:
                name = self._name(fragment) + (
                    SIDE_SIGNS[side] if fragment.label(side) != fragment.id else ""
                )
                yield Heading(f"{self.letters[fragment.id]}　{name}", level=2)
                yield from (Paragraph([TextRun(line)]) for line in lines)
        joined: list[JoinedInscription] = []
        for side in sorted({one.side for fragment in fragments for one in fragment.sides}):
            inscriptions = self._joined_side(side)
            if side == "obverse" or any(len(one.ids) > 1 for one in inscriptions):
                title = tr("Joined") if side == "obverse" else tr("Joined: {side}", side=tr(SIDE_NAMES[side]))
                yield from [Heading(title, level=2)] * bool(inscriptions)
                for number, inscription in enumerate(inscriptions, 1):
                    yield Paragraph([TextRun(f"({number}) "), *self._joined_line(inscription)])
            joined += inscriptions
        legend = [
            tr("{bar} marks the seam. Signs that the join completes are bold and underlined.", bar=SEAM)
        ] * any(len(one.ids) > 1 for one in joined)
        legend += [tr("A question mark follows each sign that only the machine has read.")] * any(
            not one.typed for one in joined
        )
        if legend:
            yield Paragraph([TextRun(sentences(legend))], small=True)

    def _own_texts(self, fragment: Fragment) -> Iterator[tuple[Side, Sequence[str]]]:
        """Yield each side that has a text, with its lines: as typed, or else as the machine read them."""
        for one in fragment.sides:
            scans = [(scan, None) for scan in fragment.scans_of(one.side)[:1]]
            if lines := one.transcription or [line.text for line in joined_text(self.collection, scans)]:
                yield one.side, lines

    def _joined_side(self, side: Side) -> tuple[JoinedInscription, ...]:
        """Run one side's texts together. Only the scans that are laid out have places."""
        scans: dict[str, tuple[Scan, Pose | None]] = {}
        for piece in self.pieces:
            if side_or_obverse(piece.scan.side) == side:
                pose = piece.pose if piece in self.layout.placed else None
                scans.setdefault(piece.scan.fragment, (piece.scan, pose))
        for fragment in self.layout.fragments:
            for scan in fragment.scans_of(side):
                scans.setdefault(fragment.id, (scan, None))
        return text_as_laid(self.collection, list(scans.values()))

    def _joined_line(self, inscription: JoinedInscription) -> list[TextRun]:
        """Set an inscription, with the letters of its pieces and what carries it over the seam."""
        where = "".join(self.letters[id_] for id_ in inscription.ids)
        if not inscription.by_place:
            where = tr("{letters}, by the wording alone", letters=where)
        return [*_runs(inscription), TextRun(f"　[{where}]")]

    def _reasons(self) -> Iterator[Block]:
        seams = self.layout.seams
        if seams:
            yield Heading(tr("Evidence"))
        for seam in seams:
            a, b = self._letters_of(seam)
            if len(seams) > 1:
                yield Heading(tr("{a} and {b}", a=a, b=b), level=2)
            yield Paragraph([TextRun(sentences([*_standing(seam, a, b), *seam.measure_words()]))])
            if len(self.layout.fragments) > 2:
                yield from (Paragraph(self._joined_line(one)) for one in seam.text)
            for heading, words in reason_words(seam.evidence) if seam.evidence else ():
                yield Paragraph([TextRun(heading, bold=True), TextRun(words)])
        steps = {seam.step.id: seam.step for seam in seams if seam.step and seam.verdict}
        if noted := [step for step in steps.values() if step.note]:
            yield Heading(tr("Notes"))
            for step in noted:
                credit = enumeration(filter(None, (step.author, step.at[:10])))
                yield Paragraph([TextRun(tr("{note} ({credit})", note=step.note, credit=credit))])

    def _credits(self, plate: Plate) -> Iterator[Block]:
        yield Heading(tr("Credits"))
        for line in (*plate.credits, tr("The plates and measurements were made with Estampage.")):
            yield Paragraph([TextRun(line)], small=True)


def _keeper(fragment: Fragment) -> str:
    """Return where a fragment is now kept, as its metadata has it."""
    cells = (cell for heading, cell in fragment.metadata.items() if heading_key(heading) in KEEPER_HEADINGS)
    return "\n".join(dict.fromkeys(filter(None, cells)))


def _standing(seam: Seam, a: str, b: str) -> list[str]:
    """Say what is on record about a seam."""
    if seam.status == "moved":
        return [tr("{a} and {b} are an accepted join, but not as they lie here.", a=a, b=b)]
    if seam.status == "rejected":
        return [tr("{a} and {b} were rejected as a join.", a=a, b=b)]
    if seam.status not in JOINED:
        return [tr("The join of {a} and {b} is undecided.", a=a, b=b)]
    if seam.status == "known":
        unposed = [tr("The list does not say how they lie.")] * seam.placed
        return [tr("{a} and {b} stand in a list of known joins.", a=a, b=b), *unposed]
    if seam.verdict is None:
        return [tr("{a} and {b} are joined through other pieces.", a=a, b=b)]
    if not seam.verdict.touching:
        return [tr("{a} and {b} are a distant join: they are of one bone, but do not touch.", a=a, b=b)]
    return [tr("{a} and {b} join.", a=a, b=b)]


def _runs(inscription: JoinedInscription) -> list[TextRun]:
    if len(inscription.ids) == 1:
        return [TextRun(inscription.text)]
    runs, piece = [], inscription.signs[0].piece
    for sign in inscription.signs:
        runs += [TextRun(SEAM)] * (sign.piece != piece) + [TextRun(sign.written, marked=sign.completed)]
        piece = sign.piece
    return runs
