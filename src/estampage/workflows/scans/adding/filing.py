"""Putting drafts into the collection: no doubles, and no two bones under one id."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import PurePosixPath

from estampage.collection import Collection, Scan, scan_key
from estampage.exchange.downloads import is_url
from estampage.names import cites_catalogue
from estampage.workflows.scans.adding.entries import Entry
from estampage.workflows.scans.adding.pages import Draft, Page
from estampage.workflows.scans.adding.summary import AddSummary


@dataclass
class Filer:
    """Call it inside a transaction, so that two runs at once see each other's scans."""

    collection: Collection
    summary: AddSummary
    keys: dict[str, None] = field(default_factory=dict)
    """Every scan that this run has met, in order."""
    _named_by_table: set[str] = field(default_factory=set)

    def file(self, page: Page, drafts: list[Draft]) -> list[Scan]:
        """Add or update the scans of one page, and return them as they were imported."""
        known = self.collection.imported_scans(page.original, page.number)
        scans = [self._file(page, draft, known) for draft in drafts]
        if any(scan.region_px for scan in scans) and not any(scan.region_px for scan in known):
            for whole in self.collection.scans_by_key(one.key for one in known if not one.region_px).values():
                with self.collection.action(f"Replace the page {whole.label} by its pieces"):
                    self.collection.decide("scan.removed", whole.key, True)
                self.summary.notes.append(f"{whole.label} was removed, now that its pieces are fragments.")
        return scans

    def _file(self, page: Page, draft: Draft, known: list[Scan]) -> Scan:
        twins = [scan for scan in known if scan.region_px == draft.scan.region_px]
        if earlier := self._same_scan(page.entry, draft.scan, twins):
            scan = self._update(page.entry, earlier, draft.scan)
        else:
            key = scan_key(page.original, page.number, draft.scan.region_px, len(twins))
            stated = "fragment" in page.entry.stated and "caption" not in draft.scan.metadata
            scan = replace(
                draft.scan, key=key, fragment=draft.scan.fragment if stated else self._free_id(draft.scan)
            )
            self.collection.put_scans([scan])
            self.summary.added.append(scan)
            if twins:
                self.summary.notes.append(f"{page} is the same picture as {twins[0].label}.")
            if draft.doubted_tag:
                self.summary.doubted_tags[draft.doubted_tag] += 1
        self.keys[scan.key] = None
        if "fragment" in page.entry.stated:
            self._named_by_table.add(scan.key)
        return scan

    def _same_scan(self, entry: Entry, scan: Scan, twins: list[Scan]) -> Scan | None:
        """Of the scans with the very same pixels, the one that this is. Another name makes another scan."""
        by_id = [twin for twin in twins if twin.fragment == scan.fragment or scan.region_px]
        by_file = [twin for twin in twins if twin.file_name == scan.file_name]
        if "fragment" in entry.stated:
            by_file = [twin for twin in by_file if twin.key not in self._named_by_table]
        by_file.sort(key=lambda twin: twin.file != scan.file)
        return next(iter(by_id + by_file), None)

    def _update(self, entry: Entry, earlier: Scan, fresh: Scan) -> Scan:
        stated = dict(entry.stated)
        if earlier.dpi_source in ("tag", "page", "assumed"):  # A corrected medium can make a tag count.
            stated = {"dpi": fresh.dpi, "dpi_source": fresh.dpi_source} | stated
        number = earlier.fragment.removeprefix(earlier.book)
        if earlier.region_px:
            stated.pop("fragment", None)
        if "book" in stated and "fragment" not in entry.stated and number[:1].isdigit():
            stated["fragment"] = stated["book"] + number
        if earlier.dpi_source == "table" and stated.get("dpi_source") == "option":
            del stated["dpi"], stated["dpi_source"]
        scan = replace(earlier, **stated | {"metadata": earlier.metadata | stated.get("metadata", {})})
        if scan != earlier:
            self.collection.put_scans([scan])
        if self.collection.decision("scan.removed", scan.key):
            if entry.by_name and not scan.region_px:
                with self.collection.action(f"Add {scan.label} again"):
                    self.collection.decide("scan.removed", scan.key, None)
                self.summary.added.append(scan)
            else:
                self.summary.still_removed.append(scan)
        elif scan.key not in self.keys:
            (self.summary.known if scan == earlier else self.summary.updated).append(scan)
        return scan

    def _free_id(self, scan: Scan) -> str:
        """`7` in one folder is not `7` in another, but 合集7 is always the same bone."""
        if cites_catalogue(scan.fragment):
            return scan.fragment
        for id_ in _spellings(scan):
            holders = self.collection.scans_of(id_)
            if not holders or any(holder.origin == scan.origin for holder in holders):
                break
        if id_ != scan.fragment:
            self.summary.notes.append(f"{scan.fragment} is taken, so {scan.file} became {id_}.")
        return id_


def _spellings(scan: Scan) -> Iterator[str]:
    yield scan.fragment
    path = PurePosixPath(scan.file)
    if "caption" in scan.metadata:
        yield f"{path.stem}-p{scan.page + 1}/{scan.fragment}"
    elif path.parent.name and not is_url(scan.file):
        yield f"{path.parent.name}/{scan.fragment}"
    yield from (f"{scan.fragment} ({number})" for number in count(2))
