"""Entries from IIIF manifests and collections, with their pictures fetched."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.exchange import iiif
from estampage.exchange.downloads import Downloader
from estampage.exchange.json_files import MAX_JSON_BYTES, expecting, read_json
from estampage.imaging.opening import SUFFIXES
from estampage.progress import Progress
from estampage.workflows.scans.adding.entries import Entry, Options, token
from estampage.workflows.scans.adding.summary import AddSummary

MAX_MANIFESTS = 200_000


def downloads_folder(collection: Collection) -> Path:
    return collection.cache.folder / "downloads"


def fetch_entries(
    collection: Collection, source: Path | str, options: Options, summary: AddSummary, progress: Progress
) -> list[Entry]:
    """Fetch each picture that the collection does not hold yet."""
    held = {scan.file: collection.original_path(scan.original) for scan in collection.scans(removed=True)}
    entries = []
    with Downloader(downloads_folder(collection)) as downloader:
        views = list(_views(source, downloader, options, summary, progress))
        for done, view in enumerate(views):
            progress("Downloading", done, len(views))
            if not view.urls:
                summary.notes.append(f"{view.name} has no picture.")
                continue
            with summary.noting_failure():
                url, path = _picture(view, downloader, held)
                stated = options.stated() | {"metadata": view.metadata}
                origin = token(view.metadata.get("manifest", source))
                entry = Entry(path, url, view.name, origin, origin, stated, width_mm=view.width_mm)
                entries.append(replace(entry, stated=stated | {"side": view.side}) if view.side else entry)
    return entries


def _views(
    source: Path | str, downloader: Downloader, options: Options, summary: AddSummary, progress: Progress
) -> Iterator[iiif.View]:
    """Only the user's own source may be a Path. What a document names goes to the downloader."""
    queue, seen = [source], {source}
    for done, address in enumerate(queue):
        progress("Reading manifests", done, len(queue))
        with summary.noting_failure(), expecting("IIIF", address):
            document = read_json(address) if isinstance(address, Path) else _fetch_json(address, downloader)
            if iiif.kind_of(document) == "Collection":
                queue += [member for member in dict.fromkeys(iiif.members(document)) if member not in seen]
                seen.update(queue)
            elif iiif.kind_of(document) == "Manifest" and (views := iiif.views(document)):
                yield from (views[page] for page in options.chosen_pages(len(views)))
            else:
                raise EstampageError(f"{address}: not a IIIF collection, or a manifest with canvases")
        if len(queue) > MAX_MANIFESTS:
            raise EstampageError(f"{source}: over the limit of {MAX_MANIFESTS:,} manifests")


def _fetch_json(url: str, downloader: Downloader) -> iiif.Json:
    path = downloader.fetch(url, limit=MAX_JSON_BYTES)
    try:
        return read_json(path, name=url)
    finally:
        path.unlink(missing_ok=True)  # A manifest may have changed by the next run.


def _picture(view: iiif.View, downloader: Downloader, held: dict[str, Path]) -> tuple[str, Path]:
    for url in view.urls:
        if url in held and held[url].exists():
            return url, held[url]
    for url in view.urls:
        suffix = PurePosixPath(url).suffix.lower()
        try:
            return url, downloader.fetch(url, suffix=suffix if suffix in SUFFIXES else ".jpg")
        except EstampageError as error:
            failure = error
    raise failure
