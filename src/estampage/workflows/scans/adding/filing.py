"""Putting drafts into the collection: new scans are named and added, and known ones corrected."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from estampage.collection import Collection, Refusal, Scan, Step, kinds, scan_key
from estampage.collection.describing import Rank
from estampage.collection.scans import fragment_key
from estampage.messages import tr
from estampage.names import is_of_book
from estampage.workflows.scans.adding.books import in_book
from estampage.workflows.scans.adding.corrections import Corrections, free_aliases, without_transcription
from estampage.workflows.scans.adding.entries import Entry
from estampage.workflows.scans.adding.naming import FragmentChooser
from estampage.workflows.scans.adding.pages import Draft, Page
from estampage.workflows.scans.adding.replaced_pages import replace_by_pieces
from estampage.workflows.scans.adding.row_texts import RowText, editor_name, source_column
from estampage.workflows.scans.adding.summary import AddSummary
from estampage.workflows.scans.edits import HAND_SET
from estampage.workflows.scans.identity import give_way, in_another_book

_DECIDING_IDS = [kinds.ID, kinds.MERGED, kinds.MOVED]


class Filing:
    """Files the pages of one `add`, as one step. Give it the known pages first, and `finish` it."""

    def __init__(
        self,
        collection: Collection,
        step: Step,
        summary: AddSummary,
        entries: Sequence[Entry],
        editor: str = "",
    ) -> None:
        self._editor = editor
        self.collection, self.step, self.summary = collection, step, summary
        self.keys: dict[str, None] = {}
        """Every scan that this run has met, in order."""
        self._corrections = Corrections(collection, step, summary)
        self._named_by_table: set[str] = set()
        self.chooser = FragmentChooser(collection, entries)

    def file(self, page: Page, drafts: list[Draft]) -> list[Scan]:
        """Add or correct the scans of one page, and return them as they stand; none if a rule refuses it.

        Call it inside a transaction, so that two runs at once see each other's scans.
        """
        known = self.collection.imported_scans(page.original, page.number)
        if not known:
            self._corrections.take(with_texts=False)  # They may free an id that a new scan is to have.
        added, notes = len(self.summary.added), len(self.summary.notes)
        try:
            with self.collection.step(self.step):
                scans = [self._file(page, draft, known, drafts) for draft in drafts]
                if any(scan.region_px for scan in scans) and not any(scan.region_px for scan in known):
                    for whole in self.collection.scans_by_key(one.key for one in known).values():
                        self.summary.notes += replace_by_pieces(self.collection, whole, scans)
        except Refusal as refusal:
            del self.summary.added[added:], self.summary.notes[notes:]
            self.summary.failures.append(tr("{where}: {reason}", where=page, reason=refusal))
            return []
        return scans

    def finish(self) -> None:
        self._corrections.take()

    def _file(self, page: Page, draft: Draft, known: list[Scan], on_page: list[Draft]) -> Scan:
        stated, inscription = without_transcription(page.entry.stated)
        twins = [scan for scan in known if scan.region_px == draft.scan.region_px]
        if added := self._same_scan(page.entry, draft.scan, twins):
            self.chooser.meet(added, draft.scan.origin)
            scan = self._correct(page.entry, stated, added, draft.scan)
        else:
            key = scan_key(page.original, page.number, draft.scan.region_px, len(twins))
            cells = without_transcription({"metadata": draft.scan.metadata})[0]["metadata"]
            scan = self._add(page.entry, replace(draft.scan, key=key, metadata=cells), on_page)
            if twins:
                self.summary.notes.append(
                    tr("{page} is the same picture as {scan}.", page=page, scan=twins[0].label)
                )
            if draft.doubted_tag:
                self.summary.doubted_tags[draft.doubted_tag] += 1
        self.keys[scan.key] = None
        if inscription:
            row = stated["metadata"]
            editor = editor_name(row.get(source_column(row, has_pictures=True), ""), self._editor)
            self._corrections.transcribe(
                scan.fragment_key,
                stated.get("side", scan.side),
                scan.key,
                RowText(inscription, editor),
                page.entry.source,
                f"{scan.label} ({page})",
            )
        if "fragment" in stated:
            self._named_by_table.add(scan.key)
        return scan

    def _same_scan(self, entry: Entry, scan: Scan, twins: list[Scan]) -> Scan | None:
        """Of the scans with the very same pixels, the one that this is. Another name makes another scan."""
        if not twins:
            return None
        holders, claims = (
            self.collection.holders(twin.key for twin in twins),
            self.collection.claims(scan.fragment),
        )
        by_name = [twin for twin in twins if claims.get(holders[twin.key]) == Rank.PRESENT]
        by_id = [twin for twin in twins if twin.fragment == scan.fragment or scan.region_px]
        by_file = [twin for twin in twins if twin.file_name == scan.file_name]
        if "fragment" in entry.stated:
            by_file = [twin for twin in by_file if twin.key not in self._named_by_table]
        by_file.sort(key=lambda twin: twin.file != scan.file)
        return next(iter(by_id + by_name + by_file), None)

    def _add(self, entry: Entry, scan: Scan, on_page: list[Draft]) -> Scan:
        """The scan keeps the id that its file or row gave, so that the same statement is known again."""
        collection = self.collection
        scan = scan if is_of_book(scan.fragment, scan.book) else replace(scan, book="")
        choice = self.chooser.choose(entry, scan, [draft.scan for draft in on_page])
        self.summary.notes += filter(None, [choice.note])
        filed = replace(scan, fragment=choice.id, fragment_key=choice.key or fragment_key(scan.key))
        if choice.doubtful and not scan.id_doubt:
            filed = replace(filed, id_doubt="taken")
        aliases = free_aliases(
            collection, filed.fragment_key, filed.fragment, list(scan.aliases), self.summary
        )
        filed = replace(filed, aliases=tuple(aliases))
        collection.put_scans([filed], first_named=scan.fragment)
        self.summary.added.append(filed)
        return filed

    def _correct(self, entry: Entry, stated: dict[str, Any], added: Scan, fresh: Scan) -> Scan:
        """Take over what is now stated about a scan, which was first `added` so."""
        scan = self.collection.scans_by_key([added.key], removed=True)[added.key]
        if scan.removed:
            if not entry.by_name or self._is_one_of_several(scan):
                self.summary.still_removed.append(scan)
                return scan
            self.collection.decide(kinds.REMOVED, scan.key, None)
            for old, new in give_way(self.collection, [scan.fragment_key]).items():
                note = tr("{id} is taken, so {file} became {other}.", id=old, file=scan.file, other=new)
                self.summary.notes.append(note)
                scan = replace(scan, fragment=new)
            self.summary.added.append(scan)
        wanted = self._corrections.edits.of_scan(scan, stated, entry.source)
        has_own_scale = scan.dpi_source in HAND_SET or (scan.dpi_source == "ruler" and not entry.by_name)
        if "dpi" in wanted and wanted["dpi_source"] != "table" and has_own_scale:
            if wanted.pop("dpi") != scan.dpi:
                self.summary.notes.append(
                    tr(
                        "{scan} stays at {dpi:g} dpi, which was set for it alone. A table can change that.",
                        scan=scan.label,
                        dpi=scan.dpi,
                    )
                )
        elif (
            "dpi" not in stated
            and wanted.get("medium", scan.medium) != scan.medium
            and scan.dpi_source in ("tag", "page", "assumed")
        ):
            # A corrected medium can make a tag count.
            wanted |= {"dpi": fresh.dpi, "dpi_source": fresh.dpi_source}
        wanted["fragment"] = self._wanted_id(scan, wanted)
        if wanted.pop("book", None):
            by_hand = self._by_hand([scan.key, self.collection.home(scan.key)], _DECIDING_IDS)
            fields, note = in_book(
                self.collection, entry, scan, added, renaming=not (by_hand or "fragment" in stated)
            )
            wanted |= fields | ({"fragment": wanted["fragment"]} if "fragment" in stated else {})
            self.summary.notes += filter(None, [note])
        if scan.key not in self.keys and (not scan.removed or stated.keys() > {"metadata"}):
            self._corrections.want(scan, wanted)
        return scan

    def _wanted_id(self, scan: Scan, edits: dict[str, Any]) -> str:
        """Return the id that a row's edit gives a scan. A bare number that another book has gets its own."""
        collection, book, id_ = self.collection, edits.get("book", ""), edits.get("fragment")
        if not id_ or self._is_one_of_several(scan):
            return scan.fragment
        others = collection.fragments(collection.claims(id_))
        return book + id_ if any(in_another_book(id_, book, one) for one in others) else str(id_)

    def _is_one_of_several(self, scan: Scan) -> bool:
        """Whether its picture holds other bones too, so that naming the file does not name this one."""
        on_page = self.collection.imported_scans(scan.original, scan.page) if scan.region_px else []
        return len({one.fragment_key for one in on_page if one.region_px}) > 1

    def _by_hand(self, keys: list[str], of: Sequence[kinds.Kind[Any]]) -> Step | None:
        decisions = self.collection.log.about(keys, of)
        return next((one.step for one in decisions if one.step.source != "add" and one.key in keys), None)
