"""A join as a short article in Word: the pieces, the plates, the texts, the reasons and the earlier joins."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.collection import Collection, Fragment, Scan
from estampage.collection.assemblies import Placement
from estampage.collection.join_sources import JoinSources
from estampage.collection.verdicts import JOINED, JoinRecord
from estampage.errors import EstampageError
from estampage.exchange.documents import (
    HEADING,
    INSCRIPTION,
    SMALL,
    SUBHEADING,
    SUBTITLE,
    TITLE,
    Block,
    Document,
    Grid,
    Paragraph,
    Part,
    TextRun,
    plain,
    texts_of,
)
from estampage.exchange.lettering import Lettering
from estampage.exchange.plates import letter
from estampage.exchange.word import write_word
from estampage.imaging.geometry import Pose
from estampage.messages import Language, current_language, enumeration, sentences, speaking, tr
from estampage.names import SIDE_NAMES, SIDE_SIGNS, Side, side_or_obverse
from estampage.texts.transcription import split_number
from estampage.workflows.exporting.captions import (
    cited,
    cited_fragment,
    record_caption,
    written_chain,
)
from estampage.workflows.exporting.note_figures import NoteFigures
from estampage.workflows.exporting.note_layout import NoteLayout, describe_pieces, lay_out_names
from estampage.workflows.exporting.plates import draw_plate, named_pieces, upright
from estampage.workflows.exporting.sign_pictures import SignPictures
from estampage.workflows.exporting.wording import (
    NumberedInscription,
    closed_up,
    credit_paragraphs,
    joined_legend,
    joined_runs,
    keeper,
    number_run,
    numbered,
    other_numbers,
    property_words,
    without_odds,
)
from estampage.workflows.joins.explaining import reason_words
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.pictures import join_placements
from estampage.workflows.light_table.seams import Seam
from estampage.workflows.properties import fragment_properties
from estampage.workflows.texts.groups import JoinedInscription, joined_text, text_as_laid
from estampage.workflows.texts.search import TextHit, find_parallels

MOST_PARALLELS = 5
LEAST_LIKENESS = 0.25
"""The share of a piece's rare wording that a parallel must have."""


@dataclass(frozen=True)
class WrittenNote:
    title: str
    notices: list[str]
    """What the author should know: the signs for which there was no type."""


def export_note(
    collection: Collection,
    names: str | Sequence[str] | Join,
    path: Path | str,
    *,
    pose: int | None = None,
    language: Language | None = None,
    author: str = "",
    fonts: Sequence[str | Path] = (),
) -> str:
    """Write a Word file about the group of one fragment, the named ones or a `Join`, and return its title.

    A join that is undecided, distant or only known from a list is marked so. A rejected one is refused, and
    so are duplicates. `pose` is as for `accept`. `fonts` are files or installed fonts for rare signs.
    """
    pieces = note_pieces(collection, names, pose)
    return write_note(collection, pieces, path, language=language, author=author, fonts=fonts).title


def note_pieces(
    collection: Collection, names: str | Sequence[str] | Join, pose: int | None
) -> list[Placement]:
    """Lay out what `export_note` writes about."""
    if isinstance(names, Join):
        return upright(join_placements(collection, names))
    return lay_out_names(collection, named_pieces(collection, names), pose)


def write_note(
    collection: Collection,
    pieces: Sequence[Placement],
    path: Path | str,
    *,
    language: Language | None = None,
    author: str = "",
    fonts: Sequence[str | Path] = (),
) -> WrittenNote:
    """Write a Word file about posed pieces, just as they lie."""
    path = Path(path)
    if path.suffix.lower() != ".docx":
        raise EstampageError(tr("{path}: a note's name ends in .docx", path=path))
    layout = describe_pieces(collection, pieces)
    with speaking(language or current_language()):
        document = _NoteWriter(collection, layout, fonts).document(author)
    write_word(path, document)
    return WrittenNote(document.title, document.lettering.notices())


def note_title(collection: Collection, layout: NoteLayout) -> str:
    """Word the title, which says how far the record bears the arrangement out."""
    caption = record_caption(collection, layout.pieces)
    if not layout.decided:
        return tr("A proposed join, not yet decided: {pieces}", pieces=caption)
    if layout.seams and all(seam.verdict and not seam.verdict.touching for seam in layout.seams):
        return tr("A distant join: {pieces}", pieces=caption)
    return tr("A join: {pieces}", pieces=caption)


