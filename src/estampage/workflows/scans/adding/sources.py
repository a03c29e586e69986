"""From files, folders, tables and manifests to a list of entries."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.exchange import iiif
from estampage.exchange.downloads import is_url
from estampage.exchange.file_names import FileNames
from estampage.exchange.json_files import read_json
from estampage.exchange.table_kinds import Use, kind_of_table, read_for
from estampage.exchange.tables import TABLE_SUFFIXES, Row, Table
from estampage.imaging.folders import SUFFIXES, is_system_file, list_folder
from estampage.imaging.opening import page_count
from estampage.messages import enumeration, tr, tr_count
from estampage.own_files import OWN_FOLDERS
from estampage.progress import Progress
from estampage.workflows.scans.adding.edited_cells import RowSource, table_name
from estampage.workflows.scans.adding.entries import Entry, Options, as_text, stated_in_row, token
from estampage.workflows.scans.adding.manifests import fetch_entries
from estampage.workflows.scans.adding.summary import AddSummary

_OTHER_WORKBOOKS = (".ods", ".xlsb", ".numbers")  # The reader of tables says what to do with them.


@dataclass
class Sources:
    """Gathers what there is to add. Faults go into the summary, and the rest goes on."""

    collection: Collection
    options: Options
    summary: AddSummary
    progress: Progress
    root: Path | None = None
    """Files under it are named relative to it."""
    entries: list[Entry] = field(default_factory=list)
    metadata_tables: list[Table] = field(default_factory=list)
    table_names: list[str] = field(default_factory=list)
    _from_tables: list[Entry] = field(default_factory=list)
    _neighbours: dict[Path, FileNames[Path]] = field(default_factory=dict)

    def take_all(self, sources: Iterable[Path | str]) -> None:
        """Take tables last, since they may name the pictures of any other source."""
        sources = list(sources)
        tables = [Path(source) for source in sources if _is_table(source)]
        for source in sources:
            with self.summary.noting_failure():
                if isinstance(source, str) and is_url(source):
                    self._take_iiif(source)
                elif Path(source).is_dir():
                    self._take_folder(Path(source), tables)
                elif not _is_table(source):
                    self._take_file(Path(source))
        for path in tables:
            with self.summary.noting_failure():
                self._take_table(read_for(Use.ADD, path))
        if self._from_tables:
            # A picture that a table describes is not added again under its file's name.
            described = {entry.path.resolve() for entry in self._from_tables if entry.page is None}
            others = [entry for entry in self.entries if entry.path.resolve() not in described]
            self.entries, self._from_tables = self._from_tables + others, []

    def _entry(self, path: Path, batch: Path) -> Entry:
        named = path.relative_to(self.root) if self.root and path.is_relative_to(self.root) else path
        places = token(batch.resolve()), token(path.parent.resolve())
        return Entry(path, as_text(named.as_posix()), as_text(path.stem), *places, self.options.stated())

    def _take_iiif(self, source: Path | str) -> None:
        self.entries += fetch_entries(self.collection, source, self.options, self.summary, self.progress)

    def _take_file(self, path: Path) -> None:
        if is_system_file(path) and (path.name.startswith("._") or path.suffix.lower() not in SUFFIXES):
            self.summary.notes.append(tr("{path} is a system file, and was passed over.", path=as_text(path)))
        elif path.suffix.lower() != ".json":
            # A file in a folder that was dropped on the page was not named by itself.
            by_name = not (self.root and path.is_relative_to(self.root) and path.parent != self.root)
            self.entries.append(replace(self._entry(path, path.parent), by_name=by_name))
        elif iiif.kind_of(read_json(path)) in ("Manifest", "Collection"):
            self._take_iiif(path)
        else:
            raise EstampageError(
                tr(
                    "{path}: not a IIIF manifest. Decisions, LabelMe and COCO are imported, not added.",
                    path=path,
                )
            )

    def _take_folder(self, folder: Path, tables: list[Path]) -> None:
        own = self.collection.folder
        listing = list_folder(folder, without=[own / name for name in OWN_FOLDERS])
        self.summary.notes += listing.notes(used=[*tables, *own.glob("collection.sqlite*")])
        if not listing.files:
            raise EstampageError(tr("{path}: there are no pictures in this folder", path=folder))
        self.entries += [self._entry(path, folder) for path in listing.files]

    def _take_table(self, table: Table) -> None:
        self.summary.notes += table.notes
        self.table_names.append(table_name(table))
        if not table.rows:
            raise EstampageError(tr("{path}: the table has no rows under its headings", path=table.path))
        if (kind := kind_of_table(table)) and kind.editable:
            self.metadata_tables.append(table)
        elif "file" in table.columns and any(row["file"] for row in table):
            self._take_rows(table)
        elif "id" in table.columns:
            self.metadata_tables.append(table)
        else:
            raise EstampageError(
                tr(
                    "{path}: a table needs a column file or id, with something in it; this has {columns}",
                    path=table.path,
                    columns=enumeration(table.columns)[:200],
                )
            )

    def _take_rows(self, table: Table) -> None:
        gathered, by_name = FileNames((entry.file, entry) for entry in self.entries), 0
        name = table_name(table)
        if without_file := tuple(row for row in table if not row["file"] and row.get("id")):
            self.metadata_tables.append(replace(table, rows=without_file))
        for row in (row for row in table if row["file"] or not row.get("id")):
            with self.summary.noting_failure():
                if path := self._file_beside(row):
                    entry = self._entry(path, table.path)
                elif elsewhere := self._entry_elsewhere(row, gathered):
                    entry, by_name = elsewhere, by_name + 1
                else:
                    raise row.error(tr("{path}: there is no such file", path=as_text(row.path())))
                self._from_tables.append(_described(replace(entry, source=RowSource(row, name)), row))
        if by_name:
            self.summary.notes.append(
                tr_count(
                    "{path}: one row names a file that is not beside the table. It was taken to mean the "
                    "scan of that name.",
                    "{path}: {count:,} rows name files that are not beside the table. They were taken to "
                    "mean the scans of those names.",
                    by_name,
                    path=table.path,
                )
            )

    def _file_beside(self, row: Row) -> Path | None:
        """The file where the row says it is, though the row may have another case, or no suffix."""
        path = row.path()
        try:
            if path.is_file():
                return path
            if path.parent not in self._neighbours:
                pictures = (one for one in path.parent.iterdir() if one.suffix.lower() in SUFFIXES)
                self._neighbours[path.parent] = FileNames((one.name, one) for one in pictures)
        except (OSError, ValueError):
            return None
        found = self._neighbours[path.parent].find(path.name)
        return found[0] if len(found) == 1 else None

    def _entry_elsewhere(self, row: Row, gathered: FileNames[Entry]) -> Entry | None:
        """A picture of that name among those being added, or else in the collection."""
        found = {entry.path: entry for entry in gathered.find(row["file"]) or self._held.find(row["file"])}
        if len(found) > 1:
            names = enumeration(entry.file for entry in list(found.values())[:5])
            raise row.error(tr("{name} could be any of {names}", name=row["file"], names=names))
        return next(iter(found.values()), None)

    @cached_property
    def _held(self) -> FileNames[Entry]:
        def entry(path: Path, file: str, batch: str, origin: str) -> Entry:
            return Entry(path, file, PureWindowsPath(file).stem, batch, origin, self.options.stated())

        return FileNames(
            (
                scan.file,
                entry(self.collection.original_path(scan.original), scan.file, scan.batch, scan.origin),
            )
            for scan in self.collection.scans()
        )


def _is_table(source: Path | str) -> bool:
    path = Path(source)
    is_address = isinstance(source, str) and is_url(source)
    has_suffix = path.suffix.lower() in (*TABLE_SUFFIXES, *_OTHER_WORKBOOKS)
    return has_suffix and not (is_address or path.is_dir() or path.name.startswith(("._", "~$")))


def _described(entry: Entry, row: Row) -> Entry:
    """Give an entry what its row states. `page` picks among a file's pages, or else is that of a book."""
    entry = replace(entry, stated=entry.stated | stated_in_row(row))
    if not row.get("page"):
        return entry
    with entry.naming_faults():
        has_pages = entry.path.suffix.lower() in (".pdf", ".tif", ".tiff") and (
            row.page() or page_count(entry.path) > 1
        )
    if not has_pages:
        metadata = entry.stated.get("metadata", {}) | {"page": row["page"]}
        return replace(entry, stated=entry.stated | {"metadata": metadata})
    if not (page := row.page()):
        raise row.error(tr("the page {cell!r} is not one number, from 1", cell=row["page"]))
    return replace(entry, page=page - 1)
