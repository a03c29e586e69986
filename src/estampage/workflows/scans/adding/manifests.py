"""Entries from IIIF manifests and collections, with their pictures fetched."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.exchange import iiif
from estampage.exchange.downloads import Downloader
from estampage.exchange.iiif_images import Fetched, addresses_of, fetch_picture
from estampage.exchange.json_files import expecting, read_json
from estampage.imaging.scale import ASSUMED_DPI, DPI_RANGE
from estampage.messages import tr, tr_count
from estampage.progress import Progress
from estampage.workflows.scans.adding.entries import Entry, Options, token
from estampage.workflows.scans.adding.summary import AddSummary

MAX_MANIFESTS = 200_000
ZOOM_COLUMN = "share_of_full_size"
"""The metadata of a picture that its server shrank."""


def downloads_folder(collection: Collection) -> Path:
    return collection.cache.folder / "downloads"


def fetch_entries(
    collection: Collection, source: Path | str, options: Options, summary: AddSummary, progress: Progress
) -> list[Entry]:
    """An entry for each canvas of a manifest or collection. Pictures not held yet are fetched."""
    held = {scan.file: scan for scan in collection.scans(removed=True)}
    entries = []
    with Downloader(downloads_folder(collection)) as downloader:
        views = list(_views(source, downloader, options, summary, progress))
        for done, view in enumerate(views):
            progress(tr("Downloading"), done, len(views))
            if view.image is None:
                summary.notes.append(tr("{name} has no picture.", name=view.name))
                continue
            with summary.noting_failure(), expecting("IIIF", view.name):
                picture = _held_picture(collection, view.image, held) or fetch_picture(view.image, downloader)
                stated = _stated(view, picture, options, is_new=picture.address not in held)
                origin, width_mm = (
                    token(view.metadata.get("manifest", source)),
                    picture.width_mm or view.width_mm,
                )
                entries.append(
                    Entry(picture.path, picture.address, view.name, origin, origin, stated, width_mm=width_mm)
                )
                summary.notes += _notes(view, picture)
        downloader.discard(keep={entry.path for entry in entries})
    return entries


def _views(
    source: Path | str, downloader: Downloader, options: Options, summary: AddSummary, progress: Progress
) -> Iterator[iiif.View]:
    """Only the user's own source may be a Path. What a document names goes to the downloader."""
    queue, seen = [source], {source}
    for done, address in enumerate(queue):
        progress(tr("Reading manifests"), done, len(queue))
        with summary.noting_failure(), expecting("IIIF", address):
            document = read_json(address) if isinstance(address, Path) else downloader.fetch_json(address)
            if iiif.kind_of(document) == "Collection":
                members = [member for member in dict.fromkeys(iiif.members(document)) if member not in seen]
                queue += members
                seen.update(members)
            elif iiif.kind_of(document) == "Manifest" and (views := iiif.views(document)):
                yield from (views[page] for page in options.chosen_pages(len(views)))
            else:
                raise EstampageError(
                    tr("{path}: not a IIIF collection, or a manifest with canvases", path=address)
                )
        if len(queue) > MAX_MANIFESTS:
            raise EstampageError(
                tr("{path}: over the limit of {count:,} manifests", path=source, count=MAX_MANIFESTS)
            )


def _held_picture(collection: Collection, image: iiif.PaintedImage, held: dict[str, Scan]) -> Fetched | None:
    for address in addresses_of(image):
        if (scan := held.get(address)) and (path := collection.original_path(scan.original)).exists():
            return Fetched(address, path, float(scan.metadata.get(ZOOM_COLUMN, 1)))
    return None


def _stated(view: iiif.View, picture: Fetched, options: Options, *, is_new: bool) -> dict[str, Any]:
    """A scale that is given or assumed is that of the full image, and shrinks with the picture."""
    stated: dict[str, Any] = options.stated() | {"metadata": view.metadata}
    if view.side:
        stated["side"] = view.side
    if picture.zoom == 1:
        return stated
    stated["metadata"] = view.metadata | {ZOOM_COLUMN: f"{picture.zoom:.4f}"}
    if is_new and not (picture.width_mm or view.width_mm):
        stated = {"dpi": ASSUMED_DPI, "dpi_source": "assumed"} | stated
    if "dpi" in stated:
        stated["dpi"] = round(stated["dpi"] * round(picture.zoom, 4), 2)
        if stated["dpi"] < DPI_RANGE[0]:
            raise EstampageError(tr("{name}: the server gives only a thumbnail.", name=view.name))
    return stated


def _notes(view: iiif.View, picture: Fetched) -> Iterator[str]:
    if picture.zoom < 1:
        yield tr(
            "The server gives {name} only at {zoom:.0%} of its full size. Its scale allows for that.",
            name=view.name,
            zoom=picture.zoom,
        )
    if view.further_images:
        yield tr_count(
            "One more picture lies on the canvas of {name}, and was passed over.",
            "{count:,} more pictures lie on the canvas of {name}, and were passed over.",
            view.further_images,
            name=view.name,
        )
