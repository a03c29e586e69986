"""From files, folders, tables and manifests to a list of entries."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.exchange import iiif
from estampage.exchange.downloads import is_url
from estampage.exchange.json_files import read_json
from estampage.exchange.tables import TABLE_SUFFIXES, Row, Table, read_table
from estampage.imaging.opening import SUFFIXES, find_pictures
from estampage.progress import Progress
from estampage.workflows.scans.adding.entries import Entry, Options, as_text, stated_in_row, token
from estampage.workflows.scans.adding.manifests import fetch_entries
from estampage.workflows.scans.adding.summary import AddSummary

_WORTH_A_WORD = {".csv", ".xlsx", ".heic", ".avif", ".psd", ".djvu", ".svg"}


@dataclass
class Sources:
    """Gathers what there is to add. Faults go into the summary, and the rest goes on."""

    collection: Collection
    options: Options
    summary: AddSummary
    progress: Progress
    root: Path | None = None
    entries: list[Entry] = field(default_factory=list)
    metadata_tables: list[Table] = field(default_factory=list)

    def take(self, source: Path | str) -> None:
        path = Path(source)
        with self.summary.noting_failure():
            if isinstance(source, str) and is_url(source):
                self.entries += fetch_entries(
                    self.collection, source, self.options, self.summary, self.progress
                )
            elif path.is_dir():
                self._take_folder(path)
            elif path.suffix.lower() in TABLE_SUFFIXES | {".xls"}:
                self._take_table(read_table(path))
            elif path.suffix.lower() == ".json":
                self._take_json(path)
            elif not (path.name.startswith("._") or path.name in (".DS_Store", "Thumbs.db", "desktop.ini")):
                self.entries.append(replace(self._entry(path, path.parent), by_name=True))

    def _entry(self, path: Path, batch: Path) -> Entry:
        named = path.relative_to(self.root) if self.root and path.is_relative_to(self.root) else path
        places = token(batch.resolve()), token(path.parent.resolve())
        return Entry(path, as_text(named.as_posix()), as_text(path.stem), *places, self.options.stated())

    def _take_folder(self, folder: Path) -> None:
        own = [(self.collection.folder / name).resolve() for name in ("originals", "cache", "proofs")]
        paths = []
        for path in find_pictures(folder, SUFFIXES | _WORTH_A_WORD):
            if any(map(path.resolve().is_relative_to, own)):
                continue
            if path.suffix.lower() in SUFFIXES:
                paths.append(path)
            elif path.suffix.lower() in TABLE_SUFFIXES:
                self.summary.notes.append(f"{path} was not read. If it gives ids or scales, add it too.")
            else:
                self.summary.notes.append(f"{path} was not read. Save it as TIFF, PNG, JPEG or PDF.")
        if not paths:
            raise EstampageError(f"{folder}: there are no pictures in this folder")
        self.entries += [self._entry(path, folder) for path in paths]

    def _take_table(self, table: Table) -> None:
        if "file" in table.columns and "scan_key" not in table.columns:
            for row in table:
                with self.summary.noting_failure():
                    self.entries.append(self._row_entry(row))
        elif "id" in table.columns:
            self.metadata_tables.append(table)
        else:
            raise EstampageError(
                f"{table.path}: a table needs a column file or id; this has {', '.join(table.columns)[:200]}"
            )

    def _row_entry(self, row: Row) -> Entry:
        entry = self._entry(row.path(), row.table_path)
        entry = replace(entry, stated=entry.stated | stated_in_row(row))
        if not row.get("page"):
            return entry
        if entry.path.suffix.lower() not in (".pdf", ".tif", ".tiff") or not row["page"].isdecimal():
            # Then it is the page of a book, which is worth keeping as metadata.
            metadata = entry.stated.get("metadata", {}) | {"page": row["page"]}
            return replace(entry, stated=entry.stated | {"metadata": metadata})
        return replace(entry, page=int(row["page"]) - 1)

    def _take_json(self, path: Path) -> None:
        if iiif.kind_of(read_json(path)) not in ("Manifest", "Collection"):
            raise EstampageError(
                f"{path}: not a IIIF manifest. `estampage import` takes decisions, LabelMe and COCO."
            )
        self.entries += fetch_entries(self.collection, path, self.options, self.summary, self.progress)
