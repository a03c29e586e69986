"""The described scans of a collection and their index, each worked out once."""

import hashlib
import json
import zipfile
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from estampage.collection import Collection, Scan
from estampage.duplicates.features import Features, Method
from estampage.duplicates.index import PointIndex
from estampage.duplicates.search import BLOCK, extend_index, new_index
from estampage.duplicates.tracing import Cutout, cut_out
from estampage.exchange.atomic import replacing
from estampage.parallel import in_blocks, map_blocks
from estampage.progress import Progress, silent
from estampage.workflows.scans.outlines import scan_outlines, scan_picture

VERSION = 2
"""Of the tracing and the keypoints."""
RETRAIN_AT_GROWTH = 2


def scan_cutout(collection: Collection, scan: Scan, grey: np.ndarray) -> Cutout | None:
    """The scan's bone on its page, within the outline that a person corrected or that split the page."""
    outlined = scan.region_px or collection.decision("outline", scan.key)
    outlines = scan_outlines(collection, scan).outlines if outlined else ()
    return cut_out(grey, [outline.points_mm / scan.mm_per_px for outline in outlines])


class DescribedScans:
    """Scans that show a bone, under keys that change when a person corrects an outline."""

    def __init__(
        self, collection: Collection, method: Method, scans: Sequence[Scan], progress: Progress = silent
    ) -> None:
        self.collection, self.method = collection, method
        self.token = _digest([VERSION, method.key])
        self._shelf = f"duplicate features {self.token}"
        corrected = {made.subject: f"/{_digest(made.value)}" for made in collection.decisions("outline")}
        self.scans = {scan.key + corrected.get(scan.key, ""): scan for scan in scans}
        self._describe(progress)
        blank = collection.cache.keys(f"{self._shelf} blank")
        self.blank = [self.scans.pop(key) for key in list(self.scans) if key in blank]

    def load(self, key: str) -> Features:
        return Features.from_bytes(self.collection.cache.get_many(self._shelf, [key])[key])

    def index(self, progress: Progress = silent) -> PointIndex:
        """The saved index, brought up to date. It may still hold scans that have left the collection."""
        path = self.collection.cache.folder / f"duplicates-{self.token}.index"
        index = None
        with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
            index = PointIndex.load(file)
        if index is None or len(set(index.keys) | set(self.scans)) > RETRAIN_AT_GROWTH * index.planned_scans:
            progress("Indexing", 0, len(self.scans))
            index = new_index(self.method, sorted(self.scans), self.load)
        if missing := sorted(set(self.scans) - set(index.keys)):
            extend_index(index, self.method, missing, self.load, progress)
            with replacing(path) as draft, draft.open("wb") as target:
                index.save(target)
        return index

    def _describe(self, progress: Progress) -> None:
        cache = self.collection.cache
        known = cache.keys(self._shelf) | cache.keys(f"{self._shelf} blank")
        # The pieces of one page stand together, so that it is opened once.
        waiting = sorted(
            set(self.scans) - known, key=lambda key: (self.scans[key].original, self.scans[key].page)
        )
        done = 0
        for packed in map_blocks(self._describe_block, in_blocks(waiting, BLOCK)):
            cache.put(self._shelf, {key: value for key, value in packed.items() if value})
            cache.put(f"{self._shelf} blank", {key: value for key, value in packed.items() if not value})
            done += len(packed)
            progress("Describing", done, len(waiting))

    def _describe_block(self, keys: Sequence[str]) -> dict[str, bytes]:
        packed, page = {}, None
        for key in keys:
            scan = self.scans[key]
            if page != (scan.original, scan.page):
                page, grey = (scan.original, scan.page), scan_picture(self.collection, scan).grey
            cutout = scan_cutout(self.collection, scan, grey)
            packed[key] = self.method.describe(cutout).to_bytes() if cutout else b""
        return packed


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
