"""Print a collection, a book or a working set as a catalogue, in PDF or Word."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from estampage.collection import Collection, Fragment
from estampage.errors import EstampageError
from estampage.exchange import documents
from estampage.exchange.atomic import replacing
from estampage.exchange.documents import Contents, Document, Part, Sheet, plain, texts_of
from estampage.exchange.lettering import Lettering
from estampage.exchange.pdf_documents import write_pdf
from estampage.exchange.word import write_word
from estampage.messages import Language, current_language, listing, sentences, speaking, tr
from estampage.progress import Progress, silent
from estampage.workflows.exporting.catalogue.entries import Entries
from estampage.workflows.exporting.catalogue.indexes import concordances, number_order, sign_index
from estampage.workflows.exporting.catalogue.pictures import Cuttings, add_tracings, cut_scans
from estampage.workflows.exporting.catalogue.sheets import lay_out_plates
from estampage.workflows.exporting.catalogue.texts import SideText, gather_texts
from estampage.workflows.exporting.plates import credit_lines
from estampage.workflows.exporting.sign_pictures import SignPictures
from estampage.workflows.exporting.wording import credit_paragraphs, joined_legend
from estampage.workflows.scans.browsing import book_sizes, find_fragments, in_order
from estampage.workflows.scans.working_sets import set_keys

FRAGMENTS_IN_A_VOLUME = 2000
"""A PDF is held in memory until it is complete, and this many pictured fragments take about 1 GB."""
_WRITERS = {".pdf": write_pdf, ".docx": write_word}


@dataclass(frozen=True)
class PrintedCatalogue:
    """What `export_catalogue` wrote."""

    title: str
    fragments: int
    plates: int
    notices: list[str]
    """What is lacking in it, for the author: pictures that could not be opened, and signs without type."""

    def lines(self) -> list[str]:
        """Give its size, and then the notices."""
        return [_size_words(self.fragments, self.plates), *self.notices]


def export_catalogue(
    collection: Collection,
    path: Path | str,
    *,
    book: str = "",
    working_set: str = "",
    volume: int | None = None,
    title: str = "",
    author: str = "",
    language: Language | None = None,
    fonts: Sequence[str | Path] = (),
    copies: bool = True,
    drafts: bool = True,
    progress: Progress = silent,
) -> PrintedCatalogue:
    """Write plates, transcriptions, concordances and an index of signs to a .pdf or a .docx file.

    `copies` sets a hand copy beside each rubbing, and `drafts` gives the machine's reading of what nobody has
    transcribed. `fonts` are files or installed fonts for rare signs. More than `FRAGMENTS_IN_A_VOLUME` are
    printed one `volume` at a time, from 1. Nothing in the collection changes. Raises `EstampageError`.
    """
    path, pictures = Path(path), SignPictures(collection)
    if not (write := _WRITERS.get(path.suffix.lower())):
        raise EstampageError(tr("{path}: a catalogue's name ends in .pdf or .docx", path=path))
    fragments, lettering = _chosen(collection, book, working_set, volume), Lettering(fonts, pictures.glyph)
    language = language or current_language()
    title = title.strip() or working_set or book or collection.folder.resolve().name
    # The file is claimed first, so that a place where it cannot be written is refused at once.
    with replacing(path) as draft, TemporaryDirectory(prefix="estampage-") as folder:
        cuttings = cut_scans(collection, fragments, Path(folder), progress)
        if copies:
            add_tracings(collection, fragments, cuttings, progress, as_paths=write is write_pdf)
        texts = gather_texts(collection, fragments, pictures, progress, drafts=drafts)
        every_text = [text for own in texts.values() for text in own]
        lettering.learn_ids(one.text for text in every_text for one in text.inscriptions)
        progress(tr("Setting the pages"), 0, 1)
        with speaking(language):
            plates = lay_out_plates(fragments, cuttings, lettering, Path(folder))
            entries = Entries(collection, fragments, plates.numbers, texts)
            transcriptions = Part(list(entries.paragraphs()), tr("Transcriptions"), columns=2)
            lettering.prepare(texts_of(transcriptions.blocks))
            index = sign_index(fragments, texts, pictures, list(lettering.stand_ins))
            back = [transcriptions, *concordances(fragments, plates.numbers), *index]
            credits = credit_lines([scan for fragment in fragments for scan in fragment.scans])
            lettering.prepare(
                [title, author, *credits, *(text for part in back for text in texts_of(part.blocks))]
            )
            conventions = [
                *_conventions(cuttings, every_text),
                *[joined_legend()] * entries.has_joined_texts,
                *[_index_convention()] * bool(index),
                *lettering.legend(),
            ]
            size = _size_words(len(fragments), len(plates.sheets))
            subtitles = [tr("Volume {number}", number=volume) * bool(volume), author, size]
            cover, preface = _front(title, subtitles, conventions, credits)
            contents = _contents(preface, plates.sheets, back)
        parts: list[Part | Sheet | Contents] = [cover, contents, preface, *plates.sheets, *back]
        write(draft, Document(title, author, parts, language, lettering), progress)
    return PrintedCatalogue(
        title, len(fragments), len(plates.sheets), [*cuttings.failures, *lettering.notices()]
    )


def _chosen(collection: Collection, book: str, working_set: str, volume: int | None) -> list[Fragment]:
    """List the fragments to be printed, in order of number. Raises if there are none, or too many."""
    keys = find_fragments(
        collection, book=book, only=set_keys(collection, working_set) if working_set else None
    ).keys
    if not keys and book and not working_set:
        known = listing([one for one in book_sizes(collection) if one]) or "-"
        raise EstampageError(
            tr("No fragment is of the book {book}. The books are: {known}.", book=book, known=known)
        )
    if not keys:
        raise EstampageError(tr("There are no fragments to print."))
    ids = collection.ids(keys)
    keys.sort(key=lambda key: number_order(ids[key]))
    volumes = math.ceil(len(keys) / FRAGMENTS_IN_A_VOLUME)
    if not 1 <= (volumes == 1 if volume is None else volume) <= volumes:
        raise EstampageError(
            tr(
                "A volume holds {most:,} fragments, and there are {count:,}. "
                "Choose a volume from 1 to {volumes}.",
                most=FRAGMENTS_IN_A_VOLUME,
                count=len(keys),
                volumes=volumes,
            )
        )
    return in_order(collection, keys[((volume or 1) - 1) * FRAGMENTS_IN_A_VOLUME :][:FRAGMENTS_IN_A_VOLUME])


def _size_words(fragments: int, plates: int) -> str:
    return tr("Fragments: {fragments:,}. Plates: {plates:,}.", fragments=fragments, plates=plates)


def _front(
    title: str, subtitles: Sequence[str], conventions: Sequence[str], credits: Sequence[str]
) -> list[Part]:
    """Make the title page, and the page of conventions and credits."""
    cover = [plain("", documents.COVER_SPACE), plain(title, documents.TITLE)]
    cover += (plain(line, documents.SUBTITLE) for line in subtitles if line)
    return [
        Part(cover),
        Part(
            [*map(plain, conventions), *credit_paragraphs(credits, documents.SUBHEADING)], tr("Conventions")
        ),
    ]


def _contents(preface: Part, plates: Sequence[Sheet], back: Sequence[Part]) -> Contents:
    """List the parts that follow, with all the plates as one."""
    lines: list[tuple[str, Part | Sheet]] = [(preface.title, preface)]
    lines += [(tr("Plates"), first) for first in plates[:1]]
    return Contents(tr("Contents"), [*lines, *((part.title, part) for part in back)])


def _conventions(cuttings: Cuttings, texts: Sequence[SideText]) -> Iterator[str]:
    """Yield a paragraph on each way of printing that the plates and the transcriptions use."""
    if cuttings.by_scan:
        yield tr(
            "The pieces stand at natural size when the pages are printed at 100%, unless a caption says "
            "otherwise. They are rubbings, unless it names another medium. 正, 反 and 臼 after a number mark "
            "the obverse, the reverse and the socket."
        )
    if any(one.mark for own in cuttings.by_scan.values() for one in own):
        yield tr("A machine tracing was drawn from the rubbing by the machine, and nobody has confirmed it.")
    yield sentences(
        [
            tr("Transcriptions are printed as they were typed.") * any(not one.is_draft for one in texts),
            tr("A+B is a join, and A-B a distant one. An estimate is the machine's opinion."),
        ]
    ).strip()
    if any(one.is_draft for one in texts):
        yield tr(
            "A machine's draft has not been checked. In it, a question mark follows each sign that only the "
            "machine has read, and □ is a sign that it could not read."
        )


def _index_convention() -> str:
    return tr(
        "The index orders the signs by radical and strokes, with rare forms last. It cites each piece with "
        "its inscriptions in brackets, and a question mark where the reading is doubtful or the "
        "machine's. The "
        "pictures are cut from the pieces cited in bold, where the machine found the sign; failing those, "
        "they come from the catalogue of signs."
    )