class _NoteWriter:
    """Writes the sections of one note, in the present language."""

    def __init__(self, collection: Collection, layout: NoteLayout, fonts: Sequence[str | Path]) -> None:
        self.collection, self.layout, self.pieces = collection, layout, layout.pieces
        # First, since bringing the search up to date reads new scans and estimates their properties.
        found = [seam.evidence for seam in layout.seams if seam.evidence]
        self.letters = {
            one.scan.fragment: letter(number) for number, one in reversed(list(enumerate(self.pieces)))
        }
        keys = [one.key for one in layout.fragments]
        self.values, self.record = fragment_properties(collection, keys), JoinRecord(collection, keys)
        ids = [one.id for one in layout.fragments]
        groups = (group for group in self.record.groups(unscanned=True) if set(group) & set(ids))
        self.members = list(dict.fromkeys([*ids, *(id_ for group in groups for id_ in group)]))
        """The ids of the pieces, and then of all that is joined to them."""
        self.own_texts = {one.id: list(self._own_texts(one)) for one in layout.fragments}
        self.parallels = self._find_parallels()
        scans = [scan for one in layout.fragments for scan in one.scans]
        scans += collection.scans_by_key(hit.scan_key for hit in self.parallels).values()
        self.lettering = Lettering(fonts, SignPictures(collection, scans).glyph)
        self.lettering.learn_ids(
            one.text for sides in self.own_texts.values() for _, own in sides for one in own
        )
        self.lettering.learn_ids(hit.text for hit in self.parallels)
        self.lettering.learn_ids(sign.label for join in found for sign in join.completed_signs)

    def document(self, author: str) -> Document:
        title, plate = (
            note_title(self.collection, self.layout),
            draw_plate(self.collection, self.pieces, copy=True),
        )
        authors = [seam.step.author for seam in self.layout.seams if seam.step and seam.status in JOINED]
        byline = author or enumeration(dict.fromkeys(filter(None, authors)))
        figures = NoteFigures(self.collection, self.layout, self.letters)
        blocks = [
            plain(title, TITLE),
            *[plain(byline, SUBTITLE)] * bool(byline),
            *self._introduction(),
            *self._earlier_joins(),
            *figures.plates(plate),
            *figures.shell(self.values),
            *self._texts(),
            *self._parallels(),
            *self._reasons(),
        ]
        credits = credit_paragraphs(plate.credits, HEADING)
        self.lettering.prepare(texts_of([*blocks, *credits]))
        blocks += [*credits, *(plain(words, SMALL) for words in self.lettering.legend())]
        return Document(title, byline, [Part(blocks)], current_language(), self.lettering)

    def _introduction(self) -> Iterator[Block]:
        if not self.layout.decided:
            warning = tr("This is a candidate. Nobody has accepted the pieces as they lie here.")
            yield Paragraph([TextRun(warning, marked=True)])
        yield plain(tr("The pieces"), HEADING)
        records = []
        for fragment in self.layout.fragments:
            piece = next(one for one in self.pieces if one.scan.fragment_key == fragment.key)
            width, height = np.ptp(piece.outline.points_mm, axis=0)
            records.append(
                {
                    "": self.letters[fragment.id],
                    tr("Number"): cited_fragment(fragment),
                    tr("Also published as"): "\n".join(other_numbers(fragment)),
                    tr("Now kept in"): keeper(fragment),
                    **property_words(self.values[fragment.key]),
                    tr("Size (mm)"): "" if piece.scan.unscaled else f"{width:.0f} × {height:.0f}",
                }
            )
        headings = [heading for heading in records[0] if any(record[heading] for record in records)]
        rows = [headings, *([record[heading] for heading in headings] for record in records)]
        if len(records) + 1 < len(headings):  # Few pieces with much on record read better side by side.
            rows = [list(column) for column in zip(*rows, strict=True)]
            yield Grid(rows, [1, *[1.5] * len(records)])
        else:
            yield Grid(rows, [0.3, *[1] * (len(headings) - 1)])

    def _earlier_joins(self) -> Iterator[Block]:
        """Credit each published join of any of the pieces, and name the other members of their groups."""
        sources = JoinSources(self.collection, [one.key for one in self.layout.fragments])
        lines = []
        for source, chains in sources.among(self.members).items():
            pieces = enumeration(written_chain(self.record, chain) for chain in chains)
            lines.append(
                tr("{pieces} was joined by: {source}.", pieces=pieces, source=str(source).rstrip(".。"))
            )
        if others := [cited(id_) for id_ in self.members if id_ not in self.letters]:
            lines.append(
                tr(
                    "These are joined to the pieces too, and are not shown here: {pieces}.",
                    pieces=enumeration(others),
                )
            )
        yield from [plain(tr("Earlier joins"), HEADING)] * bool(lines)
        yield from map(plain, lines)

    def _texts(self) -> Iterator[Block]:
        fragments = self.layout.fragments
        if not any(self.own_texts.values()):
            return
        yield plain(tr("Transcriptions"), HEADING)
        for fragment in fragments:
            for side, lines in self.own_texts[fragment.id] or [(fragment.main_side, [])]:
                name = cited_fragment(fragment) + SIDE_SIGNS[side] * (fragment.label(side) != fragment.id)
                yield plain(f"{self.letters[fragment.id]}　{name}", SUBHEADING)
                yield from (
                    Paragraph([number_run(one.number), TextRun(one.text)], INSCRIPTION) for one in lines
                )
                yield from [plain(tr("No text is on record."))] * (not lines)
        joined: list[JoinedInscription] = []
        for side in sorted({one.side for fragment in fragments for one in fragment.sides}):
            inscriptions = self._joined_side(side)
            if side == "obverse" or any(len(one.ids) > 1 for one in inscriptions):
                title = tr("Joined") if side == "obverse" else tr("Joined: {side}", side=tr(SIDE_NAMES[side]))
                yield from [plain(title, SUBHEADING)] * bool(inscriptions)
                for number, inscription in enumerate(inscriptions, 1):
                    yield Paragraph([number_run(number), *self._joined_line(inscription)], INSCRIPTION)
            joined += inscriptions
        legend = [joined_legend()] * any(len(one.ids) > 1 for one in joined)
        legend += [tr("A question mark follows each sign that only the machine has read.")] * any(
            not one.typed for one in joined
        )
        if legend:
            yield plain(sentences(legend), SMALL)

    def _own_texts(self, fragment: Fragment) -> Iterator[tuple[Side, Sequence[NumberedInscription]]]:
        """Yield each side that has a text, with its lines: as typed, or else as the machine read them."""
        for one in fragment.sides:
            scans = [(scan, None) for scan in fragment.scans_of(one.side)[:1]]
            if lines := one.transcription or [
                closed_up(line.text) for line in _legible(joined_text(self.collection, scans))
            ]:
                yield one.side, numbered(lines)

    def _find_parallels(self) -> list[TextHit]:
        """Find the other bones that are most alike in wording to any of the pieces, the best first.

        Only transcribed texts are compared: a draft's likeness to another may be the machine's error.
        """
        own = {*self.members, *(other for id_ in self.members for other in self.record.duplicates_of(id_))}
        typed = (one for one in self.layout.fragments if any(side.transcription for side in one.sides))
        hits: list[TextHit] = []
        for fragment in typed:
            with suppress(EstampageError):  # Its text has nothing legible.
                hits += find_parallels(self.collection, fragment.key)
        best: dict[str, TextHit] = {}
        for hit in sorted(hits, key=lambda one: -(one.score or 0)):
            if hit.typed and hit.id not in own and (hit.score or 0) >= LEAST_LIKENESS:
                best.setdefault(hit.id, hit)
        return list(best.values())[:MOST_PARALLELS]

    def _parallels(self) -> Iterator[Block]:
        if not self.parallels:
            return
        yield plain(tr("Parallels"), HEADING)
        for hit in self.parallels:
            name = cited(hit.id) + SIDE_SIGNS[hit.side] * (hit.side != "obverse")
            (first, is_shared), *rest = hit.parts
            parts = [(split_number(first)[1], is_shared), *rest]
            yield Paragraph(
                [TextRun(f"{name}　"), *(TextRun(text, bold=shared) for text, shared in parts)], INSCRIPTION
            )
        yield plain(tr("The wording that they share with the pieces is bold."), SMALL)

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
        return _legible(text_as_laid(self.collection, list(scans.values())))

    def _joined_line(self, inscription: JoinedInscription) -> list[TextRun]:
        return joined_runs(inscription, "".join(self.letters[id_] for id_ in inscription.ids))

    def _reasons(self) -> Iterator[Block]:
        seams = self.layout.seams
        if seams:
            yield plain(tr("Evidence"), HEADING)
        for seam in seams:
            a, b = self.letters[seam.a.scan.fragment], self.letters[seam.b.scan.fragment]
            if len(seams) > 1:
                yield plain(tr("{a} and {b}", a=a, b=b), SUBHEADING)
            yield Paragraph([TextRun(sentences([*_standing(seam, a, b), *seam.measure_words()]))])
            if len(self.layout.fragments) > 2:
                yield from (Paragraph(self._joined_line(one)) for one in seam.text)
            for heading, words in reason_words(seam.evidence) if seam.evidence else ():
                yield Paragraph([TextRun(heading, bold=True), TextRun(without_odds(words))])
        yield from self._verdict_notes()

    def _verdict_notes(self) -> Iterator[Block]:
        """Give each note of a verdict once, and name its seams unless it speaks of them all."""
        decided = [(seam, seam.step) for seam in self.layout.seams if seam.step and seam.verdict]
        pairs_by_note: dict[str, list[str]] = {}
        for seam, step in decided:
            if step.note:
                credit = enumeration(filter(None, (step.author, step.at[:10])))
                pair = "+".join(self.letters[one.scan.fragment] for one in (seam.a, seam.b))
                words = tr("{note} ({credit})", note=step.note, credit=credit)
                pairs_by_note.setdefault(words, []).append(pair)
        yield from [plain(tr("Notes"), HEADING)] * bool(pairs_by_note)
        for words, pairs in pairs_by_note.items():
            which = [TextRun(f"　[{enumeration(pairs)}]", small=True)] * (len(pairs) < len(decided))
            yield Paragraph([TextRun(words), *which])


def _legible(inscriptions: Sequence[JoinedInscription]) -> tuple[JoinedInscription, ...]:
    """Leave out the machine's drafts in which it could read nothing, as a catalogue does."""
    return tuple(
        one
        for one in inscriptions
        if any(sign.typed or sign.state not in ("lost", "gap") for sign in one.signs)
    )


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
