"""Add files, folders, tables and IIIF manifests to a collection."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from estampage.collection import Collection, Scan, Step
from estampage.collection.outlines import remember_outlines
from estampage.errors import EstampageError
from estampage.exchange.misreadings import mended_name
from estampage.exchange.text_files import ENCODING_NAMES
from estampage.imaging.outlines import RUNS_OFF
from estampage.messages import Message, listing, tr, tr_later
from estampage.parallel import PICTURE_PROCESSES, attempt_each, in_blocks, map_on_workers
from estampage.progress import Progress, silent
from estampage.workflows.scans.adding.drafts import Draft, Page
from estampage.workflows.scans.adding.edited_cells import tables_value
from estampage.workflows.scans.adding.entries import Entry, Options, as_text
from estampage.workflows.scans.adding.filing import Filing
from estampage.workflows.scans.adding.heads import with_running_heads
from estampage.workflows.scans.adding.manifests import downloads_folder
from estampage.workflows.scans.adding.metadata import attach_table
from estampage.workflows.scans.adding.near_misses import unpictured_namesakes
from estampage.workflows.scans.adding.numbers import number_pages
from estampage.workflows.scans.adding.pages import list_pages, read_content, read_listed_page
from estampage.workflows.scans.adding.proofs import write_proof
from estampage.workflows.scans.adding.renumbering import renumber
from estampage.workflows.scans.adding.sources import Sources
from estampage.workflows.scans.adding.stated_pieces import without_own_prints
from estampage.workflows.scans.adding.summary import AddSummary
from estampage.workflows.scans.doubts import ODD_SIZES, look_at, measured, scale_doubts
from estampage.workflows.scans.sign_sizes import remember_sign_sizes

FILES_PER_JOB, PAGES_PER_JOB, PAGES_WORTH_PROCESSES = 32, 16, 300
PAGES_PER_COMMIT = 16
"""Four times as many in a long run, since each commit waits for the disk."""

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
    text_source: str = "",
    as_new: bool = False,
    root: Path | None = None,
    author: str = "",
    progress: Progress = silent,
) -> AddSummary:
    """Add what can be read, and list the rest in the summary's `failures`. It is one step of the history.

    It can be repeated, or stopped and run again, without doubles. `pages` is a range such as `1-3,8`.
    `split` makes a fragment of each piece on a page, under its printed number if that can be read surely.
    A table of numbers and texts makes the fragments that are missing; with `as_new`, even those whose
    numbers look like mistakes. `text_source` names the editor of its texts.
    Files under `root` are named relative to it.
    """
    options, summary = Options(book.strip(), dpi, medium, split, pages, text_source, as_new), AddSummary()
    gathered = Sources(collection, options, summary, progress, root)
    sources = [sources] if isinstance(sources, Path | str) else list(sources)
    gathered.take_all(sources)
    names = listing([as_text(Path(source).resolve().name) for source in sources])
    tables = tables_value(gathered.table_names)
    if gathered.entries:
        step = Step(Message("Add {names}", {"names": names, **tables}), author, source="add")
    else:
        step = Step(Message("Apply the table {name}", {"name": names, **tables}), author, source="add")
    summary.notes += _garbled_names(gathered.entries)
    filing = Filing(collection, step, summary, gathered.entries, text_source)
    listed = _list_pages(collection, gathered.entries, options, summary, progress)
    with collection.in_parts(step):
        pictures = _file_pages(filing, listed, options, progress)
        for entry in gathered.entries:
            if entry.path.parent == downloads_folder(collection):
                entry.path.unlink(missing_ok=True)
        for table in gathered.metadata_tables:
            attach_table(collection, table, options, step, summary, progress)
    summary.notes += [
        tr("This replaces step {number}: {step}.", number=one.id, step=one)
        for one in collection.replaced_by(step)
    ]
    scans = _review(collection, list(filing.keys), summary, progress)
    if split and (pieces := [scan for scan in scans if scan.region_px]):
        summary.proof = write_proof(collection, pieces, pictures, progress)
    return summary


def _garbled_names(entries: list[Entry]) -> Iterator[str]:
    """Yield a note for each encoding in which garbled names of files were read."""
    files = defaultdict(list)
    for entry in entries:
        if encoding := mended_name(entry.path.name).encoding:
            files[ENCODING_NAMES[encoding]].append(entry.file)
    for encoding, names in files.items():
        template = tr_later("These names were garbled, and were read as {encoding}: {names}.")
        yield tr(template, encoding=encoding, names=listing(names, 5))


def _each(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    stage: str,
    summary: AddSummary,
    progress: Progress,
    *,
    per_job: int,
    in_processes: bool = False,
) -> Iterator[tuple[Item, Result]]:
    """Work on every core, and note the items that fail. A full disk is no item's fault, and stops the job."""
    blocks = map_on_workers(
        partial(attempt_each, work),
        in_blocks(items, per_job),
        most_processes=PICTURE_PROCESSES,
        worth_processes=in_processes,
    )
    for done, (item, result) in enumerate(zip(items, chain.from_iterable(blocks), strict=True), 1):
        progress(stage, done, len(items))
        if isinstance(result, EstampageError):
            summary.failures.append(str(result))
        else:
            yield item, result


