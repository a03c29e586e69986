"""A join as a short article in Word: the pieces, the plate, the seams, the texts and the reasons."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from estampage.collection import Collection, Fragment
from estampage.collection.assemblies import Placement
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
from estampage.imaging.geometry import MM_PER_INCH
from estampage.messages import Language, current_language, enumeration, sentences, speaking, tr
from estampage.properties.traits import TRAITS, stated_traits
from estampage.texts.splicing import SEAM
from estampage.workflows.exporting.captions import cited, record_caption
from estampage.workflows.exporting.note_layout import NoteLayout, NotePair, lay_out_note
from estampage.workflows.exporting.plates import draw_plate, named_pieces
from estampage.workflows.joins.explaining import chance_words, explain
from estampage.workflows.light_table.seams import contact_lines
from estampage.workflows.texts.corpus import obverses
from estampage.workflows.texts.groups import JoinedInscription, joined_text

SEAM_MARGIN_MM = 7.0
MOST_ENLARGED = 4


def export_note(
    collection: Collection,
    names: str | Sequence[str],
    path: Path | str,
    *,
    language: Language | None = None,
    author: str = "",
) -> str:
    """Write a Word file about the group of one fragment, or about the named ones, and return its title.

    A join that is undecided, distant or only known from a list is marked so. A rejected one is refused.
    """
    path = Path(path)
    if path.suffix.lower() != ".docx":
        raise EstampageError(tr("{path}: a note's name ends in .docx", path=path))
    layout = lay_out_note(collection, named_pieces(collection, names))
    with speaking(language or current_language()):
        article = _NoteWriter(collection, layout).article(author)
    write_article(path, article)
    return article.title


class _NoteWriter:
    def __init__(self, collection: Collection, layout: NoteLayout) -> None:
        self.collection, self.layout, self.pieces = collection, layout, layout.pieces
        self.letters = {
            one.scan.fragment: letter(number) for number, one in reversed(list(enumerate(self.pieces)))
        }
        self.figures = count(1)

    def article(self, author: str) -> Article:
        plate = draw_plate(self.collection, self.pieces)
        authors = [link.verdict.step.author for link in self.layout.links if link.verdict and link.decided]
        blocks = [
            *self._introduction(),
            *self._plates(plate),
            *self._texts(),
            *self._reasons(),
            *self._credits(plate),
        ]
        byline = author or enumeration(dict.fromkeys(filter(None, authors)))
        return Article(self._title(), byline, blocks, current_language())

    def _title(self) -> str:
        caption, links = record_caption(self.collection, self.pieces), self.layout.links
        if not self.layout.decided:
            return tr("A proposed join, not yet decided: {pieces}", pieces=caption)
        if links and all(link.verdict and not link.verdict.touching for link in links):
            return tr("A distant join: {pieces}", pieces=caption)
        return tr("A join: {pieces}", pieces=caption)

    def _name(self, fragment: Fragment) -> str:
        return cited(fragment.id, fragment.scans[0].book)

    def _introduction(self) -> Iterator[Block]:
        if not self.layout.decided:
            yield Paragraph(
                [TextRun(tr("This is a candidate. Nobody has accepted it as a join."), marked=True)]
            )
        yield Heading(tr("The pieces"))
        headings = {
            "period": tr("Period"),
            "script group": tr("Script group"),
            "material": tr("Material"),
            "findspot": tr("Findspot"),
        }
        rows = [["", tr("Number"), tr("Also published as"), *headings.values(), tr("Size (mm)")]]
        for fragment in self.layout.fragments:
            traits = dict(
                zip(
                    TRAITS, stated_traits(fragment.metadata, fragment.id, fragment.scans[0].book), strict=True
                )
            )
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
                    *(traits[name] for name in headings),  # type: ignore[index]
                    "" if piece.scan.unscaled else f"{width:.0f} × {height:.0f}",
                ]
            )
        filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
        yield Grid([list(row) for row in zip(*filled, strict=True)])

    def _plates(self, plate: Plate) -> Iterator[Block]:
        yield Heading(tr("The plate"))
        apart = [tr("Pieces whose places on the bone are unknown stand side by side.")] * (
            len(self.layout.clusters) > 1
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
        for link in self.layout.links:
            if len(points_mm := self._seam_mm(link)):
                yield self._enlarged(shown, link, points_mm, to_scale=plate.scale_bar)

    def _pair(self, link: NotePair) -> list[Placement]:
        return [next(one for one in self.pieces if one.scan.fragment == id_) for id_ in self._in_order(link)]

    def _in_order(self, link: NotePair) -> list[str]:
        return sorted(link.ids, key=[one.id for one in self.layout.fragments].index)

    def _seam_mm(self, link: NotePair) -> np.ndarray:
        """Points a millimetre apart along which two pieces touch, in the plate's frame."""
        touching = link.posed and (link.verdict is None or link.verdict.touching)
        return np.vstack([np.empty((0, 2)), *(contact_lines(*self._pair(link)) if touching else [])])

    def _enlarged(self, face: Face, link: NotePair, points_mm: np.ndarray, *, to_scale: bool) -> Figure:
        px_per_mm, first = face.dpi / MM_PER_INCH, self.pieces[0]
        origin_px = face.layers[0].ring_px[0] - first.pose.apply(first.outline.points_mm[0]) * px_per_mm
        near, far = points_mm.min(axis=0) - SEAM_MARGIN_MM, points_mm.max(axis=0) + SEAM_MARGIN_MM
        x1, y1, x2, y2 = np.rint(np.array([near, far]) * px_per_mm + origin_px).astype(int).ravel().tolist()
        room_mm = np.array(TEXT_SIZE_MM) * [1, 0.45]
        times = float(np.clip(np.floor(2 * (room_mm / (far - near)).min()) / 2, 1.5, MOST_ENLARGED))
        a, b = (self.letters[id_] for id_ in self._in_order(link))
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
        own = {
            one.id: joined_text(self.collection, [(obverses(one)[0], None)]) for one in self.layout.fragments
        }
        if not any(own.values()):
            return
        yield Heading(tr("Transcriptions"))
        for fragment in self.layout.fragments:
            yield Heading(f"{self.letters[fragment.id]}　{self._name(fragment)}", level=2)
            typed = [[TextRun(line)] for line in fragment.transcription]
            lines = (
                typed
                or [[TextRun(one.text)] for one in own[fragment.id]]
                or [[TextRun(tr("No text is on record."))]]
            )
            yield from map(Paragraph, lines)
        posed = {one.scan.key: one.pose for one in max(self.layout.clusters, key=len)}
        scans = {one.scan.fragment: one.scan for one in reversed(self.pieces) if one.scan.side != "reverse"}
        laid = [scans.get(one.id) or obverses(one)[0] for one in self.layout.fragments]
        joined = joined_text(self.collection, [(scan, posed.get(scan.key)) for scan in laid])
        yield Heading(tr("Joined"), level=2)
        for number, inscription in enumerate(joined, 1):
            where = "".join(self.letters[id_] for id_ in inscription.ids)
            yield Paragraph([TextRun(f"({number}) "), *_runs(inscription), TextRun(f"　[{where}]")])
        legend = [
            tr("{bar} marks the seam. Signs that the join completes are bold and underlined.", bar=SEAM)
        ] * any(len(one.ids) > 1 for one in joined)
        legend += [tr("A question mark follows each sign that only the machine has read.")] * any(
            not one.typed for one in joined
        )
        if legend:
            yield Paragraph([TextRun(sentences(legend))], small=True)

    def _reasons(self) -> Iterator[Block]:
        if self.layout.links:
            yield Heading(tr("Evidence"))
        for link in self.layout.links:
            a, b = (self.letters[id_] for id_ in self._in_order(link))
            if len(self.layout.links) > 1:
                yield Heading(tr("{a} and {b}", a=a, b=b), level=2)
            yield Paragraph([TextRun(sentences([_standing(link, a, b), *self._measured(link)]))])
            if link.found:
                findings = [one for one in explain(link.found) if one.verdict != "neutral"]
                for verdict, lead in (("supports", tr("For the join: ")), ("opposes", tr("Against it: "))):
                    if words := [one.words for one in findings if one.verdict == verdict]:
                        yield Paragraph([TextRun(lead, bold=True), TextRun(sentences(words))])
        steps = {link.verdict.step.id: link.verdict.step for link in self.layout.links if link.verdict}
        if noted := [step for step in steps.values() if step.note]:
            yield Heading(tr("Notes"))
            for step in noted:
                credit = enumeration(filter(None, (step.author, step.at[:10])))
                yield Paragraph([TextRun(tr("{note} ({credit})", note=step.note, credit=credit))])

    def _measured(self, link: NotePair) -> list[str]:
        length_mm, words = len(self._seam_mm(link)), []
        if length_mm and not any(piece.scan.unscaled for piece in self._pair(link)):
            words.append(tr("They meet along {length} mm.", length=length_mm))
        if link.found:
            words.append(chance_words(link.found.chance))
        if link.found and not link.decided:
            words.append(
                tr(
                    "The search puts its probability at {probability:.0%}.",
                    probability=min(link.found.probability, 0.99),
                )
            )
        return words

    def _credits(self, plate: Plate) -> Iterator[Block]:
        yield Heading(tr("Credits"))
        for line in (*plate.credits, tr("The plates and measurements were made with Estampage.")):
            yield Paragraph([TextRun(line)], small=True)


def _standing(link: NotePair, a: str, b: str) -> str:
    if not (link.decided and link.verdict):
        return tr("The join of {a} and {b} is undecided.", a=a, b=b)
    if link.verdict.status == "known":
        return tr("{a} and {b} stand in a list of known joins.", a=a, b=b)
    if not link.verdict.touching:
        return tr("{a} and {b} are a distant join: they are of one bone, but do not touch.", a=a, b=b)
    return tr("{a} and {b} join.", a=a, b=b)


def _runs(inscription: JoinedInscription) -> list[TextRun]:
    if len(inscription.ids) == 1:
        return [TextRun(inscription.text)]
    runs, piece = [], inscription.signs[0].piece
    for sign in inscription.signs:
        runs += [TextRun(SEAM)] * (sign.piece != piece) + [TextRun(sign.written, marked=sign.completed)]
        piece = sign.piece
    return runs
