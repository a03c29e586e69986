"""The entries of a catalogue: each fragment's numbers, properties, joins and transcription."""

from collections.abc import Iterator, Mapping, Sequence

from estampage.collection import Collection, Fragment
from estampage.collection.join_sources import JoinSources
from estampage.collection.verdicts import JoinRecord
from estampage.exchange import documents
from estampage.exchange.documents import Paragraph, TextRun, plain
from estampage.messages import current_language, enumeration, tr
from estampage.names import SIDE_NAMES
from estampage.workflows.exporting.captions import cited, cited_fragment, written_chain
from estampage.workflows.exporting.catalogue.texts import SideText
from estampage.workflows.exporting.wording import (
    joined_runs,
    keeper,
    number_run,
    other_numbers,
    property_words,
)
from estampage.workflows.properties import fragment_properties
from estampage.workflows.texts.groups import group_texts


def plate_range(numbers: Sequence[int]) -> str:
    """Write the plates on which a fragment stands, as `3` or `3–4`."""
    return "–".join(map(str, dict.fromkeys([*numbers[:1], *numbers[-1:]])))


class Entries:
    """Writes the entries of some fragments. `plates` and `texts` are by fragment key."""

    def __init__(
        self,
        collection: Collection,
        fragments: Sequence[Fragment],
        plates: Mapping[str, Sequence[int]],
        texts: Mapping[str, Sequence[SideText]],
    ) -> None:
        keys = [fragment.key for fragment in fragments]
        self._collection, self._fragments, self._plates, self._texts = collection, fragments, plates, texts
        self._values, self._sources = fragment_properties(collection, keys), JoinSources(collection, keys)
        self._record = JoinRecord(collection, keys)
        self._group_of = {id_: group for group in self._record.groups(unscanned=True) for id_ in group}
        self._duplicates: dict[str, list[str]] = {}
        for pair in (one.pair for one in self._record.duplicates if one.status == "accepted"):
            for id_ in pair:
                self._duplicates.setdefault(id_, []).extend(pair - {id_})
        self.has_joined_texts = False

    def paragraphs(self) -> Iterator[Paragraph]:
        """Yield every entry. A text that runs across a seam is given once, under the group's first member."""
        groups_met = set()
        for fragment in self._fragments:
            plates = plate_range(self._plates.get(fragment.key, ()))
            where = tr("Plate {number}", number=plates) if plates else tr("no picture")
            yield Paragraph(
                [TextRun(cited_fragment(fragment), bold=True), TextRun(f"　{where}", small=True)],
                documents.ENTRY,
            )
            if remarks := list(self._remarks(fragment)):
                yield plain(("; " if current_language() == "en" else "；").join(remarks), documents.FACTS)
            for text in self._texts[fragment.key]:
                yield from _side(fragment, text)
            if not self._texts[fragment.key]:
                yield plain(tr("No text is on record."), documents.REMARK)
            if (group := self._group_of.get(fragment.id)) and group[0] not in groups_met:
                groups_met.add(group[0])
                yield from self._joined(fragment)

    def _remarks(self, fragment: Fragment) -> Iterator[str]:
        """Yield what is on record about a fragment, each as a heading and its value."""
        group = self._group_of.get(fragment.id, [])
        facts = {
            tr("Also published as"): enumeration(other_numbers(fragment)),
            tr("Now kept in"): keeper(fragment),
            **property_words(self._values[fragment.key]),
            tr("Duplicates"): enumeration(map(cited, self._duplicates.get(fragment.id, ()))),
            tr("Joins"): written_chain(self._record, group),
            tr("Joined by"): enumeration(self._credits(group)),
        }
        yield from (
            tr("{heading}: {value}", heading=heading, value=value)
            for heading, value in facts.items()
            if value
        )
        if any(scan.id_doubt for scan in fragment.scans):
            yield tr("its number is in doubt")

    def _credits(self, group: Sequence[str]) -> Iterator[str]:
        """Cite each source of a group's joins, with the pieces that it joined unless those are all."""
        for source, chains in self._sources.among(group).items():
            pieces = enumeration(written_chain(self._record, chain) for chain in chains)
            is_whole = len(chains[0]) == len(group)
            yield str(source) if is_whole else tr("{note} ({credit})", note=source, credit=pieces)

    def _joined(self, fragment: Fragment) -> Iterator[Paragraph]:
        """Yield the transcribed inscriptions that run across the seams of a fragment's group."""
        texts = group_texts(self._collection, fragment.key)
        crossing = [one for text in texts for one in text.inscriptions if len(one.ids) > 1 and one.typed]
        if crossing:
            self.has_joined_texts = True
            yield plain(tr("Joined"), documents.SIDE)
        for number, one in enumerate(crossing, 1):
            runs = joined_runs(one, "+".join(map(cited, one.ids)))
            yield Paragraph([number_run(number), *runs], documents.INSCRIPTION)


def _side(fragment: Fragment, text: SideText) -> Iterator[Paragraph]:
    """Yield one side's inscriptions, under a line that says which side and whose reading, if need be."""
    remarks = [tr(SIDE_NAMES[text.side])] * (fragment.label(text.side) != fragment.id)
    remarks += [tr("after {editor}", editor=text.editor)] * bool(text.editor)
    remarks += [tr("machine's draft")] * text.is_draft
    if heading := enumeration(remarks):
        yield plain(heading[0].upper() + heading[1:], documents.SIDE)
    for one in text.inscriptions:
        yield Paragraph([number_run(one.number), TextRun(one.text)], documents.INSCRIPTION)