def _list_pages(
    collection: Collection, entries: list[Entry], options: Options, summary: AddSummary, progress: Progress
) -> list[Page]:
    files = list({entry.path: entry for entry in entries}.values())  # A table may name a book on every row.
    per_job = min(FILES_PER_JOB, len(files) // FILES_PER_JOB + 1)
    read = _each(
        partial(read_content, collection), files, tr("Reading files"), summary, progress, per_job=per_job
    )
    contents, pages = {entry.path: content for entry, content in read}, []
    for entry in entries:
        with summary.noting_failure():
            pages += list_pages(entry, contents[entry.path], options) if entry.path in contents else []
    return pages


def _file_pages(
    filing: Filing, pages: list[Page], options: Options, progress: Progress
) -> dict[str, Sequence[str]]:
    """Read and file the pages, a block at a time. Returns the pictures for the proof sheet, by scan key."""
    collection, summary = filing.collection, filing.summary
    stored: set[str] = set()
    known = {id(page): collection.imported_scans(page.original, page.number) for page in pages}
    as_added = {scan.key: scan for scans in known.values() for scan in scans}
    pages = sorted(
        pages, key=lambda page: (not known[id(page)], filing.chooser.is_unmarked_namesake(page.entry))
    )
    # Splitting is mostly the reading of captions, whose networks are too large for every process to hold.
    in_processes = len(pages) >= PAGES_WORTH_PROCESSES and not options.split
    jobs = [(page, known[id(page)], options) for page in pages]
    outlined = _each(
        read_listed_page,
        jobs,
        tr("Outlining"),
        summary,
        progress,
        per_job=PAGES_PER_JOB if in_processes else 1,
        in_processes=in_processes,
    )
    read = without_own_prints(collection, ((page, drafts) for (page, *_), drafts in outlined), summary.known)
    numbered = number_pages(with_running_heads(read), options.book) if options.split else read
    pictures: dict[str, Sequence[str]] = {}
    renamed: list[tuple[Scan, Scan]] = []
    while block := list(islice(numbered, PAGES_PER_COMMIT * (4 if in_processes else 1))):
        sources = {
            page.original: page.entry.path for page, drafts in block if drafts and page.original not in stored
        }
        collection.store_originals(sources)
        stored.update(sources)
        outlines, sign_sizes = [], []
        with collection.database.transaction():
            for page, drafts in block:
                _note_what_is_left_out(page, drafts, summary)
                for scan, draft in zip(filing.file(page, drafts), drafts, strict=False):
                    if draft.outlined and (scan.dpi, scan.medium) == (draft.scan.dpi, draft.scan.medium):
                        outlines.append((scan, draft.outlined))
                        sign_sizes.append((scan, draft.sign_mm))
                    if draft.piece and draft.scan.key:
                        renamed.append((as_added[scan.key], draft.scan))
                    if draft.ruler and scan.dpi_source == draft.scan.dpi_source:
                        summary.rulers.append((scan, draft.ruler))
                    pictures[scan.key] = draft.proof
        remember_outlines(collection, outlines)
        remember_sign_sizes(collection, sign_sizes)
    filing.finish()
    renumber(collection, renamed, filing.step, summary)
    return pictures


def _note_what_is_left_out(page: Page, drafts: list[Draft], summary: AddSummary) -> None:
    if not drafts:
        summary.blank.append(str(page))
    elif others := drafts[0].left_out:
        summary.notes.append(
            tr("{page} also shows {ids}. Split it to add every piece.", page=page, ids=listing(others))
        )


def _review(collection: Collection, keys: list[str], summary: AddSummary, progress: Progress) -> list[Scan]:
    """Point out what looks wrong among the scans of this run, and return them as they now stand."""
    current = collection.scans_by_key(keys)
    scans = [current[key] for key in keys if key in current]
    counted: set[str] = set()
    for listed in (summary.added, summary.updated, summary.known):
        listed[:] = {
            scan.key: current.get(scan.key, scan) for scan in listed if scan.key not in counted
        }.values()
        counted.update(scan.key for scan in listed)
    looks = []
    for scan, found, sign_mm in measured(collection, scans, progress):
        if isinstance(found, EstampageError):
            summary.failures.append(str(found))
            continue
        if found.doubt:
            (summary.cut_off if found.doubt == RUNS_OFF else summary.doubtful_outline).append(scan)
        if len(found.outlines) > 2:
            summary.crowded.append(scan)
        looks.append(look_at(scan, found, sign_mm))
    summary.odd_scale = [current[key] for key, doubt in scale_doubts(looks).items() if doubt == ODD_SIZES]
    summary.bare_twins = unpictured_namesakes(collection, summary.added)
    summary.doubtful_id = [scan for scan in scans if scan.id_doubt]
    return scans
