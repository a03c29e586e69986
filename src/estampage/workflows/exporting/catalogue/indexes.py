"""The back of a catalogue: the concordances of numbers, and the index of signs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from estampage.collection import Fragment
from estampage.exchange import documents
from estampage.exchange.documents import Grid, Paragraph, Part, Run, TextRun
from estampage.exchange.lettering import SignPicture
from estampage.messages import enumeration, tr
from estampage.names import SIDE_SIGNS, Side, name_key
from estampage.spelling import is_lost, label_key
from estampage.texts.transcription import is_crack_note, parse_inscription
from estampage.workflows.exporting.captions import cited_fragment
from estampage.workflows.exporting.catalogue.entries import plate_range
from estampage.workflows.exporting.catalogue.texts import SideText
from estampage.workflows.exporting.sign_pictures import SignPictures
from estampage.workflows.exporting.wording import other_numbers

INDEX_PICTURE_MM = 9.0


class _Reference(NamedTuple):
    """One inscription in which a sign stands."""

    fragment: Fragment
    side: Side
    number: int
    is_doubtful: bool


def number_order(name: str) -> str:
    """Give the key that sorts names by book, by number and 甲 before 乙, however they are spelled."""
    key = re.sub(r"(?<=\d)[甲乙丙丁]", lambda part: "abcd"["甲乙丙丁".index(part[0])], name_key(name))
    return re.sub(r"\d+", lambda number: number[0].zfill(12), key)


def concordances(fragments: Sequence[Fragment], plates: Mapping[str, Sequence[int]]) -> list[Part]:
    """Make the tables from the catalogue's numbers to the others and back, if there are any others."""
    here, there, plate = tr("This catalogue"), tr("Other number"), tr("Plate")
    rows = [
        (cited_fragment(one), other_numbers(one), plate_range(plates.get(one.key, ()))) for one in fragments
    ]
    forth = [[name, enumeration(others), numbers or "–"] for name, others, numbers in rows if others]
    back = [[other, name, numbers or "–"] for name, others, numbers in rows for other in others]
    back.sort(key=lambda row: number_order(row[0]))
    tables = {
        tr("Concordance: from this catalogue"): [[here, there, plate], *forth],
        tr("Concordance: to this catalogue"): [[there, here, plate], *back],
    }
    return [Part([Grid(rows, (5, 5, 2.5))], title, columns=2) for title, rows in tables.items() if back]


def sign_index(
    fragments: Sequence[Fragment],
    texts: Mapping[str, Sequence[SideText]],
    pictures: SignPictures,
    stand_ins: Sequence[str],
) -> list[Part]:
    """Make the index of the signs on the bones, if any. It leaves out restored signs and crack numbers.

    `stand_ins` are the signs that have no type, in the order of their running numbers. They come last.
    """
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    references: dict[str, list[_Reference]] = defaultdict(list)
    for fragment in fragments:
        for text in texts[fragment.key]:
            for inscription in text.inscriptions:
                signs = parse_inscription(inscription.text).signs
                for sign in () if is_crack_note(one.label for one in signs) else signs:
                    if sign.state in ("read", "doubtful") and not is_lost(sign.label):
                        spellings[key := label_key(sign.label)][sign.label] += 1
                        references[key].append(
                            _Reference(fragment, text.side, inscription.number, sign.state != "read")
                        )
    labels = sorted((own.most_common(1)[0][0] for own in spellings.values()), key=_dictionary_order)
    numbers = {label: number for number, label in enumerate(stand_ins, 1)}
    labels.sort(key=lambda label: numbers.get(label, 0))
    on_bones, blocks = pictures.on_bones(labels), []
    for label in labels:
        own = references[label_key(label)]
        cited = {(one.fragment.key, one.side) for one in own}
        cut = [(scan, crop) for scan, crop in on_bones[label] if (scan.fragment_key, scan.view[0]) in cited]
        shown = [crop for _, crop in cut] or list(filter(None, [pictures.drawing(label)]))
        forms = (
            form if len(form) == 1 or form.isalnum() else f"{{{form}}}"
            for form in spellings[label_key(label)]
        )
        head: list[Run] = [TextRun("/".join(forms))]
        for picture in shown:
            height_mm = INDEX_PICTURE_MM * picture.height / max(picture.size)
            head += [TextRun(" "), SignPicture(label, picture, height_mm=height_mm)]
        pictured = {(scan.fragment_key, scan.view[0]) for scan, _ in cut}
        blocks += [
            Paragraph(head, documents.HEADWORD),
            Paragraph(list(_cited(own, pictured)), documents.REMARK),
        ]
    return [Part(blocks, tr("Index of signs"), columns=3)] if blocks else []


def _dictionary_order(label: str) -> tuple[bool, str]:
    """Sort the common characters by radical and strokes, as Unicode does, and put all others after them."""
    return not "\u4e00" <= label[0] <= "\u9fff", label


def _cited(references: Sequence[_Reference], pictured: set[tuple[str, Side]]) -> Iterator[TextRun]:
    """Write references as `合集5549(1,2?), 5550反(1)`, naming each book once. Those pictured are bold."""
    book_before = None
    for (key, side), group in groupby(references, lambda one: (one.fragment.key, one.side)):
        fragment = (own := list(group))[0].fragment
        name = cited_fragment(fragment) + SIDE_SIGNS[side] * (fragment.label(side) != fragment.id)
        book = re.split(r"\d", name)[0]
        if book_before is not None:
            yield TextRun(enumeration(["", ""]))
        # A bare number after a book's would seem to be of that book.
        prefix = "№" if book_before and not book else ""
        name, book_before = (
            name.removeprefix(book) if book == book_before and book != name else prefix + name,
            book,
        )
        sure = {one.number for one in own if not one.is_doubtful}
        numbers = ",".join(dict.fromkeys(f"{one.number}{'' if one.number in sure else '?'}" for one in own))
        yield from (TextRun(name, bold=(key, side) in pictured), TextRun(f"({numbers})"))
