"""Add files, folders, tables and IIIF manifests to a collection."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import compress, islice
from pathlib import Path
from typing import TypeVar

from estampage.collection import Collection, Step
from estampage.collection.outlines import remember_outlines, scan_outlines
from estampage.errors import EstampageError
from estampage.imaging.scale import odd_strokes
from estampage.messages import Message, listing, tr
from estampage.names import book_of
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent
from estampage.workflows.scans.adding.entries import Entry, Options, as_text
from estampage.workflows.scans.adding.filing import Filing
from estampage.workflows.scans.adding.manifests import downloads_folder
from estampage.workflows.scans.adding.metadata import attach_table
from estampage.workflows.scans.adding.pages import Page, list_pages, read_content, read_page
from estampage.workflows.scans.adding.proofs import write_proof
from estampage.workflows.scans.adding.sources import Sources
from estampage.workflows.scans.adding.summary import AddSummary

PAGES_PER_COMMIT = 16

Item = TypeVar("Item")
Result = TypeVar("Result")


def add(
    collection: Collection,
    sources: Path | str | Iterable[Path | str],
    *,
    book: str = "",
    dpi: float | None = None,
    medium: str = "",
    split: bool = False,
    pages: str = "",
    root: Path | None = None,
    author: str = "",
    progress: Progress = silent,
) -> AddSummary:
    """Add what can be read, and list the rest in the summary's `failures`. It is one step of the history.

    It can be repeated, or stopped and run again, without doubles. `pages` is a range such as `1-3,8`.
    `split` makes a fragment of each piece on a page. Files under `root` are named relative to it.
    """
    options, summary = Options(book.strip(), dpi, medium, split, pages), AddSummary()
    gathered = Sources(collection, options, summary, progress, root)
    sources = [sources] if isinstance(sources, Path | str) else list(sources)
    gathered.take_all(sources)
    names = listing([as_text(Path(source).resolve().name) for source in sources])
    if gathered.entries:
        step = Step(Message("Add {names}", {"names": names}), author, source="add")
    else:
        step = Step(Message("Apply the table {name}", {"name": names}), author, source="add")
    filing = Filing(collection, step, summary, gathered.entries)
    _file_pages(
        filing, _list_pages(collection, gathered.entries, options, summary, progress), options, progress
    )
    for entry in gathered.entries:
        if entry.path.parent == downloads_folder(collection):
            entry.path.unlink(missing_ok=True)
    for table in gathered.metadata_tables:
        attach_table(collection, table, options.book, step, summary)
    summary.notes += [
        tr("This replaces step {number}: {step}.", number=one.id, step=one)
        for one in collection.replaced_by(step)
    ]
    _review(collection, list(filing.keys), summary, progress, with_proof=split)
    return summary


def _each(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str, summary: AddSummary, progress: Progress
) -> Iterator[tuple[Item, Result]]:
    """Work on every core, and note the items that fail. A full disk is no item's fault, and stops the job."""

    def attempt(item: Item) -> Result | EstampageError:
        try:
            return work(item)
        except EstampageError as error:
            return error

    for done, (item, result) in enumerate(zip(items, map_blocks(attempt, items), strict=True), 1):
        progress(stage, done, len(items))
        if isinstance(result, EstampageError):
            summary.failures.append(str(result))
        else:
            yield item, result


def _list_pages(
    collection: Collection, entries: list[Entry], options: Options, summary: AddSummary, progress: Progress
) -> list[Page]:
    files = list({entry.path: entry for entry in entries}.values())  # A table may name a book on every row.
    read = _each(lambda entry: read_content(collection, entry), files, "Reading files", summary, progress)
    contents, pages = {entry.path: content for entry, content in read}, []
    for entry in entries:
        with summary.noting_failure():
            pages += list_pages(entry, contents[entry.path], options) if entry.path in contents else []
    return pages


def _file_pages(filing: Filing, pages: list[Page], options: Options, progress: Progress) -> None:
    collection, summary = filing.collection, filing.summary
    store_once = cache(collection.store_original)
    pages = sorted(pages, key=lambda page: not collection.imported_scans(page.original, page.number))
    read = _each(lambda page: read_page(collection, page, options), pages, "Outlining", summary, progress)
    while block := list(islice(read, PAGES_PER_COMMIT)):
        for page, drafts in block:
            if drafts:
                store_once(page.entry.path, page.original)
        outlines = []
        with collection.database.transaction():
            for page, drafts in block:
                if not drafts:
                    summary.blank.append(str(page))
                for scan, draft in zip(filing.file(page, drafts), drafts, strict=False):
                    if draft.outlined and (scan.dpi, scan.medium) == (draft.scan.dpi, draft.scan.medium):
                        outlines.append((scan, draft.outlined))
        remember_outlines(collection, outlines)
    filing.finish()


def _review(
    collection: Collection, keys: list[str], summary: AddSummary, progress: Progress, *, with_proof: bool
) -> None:
    """Point out what looks wrong among the scans of this run, as they now stand."""
    current = collection.scans_by_key(keys)
    scans = [current[key] for key in keys if key in current]
    counted: set[str] = set()
    for listed in (summary.added, summary.updated, summary.known):
        listed[:] = {
            scan.key: current.get(scan.key, scan) for scan in listed if scan.key not in counted
        }.values()
        counted.update(scan.key for scan in listed)
    outlined = list(_each(lambda scan: scan_outlines(collection, scan), scans, "Checking", summary, progress))
    summary.doubtful_outline = [scan for scan, found in outlined if found.doubt]
    summary.crowded = [scan for scan, found in outlined if len(found.outlines) > 2]
    books = defaultdict(list)
    for scan, found in outlined:
        if found.stroke_mm:
            books[scan.origin, book_of(scan.fragment), scan.dpi].append((scan, found.stroke_mm))
    for book in books.values():
        summary.odd_scale += compress([scan for scan, _ in book], odd_strokes([width for _, width in book]))
    if with_proof and (pieces := [scan for scan in scans if scan.region_px]):
        summary.proof = write_proof(collection, pieces, progress)
